"""Suggestions of where to wait."""

import pytest

from harness import STATION, Point, at_once, write_street_grid

ON = {"reposition.enabled": "true", "reposition.interval_ms": 50, "driver.ttl_ms": 600_000}
OUTSKIRTS = STATION.moved(east_m=900, north_m=900)


def crowd(city, count=10):
    at_once(lambda rider: rider.quote(STATION, OUTSKIRTS), [city.rider() for _ in range(count)])


@pytest.fixture
def suggested(start_city):
    """A city, a driver in it, their stream, and the suggestion that came on it."""
    city = start_city(ON | {"driver.max_speed_kmh": 1_000_000})
    driver = city.driver(at=OUTSKIRTS)
    stream = driver.connect()
    crowd(city)
    return city, driver, stream, stream.next("suggestion")


def test_an_idle_driver_is_shown_the_way_to_a_crowd_until_they_arrive(suggested):
    _, driver, stream, suggestion = suggested
    goal = Point.of(suggestion["point"])
    assert goal.distance_m(STATION) < 151
    assert suggestion["eta_seconds"] == pytest.approx(0.12 * goal.distance_m(OUTSKIRTS), abs=2)
    assert suggestion["expires_in_ms"] > 1000 * suggestion["eta_seconds"]
    assert driver.state()["suggestion"]["point"] == suggestion["point"]
    driver.move(goal)
    stream.next("suggestion_closed")
    assert driver.state()["suggestion"] is None


def test_an_offer_closes_the_suggestion(suggested):
    city, driver, stream, _ = suggested
    city.rider().book()
    stream.next("suggestion_closed")
    state = driver.state()
    assert state["offer"] and state["suggestion"] is None


def test_going_offline_closes_the_suggestion(suggested):
    _, driver, stream, _ = suggested
    driver.go("offline")
    stream.next("suggestion_closed")


def test_one_rider_with_many_quotes_moves_nobody(start_city):
    city = start_city(ON)
    driver, rider = city.driver(at=OUTSKIRTS), city.rider()
    for step in range(30):
        rider.quote(STATION.moved(east_m=step))
    city.let_pass(5 * ON["reposition.interval_ms"])
    assert driver.state()["suggestion"] is None
    stream = driver.connect()
    crowd(city, 1)
    stream.next("suggestion")


def test_on_a_map_each_driver_gets_a_spot_on_a_street(start_city, tmp_path):
    write_street_grid(tmp_path / "grid.osm", block_m=200)
    city = start_city(ON, map_file=tmp_path / "grid.osm")
    streams = [city.driver(at=OUTSKIRTS).connect() for _ in range(4)]
    crowd(city)
    goals = {Point.of(stream.next("suggestion")["point"]) for stream in streams}
    assert len(goals) == len(streams)
    corners = [STATION.moved(north_m=step, east_m=step) for step in (-200, 0, 200)]
    for goal in goals:
        assert any(abs(goal.lat - c.lat) < 1e-5 or abs(goal.lng - c.lng) < 1e-5 for c in corners)
