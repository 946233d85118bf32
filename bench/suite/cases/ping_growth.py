"""The cost of a batched ping among 10,000 to 1,000,000 drivers, and the worst wait while they join.

The city grows with its fleet, so a car changes cells as often at each size.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from functools import partial

from ..figures import Figure
from ..flagfall import Flagfall
from ..fleet import Fleet
from ..rig import Rig
from ..tape import Played, Tape
from ._pings import Round, require_positions, timed, with_uuids

SIZES = [10_000, 100_000, 1_000_000]
DRIVERS_PER_KM2 = 250
BATCH = 100
LAPS = 2
JOINING_PER_S = 250_000
PINGS_PER_ROUND = 1_000_000
CHECKED = 1000


def city_of(
    rig: Rig, servers: contextlib.ExitStack, size: int
) -> tuple[Played, Callable[[], Round]]:
    """How its drivers joined, and what plays a round of their pings."""
    fleet = with_uuids(Fleet(size, side_m=1000 * math.sqrt(size / DRIVERS_PER_KM2), laps=LAPS))
    tape = Tape(rig, fleet.batches(BATCH))
    server = servers.enter_context(rig.serve(Flagfall(rig, "--set=driver.ttl_ms=600000")))
    joining = tape.play(server.port, count=size // BATCH, depth=0, rate=JOINING_PER_S / BATCH)
    first = fleet.order[:CHECKED]

    def settle() -> None:
        server.require_nothing_lost()
        lap = tape.position(server.port) * BATCH // size - 1
        require_positions(server, [fleet.ids[n] for n in first], fleet.positions(lap)[first])

    load = partial(tape.play, server.port, count=PINGS_PER_ROUND // BATCH, depth=20)
    return joining, partial(timed, server.pid, PINGS_PER_ROUND, load, settle)


def run(rig: Rig) -> Iterator[Figure]:
    with contextlib.ExitStack() as servers:
        cities = [city_of(rig, servers, size) for size in SIZES]
        rounds = rig.alternate(*(play for _, play in cities), rounds=5)
    for size, own in zip(SIZES, rounds, strict=True):
        yield Figure(f"CPU time per ping, of {size:,} drivers", "µs", [r.cpu_us for r in own])
    waits_ms = cities[-1][0].latency_ms
    yield Figure(
        f"The longest wait for a reply while {SIZES[-1]:,} drivers join at {JOINING_PER_S:,}/s",
        "ms",
        [waits_ms["max"]],
        note=f"the median is {waits_ms['p50']:.2f} ms, and p99 {waits_ms['p99']:.2f} ms",
    )
