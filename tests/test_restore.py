"""A driver's digest rebuilds a trip that the store has lost."""

import contextlib
import sqlite3

from harness import STATION, ms_of, pings_along, time_of
from servers.tokens import mint

CALM = {"driver.ttl_ms": 600_000, "offer.timeout_ms": 600_000}


class Standby:
    """A copy of the city's store as it is now, which gets no later write."""

    def __init__(self, city):
        self._city = city
        self._copy = sqlite3.connect(":memory:")
        with self._open() as store:
            store.backup(self._copy)

    def promote(self):
        self._city.kill()
        with self._open() as store, contextlib.closing(self._copy):
            self._copy.backup(store)
        self._city.start()

    def _open(self):
        return contextlib.closing(sqlite3.connect(self._city.data / "flagfall.db"))


def restore(person, ride, **fields):
    return person.post("/v1/driver/restore", {"digest": ride["digest"], **fields})


def events_of(city, ride):
    timeline = city.operator().get(f"/v1/rides/{ride.id}/timeline").expect()
    return [event["type"] for event in timeline["events"]]


def test_only_the_driver_gets_a_digest_and_may_present_it(city):
    driver, operator = city.driver(at=STATION), city.operator()
    stream, fleet = driver.connect(), operator.watch()
    ride = city.rider().book()
    held = driver.take(ride)
    assert stream.next("ride")["digest"] == driver.state()["ride"]["digest"] == held["digest"]
    for seen in ride.get(), fleet.next("ride", status="matched"), ride.rider.state()["ride"]:
        assert "digest" not in seen

    assert restore(driver, held)["version"] == restore(operator, held)["version"] == held["version"]
    for refused in restore(city.driver(), held), restore(ride.rider, held):
        assert refused.refusal == (403, "forbidden")
    assert restore(operator, held, driver_id="another").refusal == (403, "forbidden")
    token = mint(city.secret, "driver", driver.id)
    for text in None, "", 7, "1.", held["digest"][:-20], token, "1." + "A" * 3000:
        assert restore(driver, {"digest": text}).refusal == (400, "invalid_field")

    assert "digest" not in driver.step(ride, "cancelled").expect()
    assert restore(driver, held).refusal == (409, "conflict")


def test_a_trip_that_the_store_never_had_is_rebuilt_and_billed(start_city):
    city = start_city(CALM)
    driver, rider = city.driver(at=STATION, name="Ana"), city.rider()
    rider.set_profile(name="Rui")
    standby = Standby(city)
    near = STATION.moved(east_m=20)
    ride = rider.book(STATION, near, key="once")
    held = driver.take(ride, "arrived", "picked_up")
    city.settings["fare.base"] = 9999
    standby.promote()
    assert driver.state()["ride"] is None and rider.get(f"/v1/rides/{ride.id}").status == 404

    stream = driver.connect()
    restored = restore(driver, held).expect()
    assert stream.next("ride")["version"] == restored["version"] > held["version"]
    for field in "status", "rider", "pickup", "quoted_fare_cents", "matched_at", "picked_up_at":
        assert restored[field] == held[field]
    assert restored["driver"]["name"] == "Ana"

    city.restart(kill=True)
    assert restore(driver, held)["version"] == restored["version"]
    assert rider.book(STATION, near, key="once").id == ride.id
    assert rider.try_booking().refusal == (409, "rider_has_live_ride")
    backlog = pings_along([STATION, near], ms_of(held["picked_up_at"]), city.now_ms())
    assert driver.upload(backlog)["in_trail"] == len(backlog)
    driver.step(ride, "completed").expect()
    assert ride.receipt()["tariff"]["base_cents"] != 9999
    assert events_of(city, ride).count("ride.restored") == 1
    assert restore(driver, held).refusal == (409, "conflict")


def test_a_ride_that_was_on_offer_to_another_is_advanced(start_city):
    city = start_city(CALM)
    refuser, driver = city.driver(at=STATION), city.driver(at=STATION.moved(500))
    ride = city.rider().book()
    offer = refuser.next_offer()
    standby = Standby(city)
    refuser.reject(offer).expect()
    held = driver.take(ride, "arrived")
    standby.promote()

    followed, offers = ride.rider.follow(ride), refuser.connect()
    assert followed.opening[-1]["ride"]["status"] == "searching"
    restore(driver, held).expect()
    assert followed.next("ride", status="arrived")["driver"]["id"] == driver.id
    assert offers.next("offer_closed")["status"] == "withdrawn"
    assert refuser.accept(offer).refusal == (409, "offer_closed")
    driver.step(ride, "picked_up").expect()


def test_the_trip_before_is_ended_to_make_room(start_city):
    city = start_city(CALM)
    driver = city.driver(at=STATION)
    earlier = city.rider().book()
    driver.take(earlier, "arrived", "picked_up")
    standby = Standby(city)
    driver.step(earlier, "completed").expect()
    ride = city.rider().book()
    held = driver.take(ride)
    standby.promote()

    assert driver.state()["ride"]["request_id"] == earlier.id
    restore(driver, held).expect()
    assert driver.state()["ride"]["request_id"] == ride.id
    assert (
        earlier.get()["status"] == "completed" and earlier.get()["ended_at"] <= held["matched_at"]
    )


def test_a_driver_who_had_given_way_and_the_riders_ride_before_make_room(start_city):
    city = start_city(CALM)
    quitter, driver = city.driver(at=STATION), city.driver(at=STATION.moved(500))
    rider = city.rider()
    ride = city.rider().book()
    quitter.take(ride, "arrived")
    earlier = rider.book()
    driver.take(earlier)
    standby = Standby(city)
    earlier.cancel().expect()
    quitter.step(ride, "cancelled").expect()
    taken_over = driver.take(ride)
    rebooked = quitter.take(rider.book())
    standby.promote()

    restore(driver, taken_over).expect()
    assert ride.get()["driver"]["id"] == driver.id and earlier.get()["status"] == "searching"
    restore(quitter, rebooked).expect()
    assert (earlier.get()["status"], earlier.get()["fare_cents"]) == ("cancelled", 0)


def test_whoever_has_moved_on_is_left_alone_even_once_that_ride_is_over(start_city):
    city = start_city(CALM)
    standby = Standby(city)
    first, second = city.driver(at=STATION), city.driver(at=STATION.moved(500))
    rider = city.rider()
    lost = [first.take(rider.book(key="once")), second.take(city.rider().book())]
    standby.promote()

    second.move(STATION)
    second.serve(rider.book(key="once"))
    city.restart()
    for driver, held, who in zip((first, second), lost, ("rider", "driver"), strict=True):
        refusal = restore(driver, held)
        assert refusal.refusal == (409, "conflict") and f"the {who} has since" in refusal["detail"]
        assert driver.state()["ride"] is None


def test_a_ride_that_is_only_booked_ahead_is_no_sign_of_having_moved_on(start_city):
    city = start_city(CALM)
    standby = Standby(city)
    driver, rider = city.driver(at=STATION), city.rider()
    held = driver.take(rider.book(), "arrived", "picked_up")
    standby.promote()
    tomorrow = time_of(city.now_ms() + 86_400_000)
    rider.book(pickup_at=tomorrow)
    rider.book(pickup_at=tomorrow).cancel().expect()
    assert restore(driver, held).expect()["status"] == "in_progress"
