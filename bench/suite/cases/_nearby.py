"""What the cases on nearby cars share: a dense city, searches in it, and a scan as a check."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..figures import require
from ..flagfall import OPERATOR, Flagfall, token
from ..fleet import METRES_PER_DEGREE, PORTO, Fleet, Points
from ..rig import Rig
from ..tape import Tape, http_request
from ._pings import with_uuids

DRIVERS = 100_000
NEAREST = 20
# A circle of 300 m then holds 35 drivers on average, and 20 or more in 997 searches of 1,000.
DRIVERS_PER_KM2 = 125
SEARCHES = 50_000  # Each from a place of its own.
RIDERS = 10_000
EARTH_RADIUS_M = 6_371_007.180918475
BLUR_MAX_M = 80
KEEP_DRIVERS = "--set=driver.ttl_ms=600000"  # For a fleet that does not ping meanwhile.


class City:
    """It grows with its fleet, and keeps its density. Drivers have UUIDs."""

    def __init__(self, drivers: int = DRIVERS, laps: int = 16) -> None:
        side_m = 1000 * math.sqrt(drivers / DRIVERS_PER_KM2)
        self.fleet = with_uuids(Fleet(drivers, side_m=side_m, laps=laps))
        # A circle of 300 m would be half empty at the edge.
        reach = np.array([1, 1 / math.cos(math.radians(PORTO[0]))]) * (side_m / 2 - 600)
        offsets = np.random.default_rng(2).uniform(-1, 1, (SEARCHES, 2)) * reach
        self.origins: list[list[float]] = np.round(PORTO + offsets / METRES_PER_DEGREE, 6).tolist()

    def tape(self, rig: Rig, bearers: Sequence[str]) -> Tape:
        return Tape(
            rig,
            (
                http_request(target(origin), bearers[place % len(bearers)])
                for place, origin in enumerate(self.origins)
            ),
        )

    def scan(self, origin: Sequence[float], positions: Points) -> dict[str, float]:
        """The nearest drivers' distances, by their ids, nearest first."""
        all_m = distances_m(origin, positions)
        nearest = sorted(np.argpartition(all_m, NEAREST)[:NEAREST], key=lambda n: all_m[n])
        return {self.fleet.ids[number]: float(all_m[number]) for number in nearest}

    def require_exact(self, server: Flagfall, positions: Points, searches: int) -> None:
        """An operator gets what a scan finds, and a rider those same cars, blurred."""
        rider = token("rider", "checker")
        for origin in self.origins[:searches]:
            expected = self.scan(origin, positions)
            exact, blurred = (nearby(server, origin, bearer) for bearer in (OPERATOR, rider))
            found = {car["driver_id"]: car["distance_m"] for car in exact}
            require(list(found) == list(expected), f"from {origin}, a scan finds other drivers")
            require(
                all(abs(found[name] - expected[name]) <= 0.051 for name in found),
                f"from {origin}, a scan finds other distances",
            )
            require(len(blurred) == NEAREST, f"from {origin}, a rider gets {len(blurred)} cars")
            for car in exact:
                twins = [(c["lat"], c["lng"]) for c in blurred if c["heading"] == car["heading"]]
                moved_m = distances_m((car["lat"], car["lng"]), np.array(twins).reshape(-1, 2))
                require((moved_m <= BLUR_MAX_M).any(), f"from {origin}, a rider lacks a car")


def rider_tokens() -> list[str]:
    return [token("rider", f"rider-{number}") for number in range(RIDERS)]


def target(origin: Sequence[float]) -> str:
    return f"/v1/drivers/nearby?lat={origin[0]}&lng={origin[1]}"


def nearby(server: Flagfall, origin: Sequence[float], bearer: str = OPERATOR) -> Any:
    return server.call("GET", target(origin), bearer=bearer)["drivers"]


def distances_m(origin: Sequence[float], points: Points) -> NDArray[np.float64]:
    (lat, lng), (lats, lngs) = np.radians(origin), np.radians(points).T
    north, east = np.sin((lats - lat) / 2), np.sin((lngs - lng) / 2)
    arcs: NDArray[np.float64] = np.arcsin(np.sqrt(north**2 + np.cos(lat) * np.cos(lats) * east**2))
    return 2 * EARTH_RADIUS_M * arcs


def require_agreement(
    found: dict[str, float], theirs: dict[str, float], peer: str, slack_m: float
) -> None:
    """Only a driver who is within the peer's error of the last place may be on one list alone."""
    require(len(found) == len(theirs), f"{peer} finds {len(theirs)} drivers, not {len(found)}")
    last_m = max(found.values())
    for name in found | theirs:
        gap_m = abs(found.get(name, last_m) - theirs.get(name, last_m))
        require(gap_m <= slack_m, f"{peer} differs by {gap_m:.1f} m on {name}")
