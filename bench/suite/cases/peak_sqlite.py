"""A city at its peak on SQLite: 100,000 drivers, 500 bookings a second, and a burst of 3,000."""

from collections.abc import Iterator

from ..figures import Figure
from ..rig import Rig
from . import _peak


def run(rig: Rig) -> Iterator[Figure]:
    yield from _peak.figures("SQLite", _peak.play(rig))
