"""The nearest 20 of 100,000 drivers who all move, beside PostGIS's nearest-neighbour search.

Each side is offered a ping from every driver every 4 s, in batches, and is searched flat out.
PostGIS has prepared statements, an unlogged table, and a GiST index on a plane, which is quicker
than one on the globe.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import postgis
from ..figures import Figure, require
from ..flagfall import Flagfall
from ..fleet import METRES_PER_DEGREE, PING_GAP_S, PORTO, Fleet, Points
from ..postgis import Postgis
from ..rig import Rig
from ..tape import Tape
from ._nearby import (
    DRIVERS,
    KEEP_DRIVERS,
    NEAREST,
    RIDERS,
    City,
    require_agreement,
    rider_tokens,
)
from ._pings import chunks

BATCH = 100
PINGS_PER_S = DRIVERS / PING_GAP_S
CONNECTIONS = 8  # For searches, and as many for pings. It divides a lap's batches.
DEPTH = 32
PLANE_SLACK_M = 1

EAST_M = METRES_PER_DEGREE * math.cos(math.radians(PORTO[0]))
PLACE = f"ST_MakePoint({{lng}} * {EAST_M}, {{lat}} * {METRES_PER_DEGREE})"
TABLE = f"""
CREATE EXTENSION postgis;
CREATE UNLOGGED TABLE cars (
    id uuid PRIMARY KEY, lat float8, lng float8, heading smallint,
    place geometry GENERATED ALWAYS AS ({PLACE.format(lat="lat", lng="lng")}) STORED
);
"""
INDEX = "CREATE INDEX places ON cars USING gist (place); CLUSTER cars USING places; ANALYZE cars"
SEARCH = f"""
SELECT id, place <-> {PLACE.format(lat="$1::float8", lng="$2::float8")} AS distance_m,
    lat, lng, heading
FROM cars ORDER BY distance_m LIMIT {NEAREST}
"""
MOVE = """
UPDATE cars SET lat = ping.lat, lng = ping.lng, heading = ping.heading
FROM unnest($1::uuid[], $2::float8[], $3::float8[], $4::smallint[]) ping (id, lat, lng, heading)
WHERE cars.id = ping.id
"""


@dataclass
class Side:
    port: int
    searches: Tape
    pings: Tape
    depth: int = 1
    tidy: Callable[[], object] = lambda: None
    keeps_up: bool = False

    def play(self, seconds: float) -> tuple[float, float]:
        """Searches and pings a second. Pings go flat out too, if that is less than is offered."""
        self.tidy()
        with ThreadPoolExecutor(1) as phones:
            pinged = phones.submit(
                self.pings.play,
                self.port,
                seconds=seconds,
                connections=CONNECTIONS,
                rate=PINGS_PER_S / BATCH if self.keeps_up else None,
            )
            searched = self.searches.play(
                self.port, seconds=seconds, connections=CONNECTIONS, depth=self.depth
            )
            return searched.per_s, BATCH * pinged.result().per_s

    def warm_up(self) -> None:
        self.keeps_up = self.play(0.5)[1] > PINGS_PER_S

    def positions(self, fleet: Fleet) -> Points:
        laps, pings = divmod(BATCH * self.pings.position(self.port), fleet.count)
        positions, ahead = fleet.positions(laps - 1), fleet.order[:pings]
        positions[ahead] = fleet.positions(laps)[ahead]
        return positions


def moves(fleet: Fleet) -> Iterator[list[str]]:
    for lap in range(fleet.laps):
        lats, lngs = fleet.positions(lap).T.tolist()
        columns = (fleet.ids, lats, lngs, fleet.headings(lap))
        for batch in chunks(fleet.order, BATCH):
            yield [f"{{{','.join(str(column[n]) for n in batch)}}}" for column in columns]


def set_up(rig: Rig, database: Postgis, city: City) -> Side:
    places = zip(city.fleet.ids, city.fleet.positions(-1).tolist(), strict=True)
    rows = "".join(f"{name}\t{lat}\t{lng}\n" for name, (lat, lng) in places)
    database.sql(f"{TABLE}COPY cars (id, lat, lng) FROM STDIN;\n{rows}\\.\n{INDEX}")
    searches = database.tape(rig, SEARCH, (map(str, origin) for origin in city.origins))
    pings = database.tape(rig, MOVE, moves(city.fleet))
    return Side(database.port, searches, pings, tidy=lambda: database.sql("VACUUM cars"))


def check_peer(database: Postgis, city: City, positions: Points, searches: int) -> None:
    """The two sides are at different laps, so each is held to a scan of its own."""
    origins = city.origins[:searches]
    calls = "".join(f"EXECUTE search ({lat}, {lng});" for lat, lng in origins)
    rows = database.sql(f"PREPARE search AS {SEARCH}; {calls}")
    require(len(rows) == NEAREST * searches, "PostGIS finds too few drivers")
    for place, origin in enumerate(origins):
        found = {row[0]: float(row[1]) for row in rows[NEAREST * place : NEAREST * (place + 1)]}
        require_agreement(city.scan(origin, positions), found, "PostGIS", PLANE_SLACK_M)


def run(rig: Rig) -> Iterator[Figure]:
    city = City(laps=2 if rig.quick else 8)
    seconds, checked = (1, 20) if rig.quick else (PING_GAP_S, 200)
    searches, pings = city.tape(rig, rider_tokens()), Tape(rig, city.fleet.batches(BATCH))
    with contextlib.ExitStack() as servers:
        server = servers.enter_context(rig.serve(Flagfall(rig, KEEP_DRIVERS)))
        city.fleet.bring_online(server)
        searches.play(server.port, count=RIDERS, depth=DEPTH)  # Each token is verified once.
        sides = [Side(server.port, searches, pings, depth) for depth in (1, DEPTH)]
        peer = "PostGIS is not installed"
        if postgis.is_installed():
            database = servers.enter_context(rig.serve(Postgis()))
            sides.append(set_up(rig, database, city))
            peer = f"PostGIS {database.sql('SELECT postgis_lib_version()')[0][0]}"
        for side in sides:
            side.warm_up()
        rounds = rig.alternate(*(partial(side.play, seconds) for side in sides), rounds=5)
        server.require_nothing_lost()
        city.require_exact(server, sides[0].positions(city.fleet), checked)
        if postgis.is_installed():
            check_peer(database, city, sides[-1].positions(city.fleet), checked)

    lone, piped, *peers = (np.array(own).T.tolist() for own in rounds)
    their_searches, their_pings = peers[0] if peers else ([], [])
    work, note = f"Nearest {NEAREST} of {DRIVERS:,} who move", "" if peers else peer
    yield Figure(
        f"{work}, one at a time on each of {CONNECTIONS} connections",
        "/s",
        lone[0],
        peer_name=peer,
        peer=their_searches,
        note=note,
    )
    taken = f"Pings taken meanwhile, of the {PINGS_PER_S:,.0f}/s offered"
    yield Figure(taken, "/s", lone[1], peer_name=peer, peer=their_pings)
    yield Figure(f"{work}, pipelined", "/s", piped[0])
    yield Figure(taken, "/s", piped[1])
