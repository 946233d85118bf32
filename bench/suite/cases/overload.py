"""Three times the pings that a server can take, while riders book.

Capacity is measured first, flat out. The senders ignore `next_ping_ms` at first, and then obey it.
"""

import contextlib
import dataclasses
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from ..cities import BATCH, Cities, riders
from ..figures import Figure, Void, require
from ..flagfall import Flagfall, token
from ..rig import Rig
from ..tape import Played, Tape, http_request
from ..usage import cpu_s, resident_bytes

DRIVERS = 500_000
PHONES = 10_000
CONNECTIONS = 2500  # Clients open more of them as their replies slow down.
TIMES = 3
USUAL_MS = 4000
CITY = "city0"


@dataclasses.dataclass(frozen=True)
class Spell:
    played: Played
    accepted: float  # Pings.
    cpu_s: float
    booking_ms: list[float]
    memory_mb: list[float]  # These two by the second.
    next_ping_ms: list[int]

    @property
    def shed_percent(self) -> float:
        return 100 * self.played.statuses.get(503, 0) / self.played.items

    def bookings(self, work: str) -> Figure:
        waits = self.booking_ms
        note = (
            f"all {len(waits):,} were taken and got a car's offer;"
            f" the median is {statistics.median(waits):.0f} ms, and the longest {max(waits):.0f}"
        )
        return Figure(f"{work}, p99", "ms", [float(np.percentile(waits, 99))], note=note)


def endure(server: Flagfall, cities: Cities, play: Callable[[], Played]) -> Spell:
    lat, lng = cities.centres[CITY]
    ping = f'{{"lat":{lat},"lng":{lng}}}'.encode()
    memory_mb, paces_ms = [], []
    accepted, used_s = server.metric("pings_total", outcome="accepted"), cpu_s(server.pid)
    with riders(server, cities, CITY) as booking_ms, ThreadPoolExecutor(1) as pool:
        load = pool.submit(play)
        while not wait([load], timeout=1).done:
            memory_mb.append(resident_bytes(server.pid) / 1e6)
            with contextlib.suppress(Void):  # The bus may shed it.
                verdict = server.call("POST", "/v1/drivers/probe/location", ping)
                paces_ms.append(verdict["next_ping_ms"])
        used_s = cpu_s(server.pid) - used_s
    played = load.result()
    require(set(played.statuses) <= {200, 503}, f"pings were refused: {played.statuses}")
    require(paces_ms, "a lone phone was never told its pace")
    accepted = server.metric("pings_total", outcome="accepted") - accepted
    return Spell(played, accepted, used_s, booking_ms, memory_mb, paces_ms)


def memory(spell: Spell) -> Figure:
    """The first seconds fill the queues and the buffers."""
    early = spell.memory_mb[: len(spell.memory_mb) // 3]
    note = f"{max(early):.0f} MB in the first third, and {max(spell.memory_mb):.0f} MB at most"
    growth = 100 * (max(spell.memory_mb) / max(early) - 1)
    return Figure("memory's growth after the first third", "%", [growth], at_most=5, note=note)


def in_batches(rig: Rig, server: Flagfall, cities: Cities, tape: Tape) -> Iterator[Figure]:
    seconds = 9 if rig.quick else 30
    play = partial(tape.play, server.port, connections=CONNECTIONS)
    play(seconds=1, connections=100)
    capacity = play(seconds=3, connections=100).per_s
    yield Figure("capacity", "/s", [BATCH * capacity])

    def offer(rate: float) -> Spell:
        return endure(
            server, cities, partial(play, seconds=seconds, rate=rate, depth=0, may_fail=True)
        )

    deaf = offer(TIMES * capacity)
    offered = deaf.played.per_s / capacity
    yield Figure("offered, of capacity", "×", [offered], at_least=0.95 * TIMES)
    taken = deaf.accepted / deaf.played.seconds / (BATCH * capacity)
    yield Figure("taken, of capacity", "×", [taken], note=f"{deaf.shed_percent:.0f}% were shed")
    yield deaf.bookings("a booking's answer")
    yield Figure("a batch's answer, p50", "ms", [deaf.played.latency_ms["p50"]])
    yield memory(deaf)
    pace_ms = deaf.next_ping_ms[-1]
    yield Figure("next_ping_ms", "ms", [pace_ms], at_least=TIMES * USUAL_MS)

    obedient = offer(TIMES * capacity * USUAL_MS / pace_ms)
    share = f"with {obedient.cpu_s / obedient.played.seconds:.0%} of the core"
    yield Figure("shed once the senders obey", "%", [obedient.shed_percent], note=share)
    yield obedient.bookings("a booking's answer then")


def one_by_one(rig: Rig, server: Flagfall, cities: Cities) -> Iterator[Figure]:
    """The load costs the kernel as much as the server does, so it can only keep sockets full."""
    fleet = cities.fleets[0]
    tokens = [token("driver", name) for name in fleet.ids[:PHONES]]
    requests = (
        http_request("/v1/driver/location", bearer, f'{{"lat":{lat},"lng":{lng}}}'.encode())
        for lap in range(fleet.laps)
        for bearer, (lat, lng) in zip(tokens, fleet.positions(lap).tolist(), strict=False)
    )
    play = partial(Tape(rig, requests).play, server.port, connections=PHONES, may_fail=True)
    spell = endure(server, cities, partial(play, seconds=9 if rig.quick else 20, depth=TIMES))
    share = f"with {spell.cpu_s / spell.played.seconds:.0%} of the core"
    yield Figure("pings", "/s", [spell.played.per_s], note=share)
    yield spell.bookings("a booking's answer")
    yield memory(spell)
    yield Figure("next_ping_ms", "ms", [spell.next_ping_ms[-1]])


def run(rig: Rig) -> Iterator[Figure]:
    cities = Cities(1, DRIVERS, laps=2)
    batched = partial(in_batches, tape=cities.record(rig, mixed=False).tape)
    trials: list[tuple[str, int, Callable[[Rig, Flagfall, Cities], Iterator[Figure]]]] = [
        ("Batches, one thread", 1, batched),
        ("Batches, two gateways and the city", 2, batched),
        (f"Single pings on {PHONES:,} sockets, flat out", 1, one_by_one),
    ]
    for name, threads, trial in trials:
        settings = (
            *cities.settings,
            f"--set=gateway.threads={threads}",
            "--set=offer.timeout_ms=600000",
        )
        with rig.serve(Flagfall(rig, *settings)) as server:
            cities.fleets[0].bring_online(server)
            for figure in trial(rig, server, cities):
                yield dataclasses.replace(figure, work=f"{name}: {figure.work}")
