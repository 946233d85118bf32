"""Ride events reach the operator's URL: signed, in order, and at least once."""

import socket

from harness import STATION, flagfall, wait_until

STEPS = ["ride.searching", "ride.matched", "ride.arrived", "ride.in_progress", "ride.completed"]


def health(city):
    return city.dispatcher().get("/v1/webhooks").expect()


def test_events_come_in_order_and_one_that_fails_holds_up_only_its_ride(receiver, start_city):
    city = start_city()
    driver = city.driver(at=STATION)
    earlier = city.rider().book()
    driver.serve(earlier)
    assert health(city)["status"] == "off"
    city.settings |= receiver.settings
    city.restart()
    driver.move(STATION)

    stuck = city.rider().book()

    def is_poison(event):
        return (event["data"]["request_id"], event["type"]) == (stuck.id, "ride.arrived")

    receiver.answer = lambda event: 500 if is_poison(event) else 200
    driver.serve(stuck)
    other = city.rider().book()
    driver.serve(other)
    receiver.wait_for(other, "ride.completed")
    wait_until(lambda: sum(map(is_poison, receiver.attempts)) > 1, "a second attempt")
    assert [event["type"] for event in receiver.of(stuck)] == STEPS[:2]
    failing = health(city)
    assert (failing["status"], failing["last_error"]) == ("failing", "it answered 500")
    assert "hush" not in str(failing) + city.log

    receiver.answer = lambda event: 200
    receiver.wait_for(stuck, "ride.completed")
    for ride in (stuck, other):
        assert [event["type"] for event in receiver.of(ride)][:5] == STEPS
    assert receiver.of(other)[4]["data"]["fare_cents"] == other.get()["fare_cents"]
    assert receiver.of(earlier) == []
    wait_until(lambda: health(city)["status"] == "ok", "the health to recover")


def test_a_receiver_that_never_answers_stops_nothing_and_loses_nothing(receiver, start_city):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        city = start_city(receiver.settings | {"webhook.url": url})
        driver, rides = city.driver(at=STATION), []
        for _ in range(12):
            rides.append(city.rider().book())
            driver.serve(rides[-1])
        wait_until(lambda: health(city)["waiting"] >= 60, "the events to wait")
    wait_until(lambda: health(city)["status"] == "failing", "the console to know")
    city.settings |= receiver.settings
    city.restart(kill=True)
    for ride in rides:
        receiver.wait_for(ride, "ride.completed")
        assert [event["type"] for event in receiver.of(ride)][:5] == STEPS

    wait_until(lambda: health(city)["waiting"] == 0, "the last answers")
    city.restart()
    receiver.events.clear()
    last = city.rider().book()
    receiver.wait_for(last, "ride.searching")
    assert not any(event["type"] in STEPS for ride in rides for event in receiver.of(ride))


def test_a_url_needs_a_sound_secret(tmp_path):
    options = [
        "--data",
        tmp_path,
        "--listen",
        "127.0.0.1:0",
        "--set",
        "webhook.url=http://127.0.0.1:9",
    ]
    result = flagfall("serve", *options)
    assert result.returncode == 2 and "set webhook.secret" in result.stderr
    result = flagfall("serve", *options, "--set", "webhook.secret=whsec_not base64")
    assert result.returncode == 2 and "must be base64" in result.stderr
    assert "not base64" not in result.stderr
