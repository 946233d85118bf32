"""Rides that are booked ahead, and rides that need a particular car or make stops."""

from harness import AIRPORT, STATION, ms_of, time_of

MINUTE_MS = 60_000
PATIENT = {"driver.ttl_ms": 86_400_000, "driver.en_route_silence_ms": 86_400_000}


def upcoming(city):
    rides = city.dispatcher().get("/v1/rides/upcoming").expect()["rides"]
    return [(ride["request_id"], ride.get("risk")) for ride in rides]


def test_a_ride_ahead_keeps_its_price_and_blocks_nothing(start_city):
    city = start_city(config="[fare]\nper_km = 100")
    rider, now_ms = city.rider(), city.now_ms()
    for ahead_ms in (-10 * MINUTE_MS, 91 * 24 * 60 * MINUTE_MS):
        refused = rider.try_booking(pickup_at=time_of(now_ms + ahead_ms))
        assert refused.refusal == (422, "invalid_pickup_time")
    quote = rider.quote(pickup_at=time_of(now_ms + 600 * MINUTE_MS))
    later = rider.book(pickup_at=quote["pickup_at"], quote_id=quote["quote_id"], key="later")
    sooner = rider.book(pickup_at=time_of(now_ms + 25 * MINUTE_MS))
    assert (later.booked["status"], later.booked["price"]) == ("scheduled", "fixed")
    assert rider.state()["ride"] is None
    assert upcoming(city) == [(sooner.id, "no_car_near"), (later.id, None)]

    city.rewrite_config("[fare]\nper_km = 900")
    city.restart(kill=True)
    driver = city.driver(at=STATION)
    assert upcoming(city) == [(sooner.id, None), (later.id, None)]
    assert (
        rider.book(pickup_at=quote["pickup_at"], quote_id=quote["quote_id"], key="later").id
        == later.id
    )
    now = rider.book()
    assert upcoming(city)[0] == (sooner.id, "rider_busy")
    driver.serve(now)
    assert sooner.cancel().expect()["fare_cents"] == 0

    city.operator().assign(later, driver).expect()
    for status in ("arrived", "picked_up", "completed"):
        driver.step(later, status).expect()
    assert later.wait_for_final_fare()["fare_cents"] == quote["fare_cents"]
    assert upcoming(city) == []


def test_the_search_begins_in_time_for_the_road(start_city):
    city = start_city(
        {"clock.rate": 200, "offer.timeout_ms": 86_400_000, "schedule.lead_s": 600, **PATIENT}
    )
    driver = city.driver(at=STATION.moved(north_m=2500))  # Five minutes away.
    pickup_ms = city.now_ms() + 25 * MINUTE_MS
    ride = city.rider().book(pickup_at=time_of(pickup_ms))
    matched = driver.take(ride)
    began_ms = ms_of(matched["requested_at"])
    assert ms_of(matched["booked_at"]) < pickup_ms - 15.1 * MINUTE_MS <= began_ms
    assert began_ms < pickup_ms - 10 * MINUTE_MS


def test_a_rare_car_is_found_behind_hundreds_of_nearer_ones(city):
    office = city.operator()
    office.place({f"saloon-{n}": STATION.moved(east_m=n) for n in range(600)})
    small = city.driver(at=STATION.moved(1000), attributes=["wheelchair"], seats=2)
    van = city.driver(at=STATION.moved(2000), attributes=["Pets", "wheelchair"], seats=4)
    assert van.set_profile(name="Vera")["attributes"] == ["wheelchair", "pets"]
    assert city.rider().try_booking(attributes=["jetpack"]).refusal == (422, "unknown_attribute")

    needs = {"attributes": ["wheelchair"], "seats": 3}
    assert city.rider().quote(**needs)["eta_seconds"] == 240
    ride = city.rider().book(**needs)
    assert needs.items() <= van.next_offer().items()
    assert office.assign(ride, small).refusal == (409, "driver_unavailable")
    assert city.rider().quote(seats=6)["ride_type"] == "xl"


def test_the_fare_follows_stops_and_a_new_destination(start_city):
    city = start_city({"fare.per_km": 100, "fare.per_min": 0, "fare.base": 0, "fare.minimum": 0})
    driver, rider = city.driver(at=STATION), city.rider()
    stop, end = STATION.moved(north_m=3000), STATION.moved(north_m=1000)
    ride = rider.book(STATION, end, stops=[stop.json()], pickup_at=time_of(city.now_ms()))
    assert ride.booked["quoted_fare_cents"] == 500
    assert driver.take(ride, "arrived", "picked_up")["stops_made"] == 0
    driver.jump(stop)
    assert ride.get()["stops_made"] == 1

    farther = {"destination": STATION.moved(north_m=7000).json()}
    assert ride.reroute(**farther, preview=True).expect()["quoted_fare_cents"] == 700
    assert ride.get()["quoted_fare_cents"] == 500
    assert driver.post(f"/v1/rides/{ride.id}/itinerary", farther).status == 403
    stream = driver.connect()
    ride.reroute(**farther).expect()
    assert stream.next("ride")["destination"] == farther["destination"]
    city.restart(kill=True)
    assert driver.step(ride, "completed").expect()["fare_cents"] == 700
    assert ride.reroute(**farther).status == 409


def test_a_stop_can_be_marked_by_hand(city):
    driver = city.driver(at=STATION)
    ride = city.rider().book(stops=[AIRPORT.moved(-4000).json()])
    driver.take(ride, "arrived")
    assert driver.step(ride, "at_stop", stop=0).status == 409
    driver.step(ride, "picked_up").expect()
    assert driver.step(ride, "at_stop", stop=1).status == 409
    assert driver.step(ride, "at_stop", stop=0).expect()["stops_made"] == 1
