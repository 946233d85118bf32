"""From the pings of a trip to its fare, its receipt and its route."""

import random
from datetime import UTC, datetime

import pytest

from harness import STATION, Point, at_once, length_m, ms_of, pings_along, write_street_grid

# The clock runs fast, so nothing may time out while a test takes its next step.
SETTINGS = {
    "clock.rate": 200,
    "driver.ttl_ms": 86_400_000,
    "driver.en_route_silence_ms": 86_400_000,
    "offer.timeout_ms": 86_400_000,
    "match.give_up_s": 86_400,
    "trail.grace_s": 86_400,
    "fare.base": 300,
    "fare.per_km": 1000,
    "fare.per_min": 0,
    "fare.minimum": 0,
}
MARKET = STATION.moved(east_m=800)
DIRECT = [STATION, MARKET]
DETOUR = [STATION, STATION.moved(north_m=400), MARKET.moved(north_m=400), MARKET]  # 1,600 m.


@pytest.fixture
def start_town(start_city, tmp_path):
    grid = write_street_grid(tmp_path / "grid.osm", blocks=5)
    return lambda settings=None: start_city(SETTINGS | (settings or {}), map_file=grid)


@pytest.fixture
def town(start_town):
    return start_town()


class Trip:
    """Four minutes from the station to the market, in which the driver's phone sends nothing."""

    def __init__(self, city):
        self.city = city
        self.driver, self.ride = city.driver(at=STATION), city.rider().book(STATION, MARKET)
        begun = self.driver.take(self.ride, "arrived", "picked_up")
        self.from_ms = ms_of(begun["picked_up_at"])
        self.to_ms = self.from_ms + 240_000
        city.wait_until_ms(self.to_ms)

    def complete(self):
        ended = self.driver.step(self.ride, "completed").expect()
        self.driver.go("offline")
        self.ended_ms = ms_of(ended["ended_at"])
        return ended

    def backlog(self, path):
        """What the phone has kept, up to the moment of completion."""
        parked = pings_along(path[-1:], self.to_ms, self.ended_ms + 1)[1:]
        return pings_along(path, self.from_ms, self.to_ms) + parked

    def settle(self, path):
        self.complete()
        self.driver.upload(self.backlog(path)).expect()
        self.ride.wait_for_final_fare()
        return self.ride.receipt()


def amounts(receipt):
    lines = {line["item"]: line["amount_cents"] for line in receipt["lines"]}
    assert sum(lines.values()) == receipt["fare_cents"]
    return lines


def points_of(route):
    return [Point(lat, lng) for lng, lat in route["geometry"]["coordinates"]]


def test_a_trip_with_its_whole_trail_is_final_at_once(start_town):
    trip = Trip(start_town({"trail.gap_s": 3600}))
    trip.driver.upload(pings_along(DETOUR, trip.from_ms, trip.to_ms)).expect()
    trip.city.let_pass(10_000)
    ended = trip.complete()
    assert ended["fare_status"] == "final" and "fare_final_by" not in ended
    assert ended["distance_m"] == pytest.approx(1600, rel=0.01)
    assert ended["fare_cents"] == 300 + ended["distance_m"]
    assert ended["duration_s"] == pytest.approx((trip.ended_ms - trip.from_ms) / 1000, abs=0.5)
    assert ended["quoted_fare_cents"] == 1100


def test_a_fare_is_provisional_until_the_backlog_fills_its_gap(town):
    trip = Trip(town)
    stream = trip.ride.rider.follow(trip.ride)
    ended = trip.complete()
    assert stream.next("ride", status="completed")["fare_status"] == "provisional"
    assert ended["distance_m"] == pytest.approx(800, rel=0.01)
    assert ms_of(ended["fare_final_by"]) > trip.ended_ms
    assert not trip.ride.route()["properties"]["final"]
    payment_id = trip.ride.receipt()["payment_id"]

    backlog = trip.backlog(DETOUR)
    assert trip.driver.upload(backlog[:20])["in_trail"] == 20
    town.let_pass(60_000)
    assert trip.ride.get()["fare_status"] == "provisional"
    trip.driver.upload(backlog[20:]).expect()

    final = stream.next("ride", fare_status="final")
    assert final["distance_m"] == pytest.approx(1600, rel=0.01)
    assert final["fare_cents"] == 300 + final["distance_m"]
    assert final["ended_at"] == ended["ended_at"] and final["version"] > ended["version"]
    receipt = trip.ride.receipt()
    assert (receipt["payment_id"], receipt["fare_cents"]) == (payment_id, final["fare_cents"])


