"""The dispatcher's hand, settling up, and new tariffs without a restart."""

import contextlib
import csv
import io
import signal
import sqlite3

from harness import AIRPORT, STATION, Ride, at_once, time_of, wait_until

FAR = STATION.moved(north_m=5000)  # Beyond the matcher's reach.
TARIFF = "[fare]\nminimum = {}\ntax_percent = 10\n"


def test_a_caller_without_an_app_gets_a_ride_once(city):
    dora, driver = city.dispatcher("dora"), city.driver(at=STATION)
    guest = {"name": "Sra. Conceição", "phone": "+351 912 345 678"}
    body = {"pickup": STATION.json(), "destination": AIRPORT.json(), "guest": guest}
    booked = dora.post("/v1/rides", body, {"Idempotency-Key": "call-1"}).expect(202)
    again = dora.post("/v1/rides", body, {"Idempotency-Key": "call-1"}).expect(202)
    assert again["request_id"] == booked["request_id"] and booked["source"] == "guest"
    another = dora.post(
        "/v1/rides", body | {"guest": {"name": "Rosa"}}, {"Idempotency-Key": "call-1"}
    )
    assert another.refusal == (422, "idempotency_key_reused")
    assert city.rider().post("/v1/rides", body).refusal == (403, "forbidden")
    assert "guest" in dora.post("/v1/rides", body | {"guest": None})["detail"]

    ride = Ride(dora, booked)
    assert guest.items() <= driver.take(ride, "arrived", "picked_up")["rider"].items()
    assert "phone" not in driver.step(ride, "completed").expect()["rider"]
    assert dora.timeline(ride)[0] == ("ride.searching", "dora")


def test_a_ride_is_assigned_and_reassigned_through_the_claim(city):
    dora = city.dispatcher("dora")
    near, first, second = city.driver(at=STATION), city.driver(at=FAR), city.driver(at=FAR)
    ride = city.rider().book()
    offer = near.next_offer()
    stream = first.connect()

    assert dora.assign(ride, first).expect()["driver"]["id"] == first.id
    assert near.accept(offer).status == 409
    assert stream.next("ride")["status"] == "matched"
    other = city.rider().book(AIRPORT, STATION)
    assert dora.assign(other, first).refusal == (409, "driver_unavailable")
    assert dora.assign(ride, city.driver()).refusal == (409, "driver_unavailable")

    assert dora.assign(ride, second, offer=True).expect()["reason"] == "reassigned"
    assert first.state()["ride"] is None and first.step(ride, "arrived").status in (404, 409)
    second.take(ride, "arrived", "picked_up")
    assert dora.assign(ride, first).refusal == (409, "out_of_order")
    assert ("ride.matched", "dora") in dora.timeline(ride)

    rides = [other, *(city.rider().book(AIRPORT, STATION) for _ in range(5))]
    replies = at_once(lambda each: dora.assign(each, first), rides)
    assert sorted(reply.status for reply in replies) == [200] + [409] * 5


def test_a_suspended_driver_loses_their_ride_and_stays_off_duty(city):
    office, driver = city.operator(), city.driver(at=STATION)
    ride = city.rider().book()
    driver.take(ride)
    stream = driver.connect()
    path = f"/v1/drivers/{driver.id}/suspension"
    office.post(path, {"suspended": True, "reason": "No insurance"}).expect()
    assert stream.next("state")["suspended"] and ride.get()["status"] == "searching"
    assert driver.post(path, {"suspended": False}).status == 403

    city.restart(kill=True)
    assert driver.ping(STATION)["reason"] == "offline"
    refused = driver.post("/v1/driver/status", {"status": "online"})
    assert refused.refusal == (403, "driver_suspended")
    assert [each["suspended"] for each in office.get("/v1/drivers")["drivers"]] == [True]
    office.post(path, {"suspended": False}).expect()
    driver.go("online")
    driver.move(STATION)
    assert driver.post("/v1/driver/hails").expect()["status"] == "in_progress"


def test_a_street_hail_takes_the_car_off_the_market(city):
    driver = city.driver(at=STATION)
    ride = city.rider().book()
    offer = driver.next_offer()
    hailed = driver.post("/v1/driver/hails", {"payment": "cash"}, {"Idempotency-Key": "1"}).expect()
    assert (hailed["source"], hailed["open_ended"]) == ("hail", True)
    assert driver.accept(offer).status == 409 and ride.get()["status"] == "searching"
    again = driver.post("/v1/driver/hails", {"payment": "cash"}, {"Idempotency-Key": "1"})
    assert again["request_id"] == hailed["request_id"]
    assert driver.post("/v1/driver/hails").refusal == (409, "driver_unavailable")

    hail = Ride(driver, hailed)
    assert "open_ended" not in hail.reroute(destination=AIRPORT.json()).expect()
    assert driver.step(hail, "completed").expect()["fare_cents"] == 500


