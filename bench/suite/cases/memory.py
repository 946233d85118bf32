"""Memory per free driver, at 1,000,000, beside Valkey's for the position alone.

It is the growth of each server's resident memory from its start, buffers included, once every
driver has joined and then moved.
"""

from collections.abc import Iterator

from ..figures import Figure, require
from ..flagfall import Flagfall
from ..fleet import Fleet
from ..rig import Rig
from ..tape import Tape, resp_command
from ..usage import resident_bytes
from ..valkey import BareValkey
from ._pings import chunks, require_positions, with_uuids

DRIVERS = 1_000_000
SIDE_M = 60_000
BATCH = 1000
LAPS = 2
CHECKED = 1000


def valkey_bytes(rig: Rig, valkey: BareValkey, fleet: Fleet) -> int:
    points = fleet.positions(LAPS - 1).tolist()
    commands = (
        resp_command(
            "GEOADD",
            "cars",
            *(word for n in batch for word in (str(points[n][1]), str(points[n][0]), fleet.ids[n])),
        )
        for batch in chunks(fleet.order, BATCH)
    )
    before = resident_bytes(valkey.pid)
    Tape(rig, commands, resp=True).play(valkey.port, count=DRIVERS // BATCH)
    require(valkey.call("ZCARD", "cars") == DRIVERS, "Valkey lacks drivers")
    return resident_bytes(valkey.pid) - before


def our_bytes(rig: Rig, server: Flagfall, fleet: Fleet) -> int:
    before = resident_bytes(server.pid)
    Tape(rig, fleet.batches(BATCH)).play(server.port, count=LAPS * DRIVERS // BATCH)
    server.require_nothing_lost()
    require(server.metric("drivers", state="free") == DRIVERS, "not every driver is free")
    return resident_bytes(server.pid) - before


def compare(rig: Rig, fleet: Fleet, ids: str) -> Figure:
    first = fleet.order[:CHECKED]
    with rig.serve(Flagfall(rig)) as server, rig.serve(BareValkey()) as valkey:
        ours = our_bytes(rig, server, fleet)
        require_positions(server, [fleet.ids[n] for n in first], fleet.positions(LAPS - 1)[first])
        return Figure(
            f"Memory per free driver, of {DRIVERS:,} with {ids}",
            "B",
            [ours / DRIVERS],
            peer_name=f"{valkey.name}, for the position alone",
            peer=[valkey_bytes(rig, valkey, fleet) / DRIVERS],
            at_most=200,
        )


def run(rig: Rig) -> Iterator[Figure]:
    fleet = Fleet(DRIVERS, side_m=SIDE_M, laps=LAPS)
    if not rig.quick:
        yield compare(rig, fleet, f"ids like {fleet.ids[-1]}")
    yield compare(rig, with_uuids(fleet), "UUIDs")