def test_a_backlog_may_come_in_any_order_and_more_than_once(town):
    tidy = Trip(town).settle(DETOUR)

    trip = Trip(town)
    trip.complete()
    pings = trip.backlog(DETOUR)
    # All but the middle of the trip, shuffled and repeated; and then the middle, twice at once.
    muddle = (pings[:20] + pings[40:]) * 3
    random.Random(1).shuffle(muddle)
    for first in range(0, len(muddle), 25):
        trip.driver.upload(muddle[first : first + 25]).expect()
    at_once(lambda upload: trip.driver.upload(upload).expect(), [pings[45:15:-1]] * 2)
    assert trip.ride.wait_for_final_fare()["fare_cents"] == tidy["fare_cents"]


def test_a_gap_that_is_never_filled_is_billed_by_road_after_the_grace(start_town):
    # No grace ends within one driver.ttl_ms of the server's start.
    trip = Trip(start_town({"trail.grace_s": 400, "driver.ttl_ms": 600_000}))
    stream = trip.ride.rider.follow(trip.ride)
    ended = trip.complete()
    final = stream.next("ride", fare_status="final")
    assert trip.city.now_ms() >= ms_of(ended["fare_final_by"])
    assert final["distance_m"] == pytest.approx(800, rel=0.01)

    assert trip.driver.upload(trip.backlog(DETOUR))["in_trail"] == 0
    assert trip.ride.receipt()["fare_cents"] == final["fare_cents"]


def test_an_acknowledged_backlog_survives_a_crash(town):
    trip = Trip(town)
    trip.complete()
    backlog = trip.backlog(DETOUR)
    trip.driver.upload(backlog[:40]).expect()
    town.restart(kill=True)
    assert trip.ride.get()["fare_status"] == "provisional"
    trip.driver.upload(backlog[40:]).expect()
    assert trip.ride.wait_for_final_fare()["distance_m"] == pytest.approx(1600, rel=0.01)


def test_another_drivers_pings_are_not_billed(town):
    trip = Trip(town)
    trip.complete()
    assert town.driver().upload(trip.backlog(DETOUR))["in_trail"] == 0
    trip.driver.upload(trip.backlog(DIRECT)).expect()
    assert trip.ride.wait_for_final_fare()["distance_m"] == pytest.approx(800, rel=0.01)


def test_a_receipt_can_be_checked_line_by_line(start_town):
    hour = datetime.now(UTC).hour
    night = {"fare.night_from": f"{hour:02}:00", "fare.night_until": f"{(hour + 12) % 24:02}:00"}
    rates = {"fare.per_min": 33, "fare.minimum": 5000, "fare.wait_per_min": 45}
    extras = {"fare.free_wait_s": 0, "fare.night_percent": 25, "fare.tax_percent": 6.5}
    town = start_town({"fare.currency": "JPY", **night, **rates, **extras})
    driver, ride = town.driver(at=STATION), town.rider().book(STATION, MARKET)
    driver.take(ride, "arrived")
    town.let_pass(60_000)
    driver.step(ride, "picked_up").expect()
    town.let_pass(120_000)
    driver.step(ride, "completed").expect()

    receipt = ride.receipt()
    assert (receipt["currency"], receipt["currency_decimals"]) == ("JPY", 0)
    assert receipt["waiting_s"] >= 60 and receipt["duration_s"] >= 120
    due = {"base": 300, "distance": receipt["distance_m"]}
    due["time"] = (33 * receipt["duration_s"] + 30) // 60
    due["minimum"] = 5000 - sum(due.values())
    due["night"] = 1250
    due["waiting"] = (45 * receipt["waiting_s"] + 30) // 60
    due["tax"] = (65 * sum(due.values()) + 500) // 1000
    assert list(amounts(receipt).items()) == list(due.items())

    lines = {line.pop("item"): line for line in receipt["lines"]}
    assert (
        lines["distance"].items() >= {"distance_m": due["distance"], "per_km_cents": 1000}.items()
    )
    assert lines["night"] == {"above_cents": 5000, "percent": 25, "amount_cents": 1250}
    assert lines["tax"]["above_cents"] == receipt["fare_cents"] - due["tax"]
    assert receipt["fare_cents"] == ride.get()["fare_cents"]


def test_an_upfront_fare_holds_within_its_margin(start_town):
    town = start_town({"fare.upfront": True, "fare.margin_s": 86_400})
    short_of_it = Trip(town).settle([STATION, STATION.moved(east_m=700)])
    assert short_of_it["distance_m"] == pytest.approx(700, rel=0.02)
    assert (short_of_it["basis"], amounts(short_of_it)) == ("quote", {"base": 300, "distance": 800})

    far_round = Trip(town).settle(DETOUR)
    assert far_round["basis"] == "meter"
    assert amounts(far_round) == {"base": 300, "distance": far_round["distance_m"]}


FEES = {"fare.cancel_fee": 400, "fare.no_show_fee": 700, "fare.tax_percent": 10}


