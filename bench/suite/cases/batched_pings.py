"""Batched pings of 100,000 moving drivers, beside Valkey's pipelined GEOADD and an expiring key.

Drivers have UUIDs, and their pings a heading and a stamp. The log shares the server's core.
"""

import dataclasses
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..figures import Figure, require
from ..flagfall import Flagfall
from ..fleet import Fleet, batch_request
from ..rig import Rig
from ..tape import Tape, resp_command
from ..valkey import BareValkey
from ._pings import Round, chunks, require_positions, timed, with_uuids

DRIVERS = 100_000
LAPS = 8
# In a round. Both servers end each on the same lap, after about the same time.
VALKEY_LAPS = 2
OUR_LAPS = VALKEY_LAPS + LAPS
PINGS_UNDER_WAY = 4000
UNSTAMPED = "#" * 13


class Ours:
    def __init__(self, rig: Rig, server: Flagfall, fleet: Fleet, batch: int) -> None:
        self._rig, self._server, self._batch, self._lap = rig, server, batch, 0
        self._laps = []
        for lap in range(LAPS):
            pings = [f'{ping[:-1]},"ts":{UNSTAMPED}}}' for ping in fleet.pings(lap)]
            batches = chunks(fleet.order, batch)
            self._laps.append([batch_request([pings[n] for n in numbers]) for numbers in batches])

    def _stamped_requests(self) -> Iterator[bytes]:
        """A stamp must be fresh and new, so no tape can be played twice."""
        now_ms = int(1000 * time.time())
        for lap in range(OUR_LAPS):
            for place, request in enumerate(self._laps[(self._lap + lap) % LAPS]):
                yield request.replace(UNSTAMPED.encode(), b"%d" % (now_ms + 10 * lap + place % 10))
        self._lap += OUR_LAPS

    def __call__(self) -> Round:
        server, pings = self._server, OUR_LAPS * DRIVERS
        with tempfile.TemporaryDirectory(dir=self._rig.folder) as folder:
            rig = dataclasses.replace(self._rig, folder=Path(folder))
            tape = Tape(rig, self._stamped_requests())
            count, depth = pings // self._batch, PINGS_UNDER_WAY // self._batch
            return timed(
                server.pid,
                pings,
                lambda: tape.play(server.port, count=count, depth=depth),
                server.require_nothing_lost,
            )


def valkey_batches(fleet: Fleet, size: int) -> Iterator[bytes]:
    renewals = [resp_command("SET", f"seen:{name}", "1", "EX", "20") for name in fleet.ids]
    for lap in range(LAPS):
        pings = [
            resp_command("GEOADD", "cars", f"{lng:.6f}", f"{lat:.6f}", name) + renewal
            for name, (lat, lng), renewal in zip(
                fleet.ids, fleet.positions(lap).tolist(), renewals, strict=True
            )
        ]
        for batch in chunks(fleet.order, size):
            yield b"".join([pings[number] for number in batch])


def require_agreement(rig: Rig, server: Flagfall, valkey: BareValkey, fleet: Fleet) -> None:
    require(valkey.call("DBSIZE") == DRIVERS + 1, "Valkey lacks keys")
    checked = range(5000 if rig.quick else DRIVERS)
    theirs = [
        (float(lat), float(lng))
        for batch in chunks(checked, 5000)
        for lng, lat in valkey.call("GEOPOS", "cars", *(fleet.ids[number] for number in batch))
    ]
    require_positions(server, fleet.ids[: len(checked)], np.array(theirs))


def compare(rig: Rig, fleet: Fleet, batch: int) -> Figure:
    tape = Tape(rig, valkey_batches(fleet, batch), resp=True, replies=2 * batch)
    with rig.serve(Flagfall(rig)) as server, rig.serve(BareValkey()) as valkey:

        def valkey_laps(laps: int = VALKEY_LAPS) -> float:
            count, depth = laps * DRIVERS // batch, PINGS_UNDER_WAY // batch
            return batch * tape.play(valkey.port, count=count, depth=depth).per_s

        our_laps = Ours(rig, server, fleet, batch)
        fleet.bring_online(server)
        rounds: list[Round] = []

        def our_round() -> float:
            rounds.append(our_laps())
            return rounds[-1].per_s

        our_laps(), valkey_laps()  # To warm up.
        ours, theirs = rig.alternate(our_round, valkey_laps)
        require_agreement(rig, server, valkey, fleet)
        sent = DRIVERS * (1 + OUR_LAPS * (1 + len(rounds)))
        require(server.metric("pings_total") == sent, "the server has not counted every ping")
        logged = sum(file.stat().st_size for file in server.folder.rglob("*.jsonl.zst"))
        log_share = statistics.median(own.log_cpu_s / own.cpu_s for own in rounds)
        return Figure(
            f"Pings of {DRIVERS:,} moving drivers, in batches of {batch:,}",
            "/s",
            ours,
            peer_name=f"{valkey.name}, pipelined GEOADD and SET EX",
            peer=theirs,
            times_peer=4,
            note=f"the log takes {log_share:.0%} of the time, and {logged / sent:.0f} B a ping",
        )


def run(rig: Rig) -> Iterator[Figure]:
    fleet = with_uuids(Fleet(DRIVERS, laps=LAPS))
    for batch in [1000] if rig.quick else [1000, 100]:
        yield compare(rig, fleet, batch)
