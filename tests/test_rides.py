"""A ride from booking to its end."""

import pytest

from harness import AIRPORT, STATION, Point, at_once, write_street_grid

JOURNEY = {"pickup": STATION.json(), "destination": AIRPORT.json()}


def test_a_ride_from_booking_to_completion(city):
    driver = city.driver("ana", at=STATION.moved(north_m=1000), name="Ana", plate="AA-00-BB")
    rider = city.rider()
    rider.set_profile(name="Zoë")
    ride = rider.book(STATION, AIRPORT)
    assert ride.booked["status"] == "searching" and "trip_id" not in ride.booked

    offer = driver.next_offer()
    assert JOURNEY.items() <= offer.items() and offer["eta_seconds"] == pytest.approx(120, abs=1)
    assert 0 < offer["expires_in_ms"] <= 15_000
    matched = driver.accept(offer).expect()
    assert (matched["status"], matched["trip_id"]) == ("matched", ride.id)
    assert matched["rider"] == {"id": rider.id, "name": "Zoë", "rating_count": 0}
    assert {"id": "ana", "name": "Ana", "plate": "AA-00-BB"}.items() <= ride.get()["driver"].items()
    assert city.operator().nearby(STATION) == []

    version = matched["version"]
    for step, status in [("arrived", "arrived"), ("picked_up", "in_progress")]:
        version += 1
        assert driver.step(ride, step)["version"] == version
        assert rider.state()["status"] == driver.state()["ride"]["status"] == status
    done = driver.post(f"/v1/trips/{ride.id}/complete").expect()
    assert done == ride.get() and done["status"] == "completed" and "duration_s" in done
    times = [
        done[f"{step}_at"] for step in ("requested", "matched", "arrived", "picked_up", "ended")
    ]
    assert times == sorted(times)
    assert "lat" not in done["driver"]
    assert rider.state() == {"status": "idle", "offer": None, "ride": None}
    assert len(city.operator().nearby(STATION)) == 1


def test_steps_keep_their_order_and_are_safe_to_repeat(city):
    driver, ride = city.driver(at=STATION), city.rider().book()
    driver.take(ride)
    for step, refused in [
        ("arrived", ["picked_up", "completed", "no_show"]),
        ("picked_up", ["completed"]),
        ("completed", ["arrived", "no_show", "cancelled"]),
    ]:
        for other in refused:
            assert driver.step(ride, other).refusal == (409, "out_of_order")
        assert driver.step(ride, step)["version"] == driver.step(ride, step)["version"]
    assert ride.cancel().refusal == (409, "out_of_order")


def test_a_no_show_ends_the_ride_and_frees_the_driver(city):
    driver, ride = city.driver(at=STATION), city.rider().book()
    ended = driver.take(ride, "arrived", "no_show")
    assert (ended["status"], ended["reason"]) == ("cancelled", "no_show")
    driver.take(city.rider().book())


def test_a_late_accept_changes_nothing(city):
    driver = city.driver(at=STATION)
    ride = city.rider().book(STATION, AIRPORT)
    offer = driver.next_offer()
    cancelled = ride.cancel().expect()
    assert driver.accept(offer).refusal == (409, "offer_closed")
    assert driver.state()["ride"] is None
    assert ride.get() == cancelled and cancelled["reason"] == "rider_cancelled"


def test_both_cancel_and_the_next_driver_accepts_too_late(city):
    first, second = city.driver(at=STATION), city.driver(at=STATION.moved(east_m=900))
    ride = city.rider().book()
    searching = first.take(ride, "cancelled")
    assert (searching["status"], searching["reason"]) == ("searching", "driver_cancelled")
    assert "driver" not in searching
    offer = second.next_offer()
    ride.cancel().expect()
    assert second.accept(offer).status == 409
    second.take(city.rider().book(STATION.moved(east_m=900)))


def test_a_rider_has_one_live_ride(city):
    rider = city.rider()
    replies = at_once(lambda _: rider.try_booking(), range(10))
    assert sorted(reply.status for reply in replies) == [202] + [409] * 9
    assert rider.try_booking().refusal == (409, "rider_has_live_ride")
    rider.post(f"/v1/rides/{rider.state()['ride']['request_id']}/cancel").expect()
    rider.book()


def test_the_same_key_gives_the_same_ride(city):
    rider = city.rider()
    rides = at_once(lambda _: rider.book(key="k"), range(10))
    assert len({ride.id for ride in rides}) == 1
    assert city.rider().book(key="k").id != rides[0].id

    rides[0].cancel().expect()
    again = rider.book(key="k", ride_type="standard")
    assert (again.id, again.booked["status"]) == (rides[0].id, "cancelled")
    for change in ({"pickup": AIRPORT}, {"destination": STATION}, {"ride_type": "xl"}):
        assert rider.try_booking(key="k", **change).refusal == (422, "idempotency_key_reused")


def test_dropoff_and_product_are_other_names(city):
    body = {"pickup": STATION.json(), "dropoff": AIRPORT.json(), "product": "xl"}
    ride = city.rider().post("/v1/rides", body).expect(202)
    assert (ride["destination"], ride["ride_type"]) == (AIRPORT.json(), "xl")


