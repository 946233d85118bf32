"""A booking's answer in one city while another has a rush, on SQLite and on PostgreSQL.

Riders book in the busy city as fast as it answers, and its cars get offers. The peer is a calm city
with a process to itself, which shares only the machine with the rush. Nothing is pinned.
"""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from servers import Postgres

from ..cities import Cities, riders
from ..figures import Figure
from ..flagfall import OPERATOR, Flagfall
from ..rig import Rig, pinned
from ..tape import Tape, http_request

BUSY, CALM = "city0", "city1"
CARS = 10_000
CONNECTIONS = 256
BOOKING_GAP_S = 0.02


@dataclass(frozen=True)
class Round:
    calm_ms: list[float]  # The lone riders' waits before the rush.
    rush_ms: list[float]
    bookings_per_s: float


@dataclass(frozen=True)
class Trial:
    rig: Rig
    cities: Cities
    make_store: Callable[[], str]  # Returns the URL of an empty one.

    @contextlib.contextmanager
    def _serve(self) -> Iterator[Flagfall]:
        variables = {"FLAGFALL_STORE_URL": self.make_store()}
        server = Flagfall(self.rig, *self.cities.settings, variables=variables, cities="all")
        with self.rig.serve(server, [self.rig.server_core, self.rig.load_core]):
            for fleet in self.cities.fleets:
                fleet.bring_online(server)
            while server.metric("queue_depth", queue="directory") > 0:
                time.sleep(0.05)
            yield server

    def run(self, city: str, *, apart: bool = False) -> Round:
        count = CARS // 4 if self.rig.quick else CARS
        bodies = (json.dumps(self.cities.booking(BUSY)).encode() for _ in range(count))
        tape = Tape(self.rig, (http_request("/v1/rides", OPERATOR, body) for body in bodies))
        with contextlib.ExitStack() as running:
            busy = running.enter_context(self._serve())
            asked = running.enter_context(self._serve()) if apart else busy
            with riders(asked, self.cities, city, gap_s=BOOKING_GAP_S) as calm_ms:
                time.sleep(0.5)
            with riders(asked, self.cities, city, gap_s=BOOKING_GAP_S) as rush_ms:
                played = tape.play(busy.port, count=count, connections=CONNECTIONS)
        return Round(calm_ms, rush_ms, played.per_s)


def measure(store: str, trial: Trial) -> Iterator[Figure]:
    apart, beside, amid = trial.rig.alternate(
        partial(trial.run, CALM, apart=True),
        partial(trial.run, CALM),
        partial(trial.run, BUSY),
        rounds=1 if trial.rig.quick else 3,
    )
    waits = {
        "no rush": [own.calm_ms for own in beside],
        "a rush in another process": [own.rush_ms for own in apart],
        "a rush in another city": [own.rush_ms for own in beside],
        "a rush in its own city": [own.rush_ms for own in amid],
    }
    for name, rounds in waits.items():
        for cut in 50, 95:
            values = [float(np.percentile(own, cut)) for own in rounds]
            yield Figure(f"{store}: a booking's answer with {name}, p{cut}", "ms", values)
    yield Figure(f"{store}: the rush's bookings", "/s", [own.bookings_per_s for own in beside])


def run(rig: Rig) -> Iterator[Figure]:
    cities = Cities(2, CARS, laps=2)
    with pinned([rig.server_core, rig.load_core]):
        yield from measure("SQLite", Trial(rig, cities, lambda: ""))
        with Postgres(durable=True) as database, Postgres(database):
            trial = Trial(rig, cities, lambda: database.url(database.create_database()))
            yield from measure("PostgreSQL with a standby", trial)
