"""One ping per HTTP request or WebSocket frame, beside a bare libuv and llhttp server.

The peer only parses the ping and finds its cell. Each of 2,000 drivers has a connection and a token
of their own, in a city of 100,000. The load costs the kernel as much as the server does, and may be
the bound, so CPU time per ping is compared too.
"""

import statistics
import urllib.request
from collections.abc import Iterator
from functools import partial

from servers.daemon import Arguments, Daemon

from ..figures import Figure, require
from ..flagfall import Flagfall, token
from ..fleet import Fleet
from ..rig import Rig
from ..tape import Tape, handshake, http_request, text_frame
from ._pings import Round, require_positions, timed, with_uuids

DRIVERS = 100_000
PHONES = 2000
LAPS_PER_ROUND = 35
PINGS = PHONES * LAPS_PER_ROUND
PEER = "A bare libuv and llhttp server"
SHARE_OF_PEER = 0.85


class BareServer(Daemon):
    def __init__(self, rig: Rig) -> None:
        super().__init__()
        self._program = rig.build / "bench" / "bare_server"

    def count_pings(self) -> int:
        with urllib.request.urlopen(f"http://{self.address}/") as reply:
            return int(reply.read())

    def _command(self) -> Arguments:
        return [self._program, self.port]


def pings(fleet: Fleet, prefix: str) -> Iterator[tuple[int, bytes]]:
    """Each with its phone's number."""
    for lap in range(fleet.laps):
        for phone, (lat, lng) in enumerate(fleet.positions(lap)[:PHONES].tolist()):
            yield phone, f'{{{prefix}"lat":{lat},"lng":{lng},"heading":{phone % 360}}}'.encode()


def compare(rig: Rig, fleet: Fleet, tape: Tape, work: str) -> Iterator[Figure]:
    with (
        rig.serve(Flagfall(rig, "--set=driver.ttl_ms=600000")) as server,
        rig.serve(BareServer(rig)) as bare,
    ):
        fleet.bring_online(server)

        def play(on: Daemon) -> Round:
            load = partial(tape.play, on.port, count=PINGS, connections=PHONES)
            return timed(on.pid, PINGS, load, lambda: None)

        play(server), play(bare)  # To warm up.
        ours, theirs = rig.alternate(partial(play, server), partial(play, bare), rounds=9)
        sent = tape.position(server.port)
        server.require_nothing_lost()
        require(server.metric("pings_total") == DRIVERS + sent, "the server has missed pings")
        require(bare.count_pings() == sent, "the bare server has missed pings")
        require_positions(server, fleet.ids[:PHONES], fleet.positions(sent // PHONES - 1)[:PHONES])

    busy = [
        statistics.median(own.cpu_s / own.played.seconds for own in side) for side in (ours, theirs)
    ]
    yield Figure(
        work,
        "/s",
        [own.played.per_s for own in ours],
        peer_name=PEER,
        peer=[own.played.per_s for own in theirs],
        times_peer=SHARE_OF_PEER,
    )
    yield Figure(
        f"{work}, the server's CPU time",
        "µs",
        [own.cpu_us for own in ours],
        peer_name=PEER,
        peer=[own.cpu_us for own in theirs],
        times_peer=SHARE_OF_PEER,
        note=f"ours used {busy[0]:.0%} of its core and the peer {busy[1]:.0%}, connecting included",
    )


def run(rig: Rig) -> Iterator[Figure]:
    fleet = with_uuids(Fleet(DRIVERS))
    tokens = [token("driver", name) for name in fleet.ids[:PHONES]]
    requests = (
        http_request("/v1/driver/location", tokens[phone], ping) for phone, ping in pings(fleet, "")
    )
    yield from compare(rig, fleet, Tape(rig, requests), "One ping per HTTP request")
    frames = (text_frame(ping) for _, ping in pings(fleet, '"type":"location",'))
    handshakes = (handshake("/v1/driver/stream", bearer) for bearer in tokens)
    tape = Tape(rig, frames, handshakes=handshakes)
    yield from compare(rig, fleet, tape, "One ping per WebSocket frame")
