"""A small firm's day, through the public API alone, on each store."""

import csv
import io
from decimal import Decimal
from urllib.parse import urlencode

import pytest

from harness import AIRPORT, STATION, Ride, square, time_of, wait_until, write_zones, zone

SETTINGS = """
[city]
name = porto
time_zone = Europe/Lisbon
zones = {zones}

[fare]
currency = EUR
minimum = {minimum}
tax_percent = 6
free_wait_s = 0
no_show_fee = 400

[ride]
pin = true

[schedule]
lead_s = 0

[driver]
ttl_ms = 600000
"""
FLEET = """\ufeffCall sign;Name;Registration;Seats;Features\r
rui;Rui Sá;AA-01-AA;4;\r
eva;Eva Lima;BB-02-BB;4;\r
vera;Vera Luz;CC-03-CC;5;wheelchair\r
tó;António Reis;DD-04-DD;4;\r
"""
KERB, CAR_PARK = AIRPORT.moved(east_m=100), AIRPORT.moved(north_m=-200)
CLINIC, PHARMACY = STATION.moved(north_m=2500), STATION.moved(north_m=1500)


def track(driver, at):
    """As the tracker app on their phone does."""
    query = urlencode({"token": driver.token, "id": 314159, "lat": at.lat, "lon": at.lng})
    wait_until(lambda: driver.city.call("POST", f"/osmand?{query}").expect()["accepted"])


def board(driver, ride):
    driver.step(ride, "arrived").expect()
    assert driver.step(ride, "picked_up").refusal == (403, "wrong_pin")
    driver.step(ride, "picked_up", pin=ride.booked["pin"]).expect()


