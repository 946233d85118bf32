"""What the cases measure, and how it is printed."""

import statistics
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass


class Void(Exception):
    """The run says nothing about speed, as the work was not done, or was done wrongly."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Void(otherwise)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _spread(values: Sequence[float], unit: str) -> str:
    gap = "" if unit.startswith(("/", "%", "×")) else " "
    median = f"{_number(statistics.median(values))}{gap}{unit}".rstrip()
    if len(values) == 1:
        return median
    return f"{median} ({_number(min(values))} to {_number(max(values))})"


@dataclass(frozen=True)
class Figure:
    """A value for each round. More is better if the unit ends in "/s", and otherwise less."""

    work: str
    unit: str
    ours: Sequence[float]
    _: KW_ONLY
    peer_name: str = ""
    peer: Sequence[float] = ()
    # What to reach, at the median.
    times_peer: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def ratios(self) -> list[float]:
        """How many times better ours is: round by round if the rounds were paired."""
        peer = self.peer
        if len(peer) != len(self.ours):
            peer = [statistics.median(peer)] * len(self.ours)
        pairs = zip(self.ours, peer, strict=True)
        return [a / b if self.unit.endswith("/s") else b / a for a, b in pairs]

    def _targets(self) -> list[tuple[str, bool]]:
        median, targets = statistics.median(self.ours), []
        if self.times_peer is not None:
            is_met = bool(self.peer) and statistics.median(self.ratios) >= self.times_peer
            targets.append((f"{self.times_peer:g}× the peer", is_met))
        if self.at_least is not None:
            targets.append(
                (f"at least {_spread([self.at_least], self.unit)}", median >= self.at_least)
            )
        if self.at_most is not None:
            targets.append(
                (f"at most {_spread([self.at_most], self.unit)}", median <= self.at_most)
            )
        return targets

    @property
    def is_missed(self) -> bool:
        return not all(is_met for _, is_met in self._targets())

    def __str__(self) -> str:
        lines = [f"{self.work}: {_spread(self.ours, self.unit)}"]
        if self.peer:
            peer, ratio = _spread(self.peer, self.unit), _spread(self.ratios, "×")
            lines.append(f"{self.peer_name}: {peer}; ours is {ratio} as good")
        lines += [f"{text}: {'met' if is_met else 'MISSED'}" for text, is_met in self._targets()]
        return "\n    ".join(filter(None, [*lines, self.note]))
