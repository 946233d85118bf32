"""15,000 WebSockets: their memory, and what a push costs each thread and each node of a cluster.

Cars move as far as they would in the 4 s between two pings, and so need a new ETA as often.
"""

import contextlib
import statistics
import time
from collections.abc import Iterator

from servers import Postgres, Valkey
from servers.daemon import Daemon

from ..figures import Figure, require
from ..flagfall import Flagfall
from ..fleet import PING_GAP_S
from ..rig import Rig
from ..usage import resident_bytes
from ._riders import SOCKETS, Audience, RoomyValkey, Round, Script, following
from ._trips import Trips, settings

RATE = 15_000
LAPS = 3  # In a round.
ROUNDS = 3
THREADS = 4
CITY = "--set=city.name=city"


def prepare(rig: Rig, server: Flagfall) -> Script:
    trips = Trips(server, SOCKETS, 1 + LAPS * ROUNDS, gap_s=PING_GAP_S)
    return Script(rig, trips, trips.begin(rig, server), batched=True)


def idle_kb(audience: Audience, server: Daemon, empty_bytes: int) -> float:
    """Once each socket has had a push."""
    audience.play(SOCKETS, RATE)
    time.sleep(1)
    return (resident_bytes(server.pid) - empty_bytes) / SOCKETS / 1000


def play(rig: Rig, door: Flagfall, script: Script, **parts: Daemon) -> tuple[float, list[Round]]:
    """With an idle socket's memory."""
    empty_bytes = resident_bytes(door.pid)
    with following(rig, door, script.on_flagfall()) as audience:
        size_kb = idle_kb(audience, door, empty_bytes)
        require(door.metric("connections", kind="stream") == SOCKETS, "streams were closed")
        return size_kb, [audience.play(LAPS * SOCKETS, RATE, **parts) for _ in range(ROUNDS)]


def cost(work: str, rounds: list[Round], *prefixes: str) -> Figure:
    costs_us = [sum(map(own.cpu_us, prefixes)) for own in rounds]
    return Figure(f"{work}, for a ping and its push", "µs", costs_us)


def in_one_thread(rig: Rig) -> Iterator[Figure]:
    with rig.serve(Flagfall(rig, *settings(rig))) as server:
        _, rounds = play(rig, server, prepare(rig, server), server=server)
    yield cost("One thread", rounds, "server")


def in_many_threads(rig: Rig) -> Iterator[Figure]:
    threads = f"--set=gateway.threads={THREADS}"
    with rig.serve(Flagfall(rig, *settings(rig), CITY, threads)) as server:
        _, rounds = play(rig, server, prepare(rig, server), server=server)
    gateways = ["server:flagfall", *(f"server:gateway-{n}" for n in range(1, THREADS))]
    yield cost(f"{THREADS} gateway threads together", rounds, *gateways)
    yield cost("Their city's thread", rounds, "server:city")
    costs_us = [statistics.median(own.cpu_us(name) for own in rounds) for name in gateways]
    share = 100 * max(costs_us) / sum(costs_us)
    yield Figure("The busiest gateway's share", "%", [share], at_most=125 / THREADS)


def in_a_cluster(rig: Rig) -> Iterator[Figure]:
    """Its gateway is new, so the sockets cannot hide in memory that bookings have freed."""
    with contextlib.ExitStack() as running:
        database = running.enter_context(Postgres())
        valkey = running.enter_context(rig.serve(Valkey()))
        urls = {"FLAGFALL_STORE_URL": database.url(), "FLAGFALL_BUS_URL": valkey.url()}

        def start(name: str, cities: str) -> Flagfall:
            node = Flagfall(rig, *settings(rig), variables=urls, name=name, cities=cities)
            return running.enter_context(rig.serve(node))

        owner, door = start("city", "all"), start("gateway", "none")
        script = prepare(rig, owner)
        ours_kb, rounds = play(rig, door, script, gateway=door, valkey=valkey, owner=owner)
    with rig.serve(RoomyValkey()) as peer:
        empty_bytes = resident_bytes(peer.pid)
        with following(rig, peer, script.on_valkey()) as audience:
            theirs_kb = idle_kb(audience, peer, empty_bytes)
    yield Figure(
        f"An idle stream's memory, of {SOCKETS:,}",
        "kB",
        [ours_kb],
        peer_name=f"A subscriber of {peer.name}",
        peer=[theirs_kb],
        at_most=12,
    )
    yield cost("A cluster's gateway node", rounds, "gateway")
    yield cost("Its Valkey", rounds, "valkey")
    yield cost("Its city's node", rounds, "owner")
    waits_ms = [own.latency_ms["p99"] for own in rounds]
    yield Figure(f"Ping to push there at {RATE:,}/s, all on one core, p99", "ms", waits_ms)


def run(rig: Rig) -> Iterator[Figure]:
    yield from in_a_cluster(rig)
    yield from in_one_thread(rig)
    yield from in_many_threads(rig)