def play_a_day(start_city, receiver, folder, settings):
    zones = write_zones(
        folder / "zones.geojson",
        zone("Region", square(STATION, 20_000), service_area=True),
        zone("Airport", square(AIRPORT, 500), queue=True, pickup_lat=KERB.lat, pickup_lng=KERB.lng),
        zone("Centre", square(STATION, 500), flat_fares="Airport: 2500"),
        zone("Hospital", square(CLINIC, 200), dropoff_surcharge=150),
    )
    settings = {"trail.grace_s": 0, **receiver.settings, **settings}
    city = start_city(settings, config=SETTINGS.format(zones=zones, minimum=500))
    owner = city.operator("owner")
    day = {"from": time_of(city.now_ms() - 60_000), "to": time_of(city.now_ms() + 3600_000)}

    # The fleet comes in, and everyone signs in.
    dora = city.dispatcher("dora").join(owner.invite("dispatcher", "dora"))
    trial = dora.post("/v1/imports/drivers", FLEET.encode(), dry_run="true").expect()
    assert [error["line"] for error in trial["errors"]] == [5]
    assert dora.post("/v1/imports/drivers", FLEET.replace("tó", "to").encode())["imported"] == 4
    fleet = [city.driver(n).join(dora.invite("driver", n)) for n in ("rui", "eva", "vera", "to")]
    rui, eva, vera, to = fleet
    ana = city.rider("ana").join(dora.invite("rider", "ana"))
    spots = {rui: CAR_PARK, eva: KERB, vera: STATION.moved(east_m=900), to: STATION}
    for driver, spot in spots.items():
        track(driver, spot)
    assert [rui.state()["queue"]["place"], eva.state()["queue"]["place"]] == [1, 2]

    # A caller has no app, and is not happy with the way that was taken.
    call = dora.book_for("Sr. Costa", STATION, CLINIC, payment="account")
    to.take(call)
    board(to, call)
    to.step(call, "completed").expect()
    assert call.wait_for_final_fare()["fare_cents"] == 689  # 500 and 150, with 6%.
    dora.post(f"/v1/rides/{call.id}/adjustment", {"fare_cents": 600, "reason": "Detour"}).expect()

    # Ana books the afternoon's run from the airport; the wheelchair ride is under way at midday.
    assert ana.try_booking(STATION.moved(30_000), STATION).status == 422
    run = ana.book(AIRPORT, STATION, pickup_at=time_of(city.now_ms() + 3000_000), payment="card")
    assert (run.booked["pickup"], run.booked["quoted_fare_cents"]) == (KERB.json(), 2650)
    chair = city.rider("luis").book(
        STATION, CLINIC, attributes=["wheelchair"], stops=[PHARMACY.json()]
    )
    vera.take(chair)
    link = chair.share()["code"]
    board(vera, chair)

    receiver.answer = lambda event: 503
    city.rewrite_config(SETTINGS.format(zones=zones, minimum=700))
    owner.post("/v1/settings/reload").expect()
    assert vera.post(f"/v1/rides/{chair.id}/payment", {"payment": "cash"}).status == 200
    wait_until(lambda: dora.get("/v1/webhooks")["status"] == "failing", "the outage to show")
    city.restart(kill=True)
    wait_until(lambda: city.call("GET", "/readyz").status == 200, "the old lease to run out")
    receiver.answer = lambda event: 200
    for driver, spot in reversed(spots.items()):
        track(driver, spot)

    track(vera, PHARMACY)
    assert city.call("GET", "/v1/shared", token=link).expect()["stops_made"] == 1
    chair.reroute(destination=CLINIC.moved(east_m=600).json()).expect()
    vera.step(chair, "completed").expect()
    assert city.call("GET", "/v1/shared", token=link).status == 410

    # Her plane is early, so she books again for a moment from now. The queue's first car gets it.
    assert [each["request_id"] for each in dora.get("/v1/rides/upcoming")["rides"]] == [run.id]
    run.cancel().expect()
    early = ana.book(AIRPORT, STATION, pickup_at=time_of(city.now_ms() + 30_000), payment="card")
    assert early.booked["status"] == "scheduled"
    rui.take(early)
    assert eva.state()["queue"]["place"] == 1
    board(rui, early)
    assert rui.step(early, "completed").expect()["fare_cents"] == 2650

    # A driver is suspended on the way to a caller, who then does not come out.
    absent = dora.book_for("Dona Rosa", STATION, CLINIC, payment="account")
    to.take(absent)
    dora.post("/v1/drivers/to/suspension", {"suspended": True, "reason": "Licence"}).expect()
    owner.revoke(to).expect()
    dora.assign(absent, eva).expect()
    eva.step(absent, "arrived").expect()
    assert eva.step(absent, "no_show").expect()["fare_cents"] == 424
    hail = Ride(eva, eva.post("/v1/driver/hails", {"payment": "cash"}).expect())
    assert eva.step(hail, "completed").expect()["fare_cents"] == 742  # The afternoon's minimum.

    # The webhooks, the day's sheet and the drivers' statements agree to the cent.
    rides = [call, run, chair, early, absent, hail]
    versions = {ride.id: ride.wait_for_final_fare()["version"] for ride in rides}

    def told(ride):
        events = [event["data"] for event in receiver.of(ride)]
        has_all = [each["version"] for each in events] == [*range(1, versions[ride.id] + 1)]
        return has_all and events[-1]

    by_webhook = {ride.id: wait_until(lambda r=ride: told(r))["fare_cents"] for ride in rides}

    def by_sheet():
        sheet = dora.get("/v1/rides.csv", **day).expect().removeprefix("\ufeff")
        return {r["ride_id"]: Decimal(r["fare"]) * 100 for r in csv.DictReader(io.StringIO(sheet))}

    assert by_webhook == by_sheet()
    sums = [dora.get("/v1/driver/statement", driver_id=d.id, **day)["by_payment"] for d in fleet]
    takings = {way: sum(each[way] for each in sums) for way in sums[0]}
    assert takings == {
        "card": 2650,
        "account": 600 + 424,
        "cash": 742 + by_webhook[chair.id],
        "unmarked": 0,
    }

    # Ana takes her data and leaves, and the books do not change.
    assert len(ana.get("/v1/riders/ana/export")["rides"]) == 2
    owner.delete("/v1/riders/ana").expect()
    assert ana.get("/v1/rides")["rides"] == [] and by_sheet() == by_webhook
    assert to.get("/v1/driver").status == 401


def test_a_firm_s_day(receiver, start_city, tmp_path):
    play_a_day(start_city, receiver, tmp_path, {})


@pytest.mark.slow
def test_a_firm_s_day_on_postgresql(receiver, postgres, database, start_city, tmp_path):
    play_a_day(start_city, receiver, tmp_path, {"store.url": postgres.url(database)})
