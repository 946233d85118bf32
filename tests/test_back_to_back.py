"""A next ride, queued behind a trip that is about to end. Without a map, cars do 500 m a minute."""

import contextlib
import json
import re
import sqlite3

import pytest

from harness import STATION, Point, at_once, flagfall, wait_until
from harness.old_store import turn_back
from test_monitoring import Scrape

DROP_OFF = STATION.moved(east_m=500)
PICKUP = STATION.moved(east_m=750)
ON = {"match.back_to_back": True, "match.window_ms": 10}


def begin_trip(city):
    driver = city.driver(at=STATION)
    trip = city.rider("first-rider").book(STATION, DROP_OFF)
    driver.take(trip, "arrived", "picked_up")
    return driver, trip


def queue_ride(city):
    driver, trip = begin_trip(city)
    ride = city.rider().book(PICKUP)
    assert driver.take(ride)["queued"]
    return driver, trip, ride


def events_of(ride):
    timeline = ride.rider.city.operator().get(f"/v1/rides/{ride.id}/timeline").expect()
    return [event["type"] for event in timeline["events"]], timeline["offers"]


def test_a_next_ride_is_offered_queued_and_promoted(start_city):
    city = start_city(ON)
    driver, trip = begin_trip(city)
    assert city.operator().nearby(DROP_OFF) == []
    stream = driver.connect()
    ride = city.rider().book(PICKUP)
    offer = stream.next("offer")
    assert (offer["queued"], offer["eta_seconds"]) == (True, 90)
    assert driver.state()["ride"]["request_id"] == trip.id

    accepted = driver.accept(offer).expect()
    assert (accepted["status"], accepted["queued"]) == ("matched", True)
    assert driver.step(ride, "arrived").refusal == (409, "out_of_order")
    *rides, state = driver.connect().opening
    assert [told["request_id"] for told in rides] == [trip.id, ride.id]
    assert (state["offer"], state["next_ride"]["request_id"]) == (None, ride.id)

    stream.drain()
    driver.step(trip, "completed").expect()
    told = [(each["request_id"], each["status"], each["queued"]) for each in stream.drain()]
    assert told == [(trip.id, "completed", False), (ride.id, "matched", False)]
    assert driver.state()["next_ride"] is None
    assert "promoted_at" in driver.step(ride, "arrived").expect()

    events, offers = events_of(ride)
    assert events[-4:] == ["ride.matched", "offer.promoted", "ride.promoted", "ride.arrived"]
    assert [(each["state"], each["queued"]) for each in offers] == [("accepted", True)]
    assert Scrape(city)("queued_offers_total") == 1


def test_a_quote_counts_a_car_that_is_finishing_a_trip(start_city):
    city = start_city(ON)
    driver, _ = begin_trip(city)
    rider = city.rider()
    assert rider.quote(PICKUP)["eta_seconds"] == 90
    city.driver(at=PICKUP.moved(east_m=1000))
    assert rider.quote(PICKUP)["eta_seconds"] == 90
    driver.take(city.rider().book(PICKUP))
    assert rider.quote(PICKUP)["eta_seconds"] == 120


def test_the_waiting_rider_gets_a_time_and_cannot_follow_the_other_trip(start_city):
    city = start_city(ON)
    driver, trip, ride = queue_ride(city)
    stream, desk = ride.rider.follow(ride), city.operator().follow(ride)
    midway = STATION.moved(east_m=250)
    driver.move(midway)
    told = [*stream.opening, stream.next("eta", eta_seconds=60), ride.get(), ride.rider.state()]
    assert Point.of(desk.next("driver_location")).distance_m(midway) < 0.1
    assert ride.rider.nearby(midway) == []
    assert ride.rider.get(f"/v1/rides/{trip.id}").status == 404
    assert ride.route()["geometry"] is None
    assert ride.id not in json.dumps([trip.get(), trip.rider.state()])

    driver.step(trip, "completed").expect()
    told += [stream.next("ride", queued=False), ride.rider.get("/v1/rides").expect()]
    seen = json.dumps([told, stream.drain()])
    assert {float(lng) for lng in re.findall(r'"lng": ([-.\d]+)', seen)} == {
        ride.booked[end]["lng"] for end in ("pickup", "destination")
    }
    assert trip.id not in seen and trip.rider.id not in seen

    city.let_pass(2)
    driver.move(DROP_OFF)
    assert Point.of(stream.next("driver_location")).distance_m(DROP_OFF) < 0.1


def test_a_driver_holds_one_next_ride_however_many_riders_ask(start_city):
    city = start_city(ON)
    driver, _ = begin_trip(city)
    rides = at_once(lambda rider: rider.book(PICKUP), [city.rider() for _ in range(8)])
    driver.accept(driver.next_offer()).expect()
    city.let_pass(10 * ON["match.window_ms"])
    assert driver.state()["offer"] is None
    assert sorted(ride.get()["status"] for ride in rides) == ["matched"] + 7 * ["searching"]


