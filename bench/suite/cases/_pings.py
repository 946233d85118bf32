"""What the cases on pings share."""

import random
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..figures import require
from ..flagfall import Flagfall
from ..fleet import Fleet, Points
from ..tape import Played
from ..usage import cpu_ns_by_thread

PAGE = 100
# Valkey keeps a position to about 0.6 m. A driver moves 16 m or more between pings.
SAME_PLACE_DEG = 1e-5


def with_uuids(fleet: Fleet) -> Fleet:
    bits = random.Random(1).getrandbits
    fleet.ids = [str(uuid.UUID(int=bits(128), version=4)) for _ in fleet.ids]
    return fleet


def chunks(numbers: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    return (numbers[first : first + size] for first in range(0, len(numbers), size))


def require_positions(server: Flagfall, ids: Sequence[str], expected: Points) -> None:
    """The drivers whom the server met first are these, in this order, and are there."""
    listed, query = [], ""
    for _ in range(0, len(ids), PAGE):
        page = server.call("GET", f"/v1/drivers?limit={PAGE}{query}")
        listed += page["drivers"]
        query = f"&cursor={page['next_cursor']}"
    require([driver["driver_id"] for driver in listed] == ids, "the server has other drivers")
    found = np.array([(driver["lat"], driver["lng"]) for driver in listed])
    astray = int((np.abs(found - expected).max(axis=1) > SAME_PLACE_DEG).sum())
    require(astray == 0, f"{astray:,} of {len(ids):,} drivers are not where they should be")


@dataclass(frozen=True)
class Round:
    pings: int
    played: Played
    cpu_s: float  # Of the whole server.
    log_cpu_s: float

    @property
    def per_s(self) -> float:
        """What the server had left to do after its last reply counts as time too."""
        return self.pings / max(self.played.seconds, self.cpu_s)

    @property
    def cpu_us(self) -> float:
        return 1e6 * self.cpu_s / self.pings


def timed(pid: int, pings: int, play: Callable[[], Played], settle: Callable[[], object]) -> Round:
    """`settle` checks the work, and returns once it is all done."""
    before = cpu_ns_by_thread(pid)
    played = play()
    settle()
    used = cpu_ns_by_thread(pid) - before
    return Round(pings, played, used.total() / 1e9, used["log"] / 1e9)
