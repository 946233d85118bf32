"""Batched pings from a gateway on one node to their city on another, through Valkey.

The two nodes and Valkey share the server's core, so the rate is that of their costs added up.
PostgreSQL, which only holds the lease, is on the load's.
"""

import contextlib
from collections.abc import Iterator

from servers import Postgres, Valkey
from servers.daemon import Daemon

from .. import usage
from ..cities import BATCH, CONNECTIONS, Cities, Traffic
from ..figures import Figure
from ..flagfall import Flagfall
from ..rig import Rig

DRIVERS = 100_000
LAPS = 4


def play(
    traffic: Traffic, door: Flagfall, owner: Flagfall, parts: dict[str, Daemon]
) -> dict[str, float]:
    """Each part's CPU time for a ping, in microseconds, and as "rate" the pings a second."""
    before_s = {name: usage.cpu_s(part.pid) for name, part in parts.items()}
    played = traffic.tape.play(door.port, count=LAPS * traffic.lap_items, connections=CONNECTIONS)
    owner.require_nothing_lost()
    used_s = {name: usage.cpu_s(part.pid) - before_s[name] for name, part in parts.items()}
    pings = played.items * BATCH
    costs = {name: 1e6 * seconds / pings for name, seconds in used_s.items()}
    return {**costs, "rate": pings / max(played.seconds, sum(used_s.values()))}


def run(rig: Rig) -> Iterator[Figure]:
    cities = Cities(1, DRIVERS, LAPS)
    traffic = cities.record(rig, mixed=False)
    with contextlib.ExitStack() as running:
        database = running.enter_context(Postgres())
        valkey = running.enter_context(rig.serve(Valkey()))
        urls = {"FLAGFALL_STORE_URL": database.url(), "FLAGFALL_BUS_URL": valkey.url()}
        owner, door, alone = (
            running.enter_context(rig.serve(server))
            for server in (
                Flagfall(rig, *cities.settings, variables=urls, name="city", cities="all"),
                Flagfall(rig, *cities.settings, variables=urls, name="gateway", cities="none"),
                Flagfall(rig, *cities.settings, cities="all"),
            )
        )
        parts: dict[str, Daemon] = {"the gateway": door, "Valkey": valkey, "the city": owner}
        for server in door, alone:
            cities.fleets[0].bring_online(server)
        apart, together = rig.alternate(
            lambda: play(traffic, door, owner, parts),
            lambda: play(traffic, alone, alone, {"all": alone}),
        )
        traffic.require_in_place(door)
    yield Figure(
        f"Pings in batches of {BATCH}, through Valkey",
        "/s",
        [own["rate"] for own in apart],
        peer_name="Flagfall as one process",
        peer=[own["rate"] for own in together],
    )
    for name in parts:
        yield Figure(f"CPU time for a ping in {name}", "µs", [own[name] for own in apart])
