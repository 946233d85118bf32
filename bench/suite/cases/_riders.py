"""Riders who follow their cars, played by bench/tools/riders, on Flagfall or on Valkey."""

import contextlib
import json
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from servers.daemon import Arguments, Daemon

from ..figures import require
from ..flagfall import OPERATOR, token
from ..fleet import batch_request
from ..rig import Rig
from ..tape import handshake, http_request, resp_command, text_frame, write_tape
from ..usage import cpu_ns_by_thread
from ..valkey import BareValkey
from ._trips import Ride, Trips

SOCKETS = 15_000
BATCH = 100
BATCH_SENDERS = 10


class RoomyValkey(BareValkey):
    def _command(self) -> Arguments:
        return [*super()._command(), "--maxclients", SOCKETS + 100]


@dataclass(frozen=True)
class Round:
    pushes: int
    seconds: float
    latency_ms: dict[str, float]
    cpu_ns: Counter[str]  # By the threads' names, behind their part's name and a colon.

    def cpu_us(self, prefix: str) -> float:
        """For a push, in the threads whose names begin so."""
        used_ns = sum(ns for name, ns in self.cpu_ns.items() if name.startswith(prefix))
        return used_ns / 1e3 / self.pushes


class Audience:
    """Everyone is connected."""

    def __init__(self, load: subprocess.Popen[str]) -> None:
        self._load = load
        self.connecting_s: float = self._read()["seconds"]

    def _read(self) -> Any:
        assert self._load.stdout
        line = self._load.stdout.readline()
        require(line, "the load broke off")
        return json.loads(line)

    def play(self, pushes: int, rate: float, **parts: Daemon) -> Round:
        pids = {"load": self._load.pid} | {name: part.pid for name, part in parts.items()}

        def cpu_ns() -> Counter[str]:
            threads = ((part, cpu_ns_by_thread(pid)) for part, pid in pids.items())
            return Counter({f"{p}:{name}": ns for p, own in threads for name, ns in own.items()})

        before = cpu_ns()
        print(pushes, rate, file=self._load.stdin, flush=True)
        result = self._read()
        return Round(pushes, result["seconds"], result["latency_ms"], cpu_ns() - before)


class Script:
    """What is sent. Pings come in batches from an operator, or else each from its car's socket."""

    def __init__(self, rig: Rig, trips: Trips, rides: Sequence[Ride], *, batched: bool) -> None:
        self._rig, self._poses, self._rides, self._batched = rig, trips.poses, rides, batched

    def _pings(self, word: Callable[[Ride, str], str]) -> Iterator[str]:
        for lap in self._poses:
            for ride, (lat, lng, heading) in zip(self._rides, lap.tolist(), strict=True):
                yield word(ride, f'"lat":{lat:.6f},"lng":{lng:.6f},"heading":{heading:.0f}')

    def on_flagfall(self) -> dict[str, object]:
        riders = (
            handshake(f"/v1/rides/{ride.id}/stream", token("rider", ride.rider_id))
            for ride in self._rides
        )
        if self._batched:
            pings = self._pings(lambda ride, pose: f'{{"driver_id":"{ride.driver_id}",{pose}}}')
            batches = map(batch_request, iter(lambda: list(islice(pings, BATCH)), []))
            greetings = [http_request("/healthz", OPERATOR)] * BATCH_SENDERS
            return self._options(riders, greetings, batches)
        drivers = (
            handshake("/v1/driver/stream", token("driver", ride.driver_id)) for ride in self._rides
        )
        pings = self._pings(lambda _, pose: f'{{"type":"location",{pose}}}')
        return self._options(riders, drivers, (text_frame(ping.encode()) for ping in pings))

    def on_valkey(self) -> dict[str, object]:
        """It is handed each push ready made, with a channel for each ride."""

        def publish(ride: Ride, pose: str) -> str:
            push = (
                f'{{"type":"driver_location","request_id":"{ride.id}",{pose},'
                '"seen_at":"2026-01-01T12:00:00.000Z","eta_seconds":600}'
            )
            return (
                f"*3\r\n$7\r\nPUBLISH\r\n${len(ride.id)}\r\n{ride.id}\r\n${len(push)}\r\n{push}\r\n"
            )

        commands, size = self._pings(publish), BATCH if self._batched else 1
        senders = [resp_command("PING")] * (BATCH_SENDERS if self._batched else len(self._rides))
        riders = (resp_command("SUBSCRIBE", ride.id) for ride in self._rides)
        items = iter(lambda: "".join(islice(commands, size)).encode(), b"")
        return self._options(riders, senders, items) | {"resp": True}

    def _options(
        self, riders: Iterable[bytes], senders: Iterable[bytes], items: Iterable[bytes]
    ) -> dict[str, object]:
        tapes = {
            "riders": riders,
            "rides": (ride.id.encode() for ride in self._rides),
            "senders": senders,
            "tape": items,
            "poses": [self._poses.tobytes()],
        }
        files = {name: write_tape(self._rig, tape) for name, tape in tapes.items()}
        return {**files, "batch": BATCH if self._batched else 1}


@contextlib.contextmanager
def following(rig: Rig, server: Daemon, script: dict[str, object]) -> Iterator[Audience]:
    command = rig.command("riders", port=server.port, **script)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as load:
        yield Audience(load)
