"""Many cities with a fleet each, and riders who book in them meanwhile."""

import contextlib
import itertools
import random
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from .figures import require
from .flagfall import Flagfall
from .fleet import Fleet, batch_request
from .rig import Rig
from .tape import Tape

BATCH = 100
CONNECTIONS = 100  # Divides a lap's batches, so that a driver's pings keep to one connection.
REACH_DEGREES = 0.2
SAMPLE = 25


class Cities:
    """They lie a degree apart, and have no maps."""

    def __init__(self, count: int, drivers_each: int, laps: int) -> None:
        self.centres = {f"city{n}": (30.0 + n, -8.0) for n in range(count)}
        self.drivers, self.laps = count * drivers_each, laps
        self.settings = [
            f"--set=city.{name}.area={lat - REACH_DEGREES},{lng - REACH_DEGREES},"
            f"{lat + REACH_DEGREES},{lng + REACH_DEGREES}"
            for name, (lat, lng) in self.centres.items()
        ]
        self.fleets = [
            Fleet(drivers_each, centre=centre, laps=laps, seed=seed)
            for seed, centre in enumerate(self.centres.values())
        ]
        # An id says nothing of its city, so no city has a part of the directory to itself.
        for place, fleet in enumerate(self.fleets):
            fleet.ids = [f"driver-{n * count + place}" for n in range(drivers_each)]

    def booking(self, city: str) -> dict[str, object]:
        """For a rider who is new."""
        lat, lng = self.centres[city]
        pickup, destination = (
            {"lat": lat + random.uniform(-0.05, 0.05), "lng": lng + random.uniform(-0.05, 0.05)}
            for _ in range(2)
        )
        return {"rider_id": secrets.token_hex(8), "pickup": pickup, "destination": destination}

    def record(self, rig: Rig, *, mixed: bool) -> "Traffic":
        """A batch has drivers of one city, with the cities in turn; or else of all at random."""
        each = self.drivers // len(self.fleets)
        order = [
            place * each + number
            for first in range(0, each, BATCH)
            for place, fleet in enumerate(self.fleets)
            for number in fleet.order[first : first + BATCH]
        ]
        if mixed:
            random.Random(1).shuffle(order)

        def batches() -> Iterator[bytes]:
            for lap in range(self.laps):
                pings = [ping for fleet in self.fleets for ping in fleet.pings(lap)]
                for first in range(0, len(order), BATCH):
                    yield batch_request([pings[driver] for driver in order[first : first + BATCH]])

        return Traffic(self, Tape(rig, batches()), order)


class Traffic:
    """A tape of every driver's pings, in the same order in each lap."""

    def __init__(self, cities: Cities, tape: Tape, order: list[int]) -> None:
        self.tape = tape
        self.lap_items = len(order) // BATCH
        self._cities, self._order = cities, order

    def require_in_place(self, server: Flagfall) -> None:
        """Some drivers of each city are found where the tape's last whole lap left them."""
        played = self.tape.position(server.port)
        places = {driver: place for place, driver in enumerate(self._order)}
        for city, fleet in enumerate(self._cities.fleets):
            for number in random.sample(range(fleet.count), SAMPLE):
                item = places[city * fleet.count + number] // BATCH
                lat, lng = fleet.positions((played - 1 - item) // self.lap_items)[number]
                near = server.call("GET", f"/v1/drivers/nearby?lat={lat}&lng={lng}&radius_m=1")
                found = [car["driver_id"] for car in near["drivers"]]
                require(fleet.ids[number] in found, f"{fleet.ids[number]} is not at {lat},{lng}")


@contextlib.contextmanager
def riders(
    server: Flagfall, cities: Cities, *names: str, gap_s: float = 0.05
) -> Iterator[list[float]]:
    """They book in these cities in turn, open-loop, for as long as the block lasts.

    After it, the list has their waits for an answer, in milliseconds. Each has then had a car
    offered, and has cancelled.
    """
    waits_ms: list[float] = []
    ended = threading.Event()

    def book(city: str, due_s: float) -> str:
        ride = server.call("POST", "/v1/rides", cities.booking(city))
        waits_ms.append(1000 * (time.monotonic() - due_s))
        return str(ride["request_id"])

    def keep_booking() -> list[str]:
        bookings, due_s = [], time.monotonic()
        for city in itertools.cycle(names):
            due_s += gap_s
            if ended.wait(due_s - time.monotonic()):
                break
            bookings.append(phones.submit(book, city, due_s))
        return [booking.result() for booking in bookings]

    with ThreadPoolExecutor(64) as phones:
        booked = phones.submit(keep_booking)
        try:
            yield waits_ms
        finally:
            ended.set()
        rides = booked.result()
        deadline = time.monotonic() + 10
        while (offered := server.metric("drivers", state="offered")) < len(rides):
            require(time.monotonic() < deadline, f"{offered:.0f} of {len(rides)} rides have offers")
            time.sleep(0.1)
        list(phones.map(lambda ride: server.call("POST", f"/v1/rides/{ride}/cancel"), rides))
