"""Several gateway threads behave as one. `pytest --gateway-threads N` runs every test on N."""

import os
from pathlib import Path

import pytest

from harness import STATION, flagfall
from test_monitoring import Scrape, scrape_when

THREADS = 3


@pytest.fixture
def city(start_city):
    return start_city({"gateway.threads": THREADS})


def count_gateways(city):
    tasks = Path(f"/proc/{city.server.process.pid}/task").iterdir()
    return 1 + sum((task / "comm").read_text().startswith("gateway-") for task in tasks)


def test_streams_on_every_thread_hear_a_ride_are_counted_and_are_told_of_a_stop(city):
    driver, ride = city.driver(at=STATION), city.rider().book()
    driver.take(ride)
    streams = [ride.rider.follow(ride) for _ in range(2 * THREADS)]
    there = STATION.moved(20, 0)
    driver.connect().send("location", **there.json())
    for stream in streams:
        assert stream.next("driver_location")["lat"] == pytest.approx(there.lat, abs=1e-6)
    assert count_gateways(city) == THREADS
    assert Scrape(city)("connections", kind="stream") == len(streams) + 1

    for _ in range(THREADS):
        streams.pop().close()
    scrape_when(city, lambda metrics: metrics("connections", kind="stream") == len(streams) + 1)
    ride.cancel().expect()
    city.stop()
    for stream in streams:
        stream.next("ride", status="cancelled")
        assert stream.wait_closed() == 1001


def test_a_second_server_on_the_same_port_is_refused(city, tmp_path):
    address = city.url.removeprefix("http://")
    result = flagfall(
        "serve", "--listen", address, "--data", tmp_path, f"--set=gateway.threads={THREADS}"
    )
    assert result.returncode == 1
    assert f"cannot listen on {address}: Address already in use" in result.stderr


def test_the_default_follows_the_cores_that_the_process_may_use(start_city):
    cores = os.sched_getaffinity(0)
    assert count_gateways(start_city({"gateway.threads": 0})) == min(max(len(cores) - 1, 1), 64)
