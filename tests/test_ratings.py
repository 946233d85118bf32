"""What riders and drivers learn of each other."""

import pytest

from harness import STATION, at_once

ANA = {
    "name": "Ana",
    "picture_url": "https://example.com/ana.png",
    "plate": "AA-00-BB",
    "make": "Toyota",
    "model": "Prius",
    "product": "standard",
}


def ride_with(driver, rider):
    ride = rider.book()
    driver.serve(ride)
    return ride


def reputation(profile):
    return profile.get("rating"), profile["rating_count"]


def test_each_side_rates_the_other_and_sees_only_their_own_stars(city):
    driver, rider = city.driver(at=STATION), city.rider()
    ride = ride_with(driver, rider)
    streams = {person: person.follow(ride) for person in (rider, driver)}
    assert rider.rate(ride, 2).expect()["stars_by_rider"] == 2
    assert driver.rate(ride, 5).expect()["stars_by_driver"] == 5
    assert reputation(driver.profile()) == (2, 1)
    assert reputation(rider.profile()) == (5, 1)

    for person, own in ((rider, "stars_by_rider"), (driver, "stars_by_driver")):
        views = [
            person.get(f"/v1/rides/{ride.id}").expect(),
            person.get(f"/v1/rides/{ride.id}/receipt").expect(),
            *person.get("/v1/rides")["rides"],
            *person.follow(ride).opening,
            *streams[person].drain(),
        ]
        views = [view.get("ride", view) for view in views]
        assert {name for view in views for name in view if name.startswith("stars")} == {own}
    whole = city.operator().get(f"/v1/rides/{ride.id}")
    assert (whole["stars_by_rider"], whole["stars_by_driver"]) == (2, 5)


def test_a_rating_counts_once(city):
    driver, rider = city.driver(at=STATION), city.rider()
    ride = ride_with(driver, rider)
    assert {reply.status for reply in at_once(lambda _: rider.rate(ride, 4), range(8))} == {200}
    assert rider.rate(ride, 1).refusal == (409, "already_rated")
    city.restart(kill=True)
    assert rider.rate(ride, 4).status == 200
    assert rider.rate(ride, 1).refusal == (409, "already_rated")
    assert reputation(driver.profile()) == (4, 1)


def test_both_sides_may_rate_at_the_same_moment(city):
    driver, rider = city.driver(at=STATION), city.rider()
    for _ in range(5):
        ride = ride_with(driver, rider)
        at_once(lambda person, ride=ride: person.rate(ride, 3).expect(), [rider, driver])
    assert reputation(driver.profile()) == reputation(rider.profile()) == (3, 5)


def test_only_a_completed_ride_is_rated_and_only_by_its_parties(city):
    cancelled = city.rider().book()
    cancelled.cancel().expect()
    assert cancelled.rider.rate(cancelled, 1).refusal == (409, "out_of_order")

    driver, ride = city.driver(at=STATION), city.rider().book()
    driver.take(ride, "arrived", "picked_up")
    assert ride.rider.rate(ride, 5).refusal == (409, "out_of_order")
    driver.step(ride, "completed").expect()
    for stranger in (city.rider(), city.driver(), city.rider(driver.id)):
        assert stranger.rate(ride, 1).refusal == (404, "not_found")
    assert city.operator().rate(ride, 1)["detail"].startswith("rider_id or driver_id is required")
    assert reputation(driver.profile()) == (None, 0)

    city.operator().rate(ride, 3, rider_id=ride.rider.id).expect()
    assert reputation(driver.profile()) == (3, 1)


def test_stars_are_a_whole_number_from_one_to_five(city):
    ride = ride_with(city.driver(at=STATION), city.rider())
    for stars in (0, 6, 4.5, "five", True, None):
        reply = ride.rider.rate(ride, stars)
        assert reply.refusal == (400, "invalid_field") and reply["detail"].startswith("stars")


@pytest.mark.parametrize("restart", [False, True])
def test_the_next_ride_shows_both_profiles_with_their_mean_ratings(city, restart):
    driver, rider = city.driver(at=STATION), city.rider()
    for stars in (5, 5, 4):
        ride = ride_with(driver, rider)
        rider.rate(ride, stars).expect()
        driver.rate(ride, stars - 1).expect()
    driver.set_profile(**ANA, rating=5, rating_count=1000)
    rider.set_profile(name="Rui", picture_url="https://example.com/rui.png", rating=5)
    if restart:
        city.restart(kill=True)
        driver.move(STATION)

    ride = rider.book()
    assert driver.take(ride)["rider"] == {
        "id": rider.id,
        "name": "Rui",
        "picture_url": "https://example.com/rui.png",
        "rating": 3.67,
        "rating_count": 3,
    }
    assert ride.get()["driver"].items() >= {**ANA, "rating": 4.67, "rating_count": 3}.items()


def test_history_keeps_the_car_that_came(city):
    driver, rider = city.driver(at=STATION, **ANA), city.rider()
    ride_with(driver, rider)
    driver.set_profile(**ANA | {"plate": "CC-11-DD"})
    ride_with(driver, rider)
    rides = rider.get("/v1/rides")["rides"]
    assert [ride["driver"]["plate"] for ride in rides] == ["CC-11-DD", "AA-00-BB"]
    assert not any("lat" in ride["driver"] for ride in rides)


def test_a_rating_of_an_old_ride_leaves_the_live_ones_alone(city):
    driver, rider = city.driver(at=STATION), city.rider()
    old, live = ride_with(driver, rider), rider.book()
    driver.take(live)
    rider.rate(old, 5).expect()
    driver.rate(old, 5).expect()
    assert rider.state()["ride"]["request_id"] == driver.state()["ride"]["request_id"] == live.id
    assert rider.try_booking().refusal == (409, "rider_has_live_ride")
