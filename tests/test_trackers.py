"""Ready-made tracker apps, by the OsmAnd protocol."""

from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import urlencode

from harness import STATION, time_of

HERE = {"lat": STATION.lat, "lon": STATION.lng}


def seen(city, driver):
    cars = city.operator().nearby(STATION, limit=100)
    return next((car for car in cars if car["driver_id"] == driver.id), None)


def by_query(city, token, **fields):
    return city.call("GET", "/osmand?" + urlencode({"token": token, **fields}))


def by_json(city, token, location):
    return city.call("POST", f"/osmand?token={token}", {"device_id": "4821", "location": location})


def test_each_spelling_of_a_fix_is_understood(city):
    def spellings(ms):
        moment = datetime.fromtimestamp(ms // 1000, UTC)
        india = moment.astimezone(timezone(timedelta(hours=5.5)))
        return [
            ms // 1000,
            ms,
            ms / 1000,
            time_of(ms),
            india.isoformat(),
            f"{moment:%F %T}",
            f"{moment:%FT%TZ}",
        ]

    now_ms = city.now_ms()
    for fresh, old in zip(spellings(now_ms), spellings(now_ms - 600_000), strict=True):
        driver = city.driver()
        assert by_query(city, driver.token, **HERE, timestamp=old).expect()["reason"] == "stale"
        fields = {"id": "123456", **HERE, "timestamp": fresh, "speed": 12.5, "bearing": 90.4}
        form = urlencode({**fields, "token": driver.token}).encode()
        assert city.call("POST", "/osmand", form).expect()["accepted"], fresh
        assert seen(city, driver)["heading"] == 90

    def heading_by_json(**coords):
        driver = city.driver()
        coords |= {"latitude": STATION.lat, "longitude": STATION.lng}
        location = {"timestamp": time_of(city.now_ms()), "coords": coords, "is_moving": True}
        assert by_json(city, driver.token, location).expect()["accepted"]
        return seen(city, driver)["heading"]

    def heading_by_query(**fields):
        driver = city.driver()
        by_query(city, city.operator().token, id=driver.id, **HERE, **fields).expect()
        return seen(city, driver)["heading"]

    assert heading_by_json(speed=-1, heading=-1) is None
    assert heading_by_json(speed=-1, heading=45) == heading_by_json(speed=0.8, heading=45) == 45
    assert heading_by_query(speed=0.8, bearing=45) is None  # In knots, that is standing still.
    assert heading_by_query(speed=1.2, bearing=45) == 45


def test_a_tracker_gets_200_for_all_that_it_would_resend(city):
    driver = city.driver()
    for reply in (
        by_query(city, driver.token, id="123456", batt=80),
        by_query(city, driver.token, lat=0.0, lon=0.0),
        by_query(city, driver.token, lat="-", lon="null"),
        by_query(city, driver.token, **HERE, valid="false"),
        by_json(city, driver.token, {"timestamp": time_of(city.now_ms()), "event": "heartbeat"}),
        by_json(city, driver.token, None),
    ):
        assert reply.expect() == {"accepted": False, "reason": "no_position"}
    assert seen(city, driver) is None

    driver.go("offline")
    city.restart()
    assert by_query(city, driver.token, **HERE).expect()["reason"] == "offline"
    assert driver.state()["status"] == "offline" and seen(city, driver) is None


def test_a_tracker_speaks_for_its_own_driver_alone(city):
    driver, other = city.driver(), city.driver()
    by_query(city, driver.token, id=other.id, driver_id=other.id, **HERE).expect()
    assert seen(city, driver) and not seen(city, other)
    for path in (f"/osmand/{other.token}", f"/osmand/{other.token}/"):
        assert "accepted" in city.call("POST", f"{path}?{urlencode(HERE)}").expect()
    assert seen(city, other)
    forwarded = {"device_id": 4821, "valid": True, **HERE}
    assert city.operator().post("/osmand", forwarded).expect()["accepted"]
    assert seen(city, city.driver("4821"))
    assert "?token=" in city.call("GET", "/osmand?" + urlencode(HERE))["detail"]
    assert by_query(city, city.rider().token, **HERE).status == 403
    assert by_query(city, city.operator().token, **HERE).refusal == (400, "invalid_field")
    for fault in ({"lat": "north"}, {"lon": ""}, {"timestamp": "teatime"}):
        assert by_query(city, driver.token, **HERE | fault).refusal == (400, "invalid_field")
    assert driver.token not in city.log
