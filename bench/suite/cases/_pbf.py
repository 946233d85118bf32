"""Writes OpenStreetMap's PBF format, as far as a generated map needs it."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

OBJECTS_PER_BLOCK = 8000
UNITS_PER_DEGREE = 1e7

Tags = Mapping[str, str]


@dataclass(frozen=True)
class Way:
    """Objects are named by their place in their list. An id is that plus one."""

    nodes: Sequence[int]
    tags: Tags


@dataclass(frozen=True)
class Ban:
    from_way: int
    via_node: int
    to_way: int


def varint(number: int) -> bytes:
    digits = bytearray()
    while number > 127:
        digits.append(number & 127 | 128)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def packed(numbers: Iterable[int]) -> bytes:
    return b"".join(map(varint, numbers))


def deltas(numbers: Iterable[int]) -> bytes:
    steps = (after - before for before, after in itertools.pairwise([0, *numbers]))
    return packed(step << 1 ^ step >> 63 for step in steps)


class Strings(dict[str, int]):
    """A block's table, which numbers each string as it is first asked for."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))

    def of_tags(self, tags: Tags) -> bytes:
        keys, values = (packed(self[text] for text in part) for part in (tags, tags.values()))
        return field(2, keys) + field(3, values)

    def block(self, group: bytes) -> bytes:
        return field(1, b"".join(field(1, text.encode()) for text in self)) + field(2, group)


def blocks_of(count: int) -> Iterator[tuple[range, Strings]]:
    for first in range(0, count, OBJECTS_PER_BLOCK):
        yield range(first, min(count, first + OBJECTS_PER_BLOCK)), Strings()


def node_blocks(lat_lng: NDArray[np.float64], tags: Mapping[int, Tags]) -> Iterator[bytes]:
    units = np.rint(lat_lng * UNITS_PER_DEGREE).astype(np.int64)
    for nodes, strings in blocks_of(len(units)):
        lats, lngs = units[nodes.start : nodes.stop].T.tolist()
        words = (word for node in nodes for word in (*sum(tags.get(node, {}).items(), ()), ""))
        dense = (
            field(1, deltas(node + 1 for node in nodes))
            + field(8, deltas(lats))
            + field(9, deltas(lngs))
            + field(10, packed(strings[word] for word in words))
        )
        yield strings.block(field(2, dense))


def way_blocks(ways: Sequence[Way]) -> Iterator[bytes]:
    for numbers, strings in blocks_of(len(ways)):
        messages = (
            field(1, number + 1)
            + strings.of_tags(ways[number].tags)
            + field(8, deltas(node + 1 for node in ways[number].nodes))
            for number in numbers
        )
        yield strings.block(b"".join(field(3, message) for message in messages))


def ban_blocks(bans: Sequence[Ban]) -> Iterator[bytes]:
    for numbers, strings in blocks_of(len(bans)):
        messages = (
            field(1, number + 1)
            + strings.of_tags({"type": "restriction", "restriction": "no_left_turn"})
            + field(8, packed(strings[role] for role in ("from", "via", "to")))
            + field(9, deltas(member + 1 for member in vars(bans[number]).values()))
            + field(10, packed((1, 0, 1)))  # A way, a node and a way.
            for number in numbers
        )
        yield strings.block(b"".join(field(4, message) for message in messages))


def framed(kind: bytes, block: bytes) -> bytes:
    blob = field(2, len(block)) + field(3, zlib.compress(block, 1))
    header = field(1, kind) + field(3, len(blob))
    return len(header).to_bytes(4) + header + blob


def write(
    path: Path,
    lat_lng: NDArray[np.float64],
    node_tags: Mapping[int, Tags],
    ways: Sequence[Way],
    bans: Sequence[Ban],
) -> None:
    blocks = itertools.chain(node_blocks(lat_lng, node_tags), way_blocks(ways), ban_blocks(bans))
    with path.open("wb") as file:
        file.write(framed(b"OSMHeader", field(4, b"OsmSchema-V0.6") + field(4, b"DenseNodes")))
        file.writelines(framed(b"OSMData", block) for block in blocks)
