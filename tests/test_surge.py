"""Prices that follow demand."""

import itertools

import pytest

from harness import AIRPORT, STATION, Point, at_once, wait_until

LASTING_CARS = {"driver.ttl_ms": 600_000}


def park(city, count, at=STATION):
    city.operator().place({f"car-{number}": at for number in range(count)})


def crowd(city, count, at=STATION, **fields):
    riders = [city.rider() for _ in range(count)]
    at_once(lambda rider: rider.quote(at, **fields), riders)
    return riders


def surge(city, **query):
    return city.operator().get("/v1/surge", **query).expect()


def updates(city):
    """Yields the cells of each update from now on."""
    last = surge(city).get("updated_at")

    def newer():
        latest = surge(city)
        return latest.get("updated_at") != last and latest

    while True:
        latest = wait_until(newer, "the surge to be updated")
        last = latest["updated_at"]
        yield [feature["properties"] for feature in latest["features"]]


def wait_for_multiplier(city, multiplier):
    def reached():
        return [f["properties"]["multiplier"] for f in surge(city)["features"]] == [multiplier]

    wait_until(reached, f"a surge of {multiplier}")


def test_ninety_riders_against_twenty_four_cars_climb_to_the_cap(start_city):
    city = start_city({"surge.interval_ms": 1000, **LASTING_CARS})
    park(city, 24)
    riders = crowd(city, 35)  # One too few for a surge.
    calm = riders[0].quote()
    assert next(updates(city))[0]["multiplier"] == calm["surge_multiplier"] == 1
    crowd(city, 55)

    steps = [cell for (cell,) in itertools.islice(updates(city), 5)]
    assert [cell["multiplier"] for cell in steps] == [1.25, 1.5, 1.75, 2, 2]
    assert (steps[-1]["demand"], steps[-1]["supply"]) == (90, 24)

    dear = riders[1].quote()
    assert (dear["surge_multiplier"], dear["fare_cents"]) == (2, 2 * calm["fare_cents"])
    assert riders[0].book(quote_id=calm["quote_id"]).booked["surge_multiplier"] == 1
    assert riders[2].book().booked["surge_multiplier"] == 2


@pytest.fixture
def brisk(start_city):
    return start_city({"surge.interval_ms": 50, **LASTING_CARS})


def test_two_riders_cause_no_surge_however_often_they_ask(brisk):
    for rider in crowd(brisk, 2):
        for _ in range(5):
            rider.quote()
        rider.book()
    for (cell,) in itertools.islice(updates(brisk), 3):
        assert (cell["multiplier"], cell["demand"], cell["supply"]) == (1, 2, 0)


def test_surge_stays_in_its_cell_and_with_its_product(brisk):
    park(brisk, 10)
    rider, *_ = crowd(brisk, 4, ride_type="xl")
    wait_for_multiplier(brisk, 2)
    assert surge(brisk, product="standard")["features"] == []
    assert brisk.operator().get("/v1/surge", product="boat").refusal == (422, "unknown_product")
    assert rider.quote(ride_type="xl")["surge_multiplier"] == 2
    assert rider.quote()["surge_multiplier"] == 1
    assert rider.quote(AIRPORT, STATION, ride_type="xl")["surge_multiplier"] == 1


def test_surge_falls_when_cars_come_and_a_quote_keeps_its_own(brisk):
    rider, *_ = crowd(brisk, 4)
    wait_for_multiplier(brisk, 2)
    quote = rider.quote()
    driver = brisk.driver(at=STATION)
    park(brisk, 3, STATION.moved(east_m=500))
    wait_for_multiplier(brisk, 1)

    ride = rider.book(quote_id=quote["quote_id"])
    assert driver.next_offer()["surge_multiplier"] == 2
    driver.serve(ride)
    assert ride.receipt()["lines"][-1] == {
        "item": "surge",
        "above_cents": 500,
        "percent": 100,
        "amount_cents": 500,
    }


def test_surge_is_held_while_a_restart_has_emptied_the_index(brisk):
    park(brisk, 2)
    rider, *_ = crowd(brisk, 4)
    wait_until(lambda: next(updates(brisk))[0]["demand"] == 4)
    wait_for_multiplier(brisk, 1.5)
    assert not surge(brisk)["held"]

    brisk.restart(kill=True)
    brisk.let_pass(300)
    assert surge(brisk)["held"]
    assert rider.quote()["surge_multiplier"] == 1.5


@pytest.mark.parametrize(
    ("centre", "shape"), [(STATION, "Polygon"), (Point(-16.8, 179.9999), "MultiPolygon")]
)
def test_a_driver_sees_the_hexagon(brisk, centre, shape):
    brisk.rider().quote(centre, centre.moved(north_m=2000))
    (feature,) = wait_until(lambda: brisk.driver().get("/v1/surge")["features"])
    assert feature["properties"]["cell"].startswith("88")
    geometry = feature["geometry"]
    assert geometry["type"] == shape
    polygons = [geometry["coordinates"]] if shape == "Polygon" else geometry["coordinates"]
    for (ring,) in polygons:
        assert ring[0] == ring[-1]
        assert all(centre.distance_m(Point(lat, lng)) < 1200 for lng, lat in ring)
        twice_the_area = sum(x * v - y * u for (x, y), (u, v) in itertools.pairwise(ring))
        assert 0 < twice_the_area < 0.001  # Anticlockwise, and not around the globe.
