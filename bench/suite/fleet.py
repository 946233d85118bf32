"""Drivers who move, the same for Flagfall and for its peers."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .flagfall import OPERATOR, Flagfall
from .tape import http_request

PORTO = (41.16, -8.61)
METRES_PER_DEGREE = 111_195
PING_GAP_S = 4
BATCH_MAX = 10_000

Points = NDArray[np.float64]  # Rows of latitude and longitude.


def batch_body(pings: Sequence[str]) -> bytes:
    return f'{{"pings":[{",".join(pings)}]}}'.encode()


def batch_request(pings: Sequence[str]) -> bytes:
    return http_request("/v1/driver/locations", OPERATOR, batch_body(pings))


class Fleet:
    """Spread evenly over a square. Each drives off at 4 to 14 m/s, and is back in `laps` pings."""

    def __init__(
        self,
        count: int,
        *,
        centre: tuple[float, float] = PORTO,
        side_m: float = 20_000,
        laps: int = 16,
        prefix: str = "driver-",
        seed: int = 1,
    ) -> None:
        random = np.random.default_rng(seed)
        degrees_per_m = np.array([1, 1 / math.cos(math.radians(centre[0]))]) / METRES_PER_DEGREE
        self.count, self.laps = count, laps
        self.ids = [f"{prefix}{number}" for number in range(count)]
        self._starts = centre + random.uniform(-0.5, 0.5, (count, 2)) * side_m * degrees_per_m
        self._headings = random.integers(0, 360, count)
        angles = np.radians(self._headings)
        step_m = PING_GAP_S * random.uniform(4, 14, (count, 1))
        self._steps = np.column_stack([np.cos(angles), np.sin(angles)]) * step_m * degrees_per_m
        # They ping in another order than they joined in, which would be that of the memory.
        self.order: list[int] = random.permutation(count).tolist()

    def positions(self, lap: int) -> Points:
        """To the 6 decimals that are sent."""
        lap %= self.laps
        rounded: Points = np.round(self._starts + min(lap, self.laps - lap) * self._steps, 6)
        return rounded

    def headings(self, lap: int) -> list[int]:
        is_back = lap % self.laps > self.laps // 2
        degrees: list[int] = ((self._headings + 180 * is_back) % 360).tolist()
        return degrees

    def pings(self, lap: int) -> list[str]:
        """Each driver's, by their number, as the JSON that goes in a batch."""
        return [
            f'{{"driver_id":"{name}","lat":{lat:.6f},"lng":{lng:.6f},"heading":{heading}}}'
            for name, (lat, lng), heading in zip(
                self.ids, self.positions(lap).tolist(), self.headings(lap), strict=True
            )
        ]

    def batches(self, size: int) -> Iterator[bytes]:
        """The requests of every lap, for a tape."""
        for lap in range(self.laps):
            pings = self.pings(lap)
            for first in range(0, self.count, size):
                yield batch_request([pings[number] for number in self.order[first : first + size]])

    def bring_online(self, server: Flagfall) -> None:
        """Where they are just before lap 0."""
        pings = self.pings(-1)
        for first in range(0, self.count, BATCH_MAX):
            server.call(
                "POST", "/v1/driver/locations", batch_body(pings[first : first + BATCH_MAX])
            )