@pytest.mark.parametrize("stage", ["offered", "queued", "promoted"])
class TestAtEachStage:
    @staticmethod
    def reach(city, stage):
        driver, trip = begin_trip(city)
        ride = city.rider().book(PICKUP)
        offer = driver.next_offer()
        if stage != "offered":
            driver.accept(offer).expect()
        if stage == "promoted":
            driver.step(trip, "completed").expect()
        return driver, trip, ride, offer

    @staticmethod
    def assert_ends_free(driver, trip):
        assert driver.step(trip, "completed").expect()["status"] == "completed"
        assert [driver.state()[key] for key in ("offer", "ride", "next_ride")] == 3 * [None]

    def test_the_rider_cancels(self, start_city, stage):
        driver, trip, ride, offer = self.reach(start_city(ON), stage)
        assert ride.cancel().expect()["fare_cents"] == 0
        assert driver.accept(offer).status == 409
        self.assert_ends_free(driver, trip)

    def test_the_driver_backs_out(self, start_city, stage):
        city = start_city(ON)
        driver, trip, ride, offer = self.reach(city, stage)
        (driver.reject(offer) if stage == "offered" else driver.step(ride, "cancelled")).expect()
        self.assert_ends_free(driver, trip)
        assert not city.driver(at=STATION).take(ride)["queued"]

    def test_the_driver_goes_offline(self, start_city, stage):
        driver, trip, ride, _ = self.reach(start_city(ON), stage)
        assert driver.go("offline")["offer"] is None
        driver.step(trip, "completed").expect()
        if stage == "offered":
            assert ride.get()["status"] == "searching"
        else:
            driver.step(ride, "arrived").expect()

    def test_the_driver_goes_silent(self, start_city, stage):
        waits = "driver.ttl_ms", "driver.en_route_silence_ms", "offer.timeout_ms"
        city = start_city(ON | dict.fromkeys(waits, 15_000) | {"clock.rate": 20})
        driver, trip, ride, _ = self.reach(city, stage)
        verdict = "expired" if stage == "offered" else "lost"
        wait_until(lambda: events_of(ride)[1][0]["state"] == verdict, "the driver to lose it")
        assert ride.get()["status"] == "searching"
        assert trip.get()["status"] == ("completed" if stage == "promoted" else "in_progress")
        self.assert_ends_free(driver, trip)

    def test_the_server_crashes(self, start_city, stage):
        city = start_city(ON)
        driver, trip, ride, offer = self.reach(city, stage)
        city.restart(kill=True)
        if stage == "offered":
            driver.accept(offer).expect()
        assert ride.get()["queued"] == (stage != "promoted")
        driver.step(trip, "completed").expect()
        driver.step(ride, "arrived").expect()


def test_an_overrun_hands_the_ride_to_another_driver(start_city):
    waits = "driver.ttl_ms", "driver.en_route_silence_ms", "offer.timeout_ms"
    patient = dict.fromkeys(waits, 3_600_000) | {"match.give_up_s": 3600}
    city = start_city(ON | patient | {"match.overrun_s": 2, "clock.rate": 20})
    driver, trip, ride = queue_ride(city)
    stream = driver.connect()
    city.let_pass(5000)
    assert ride.get()["queued"]  # There is nobody else yet.

    other = city.driver(at=PICKUP)
    assert stream.next("ride", status="searching")["reason"] == "driver_delayed"
    assert not other.take(ride)["queued"]
    assert trip.get()["status"] == "in_progress"
    assert [each["state"] for each in events_of(ride)[1]] == ["released", "accepted"]
    listed = city.operator().get("/v1/drivers", q=driver.id).expect()["drivers"]
    assert listed[0]["acceptance"] == 1
    assert Scrape(city)("queued_rides_released_total") == 1


def test_a_queued_ride_is_kept_when_the_setting_is_switched_off(start_city):
    city = start_city(ON)
    driver, trip, ride = queue_ride(city)
    city.settings["match.back_to_back"] = False
    city.restart(kill=True)
    assert driver.state()["next_ride"]["request_id"] == ride.id
    driver.step(trip, "completed").expect()
    city.restart(kill=True)
    driver.step(ride, "arrived").expect()


def test_a_store_from_before_next_rides_is_upgraded_in_the_middle_of_a_trip(start_city):
    city = start_city()
    earlier = city.rider().book(STATION, DROP_OFF)
    leaver = city.driver(at=STATION)
    leaver.serve(earlier)
    leaver.go("offline")
    driver, trip = begin_trip(city)
    city.stop()
    turn_back(city)
    city.settings |= ON
    city.start()
    driver.move(STATION)
    ride = city.rider().book(PICKUP)
    assert driver.take(ride)["queued"]
    driver.step(trip, "completed").expect()
    assert "promoted_at" in ride.get()
    assert [each["queued"] for each in events_of(trip)[1]] == [False]
    earlier.rider.rate(earlier, 5).expect()


def test_the_audit_finds_a_promotion_that_is_missing(start_city, tmp_path):
    city = start_city(ON)
    driver, trip, _ = queue_ride(city)
    driver.step(trip, "completed").expect()
    with (
        contextlib.closing(sqlite3.connect(city.data / "flagfall.db")) as original,
        contextlib.closing(sqlite3.connect(tmp_path / "flagfall.db")) as copy,
    ):
        original.backup(copy)
        copy.execute("DELETE FROM events WHERE type LIKE '%.promoted'")
        copy.commit()
    result = flagfall("audit", "--data", tmp_path)
    assert result.returncode == 1
    assert "queued_without_trip" in result.stdout
