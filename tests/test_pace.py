"""How often phones are asked to ping, and what gives way in an overload."""

import contextlib
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from harness import STATION, wait_until
from test_monitoring import Scrape


def test_an_idle_driver_slows_down_in_quiet_hours_until_an_offer(start_city):
    city = start_city(
        {"clock.rate": 200, "driver.ttl_ms": 3_600_000, "offer.timeout_ms": 3_600_000}
        | {"driver.quiet_ping_interval_ms": 60_000}
    )
    driver = city.driver(at=STATION)
    stream = driver.connect()
    city.let_pass(310_000)
    assert driver.ping(STATION).expect()["next_ping_ms"] == 60_000
    stream.send("location", **STATION.json())
    assert stream.next("pace")["next_ping_ms"] == 60_000
    city.let_pass(1000)
    stream.send("location", **STATION.json())
    assert stream.drain() == []

    city.rider().book()
    stream.next("offer")
    stream.send("location", **STATION.json())
    assert stream.next("pace")["next_ping_ms"] < 60_000


@contextlib.contextmanager
def flood(city, connections=100):
    """Each connection sends batches as fast as they are read, and waits for no reply."""
    pings = [{"driver_id": f"far-{n}", **STATION.moved(9000, n).json()} for n in range(2000)]
    body = json.dumps({"pings": pings})
    head = (
        f"POST /v1/driver/locations HTTP/1.1\r\nHost: test\r\nContent-Length: {len(body)}\r\n"
        f"Authorization: Bearer {city.operator().token}\r\n\r\n"
    )
    requests, ended, url = (head + body).encode() * 8, threading.Event(), urlsplit(city.url)

    def send(line):
        while not ended.is_set():
            line.sendall(requests)
        line.shutdown(socket.SHUT_WR)

    def discard(line):
        with line:
            while line.recv(1 << 20):
                pass

    lines = [socket.create_connection((url.hostname, url.port), 60) for _ in range(connections)]
    with ThreadPoolExecutor(2 * connections) as pool:
        jobs = [pool.submit(job, line) for line in lines for job in (send, discard)]
        try:
            yield
        finally:
            ended.set()
    for job in jobs:
        job.result()


@pytest.mark.alone
def test_an_overload_sheds_batches_and_slows_phones_while_rides_go_on(start_city):
    city = start_city({"gateway.threads": 1, "driver.ttl_ms": 600_000})
    driver = city.driver(at=STATION)
    stream = driver.connect()
    with flood(city):
        wait_until(lambda: Scrape(city)("shed_batches_total") > 0, "shedding")
        wait_until(lambda: driver.ping(STATION).expect()["next_ping_ms"] > 4000, "a slower pace")
        stream.send("location", **STATION.json())
        assert stream.next("pace")["next_ping_ms"] > 4000
        ride = city.rider().book()
        assert driver.serve(ride)["status"] == "completed"
        assert Scrape(city)("gateway_ping_stretch") > 1
    city.operator().place({f"late-{n}": STATION for n in range(100)})
