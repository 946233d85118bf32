"""What a firm has set up outlives its city's owner."""

from harness import STATION, time_of, wait_until

from .test_leases import Trio


class Pair(Trio):
    NODES = {"a": "all", "b": "all", "gateway": "none"}


def test_the_next_owner_has_the_new_tariff_the_rides_ahead_and_the_webhooks(
    receiver, postgres, valkey, kafka, tmp_path
):
    city = Pair(postgres, valkey, kafka, tmp_path, receiver.settings, config="[fare]\nbase = 100")
    try:
        city.start()
        office, gone = city.operator(), city.driver()
        receiver.answer = lambda event: 503
        ride = city.rider().book(pickup_at=time_of(city.now_ms() + 3600_000))
        office.revoke(gone).expect()
        city.rewrite_config("[fare]\nbase = 200")
        office.post("/v1/settings/reload").expect()
        wait_until(lambda: city.log.count('"reloaded"') == 2, "both nodes to reload")

        owner = city.owner("city")
        owner.kill()
        city.nodes["gateway"].kill()
        receiver.answer = lambda event: 200
        city.nodes["gateway"].start()
        door = city.doors["gateway"]
        door.close()
        assert (
            wait_until(
                lambda: (status := door.admit(gone).get("/v1/driver").status) != 503 and status
            )
            == 401
        )
        assert city.owner("city") is not owner
        office = door.admit(office)
        assert office.get("/v1/products")["products"][0]["tariff"]["base_cents"] == 200
        driver = door.admit(city.driver())
        driver.move(STATION)
        office.assign(ride, driver).expect()
        receiver.wait_for(ride, "ride.matched")
        assert [event["data"]["version"] for event in receiver.of(ride)] == [1, 2, 3]
        owner.start()
    finally:
        city.close()
