#!/usr/bin/env python3
"""Books in one city while another has a rush: the table in docs/performance.md.

One process serves two cities. Riders book in the busy one as fast as it answers, while a lone rider
books now and then, there or in the calm one. The busy city has cars, which get offers.
The peer is a calm city with a process to itself, which shares only the machine with the rush.
"""

import argparse
import base64
import contextlib
import hmac
import http.client
import json
import multiprocessing
import os
import random
import secrets
import selectors
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.pool import AsyncResult
from pathlib import Path
from typing import Any

SECRET = secrets.token_hex(32)
CENTRES = {"busy": (41.15, -8.6), "calm": (38.7, -9.1)}
SPREAD_DEGREES = 0.05
CARS = 10_000
CONNECTIONS = 256
PROBE_GAP_S = 0.02


def operator_token() -> str:
    def encode(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    claims = {"sub": "bench", "role": "operator", "exp": int(time.time()) + 3600}
    body = ".".join(encode(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
    return f"{body}.{encode(hmac.digest(SECRET.encode(), body.encode(), 'sha256'))}"


TOKEN = operator_token()


def point_in(city: str) -> dict[str, float]:
    lat, lng = (d + random.uniform(-SPREAD_DEGREES, SPREAD_DEGREES) for d in CENTRES[city])
    return {"lat": lat, "lng": lng}


def booking_in(city: str) -> dict[str, Any]:
    rider = secrets.token_hex(8)
    return {"rider_id": rider, "pickup": point_in(city), "destination": point_in(city)}


def post(connection: http.client.HTTPConnection, path: str, body: dict[str, Any]) -> int:
    connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {TOKEN}"})
    reply = connection.getresponse()
    reply.read()
    return reply.status


@contextlib.contextmanager
def serve(program: Path, store_url: str) -> Iterator[int]:
    """Yields the port. The cities' names are new, so a database can be used again."""
    suffix = secrets.token_hex(3)
    with tempfile.TemporaryDirectory() as data:
        command = [str(program), "serve", "--listen=127.0.0.1:0", f"--data={data}"]
        for city, (lat, lng) in CENTRES.items():
            area = f"{lat - 0.2},{lng - 0.2},{lat + 0.2},{lng + 0.2}"
            command.append(f"--set=city.{city}{suffix}.area={area}")
        variables = {**os.environ, "FLAGFALL_SECRET": SECRET, "FLAGFALL_STORE_URL": store_url}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                yield int(server.stdout.readline().rpartition(":")[2])
            finally:
                server.terminate()


def rush(port: int, count: int) -> tuple[float, int]:
    """Returns the bookings a second, and how many were refused."""
    head = f"POST /v1/rides HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {TOKEN}\r\n"
    bodies = (json.dumps(booking_in("busy")) for _ in range(count))
    requests = [f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode() for body in bodies]
    accepted = answered = 0
    with selectors.DefaultSelector() as selector, contextlib.ExitStack() as connections:
        began_s = time.monotonic()
        for _ in range(CONNECTIONS):
            phone = connections.enter_context(socket.create_connection(("127.0.0.1", port)))
            selector.register(phone, selectors.EVENT_READ, phone)
            phone.sendall(requests.pop())
        while answered < count:
            for key, _ in selector.select():
                reply = key.data.recv(65536)  # On loopback, a short reply comes whole.
                assert reply.startswith(b"HTTP/1.1 ")
                answered += 1
                accepted += reply.startswith(b"HTTP/1.1 202")
                if requests:
                    key.data.sendall(requests.pop())
        return accepted / (time.monotonic() - began_s), count - accepted


def probe(port: int, city: str, load: "AsyncResult[Any]") -> list[float]:
    """The lone rider's waits for an answer, in milliseconds, for as long as the load lasts."""
    waits_ms = []
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        while not load.ready():
            booking, began_s = booking_in(city), time.monotonic()
            assert post(connection, "/v1/rides", booking) == 202
            waits_ms.append(1000 * (time.monotonic() - began_s))
            load.wait(PROBE_GAP_S)
    return waits_ms


@dataclass(frozen=True)
class Run:
    waits_ms: list[float]
    bookings_per_s: float = 0
    refused: int = 0


def measure(program: Path, store_url: str, city: str, bookings: int, apart: bool) -> Run:
    with (
        serve(program, store_url) as port,
        serve(program, store_url) if apart else contextlib.nullcontext(port) as probed_port,
        multiprocessing.Pool(1) as pool,
    ):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            pings = [{"driver_id": secrets.token_hex(8), **point_in("busy")} for _ in range(CARS)]
            assert post(connection, "/v1/driver/locations", {"pings": pings}) == 200
        time.sleep(2)  # They are entered in the directory.
        if bookings == 0:
            return Run(probe(probed_port, city, pool.apply_async(time.sleep, [3])))
        load = pool.apply_async(rush, [port, bookings])
        return Run(probe(probed_port, city, load), *load.get())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flagfall", type=Path, default=Path("build/flagfall"))
    parser.add_argument("--store-url", default="", help="a scratch database; the default is SQLite")
    parser.add_argument("--bookings", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    cases = {
        "No rush": ("calm", 0, False),
        "A rush in another process": ("calm", options.bookings, True),
        "A rush in the other city": ("calm", options.bookings, False),
        "A rush in the same city": ("busy", options.bookings, False),
    }
    runs: dict[str, list[Run]] = {name: [] for name in cases}
    for _ in range(options.rounds):
        for name, case in cases.items():
            runs[name].append(measure(options.flagfall.resolve(), options.store_url, *case))
    print("| A booking's answer, with | Median | 95th percentile | The rush | Refused |")
    for name, own in runs.items():
        cuts = statistics.quantiles([wait for run in own for wait in run.waits_ms], n=20)
        rate = statistics.median(run.bookings_per_s for run in own)
        refused = sum(run.refused for run in own)
        print(
            f"| {name} | {cuts[9]:.1f} ms | {cuts[18]:.1f} ms | {rate:,.0f} a second | {refused} |"
        )


if __name__ == "__main__":
    main()
