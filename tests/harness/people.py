"""Riders, drivers and operators.

A method that tests expect refusals from returns the Reply. The others insist on success, and return
the body.
"""

from servers.tokens import mint

from .http import with_query
from .places import AIRPORT, STATION
from .waiting import wait_until


class Person:
    role = None

    def __init__(self, city, name):
        self.city = city
        self.id = name
        self.token = mint(city.secret, self.role, name)

    def get(self, path, **query):
        return self.city.call("GET", with_query(path, query), token=self.token)

    def post(self, path, body=None, headers=None, **query):
        return self.city.call("POST", with_query(path, query), body, self.token, headers)

    def put(self, path, body):
        return self.city.call("PUT", path, body, self.token)

    def join(self, invitation):
        """From now on, uses the token that the invitation gives."""
        code = invitation.expect()["code"]
        self.token = self.city.call("POST", "/v1/sessions", {"code": code}).expect()["token"]
        return self

    def delete(self, path):
        return self.city.call("DELETE", path, token=self.token)

    def open(self, path, **query):
        return self.city.open(with_query(path, query), self.token)

    def follow(self, ride):
        return self.open(f"/v1/rides/{ride.id}/stream")

    def nearby(self, at, **query):
        return self.get("/v1/drivers/nearby", **at.json(), **query).expect()["drivers"]

    def state(self):
        return self.get(f"/v1/{self.role}").expect()

    def set_profile(self, **fields):
        return self.put(f"/v1/{self.role}s/{self.id}", fields).expect()

    def profile(self):
        return self.get(f"/v1/{self.role}s/{self.id}").expect()

    def rate(self, ride, stars, **fields):
        return self.post(f"/v1/rides/{ride.id}/rating", {"stars": stars, **fields})


class Ride:
    """A booked ride, as its rider sees it."""

    def __init__(self, rider, booked):
        self.rider = rider
        self.booked = booked
        self.id = booked["request_id"]

    def get(self):
        return self.rider.get(f"/v1/rides/{self.id}").expect()

    def cancel(self):
        return self.rider.post(f"/v1/rides/{self.id}/cancel")

    def share(self):
        return self.rider.post(f"/v1/rides/{self.id}/share").expect()

    def reroute(self, **fields):
        return self.rider.post(f"/v1/rides/{self.id}/itinerary", fields)

    def receipt(self):
        return self.rider.get(f"/v1/rides/{self.id}/receipt").expect()

    def route(self):
        return self.rider.get(f"/v1/rides/{self.id}/route").expect()

    def wait_for(self, status):
        return self._wait_for("status", status)

    def wait_for_final_fare(self):
        return self._wait_for("fare_status", "final")

    def _wait_for(self, field, value):
        def reached():
            ride = self.get()
            return ride.get(field) == value and ride

        return wait_until(reached, f"the ride's {field} to be {value}")


def _journey(pickup, destination, fields):
    return {"pickup": pickup.json(), "destination": destination.json(), **fields}


class Rider(Person):
    role = "rider"

    def try_quote(self, pickup=STATION, destination=AIRPORT, **fields):
        return self.post("/v1/quotes", _journey(pickup, destination, fields))

    def quote(self, pickup=STATION, destination=AIRPORT, **fields):
        return self.try_quote(pickup, destination, **fields).expect()

    def try_booking(self, pickup=STATION, destination=AIRPORT, key=None, **fields):
        body = _journey(pickup, destination, fields)
        return self.post("/v1/rides", body, {} if key is None else {"Idempotency-Key": key})

    def book(self, pickup=STATION, destination=AIRPORT, key=None, **fields):
        return Ride(self, self.try_booking(pickup, destination, key, **fields).expect(202))


class Driver(Person):
    role = "driver"

    def ping(self, at, **fields):
        return self.post("/v1/driver/location", {**at.json(), **fields})

    def move(self, to, **fields):
        """Pings until it counts: of two pings in the same millisecond, the second may be stale."""

        def counted():
            verdict = self.ping(to, **fields).expect()
            assert verdict.get("reason") in (None, "stale")
            return verdict["accepted"]

        wait_until(counted, "a ping to be accepted")

    def jump(self, to):
        """Pings until the city believes it, however far it is."""
        wait_until(lambda: self.ping(to).expect()["accepted"], "a jump to be confirmed")

    def upload(self, pings):
        """Sends a backlog, such as pings_along() makes."""
        return self.post("/v1/driver/locations", {"pings": pings})

    def go(self, status):
        return self.post("/v1/driver/status", {"status": status}).expect()

    def connect(self):
        return self.open("/v1/driver/stream")

    def next_offer(self):
        return wait_until(lambda: self.state()["offer"], f"an offer to {self.id}")

    def accept(self, offer):
        return self._respond(offer, "accept")

    def reject(self, offer):
        return self._respond(offer, "reject")

    def step(self, ride, status, **fields):
        return self.post(f"/v1/driver/trips/{ride.id}/status", {"status": status, **fields})

    def take(self, ride, *steps):
        """Accepts the ride when it is offered, takes these steps, and returns it as it then is."""
        offer = self.next_offer()
        assert offer["trip_request_id"] == ride.id
        latest = self.accept(offer).expect()
        for status in steps:
            latest = self.step(ride, status).expect()
        return latest

    def serve(self, ride):
        """Takes the ride from its offer to its end without moving, and returns it as it then is."""
        return self.take(ride, "arrived", "picked_up", "completed")

    def _respond(self, offer, response):
        return self.post(f"/v1/driver/offers/{offer['offer_id']}/respond", {"response": response})


class Operator(Person):
    role = "operator"

    def place(self, positions):
        """Pings for many drivers, given as {id: Point}."""
        pings = [{"driver_id": name, **at.json()} for name, at in positions.items()]
        assert self.post("/v1/driver/locations", {"pings": pings}).expect()["rejected"] == []

    def book_for(self, name, pickup=STATION, destination=AIRPORT, **fields):
        body = _journey(pickup, destination, {"guest": {"name": name}, **fields})
        return Ride(self, self.post("/v1/rides", body).expect(202))

    def assign(self, ride, driver, **fields):
        return self.post(f"/v1/rides/{ride.id}/assign", {"driver_id": driver.id, **fields})

    def invite(self, role, name):
        return self.post("/v1/invitations", {"role": role, "id": name})

    def revoke(self, person):
        return self.post("/v1/revocations", {"role": person.role, "id": person.id})

    def timeline(self, ride):
        """Each event's type, with its author's id."""
        events = self.get(f"/v1/rides/{ride.id}/timeline").expect()["events"]
        return [(event["type"], event["author"].get("id")) for event in events]

    def watch(self):
        return self.open("/v1/fleet/stream")


class Dispatcher(Operator):
    role = "dispatcher"
