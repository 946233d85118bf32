"""The rider's PIN, and the link that shares a trip."""

import json

from harness import AIRPORT, STATION


def test_a_trip_starts_only_with_the_pin_and_guesses_are_limited(start_city):
    city = start_city({"ride.pin": True})
    driver, office = city.driver(at=STATION), city.dispatcher()
    ride = city.rider().book()
    pin = ride.booked["pin"]
    wrong = f"{(int(pin) + 1) % 10000:04}"
    seen = [driver.take(ride, "arrived"), office.get(f"/v1/rides/{ride.id}").expect()]
    assert [("pin" in each, each["pin_guesses_left"]) for each in seen] == [(False, 5)] * 2
    assert driver.step(ride, "picked_up").refusal == (403, "wrong_pin")
    assert driver.step(ride, "picked_up", pin="12").status == 400
    assert driver.step(ride, "picked_up", override_pin=True).refusal == (403, "forbidden")
    assert driver.step(ride, "completed").status == 409
    assert "guesses left: 4" in driver.step(ride, "picked_up", pin=wrong)["detail"]
    assert driver.step(ride, "picked_up", pin=pin).expect()["status"] == "in_progress"
    driver.step(ride, "completed").expect()

    ride = city.rider().book()
    pin = ride.booked["pin"]
    wrong = f"{(int(pin) + 1) % 10000:04}"
    driver.take(ride, "arrived")
    for _ in range(5):
        assert driver.step(ride, "picked_up", pin=wrong).refusal == (403, "wrong_pin")
    city.restart(kill=True)
    assert driver.step(ride, "picked_up", pin=pin).refusal == (403, "pin_locked")
    body = {"status": "picked_up", "override_pin": True}
    office.post(f"/v1/driver/trips/{ride.id}/status", body).expect()
    assert office.timeline(ride)[-1] == ("ride.in_progress", office.id)


def test_a_share_link_shows_one_trip_until_it_ends(start_city):
    city = start_city({"ride.pin": True})
    driver = city.driver(at=STATION, name="Rui", plate="AA-00-BB", phone="911111111")
    rider = city.rider()
    rider.set_profile(name="Ana Secreta")
    ride = rider.book()
    shared = ride.share()
    code = shared["code"]
    assert shared["link"] == f"/share#trip={code}"
    assert city.rider().post(f"/v1/rides/{ride.id}/share").status == 404

    def watch(token=code):
        return city.call("GET", "/v1/shared", token=token)

    assert watch().expect()["status"] == "searching"
    driver.take(ride, "arrived")
    seen = watch().expect()
    assert (seen["driver"]["plate"], seen["destination"]) == ("AA-00-BB", AIRPORT.json())
    assert {"lat", "lng"} <= seen["driver"].keys() and "pin" not in seen
    for private in ("Secreta", rider.id, ride.id, "911111111", "cents"):
        assert private not in json.dumps(seen)

    assert city.call("GET", "/v1/map", token=code).status == 200
    assert city.call("GET", f"/v1/rides/{ride.id}", token=code).status == 401
    assert city.call("POST", f"/v1/rides/{ride.id}/cancel", token=code).status == 401
    assert watch(code[:-3]).status == 401 and watch(rider.token).status == 403

    driver.step(ride, "picked_up", pin=ride.booked["pin"]).expect()
    assert watch().expect()["status"] == "in_progress"
    driver.step(ride, "completed").expect()
    assert watch().refusal == rider.post(f"/v1/rides/{ride.id}/share").refusal == (410, "gone")
