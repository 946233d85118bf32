"""Pings, and the search for free cars."""

import random

import pytest

from harness import STATION, Point, wait_until, write_street_grid

PENTAGON = Point(64.70000012793487, 10.53619907546767)  # The centre of cell 89080000003ffff.


def ids(cars):
    return [car["driver_id"] for car in cars]


def position(city):
    """Where the only car is."""
    (car,) = city.operator().nearby(STATION)
    return Point.of(car)


def test_a_first_ping_brings_a_driver_online(city):
    driver = city.driver()
    nothing = dict.fromkeys(["offer", "ride", "next_ride", "suggestion", "queue"])
    assert driver.state() == {"status": "offline", "suspended": False, **nothing}
    verdict = driver.ping(STATION, heading=90.4, speed=8).expect()
    assert verdict["accepted"] and verdict["next_ping_ms"] > 0
    assert driver.state()["status"] == "online"
    assert city.operator().nearby(STATION.moved(north_m=50)) == [
        {
            "driver_id": driver.id,
            **STATION.json(),
            "heading": 90,
            "distance_m": 50,
            "product": "standard",
        }
    ]


@pytest.mark.parametrize(("sent", "shown"), [(None, None), (-1, None), (0, 0), (360, 0)])
def test_headings_as_phones_send_them(city, sent, shown):
    city.driver().move(STATION, heading=sent)
    assert city.operator().nearby(STATION)[0]["heading"] == shown


def test_a_driver_who_went_offline_stays_so(city):
    driver = city.driver(at=STATION)
    assert driver.go("offline")["status"] == "offline"
    assert driver.ping(STATION, ts=city.now_ms() + 1)["reason"] == "offline"
    assert city.operator().nearby(STATION) == []
    driver.go("online")
    driver.move(STATION)
    assert position(city) == STATION


def test_the_nearest_car_may_be_in_the_next_cell(city):
    operator = city.operator()
    operator.place({"same": Point(26.1510, 91.7933), "next": Point(26.1483, 91.7906)})
    (car,) = operator.nearby(Point(26.1485, 91.7906), limit=1)
    assert (car["driver_id"], round(car["distance_m"])) == ("next", 22)


def test_a_car_is_found_across_the_date_line(city):
    city.driver(at=Point(-16.8, -179.999))
    assert round(city.operator().nearby(Point(-16.8, 179.999))[0]["distance_m"]) == 213


@pytest.mark.parametrize("centre", [STATION, Point(85, 179.9), PENTAGON])
def test_nearby_agrees_with_a_full_scan(city, centre):
    chance = random.Random(1)

    def somewhere():
        reach_m = chance.choice([100, 3000, 100_000])
        return centre.moved(chance.uniform(-reach_m, reach_m), chance.uniform(-reach_m, reach_m))

    operator = city.operator()
    cars = {f"car-{i}": somewhere() for i in range(500)}
    operator.place(cars)
    for at in [centre, *(somewhere() for _ in range(10))]:
        scan = sorted((at.distance_m(point), name) for name, point in cars.items())
        assert ids(operator.nearby(at)) == [name for _, name in scan[:20]]
        within = [name for distance_m, name in scan if distance_m <= 2000]
        assert ids(operator.nearby(at, limit=1000, radius_m=2000)) == within


def test_nearby_filters_by_product(city):
    city.driver(at=STATION)
    van = city.driver(at=STATION.moved(east_m=500), product="xl")
    assert ids(city.operator().nearby(STATION, product="xl")) == [van.id]
    reply = city.operator().get("/v1/drivers/nearby", **STATION.json(), product="boat")
    assert reply.refusal == (422, "unknown_product")


def test_silent_cars_leave_and_do_not_cut_the_list_short(start_city):
    operator = start_city({"driver.ttl_ms": 2000}).operator()
    operator.place({f"silent-{i}": STATION.moved(north_m=i) for i in range(30)})
    live = {f"live-{i}": STATION.moved(north_m=1000 + i) for i in range(20)}
    pings = [{"driver_id": name, **at.json()} for name, at in live.items()]

    def only_live_cars():
        operator.post("/v1/driver/locations", {"pings": pings}).expect()
        cars = ids(operator.nearby(STATION))
        assert len(cars) == 20
        return cars == list(live)

    wait_until(only_live_cars)


def test_riders_see_blurred_cars_without_ids(city):
    cars = {f"car-{i}": STATION.moved(east_m=10 * i) for i in range(50)}
    city.operator().place(cars)
    seen = city.rider().nearby(STATION, limit=50)
    assert len(seen) == 50 and not any("driver_id" in car for car in seen)
    assert 5 <= len({Point.of(car) for car in seen}) <= 6
    distances = [car["distance_m"] for car in seen]
    assert distances == sorted(distances)
    assert distances == pytest.approx([STATION.distance_m(Point.of(car)) for car in seen], abs=0.1)
    assert city.driver().nearby(STATION, limit=50) == seen
    assert city.operator().nearby(STATION, limit=50, rider_id="anyone") == seen


def test_the_radius_does_not_give_away_a_blurred_car(city):
    city.driver(at=STATION)
    rider = city.rider()
    for at in (STATION.moved(north_m=500), STATION.moved(north_m=-500)):
        (car,) = rider.nearby(at)
        assert abs(car["distance_m"] - 500) > 1
        assert rider.nearby(at, radius_m=car["distance_m"] + 0.1) == [car]
        assert rider.nearby(at, radius_m=car["distance_m"] - 0.1) == []


