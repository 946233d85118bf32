"""A firm's work among several cities, one of which has a database of its own."""

import pytest

from harness import time_of
from test_cities import QUICK, TOKYO, book, config, east, listed, settle_in  # noqa: F401


@pytest.fixture
def realm(receiver, start_city, config):  # noqa: F811
    return start_city(QUICK | receiver.settings, config=config)


def test_a_ride_ahead_fetches_its_rider_from_another_city(realm, receiver):
    rider, office = realm.rider("ana"), realm.operator()
    rider.set_profile(name="Ana")
    home = settle_in(realm, realm.driver(), "porto", east(-5000))
    away = settle_in(realm, realm.driver(), "tokyo", TOKYO)
    first = book(rider, east(-5000))
    home.take(first, "arrived", "picked_up")
    later = rider.book(TOKYO, TOKYO.moved(300), pickup_at=time_of(realm.now_ms() + 3600_000))
    assert office.assign(later, away).refusal == (409, "rider_has_live_ride")
    home.step(first, "completed").expect()
    first.wait_for_final_fare()

    soon = rider.book(TOKYO, TOKYO.moved(300), pickup_at=time_of(realm.now_ms() + 30_000))
    away.take(soon, "arrived", "picked_up")
    assert rider.try_booking(east(-5000), east(-4000)).refusal == (409, "rider_has_live_ride")
    assert realm.call("GET", "/v1/shared", token=soon.share()["code"])["city"] == "tokyo"
    away.step(soon, "completed").expect()
    soon.wait_for_final_fare()
    assert [
        each["request_id"] for each in office.get("/v1/rides/upcoming", city="tokyo")["rides"]
    ] == [later.id]
    assert (
        away.get("/v1/driver/statement", **{"from": soon.booked["booked_at"]})["currency"] == "JPY"
    )
    for ride in (first, soon):
        receiver.wait_for(ride, "ride.completed")

    assert len(rider.get("/v1/riders/ana/export")["rides"]) == 3
    assert office.delete("/v1/riders/ana").status == 409
    later.cancel().expect()
    office.delete("/v1/riders/ana").expect()
    assert "ana" not in office.get("/v1/rides.csv").expect().lower()
    assert rider.book(east(5000), east(6000)).booked["city"] == "gaia"


def test_imports_passes_and_reloads_reach_each_city(realm, config):  # noqa: F811
    office = realm.operator()
    sheet = b"id,product\nken,taxi\n"
    assert office.post("/v1/imports/drivers", sheet, city="gaia", dry_run="1")["imported"] == 0
    assert office.post("/v1/imports/drivers", sheet, city="tokyo")["imported"] == 1
    assert "ken" in listed(realm, "tokyo")
    ken = realm.driver("ken").join(office.invite("driver", "ken"))
    stream = ken.connect()
    assert office.post("/v1/drivers/ken/suspension", {"suspended": True})["suspended"]
    ken.put("/v1/drivers/ken?city=gaia", {}).expect()
    assert ken.post("/v1/driver/status", {"status": "online"}).status == 403
    office.revoke(ken).expect()
    assert stream.wait_closed() == 1008

    realm.rewrite_config(config.replace("= 900", "= 950").replace("= 2000", "= 2050"))
    office.post("/v1/settings/reload").expect()
    products = [office.get("/v1/products", city=name)["products"] for name in ("gaia", "tokyo")]
    assert [each[0]["tariff"]["minimum_cents"] for each in products] == [2050, 950]
