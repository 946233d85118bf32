"""Pings and ride events go to a real broker, and pings come from one."""

import json
import secrets

import pytest

from harness import STATION, wait_until
from servers import Kafka
from test_monitoring import Scrape

AIRPORT = STATION.moved(north_m=3000)


def settings_for(kafka, *topics):
    """With topics that no other test uses."""
    prefix = secrets.token_hex(4)
    settings = {"log.url": kafka.url()}
    for key in ("log.ping_topic", "log.event_topic", *topics):
        settings[key] = f"{prefix}.{key}"
        kafka.create_topic(settings[key])
    return settings


def ride_and_cancel(city):
    ride = city.rider().book(STATION, AIRPORT)
    ride.cancel()
    [epoch] = [each["epoch"] for each in city.operator().get("/v1/status").expect()["cities"]]
    return [f"{ride.id}_v1_e{epoch}", f"{ride.id}_v2_e{epoch}"]


def event_ids(kafka, city):
    records = kafka.consume(city.settings["log.event_topic"])
    events = [json.loads(record["payload"]) for record in records]
    assert [each["key"] for each in records] == [each["data"]["request_id"] for each in events]
    return [event["id"] for event in events]


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_pings_and_events_arrive_once_and_in_order_across_a_restart(
    postgres, database, start_city, kafka, store
):
    settings = settings_for(kafka)
    if store == "postgres":
        settings["store.url"] = postgres.url(database)
    city = start_city(settings)
    ids = ride_and_cancel(city)
    wait_until(lambda: event_ids(kafka, city) == ids, "the first events")
    city.restart()
    ids += ride_and_cancel(city)
    driver, now_ms = city.driver("rui"), city.now_ms()
    driver.upload([{**STATION.json(), "ts": now_ms - i} for i in range(100, 0, -1)]).expect()
    wait_until(lambda: len(event_ids(kafka, city)) >= len(ids), "the later events")
    wait_until(lambda: len(kafka.consume(settings["log.ping_topic"])) >= 100, "the pings")
    city.stop()

    assert sorted(event_ids(kafka, city)) == sorted(ids)
    pings = kafka.consume(settings["log.ping_topic"])
    assert len({(ping["key"], ping["partition"]) for ping in pings}) == 1
    assert [json.loads(ping["payload"])["ts_ms"] for ping in pings] == [
        *range(now_ms - 100, now_ms)
    ]
    assert not (city.data / "log").exists()


def test_dispatch_goes_on_while_the_broker_hangs_and_a_crash_loses_no_event(start_city):
    with Kafka() as kafka:
        city = start_city(settings_for(kafka, "ingest.topic"))
        ids = ride_and_cancel(city)
        kafka.pause()
        ids += ride_and_cancel(city)
        city.restart(kill=True)
        ids += ride_and_cancel(city)
        city.driver("rui", at=STATION)
        kafka.resume()
        wait_until(lambda: set(event_ids(kafka, city)) == set(ids), "every event")
        wait_until(lambda: kafka.consume(city.settings["log.ping_topic"]), "the ping")
        kafka.pause()
        ride_and_cancel(city)
        city.stop()
        kafka.kill()


def test_pings_are_taken_from_a_topic_from_its_end_on(start_city, kafka):
    settings = settings_for(kafka, "ingest.topic")
    topic, ping = settings["ingest.topic"], json.dumps(STATION.json())
    kafka.produce(topic, [("early", ping)])
    city = start_city({**settings, "ingest.group": topic})

    def nearby():
        found = city.operator().get("/v1/drivers/nearby", **STATION.json()).expect()
        return [driver["driver_id"] for driver in found["drivers"]]

    def send_and_look():
        kafka.produce(topic, [("rui", '{"lat": "north"}'), ("rui", ping)])
        return nearby()

    assert wait_until(send_and_look, "the consumer") == ["rui"]
    wait_until(lambda: "lat must be a number" in city.log, "a warning")
    assert city.log.count("ingest_refused") == 1
    metrics = Scrape(city)
    assert metrics("ingest_pings_total") > 0 < metrics("ingest_refused_total")


def test_a_wrong_password_is_said_once_and_never_shown(start_city, kafka):
    city = start_city({"log.url": kafka.url().replace(kafka.password, "not-the-password")})
    ride_and_cancel(city)
    wait_until(lambda: city.log.count("Authentication failed") == 2, "a warning for each topic")
    city.stop()
    assert city.log.count("kafka_failed") == 2
    assert "not-the-password" not in city.log