def test_a_late_cancellation_and_a_no_show_cost_their_fees(start_town):
    town = start_town(FEES)
    driver, ride = town.driver(at=STATION), town.rider().book(STATION, MARKET)
    driver.take(ride)
    town.let_pass(121_000)
    assert ride.cancel()["fare_status"] == "final"
    assert amounts(ride.receipt()) == {"cancellation": 400, "tax": 40}

    ride = town.rider().book(STATION, MARKET)
    driver.take(ride, "arrived")
    town.let_pass(181_000)
    driver.step(ride, "no_show").expect()
    assert amounts(ride.receipt()) == {"no_show": 700, "tax": 70}
    assert ride.route()["geometry"] is None


def test_nothing_is_owed_within_the_free_periods(start_city):
    city = start_city(FEES)
    driver, rider = city.driver(at=STATION), city.rider()
    cancelled = rider.book()
    driver.take(cancelled)
    assert cancelled.cancel()["fare_cents"] == 0
    left_behind = rider.book()
    assert driver.take(left_behind, "arrived", "no_show")["fare_cents"] == 0
    assert cancelled.receipt()["lines"] == left_behind.receipt()["lines"] == []


def test_the_route_is_the_way_that_was_billed(town):
    trip = Trip(town)
    trip.driver.upload(pings_along(DETOUR, trip.from_ms, trip.to_ms)[:31]).expect()
    so_far = trip.ride.route()
    assert so_far["properties"]["distance_m"] == pytest.approx(800, rel=0.01)
    assert not so_far["properties"]["final"]

    receipt = trip.settle(DETOUR)
    route = trip.ride.route()
    assert route["properties"] == {
        "request_id": trip.ride.id,
        "distance_m": receipt["distance_m"],
        "metering": "roads",
        "final": True,
    }
    points = points_of(route)
    assert points[0].distance_m(STATION) < 5 and points[-1].distance_m(MARKET) < 5
    assert all(min(map(corner.distance_m, points)) < 1 for corner in DETOUR[1:-1])
    assert length_m(points) == pytest.approx(receipt["distance_m"], abs=2)
    town.restart()
    assert trip.ride.route() == route


def test_a_route_is_cut_at_the_180th_meridian(start_city):
    city, west, east = start_city(SETTINGS), Point(-16.8, 179.999), Point(-16.8, -179.999)
    driver, ride = city.driver(at=west), city.rider().book(west, east)
    from_ms = ms_of(driver.take(ride, "arrived", "picked_up")["picked_up_at"])
    city.wait_until_ms(from_ms + 20_000)
    driver.upload(
        [{**west.moved(east_m=42.6 * i).json(), "ts": from_ms + 4000 * i} for i in range(6)]
    ).expect()
    assert driver.step(ride, "completed")["distance_m"] == pytest.approx(213, abs=2)
    before, after = ride.route()["geometry"]["coordinates"]
    assert (before[-1], after[0]) == ([180, -16.8], [-180, -16.8])


def test_the_car_that_a_rider_sees_is_on_the_road(town):
    driver, ride = town.driver(at=STATION), town.rider().book(STATION, MARKET)
    driver.take(ride)
    stream, street = ride.rider.follow(ride), STATION.moved(east_m=100)
    driver.move(street.moved(north_m=25), heading=90)
    assert Point.of(stream.next("driver_location")).distance_m(street) < 1
    assert Point.of(ride.get()["driver"]).distance_m(street) < 1


def test_a_receipt_and_a_route_are_for_the_rides_parties(town):
    trip = Trip(town)
    receipt, route = (f"/v1/rides/{trip.ride.id}/{what}" for what in ("receipt", "route"))

    def keep_strangers_out():
        for stranger in (town.rider(), town.driver(), town.rider(trip.driver.id)):
            assert (
                stranger.get(receipt).refusal == stranger.get(route).refusal == (404, "not_found")
            )

    keep_strangers_out()
    assert trip.ride.rider.get(receipt).refusal == (409, "out_of_order")
    settled = trip.settle(DIRECT)
    keep_strangers_out()
    for party in (trip.driver, town.operator()):
        assert party.get(receipt).json == settled
        assert party.get(route).json == trip.ride.route()
    assert town.operator().get("/v1/rides/nothing/route").status == 404


def test_history_shows_each_fare_as_it_now_stands(town):
    trip = Trip(town)
    trip.complete()
    newer = trip.ride.rider.book(STATION, MARKET)
    trip.driver.upload(trip.backlog(DETOUR)).expect()
    final = trip.ride.wait_for_final_fare()

    first = trip.ride.rider.get("/v1/rides", limit=1)
    assert [ride["request_id"] for ride in first["rides"]] == [newer.id]
    second = trip.ride.rider.get("/v1/rides", limit=1, cursor=first["next_cursor"])
    assert second.json == {"rides": [final], "next_cursor": None}
