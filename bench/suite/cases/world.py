"""A million moving drivers in 20 cities, in one process on one core, with bookings meanwhile."""

import contextlib
import dataclasses
import sqlite3
import time
from collections.abc import Iterator

import numpy as np

from .. import usage
from ..cities import BATCH, CONNECTIONS, Cities, Traffic, riders
from ..figures import Figure, require
from ..flagfall import Flagfall
from ..fleet import PING_GAP_S
from ..rig import Rig
from ..tape import Played

CITIES = 20
DRIVERS = 1_000_000
PINGS_PER_S = 500_000
ARRIVAL_PATIENCE_S = 300


@dataclasses.dataclass(frozen=True)
class Round:
    played: Played
    cpu_s: float
    booking_ms: list[float]


def arrive(server: Flagfall, cities: Cities, traffic: Traffic) -> Iterator[Figure]:
    """All come at once to an empty store, and ping as phones do."""
    rate = cities.drivers / PING_GAP_S / BATCH
    with riders(server, cities, *cities.centres) as booking_ms:
        began_s = time.monotonic()
        traffic.tape.play(server.port, count=traffic.lap_items, rate=rate, connections=CONNECTIONS)
        shown_s = time.monotonic() - began_s
        while server.metric("queue_depth", queue="directory") > 0:
            require(time.monotonic() < began_s + ARRIVAL_PATIENCE_S, "the directory is stuck")
            traffic.tape.play(server.port, seconds=1, rate=rate, connections=CONNECTIONS)
        entered_s = time.monotonic() - began_s
    path = server.folder / "data" / "flagfall.db"
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as store:
        (entered,) = store.execute("SELECT count(*) FROM people WHERE role = 'driver'").fetchone()
    require(entered == cities.drivers, f"the directory has {entered:,} drivers")
    yield Figure("From cold, until every car is shown", "s", [shown_s], note="A lap takes 4 s.")
    yield Figure("Until all are in the directory, and get offers", "s", [entered_s])
    yield Figure("A booking's answer meanwhile, p99", "ms", [float(np.percentile(booking_ms, 99))])


def hold_the_rate(server: Flagfall, cities: Cities, traffic: Traffic, seconds: float) -> Round:
    with riders(server, cities, *cities.centres) as booking_ms:
        before_s = usage.cpu_s(server.pid)
        played = traffic.tape.play(
            server.port, seconds=seconds, rate=PINGS_PER_S / BATCH, connections=CONNECTIONS
        )
        cpu_s = usage.cpu_s(server.pid) - before_s
    server.require_nothing_lost()
    return Round(played, cpu_s, booking_ms)


def go_flat_out(server: Flagfall, traffic: Traffic) -> float:
    """The work that the log has left at the last answer counts too."""
    before_s = usage.cpu_s(server.pid)
    played = traffic.tape.play(server.port, count=2 * traffic.lap_items, connections=CONNECTIONS)
    server.require_nothing_lost()
    return played.items * BATCH / max(played.seconds, usage.cpu_s(server.pid) - before_s)


def measure(rig: Rig, server: Flagfall, cities: Cities, traffic: Traffic) -> Iterator[Figure]:
    count, seconds = (1, 2) if rig.quick else (3, 4)
    rounds = [hold_the_rate(server, cities, traffic, seconds) for _ in range(count)]
    highest = [go_flat_out(server, traffic) for _ in range(count)]
    traffic.require_in_place(server)
    offered = f"{PINGS_PER_S:,} pings a second"
    for cut in ("p50", "p99"):
        latencies = [own.played.latency_ms[cut] for own in rounds]
        yield Figure(f"a batch's answer at {offered}, {cut}", "ms", latencies)
    waits = [float(np.percentile(own.booking_ms, 99)) for own in rounds]
    yield Figure("a booking's answer meanwhile, p99", "ms", waits)
    shares = [100 * own.cpu_s / own.played.seconds for own in rounds]
    yield Figure("the core in use meanwhile", "%", shares)
    yield Figure("pings flat out", "/s", highest, at_least=PINGS_PER_S)


def run(rig: Rig) -> Iterator[Figure]:
    cities = Cities(CITIES, DRIVERS // CITIES, laps=2 if rig.quick else 4)
    kinds = {"One city a batch": False, "All cities mixed": True}
    traffics = {name: cities.record(rig, mixed=mixed) for name, mixed in kinds.items()}
    with rig.serve(Flagfall(rig, *cities.settings, cities="all")) as server:
        yield Figure("Memory with no drivers", "MB", [usage.resident_bytes(server.pid) / 1e6])
        yield from arrive(server, cities, traffics["One city a batch"])
        for name, traffic in traffics.items():
            for figure in measure(rig, server, cities, traffic):
                yield dataclasses.replace(figure, work=f"{name}: {figure.work}")
        yield Figure("Peak memory", "MB", [usage.peak_bytes(server.pid) / 1e6], at_most=1000)