def test_payments_and_adjustments_come_out_in_the_statement(start_city):
    city = start_city(config=TARIFF.format(1000))
    dora, driver = city.dispatcher("dora"), city.driver(at=STATION)
    rides = []
    for fields in ({"payment": "card"}, {}, {}):
        rides.append(city.rider().book(**fields))
        driver.serve(rides[-1])
        rides[-1].wait_for_final_fare()
    by_card, by_cash, on_account = rides

    def pay(who, ride, way):
        return who.post(f"/v1/rides/{ride.id}/payment", {"payment": way})

    def adjust(who, ride, cents, reason="=Wrong turn"):
        return who.post(f"/v1/rides/{ride.id}/adjustment", {"fare_cents": cents, "reason": reason})

    assert pay(driver, by_cash, "cash").expect()["payment"] == "cash"
    assert pay(driver, on_account, "account").status == 403
    pay(dora, on_account, "account").expect()
    assert (
        pay(driver, on_account, "cash").status == pay(by_card.rider, by_card, "cash").status == 403
    )
    assert pay(city.driver(), by_cash, "card").status == 404

    assert adjust(driver, by_card, 5000).status == 403
    assert adjust(dora, by_card, 880, " ").refusal == (400, "invalid_field")
    assert adjust(dora, city.rider().book(AIRPORT, STATION), 880).status == 409
    version = adjust(dora, by_card, 880).expect()["version"]
    assert adjust(dora, by_card, 880).expect()["version"] == version
    city.restart(kill=True)
    lines = {line["item"]: line["amount_cents"] for line in by_card.receipt()["lines"]}
    assert (lines["adjustment"], lines["tax"], sum(lines.values())) == (-200, 80, 880)
    assert dora.timeline(by_card)[-1] == ("ride.fare_adjusted", "dora")

    statement = dora.get("/v1/driver/statement", driver_id=driver.id, **around_now(city)).expect()
    assert statement["by_payment"] == {"cash": 1100, "card": 880, "account": 1100, "unmarked": 0}
    assert (statement["trips"], statement["fare_cents"], statement["tax_cents"]) == (3, 3080, 280)
    assert [line["request_id"] for line in statement["rides"]] == [ride.id for ride in rides]
    sheet = driver.get("/v1/driver/statement.csv", **around_now(city)).expect()
    rows = [*csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff")))]
    assert [row["fare"] for row in rows] == ["8.80", "11.00", "11.00"]
    assert rows[0]["adjustment_reason"] == "'=Wrong turn"
    assert city.driver().get("/v1/driver/statement", driver_id=driver.id).status == 403


def test_a_meter_left_running_for_days_is_in_the_statement_of_the_day_it_ends(start_city):
    city = start_city()
    driver = city.driver(at=STATION)
    hail = Ride(driver, driver.post("/v1/driver/hails").expect())
    city.stop()
    with contextlib.closing(sqlite3.connect(city.data / "flagfall.db")) as store, store:
        store.execute("UPDATE cities SET now_ms = now_ms + 4 * 86400000")
    city.start()
    driver.step(hail, "completed").expect()
    assert driver.get("/v1/driver/statement", **around_now(city))["trips"] == 1


def around_now(city):
    now_ms = city.now_ms()
    return {"from": time_of(now_ms - 3600_000), "to": time_of(now_ms + 3600_000)}


def minimum(city):
    return city.rider().get("/v1/products").expect()["products"][0]["tariff"]["minimum_cents"]


def test_tariffs_reload_and_a_bad_file_leaves_the_old_ones(start_city):
    city = start_city({"fare.base": 111}, config=TARIFF.format(1000))
    office, driver = city.operator(), city.driver(at=STATION)
    ride = city.rider().book()
    for bad, cause in [
        ("", "has no settings in it"),
        (TARIFF.format("12.50"), "flagfall.ini:2: fare.minimum is in minor units"),
        (TARIFF.format(1250) + "currency = EUR", "fare.currency or fare.decimals needs a restart"),
        (TARIFF.format(1250) + "[city]\nproducts = xl", "city.products needs a restart"),
        (TARIFF.format(1250) + "[city]\nzones = missing.geojson", "missing.geojson"),
    ]:
        city.rewrite_config(bad)
        reply = office.post("/v1/settings/reload")
        assert reply.refusal == (422, "invalid_settings") and cause in reply["detail"]
        assert minimum(city) == 1000

    city.rewrite_config(TARIFF.format(1250) + "base = 222")
    office.post("/v1/settings/reload").expect()
    tariff = office.get("/v1/products")["products"][0]["tariff"]
    assert (tariff["minimum_cents"], tariff["base_cents"]) == (1250, 111)  # --set still wins.
    assert driver.serve(ride)["fare_cents"] == 1100


def test_sighup_reloads_too(start_city):
    city = start_city(config=TARIFF.format(1000))
    city.rewrite_config(TARIFF.format(1250))
    city.server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: minimum(city) == 1250, "the new tariff")
