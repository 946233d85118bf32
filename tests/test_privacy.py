"""A rider's data is exported and erased, and old trails are purged."""

import json
import sqlite3
from functools import partial

from harness import AIRPORT, STATION, at_once, ms_of, time_of, wait_until

DAY_MS = 86_400_000


def take_a_trip(rider, driver, **fields):
    driver.jump(STATION)
    ride = rider.book(**fields)
    driver.take(ride, "arrived", "picked_up")
    driver.jump(STATION.moved(north_m=20))
    driver.step(ride, "completed").expect()
    ride.wait_for_final_fare()
    return ride


def test_a_rider_is_exported_and_then_erased_and_the_books_still_add_up(city):
    office, driver = city.operator(), city.driver()
    ana, eva = city.rider("ana.silva@example.org"), city.rider("eva")
    ana.set_profile(name="Ana Silva", phone="912345678")
    rides = [take_a_trip(rider, driver, key="home") for rider in (ana, eva)]
    ana.rate(rides[0], 4).expect()
    ana.quote()
    ahead = ana.book(pickup_at=time_of(city.now_ms() + DAY_MS))

    path = f"/v1/riders/{ana.id}"
    assert eva.get(f"{path}/export").status == 403
    first = ana.get(f"{path}/export", limit=1).expect()
    second = office.get(f"{path}/export", cursor=first["next_cursor"]).expect()
    assert first["profile"]["phone"] == "912345678" and second["next_cursor"] is None
    assert [each["request_id"] for each in first["rides"] + second["rides"]] == [
        ahead.id,
        rides[0].id,
    ]
    assert second["rides"][0]["route"]

    assert ana.delete(path).status == 403
    assert office.delete(path).refusal == (409, "conflict")
    ahead.cancel().expect()
    before = office.get(f"/v1/rides/{rides[0].id}").expect()
    office.delete(path).expect()
    office.delete(path).expect()
    city.restart(kill=True)

    after = office.get(f"/v1/rides/{rides[0].id}").expect()
    assert (after["fare_cents"], after["driver"]) == (before["fare_cents"], before["driver"])
    assert after["pickup"] == {"lat": 41.15, "lng": -8.59}
    assert office.get(f"/v1/rides/{rides[0].id}/route")["geometry"] is None
    assert ana.get(f"{path}/export")["rides"] == [] and "name" not in ana.profile()
    told = office.get("/v1/rides.csv").expect() + json.dumps(office.timeline(rides[0]))
    assert "silva" not in told.lower()
    assert rides[1].get()["destination"] == AIRPORT.json() and rides[1].route()["geometry"]
    office.post(f"/v1/rides/{rides[0].id}/payment", {"payment": "card"}).expect()


def test_an_erasure_and_a_change_to_the_ride_at_once_fail_no_commit(city):
    office, driver = city.operator(), city.driver()

    def insist(call):
        wait_until(lambda: (reply := call()).status != 503 and reply.expect())

    for number in range(15):
        rider = city.rider(f"ana{number}")
        ride = take_a_trip(rider, driver)
        at_once(
            insist,
            [partial(office.delete, f"/v1/riders/{rider.id}"), partial(driver.rate, ride, 5)],
        )
    assert "store_failed" not in city.log and "ana" not in office.get("/v1/rides.csv").expect()


def test_no_table_names_an_erased_rider(city):
    rider = city.rider("ana.silva").join(city.operator().invite("rider", "ana.silva"))
    rider.set_profile(name="Ana Silva")
    driver = city.driver()
    driver.rate(take_a_trip(rider, driver, quote_id=rider.quote()["quote_id"]), 5).expect()
    city.operator().delete("/v1/riders/ana.silva").expect()
    with sqlite3.connect(city.data / "flagfall.db") as store:
        assert [line for line in store.iterdump() if "silva" in line.lower()] == []


def test_old_trails_are_purged_and_their_rides_are_kept(start_city):
    city = start_city({"privacy.trail_days": 1})
    ride = take_a_trip(city.rider(), city.driver())
    receipt = ride.receipt()
    city.restart()
    assert ride.route()["geometry"]
    city.settings["clock.rate"] = 10_000  # A day takes nine seconds.
    city.restart()
    wait_until(lambda: ride.route()["geometry"] is None, "the purge", every_s=0.2)
    assert city.now_ms() >= ms_of(receipt["ended_at"]) + DAY_MS
    assert ride.receipt() == receipt
