"""The pings that a phone takes during a trip."""

import itertools
from datetime import UTC, datetime

from .places import Point


def ms_of(time):
    """Unix milliseconds, from one of the API's times."""
    return round(datetime.fromisoformat(time).timestamp() * 1000)


def time_of(ms):
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds")


def length_m(path):
    return sum(start.distance_m(end) for start, end in itertools.pairwise(path))


def point_along(path, distance_m):
    for start, end in itertools.pairwise(path):
        leg_m = start.distance_m(end)
        if distance_m < leg_m:
            share = distance_m / leg_m
            return Point(*(a + (b - a) * share for a, b in zip(start, end, strict=True)))
        distance_m -= leg_m
    return path[-1]


def pings_along(path, from_ms, to_ms, every_ms=4000):
    """Of a car that drives through these points at a steady speed, with one ping at each end."""
    metres_per_ms = length_m(path) / (to_ms - from_ms)
    return [
        {**point_along(path, (at_ms - from_ms) * metres_per_ms).json(), "ts": at_ms}
        for at_ms in [*range(from_ms, to_ms, every_ms), to_ms]
    ]