def test_a_bad_booking_is_named_and_changes_nothing(city):
    rider = city.rider()
    for fault, detail in [
        ({"pickup": None}, "pickup is required"),
        ({"pickup": [41.1, -8.6]}, "pickup must be an object"),
        ({"destination": {"lat": 41.1, "lon": -8.6}}, "destination.lng is required"),
        ({"dropoff": AIRPORT.json()}, "dropoff is another name for destination"),
        ({"ride_type": 1}, "ride_type must be text"),
        ({"pickup_at": "2040-01-01T00:00:00"}, "pickup_at must be a time with its zone"),
        ({"stops": [{"lat": 41.1}]}, "stops[0].lng is required"),
        ({"stops": [AIRPORT.json()] * 5}, "stops may hold at most 4"),
        ({"attributes": [1]}, "attributes must be a list of names"),
        ({"payment": "gold"}, "payment must be one of"),
        ({"quote_id": "a quote"}, "quote_id must be"),
    ]:
        reply = rider.post("/v1/rides", JOURNEY | fault)
        assert reply.refusal == (400, "invalid_field") and reply["detail"].startswith(detail)
    for body in (b"{", b"[]", b'{"pickup": "\xff"}', b"[" * 60_000):
        assert rider.post("/v1/rides", body).refusal == (400, "malformed_request")
    assert rider.try_booking(note="x" * 70_000).refusal == (413, "too_large")
    assert rider.try_booking(key="k" * 129)["detail"].startswith("Idempotency-Key")
    assert rider.try_booking(ride_type="boat").refusal == (422, "unknown_product")
    assert rider.get("/v1/rides")["rides"] == []


def test_both_ends_must_be_on_the_map(start_city, tmp_path):
    rider = start_city(map_file=write_street_grid(tmp_path / "grid.osm")).rider()
    far = STATION.moved(north_m=50_000)
    for field, ends in {"pickup": (far, STATION), "destination": (STATION, far)}.items():
        reply = rider.try_booking(*ends)
        assert reply.refusal == (422, "off_map") and field in reply["detail"]
    swapped = Point(STATION.lng, STATION.lat)
    assert rider.try_booking(swapped, STATION).refusal == (422, "swapped_coordinates")
    rider.book(STATION, STATION.moved(east_m=1000))


def test_history_comes_in_pages_newest_first(start_city):
    city = start_city({"match.window_ms": 20})
    rider, driver, booked = city.rider(), city.driver(at=STATION), []
    for _ in range(5):
        ride = rider.book()
        driver.take(ride, "arrived", "picked_up", "completed")
        booked.insert(0, ride.id)
    other = city.rider().book(AIRPORT, STATION)

    def history(person, **query):
        page = person.get("/v1/rides", limit=2, **query).expect()
        assert len(page["rides"]) <= 2
        rest = (
            history(person, **query | {"cursor": page["next_cursor"]})
            if page["next_cursor"]
            else []
        )
        return [ride["request_id"] for ride in page["rides"]] + rest

    assert history(rider) == history(driver) == booked
    assert history(city.operator(), rider_id=rider.id) == booked
    assert history(city.operator()) == [other.id, *booked]
    assert rider.get("/v1/rides", cursor="x")["detail"].startswith("cursor")


def test_a_profile_is_replaced_whole_or_not_at_all(city):
    driver = city.driver()
    path = f"/v1/drivers/{driver.id}"
    profile = {"name": 'Ana "<b>" 王', "picture_url": "https://example.com/a.png", "product": "xl"}
    shown = {"id": driver.id, "rating_count": 0, **profile}
    assert driver.set_profile(**profile) == shown
    for field, value in [("name", "é" * 65), ("plate", "a\nb"), ("picture_url", "data:,x")]:
        assert driver.put(path, {field: value})["detail"].startswith(field)
    assert driver.put(path, {"product": "boat"}).refusal == (422, "unknown_product")
    assert driver.put(path, None).refusal == (400, "malformed_request")
    assert driver.get(path).json == shown
    assert "name" not in driver.set_profile(plate="AA-00-BB")


def test_going_offline_waits_for_the_trip(city):
    driver, ride = city.driver(at=STATION), city.rider().book()
    driver.take(ride, "arrived", "picked_up")
    driver.go("offline")
    driver.move(STATION.moved(east_m=50))
    assert Point.of(ride.get()["driver"]) == STATION.moved(east_m=50)
    driver.step(ride, "completed").expect()
    assert driver.state()["status"] == "offline"
    assert city.operator().nearby(STATION) == []


@pytest.mark.parametrize("kill", [False, True])
def test_what_was_acknowledged_survives_a_restart(city, kill):
    driver, ride = city.driver(at=STATION), city.rider().book(key="k")
    before = driver.take(ride, "arrived")
    waiting_driver, waiting_ride = city.driver(at=AIRPORT), city.rider().book(AIRPORT, STATION)
    offer = waiting_driver.next_offer()

    city.restart(kill=kill)
    after = driver.state()["ride"]
    assert (after["request_id"], after["version"]) == (ride.id, before["version"])
    assert ride.rider.book(key="k").id == ride.id
    assert driver.step(ride, "picked_up")["status"] == "in_progress"
    assert waiting_driver.accept(offer)["request_id"] == waiting_ride.id
