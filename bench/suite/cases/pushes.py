"""50,000 positions a second to riders on their trips, beside Valkey's PUBLISH.

Flagfall takes each ping, logs it, adds it to its ride's trail, puts the car on a road, keeps its
ETA and words the push. The peer is handed the push ready made. Cars drive at their true speed, and
ping several times a second to make up the rate; `sockets` has the cost of pings 4 s apart.
"""

import statistics
from collections.abc import Iterator

from servers.daemon import Daemon

from ..figures import Figure
from ..flagfall import Flagfall
from ..rig import Rig
from ._riders import BATCH, SOCKETS, RoomyValkey, Round, Script, following
from ._trips import Trips, settings

RATE = 50_000
PUSHES = 150_000  # In a round. Five of them take in every trail's being stored.
PROMISE_MS = 50


def play(rig: Rig, server: Daemon, script: dict[str, object], rounds: int) -> list[Round]:
    """The two sides do not take turns, as after a pause all trails would be stored at once."""
    with following(rig, server, script) as audience:
        audience.play(SOCKETS, RATE / 10)  # To warm up.
        return [audience.play(PUSHES, RATE, server=server) for _ in range(rounds)]


def describe(rounds: list[Round]) -> str:
    rate = statistics.median(own.pushes / own.seconds for own in rounds)
    server, load = (
        statistics.median(own.cpu_us(part) for own in rounds) * rate / 1e6
        for part in ("server", "load")
    )
    return (
        f"{rate:,.0f}/s, with {server:.0%} of the server's core and {load:.0%} of the load's;"
        f" the median is {statistics.median(own.latency_ms['p50'] for own in rounds):.2g} ms,"
        f" and the longest {max(own.latency_ms['max'] for own in rounds):.0f}"
    )


def compare(rig: Rig, work: str, cars: int, *, batched: bool) -> Iterator[Figure]:
    rounds = 2 if rig.quick else 5
    with rig.serve(Flagfall(rig, *settings(rig))) as server:
        trips = Trips(server, cars, (SOCKETS + rounds * PUSHES) // cars, gap_s=cars / RATE)
        script = Script(rig, trips, trips.begin(rig, server), batched=batched)
        ours = play(rig, server, script.on_flagfall(), rounds)
        server.require_nothing_lost()
    with rig.serve(RoomyValkey()) as valkey:
        theirs = play(rig, valkey, script.on_valkey(), rounds)

    yield Figure(
        f"Ping to push at {RATE:,}/s, {work}, p99",
        "ms",
        [own.latency_ms["p99"] for own in ours],
        peer_name=valkey.name,
        peer=[own.latency_ms["p99"] for own in theirs],
        at_most=PROMISE_MS,
        note=f"ours: {describe(ours)}\n    the peer: {describe(theirs)}",
    )
    yield Figure(
        "The server's CPU time for a ping and its push",
        "µs",
        [own.cpu_us("server") for own in ours],
        peer_name=valkey.name,
        peer=[own.cpu_us("server") for own in theirs],
        at_most=1e6 / RATE,
    )


def run(rig: Rig) -> Iterator[Figure]:
    yield from compare(rig, f"{SOCKETS:,} riders, pings in {BATCH}s", SOCKETS, batched=True)
    pairs = SOCKETS // 2
    yield from compare(rig, f"{pairs:,} riders and their drivers' sockets", pairs, batched=False)
