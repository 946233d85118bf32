"""The nearest 20 of 100,000 drivers in a dense city, beside Valkey's GEOSEARCH.

Flagfall is told no radius. Valkey needs one: 3 km, or 300 m, which is hand-picked for this density.
"""

from collections.abc import Callable, Iterator, Sequence

from ..figures import Figure, require
from ..flagfall import OPERATOR, Flagfall
from ..rig import Rig
from ..tape import Tape, resp_command
from ..valkey import BareValkey
from ._nearby import (
    DRIVERS,
    KEEP_DRIVERS,
    NEAREST,
    RIDERS,
    City,
    nearby,
    require_agreement,
    rider_tokens,
)

HAND_PICKED_M, WIDE_M = 300, 3000
CONNECTIONS = 50
PIPELINES, DEPTH = 8, 32
# Valkey keeps a position to about 0.6 m, and its Earth is 0.03% larger.
VALKEY_SLACK_M = 0.7
SLOW_RATE, FAST_RATE = 4000, 40_000  # Valkey can keep up with the first.


def geosearch(origin: Sequence[float], radius_m: int) -> list[str]:
    lat, lng = origin
    where = f"FROMLONLAT {lng} {lat} BYRADIUS {radius_m} m"
    return f"GEOSEARCH cars {where} ASC COUNT {NEAREST} WITHCOORD WITHDIST".split()


def fill(rig: Rig, valkey: BareValkey, city: City) -> None:
    places = zip(city.fleet.ids, city.fleet.positions(-1).tolist(), strict=True)
    adds = (resp_command("GEOADD", "cars", str(lng), str(lat), name) for name, (lat, lng) in places)
    Tape(rig, adds, resp=True).play(valkey.port, count=DRIVERS, depth=1000)


def check(server: Flagfall, valkey: BareValkey, city: City, searches: int) -> None:
    city.require_exact(server, city.fleet.positions(-1), searches)
    for place, origin in enumerate(city.origins[:searches]):
        ours = {car["driver_id"]: car["distance_m"] for car in nearby(server, origin)}
        is_near = place % 4 > 0 and max(ours.values()) < HAND_PICKED_M - VALKEY_SLACK_M
        rows = valkey.call(*geosearch(origin, HAND_PICKED_M if is_near else WIDE_M))
        theirs = {name: float(distance_m) for name, distance_m, _ in rows}
        require_agreement(ours, theirs, valkey.name, VALKEY_SLACK_M)


def run(rig: Rig) -> Iterator[Figure]:
    city, seconds = City(), 0.3 if rig.quick else 0.7
    callers = {
        f"{RIDERS:,} riders": city.tape(rig, rider_tokens()),
        "an operator": city.tape(rig, [OPERATOR]),
    }
    near, wide = (
        Tape(rig, (resp_command(*geosearch(origin, m)) for origin in city.origins), resp=True)
        for m in (HAND_PICKED_M, WIDE_M)
    )
    with rig.serve(Flagfall(rig, KEEP_DRIVERS)) as server, rig.serve(BareValkey()) as valkey:
        city.fleet.bring_online(server)
        fill(rig, valkey, city)
        check(server, valkey, city, 20 if rig.quick else 200)
        peer = f"{valkey.name}, GEOSEARCH at {HAND_PICKED_M} m"
        for tape in callers.values():
            tape.play(server.port, count=RIDERS, depth=DEPTH)  # Each token is verified once.

        def flat_out(tape: Tape, port: int, connections: int, depth: int) -> Callable[[], float]:
            return lambda: (
                tape.play(port, seconds=seconds, connections=connections, depth=depth).per_s
            )

        sides = [*((tape, server.port) for tape in callers.values()), (near, valkey.port)]
        *single, their_single = rig.alternate(*(flat_out(*side, CONNECTIONS, 1) for side in sides))
        *piped, their_piped = rig.alternate(*(flat_out(*side, PIPELINES, DEPTH) for side in sides))
        (their_wide,) = rig.alternate(flat_out(wide, valkey.port, 4, 1), rounds=3)
        for who, ours, ours_piped in zip(callers, single, piped, strict=True):
            work = f"Nearest {NEAREST} of {DRIVERS:,}, for {who}"
            lone = f"{work}, one at a time on each of {CONNECTIONS} connections"
            yield Figure(lone, "/s", ours, peer_name=peer, peer=their_single, times_peer=5)
            yield Figure(
                f"{work}, pipelined",
                "/s",
                ours_piped,
                peer_name=peer,
                peer=their_piped,
                at_least=2e5,
            )
        yield Figure(
            f"Nearest {NEAREST} for riders, one at a time, beside a radius that is not hand-picked",
            "/s",
            single[0],
            peer_name=f"{valkey.name}, GEOSEARCH at {WIDE_M:,} m",
            peer=their_wide,
        )

        def paced(tape: Tape, port: int, rate: int) -> Callable[[], dict[str, float]]:
            return lambda: (
                tape.play(port, seconds=seconds, connections=CONNECTIONS, rate=rate).latency_ms
            )

        slow, their_slow, fast = rig.alternate(
            paced(*sides[0], SLOW_RATE),
            paced(*sides[-1], SLOW_RATE),
            paced(*sides[0], FAST_RATE),
            rounds=5,
        )
        for cut in ("p50", "p99"):
            mine, theirs, hurried = ([ms[cut] for ms in own] for own in (slow, their_slow, fast))
            wait = f"A rider's wait, {cut}, at"
            yield Figure(f"{wait} {SLOW_RATE:,}/s", "ms", mine, peer_name=peer, peer=theirs)
            yield Figure(f"{wait} {FAST_RATE:,}/s", "ms", hurried)
        require(server.metric("drivers", state="free") == DRIVERS, "drivers have expired")
        server.require_nothing_lost()
