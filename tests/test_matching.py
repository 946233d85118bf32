"""Which driver is offered which ride."""

from harness import AIRPORT, STATION, at_once, wait_until, write_street_grid

QUICK = {"match.window_ms": 50}
SHORT_GRACE = {"driver.ttl_ms": 2000}  # After a start, nobody is given up on for this long.
MINUTE_M = 500  # Without a map, cars go straight at 30 km/h.


def offers_made(fleet):
    return [message for message in fleet.drain() if message["type"] == "offer"]


def assert_no_offer(city, driver):
    city.let_pass(5 * QUICK["match.window_ms"])
    assert driver.state()["offer"] is None


def test_a_refused_ride_goes_to_the_next_best_and_never_comes_back(start_city):
    city = start_city(QUICK | {"offer.cooldown_ms": 1})
    far, near = city.driver(at=STATION.moved(east_m=1500)), city.driver(at=STATION)
    ride = city.rider().book()
    offer = near.next_offer()
    assert far.state()["offer"] is None
    assert near.reject(offer)["status"] == "rejected"
    assert near.accept(offer).refusal == (409, "offer_closed")
    far.take(ride, "cancelled")
    assert_no_offer(city, near)
    assert_no_offer(city, far)
    city.driver(at=STATION.moved(east_m=2000)).take(ride)


def test_a_missed_offer_moves_on_and_comes_back_after_the_cooldown(start_city):
    city = start_city(QUICK | {"offer.timeout_ms": 300, "offer.cooldown_ms": 1000})
    near, far = city.driver(at=STATION), city.driver(at=STATION.moved(east_m=1500))
    fleet = city.operator().watch()
    city.rider().book()
    offers = [fleet.next("offer") for _ in range(3)]
    assert [offer["driver_id"] for offer in offers] == [near.id, far.id, near.id]
    assert fleet.next("offer_closed", offer_id=offers[0]["offer_id"])["status"] == "expired"
    assert near.accept(offers[0]).refusal == (409, "offer_closed")


def test_the_timer_of_an_older_offer_leaves_the_trip_alone(start_city):
    city = start_city(QUICK | {"offer.timeout_ms": 1500})
    driver, first = city.driver(at=STATION), city.rider().book()
    driver.next_offer()
    first.cancel().expect()
    ride = city.rider().book()
    driver.take(ride)
    city.let_pass(1500)
    assert ride.get()["status"] == driver.state()["ride"]["status"] == "matched"


def test_a_batch_minimises_the_total_wait(start_city):
    """Nearest first would give A car 1, 2 minutes away, and leave B car 2, 9 minutes away."""
    city = start_city(QUICK | {"match.radius_m": 6000})
    a, one, b, two = (STATION.moved(east_m=minutes * MINUTE_M) for minutes in (0, 2, 5, -4))
    operator = city.operator()
    fleet = operator.watch()
    ride_a, ride_b = city.rider().book(a), city.rider().book(b)
    stranded = city.rider().book(AIRPORT, STATION)
    operator.place({"one": one, "two": two})
    assert fleet.next("offer", trip_request_id=ride_a.id)["driver_id"] == "two"
    assert fleet.next("offer", trip_request_id=ride_b.id)["driver_id"] == "one"
    assert stranded.get()["status"] == "searching"


def test_the_closest_policy_serves_the_first_comer(start_city):
    city = start_city(QUICK | {"match.radius_m": 6000, "match.policy": "closest"})
    a, one, b, two = (STATION.moved(east_m=minutes * MINUTE_M) for minutes in (0, 2, 5, -4))
    ride_a, ride_b = city.rider().book(a), city.rider().book(b)
    city.operator().place({"one": one, "two": two})
    assert city.driver("one").next_offer()["trip_request_id"] == ride_a.id
    assert city.driver("two").next_offer()["trip_request_id"] == ride_b.id


