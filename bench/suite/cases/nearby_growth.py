"""The index's searches, moves and memory, in process, from 10,000 to 1,000,000 drivers."""

import math
from collections.abc import Iterator

from ..figures import Figure
from ..rig import Rig, pinned
from ._nearby import DRIVERS, DRIVERS_PER_KM2, NEAREST


def city(drivers: int, per_km2: int = DRIVERS_PER_KM2, **options: object) -> dict[str, object]:
    spread_m = 1000 * math.sqrt(drivers / per_km2 / math.pi)
    return {"drivers": drivers, "spread_m": spread_m, **options}


GROWING = {
    **{f"{drivers:,} drivers": city(drivers) for drivers in (10_000, 100_000, 1_000_000)},
    "1,000,000 drivers, ten times as dense": city(1_000_000, 10 * DRIVERS_PER_KM2),
}
SHAPES: dict[str, dict[str, object]] = {
    f"{DRIVERS:,}, sifted without AVX-512": city(DRIVERS, portable=True),
    f"{DRIVERS:,} of two products": city(DRIVERS, products=2),
    f"{DRIVERS:,}, four in five at hot spots": city(DRIVERS, clustered=0.8),
    "5,000 in one block": {"drivers": 5000, "spread_m": 60},
    "5,000 on one point": {"drivers": 5000, "spread_m": 0},
    "5,000 over a continent": {"drivers": 5000, "spread_m": 2e6},
}


def run(rig: Rig) -> Iterator[Figure]:
    for name, options in (GROWING | SHAPES).items():
        with pinned([rig.server_core]):
            found = rig.run("index_times", rounds=3 if rig.quick else 11, **options)
        work = f"Nearest {NEAREST} of {name}"
        yield Figure(work, "µs", found["search_us"], peer_name="A full scan", peer=found["scan_us"])
        if name in GROWING:
            yield Figure(
                f"A move among {name}",
                "µs",
                found["move_us"],
                peer_name="H3's latLngToCell alone",
                peer=found["h3_us"],
                note=f"the index takes {found['bytes']:.0f} B a driver",
            )