def test_a_ping_from_the_future_does_not_freeze_a_driver(city):
    driver, now_ms = city.driver(), city.now_ms()
    assert driver.ping(STATION.moved(east_m=90), ts=now_ms + 3_600_000)["reason"] == "future"
    assert driver.ping(STATION.moved(east_m=90), ts=1e300)["reason"] == "future"
    assert driver.ping(STATION, ts=now_ms)["accepted"]
    assert position(city) == STATION


def test_seconds_and_milliseconds_name_the_same_instant(city):
    driver, second = city.driver(), city.now_ms() // 1000
    assert driver.ping(STATION, ts=second)["accepted"]
    assert driver.ping(STATION, ts=second * 1000)["reason"] == "stale"
    assert driver.ping(STATION, ts=second + 0.001)["accepted"]
    assert driver.ping(STATION, ts=second * 1000 + 1)["reason"] == "stale"
    assert driver.ping(STATION, ts=0)["reason"] == "stale"


def test_a_jump_is_dropped_and_a_confirmed_move_is_followed(city):
    driver, start_ms, far = city.driver(), city.now_ms() - 5000, STATION.moved(north_m=50_000)
    assert driver.ping(STATION, ts=start_ms)["accepted"]
    assert driver.ping(far, ts=start_ms + 1000)["reason"] == "jump"
    assert position(city) == STATION
    assert driver.ping(STATION, ts=start_ms + 2000)["accepted"]
    assert driver.ping(far, ts=start_ms + 3000)["reason"] == "jump"
    assert driver.ping(far, ts=start_ms + 4000)["accepted"]
    assert position(city) == far


def test_a_late_backlog_never_moves_the_car_back(city):
    driver, now_ms = city.driver(), city.now_ms()
    driver.move(STATION, ts=now_ms)
    backlog = [{**STATION.moved(east_m=-10 * i).json(), "ts": now_ms - 1000 * i} for i in (2, 1)]
    verdicts = driver.post("/v1/driver/locations", {"pings": backlog}).expect()
    assert verdicts["accepted"] == 0
    assert verdicts["rejected"] == [{"index": i, "reason": "stale"} for i in (0, 1)]
    assert position(city) == STATION


def test_swapped_coordinates_are_called_so(start_city, tmp_path):
    driver = start_city(map_file=write_street_grid(tmp_path / "grid.osm")).driver()
    swapped = Point(STATION.lng, STATION.lat)
    for point in (swapped, Point(91.7906, 26.1485)):
        reply = driver.ping(point)
        assert reply.refusal == (422, "swapped_coordinates") and "swapped" in reply["detail"]
    verdicts = driver.post("/v1/driver/locations", {"pings": [swapped.json(), STATION.json()]})
    assert (verdicts["accepted"], verdicts["rejected"]) == (1, [{"index": 0, "reason": "swapped"}])


def test_a_batch_holds_ten_thousand_pings(city):
    pings = [{"driver_id": f"car-{i}", **STATION.moved(east_m=i).json()} for i in range(10_001)]

    def send(pings):
        return city.operator().post("/v1/driver/locations", {"pings": pings})

    assert send(pings).refusal == (413, "too_large")
    assert send(pings[1:])["accepted"] == 10_000
    assert send([])["accepted"] == 0


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        ({"lat": None}, "lat is required"),
        ({"lat": "41.1"}, "lat must be a number"),
        ({"lat": 200}, "lat must be from -90 to 90"),
        ({"lng": -181}, "lng must be at least -180"),
        ({"heading": 361}, "heading must be at most 360"),
        ({"ts": "2025-01-01T00:00:00Z"}, "ts must be a number"),
        ({"driver_id": 7}, "driver_id must be a string"),
        ({"driver_id": "a\0b"}, "driver_id must be a string"),
        ({"driver_id": None}, "driver_id is required"),
    ],
)
def test_a_bad_ping_is_named_and_changes_nothing(city, fault, detail):
    operator, good = city.operator(), {"driver_id": "car", **STATION.json()}
    alone = operator.post("/v1/driver/location", good | fault)
    assert alone.refusal == (400, "invalid_field") and alone["detail"].startswith(detail)
    batch = operator.post("/v1/driver/locations", {"pings": [good, good | fault]})
    assert batch.status == 400 and batch["detail"].startswith(f"pings[1].{detail}")
    assert operator.nearby(STATION) == []


def test_a_bad_search_is_named(city):
    for query, field in {
        "lng=1": "lat",
        "lat=nan&lng=1": "lat",
        "lat=1,5&lng=1": "lat",
        "lat=1&lng=1e999": "lng",
        "lat=1&lng=%2": "lng",
        "lat=1&lng=1&limit=0": "limit",
        "lat=1&lng=1&limit=1001": "limit",
        "lat=1&lng=1&limit=2.5": "limit",
        "lat=1&lng=1&radius_m=-1": "radius_m",
        "lat=1&lng=1&product=%ff": "product",
    }.items():
        reply = city.rider().get(f"/v1/drivers/nearby?{query}")
        assert reply.refusal == (400, "invalid_field") and reply["detail"].startswith(field)