def test_on_a_map_the_nearest_by_road_wins(start_city, tmp_path):
    city = start_city(map_file=write_street_grid(tmp_path / "grid.osm"))
    city.driver(at=STATION.moved(north_m=800, east_m=800))  # 1,131 m away, and 1,600 m by road.
    straight = city.driver(at=STATION.moved(east_m=1200))
    straight.take(city.rider().book(STATION, STATION.moved(north_m=1000)))


def test_a_ride_gets_only_its_product(city):
    city.driver(at=STATION)
    van = city.driver(at=STATION.moved(east_m=2000), product="xl")
    van.take(city.rider().book(ride_type="xl"))


def test_a_search_with_no_car_in_range_gives_up(start_city):
    city = start_city(QUICK | SHORT_GRACE | {"match.give_up_s": 1})
    city.driver(at=STATION.moved(east_m=3100))
    fleet = city.operator().watch()
    ride = city.rider().book()
    assert "ended_at" in ride.wait_for("no_drivers_found")
    assert offers_made(fleet) == []
    ride.rider.book()


def test_a_lone_rider_does_not_wait_for_the_window(start_city):
    city = start_city({"match.window_ms": 60_000})
    for pickup, destination in [(STATION, AIRPORT), (AIRPORT, STATION)]:
        city.driver(at=pickup).take(city.rider().book(pickup, destination))


def test_going_offline_withdraws_an_offer(start_city):
    city = start_city(QUICK)
    near, far = city.driver(at=STATION), city.driver(at=STATION.moved(east_m=1500))
    ride = city.rider().book()
    offer = near.next_offer()
    assert near.go("offline")["offer"] is None
    assert near.accept(offer).status == 409
    far.take(ride)


def test_a_driver_whose_stream_dropped_gets_no_offer_until_they_ping(start_city):
    city = start_city(QUICK)
    driver = city.driver(at=STATION)
    driver.connect().close()
    city.let_pass(100)
    ride = city.rider().book()
    assert_no_offer(city, driver)
    assert len(city.operator().nearby(STATION)) == 1
    driver.move(STATION)
    driver.take(ride)


def test_a_driver_who_goes_silent_on_the_way_is_replaced(start_city):
    city = start_city(QUICK | SHORT_GRACE | {"driver.en_route_silence_ms": 1000})
    silent, ride = city.driver(at=STATION), city.rider().book()
    silent.take(ride)
    assert ride.wait_for("searching")["reason"] == "driver_silent"
    assert silent.state()["ride"] is None
    city.driver(at=STATION.moved(east_m=900)).take(ride)


def test_fifty_simultaneous_bookings_for_one_car_give_one_offer(start_city):
    city = start_city(QUICK | {"offer.timeout_ms": 120_000})
    driver, fleet = city.driver(at=STATION), city.operator().watch()
    rides = at_once(lambda rider: rider.book(), [city.rider() for _ in range(50)])
    offer = driver.next_offer()
    city.let_pass(5 * QUICK["match.window_ms"])
    assert [made["offer_id"] for made in offers_made(fleet)] == [offer["offer_id"]]

    replies = at_once(lambda _: driver.accept(offer), range(10))
    assert sorted(reply.status for reply in replies) == [200] + [409] * 9
    assert sorted(ride.get()["status"] for ride in rides) == ["matched"] + ["searching"] * 49


def test_five_hundred_riders_at_one_gate_all_get_a_car(start_city):
    city = start_city({"offer.timeout_ms": 120_000, "driver.ttl_ms": 120_000})
    operator = city.operator()
    rides = {city.rider().book().id for _ in range(500)}
    fleet = operator.watch()
    cars = {
        f"car-{i}": STATION.moved(i // 25 * 100 - 1000, i % 25 * 100 - 1200) for i in range(500)
    }
    operator.place(cars)
    offers = [fleet.next("offer") for _ in rides]
    assert {offer["trip_request_id"] for offer in offers} == rides
    assert {offer["driver_id"] for offer in offers} == set(cars)
    wait_until(lambda: operator.nearby(STATION) == [], "every car to be taken")
