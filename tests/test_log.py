"""The log holds every ping and ride event, in files that other programs read as they are."""

import contextlib
import json
import os
import sqlite3
import subprocess
import time

import pytest

from harness import STATION, ms_of, pings_along, wait_until

DAY_S = 24 * 3600


def files(city, series):
    return sorted((city.data / "log" / series).glob("*.jsonl.zst"))


def unzstd(paths):
    command = ["zstd", "--decompress", "--stdout", *paths]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)


def read(city, series):
    result = unzstd(files(city, series))
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def ping_and_await_the_line(city, name):
    city.driver(name, at=STATION)
    wait_until(lambda: f'"{name}"'.encode() in unzstd(files(city, "pings")).stdout, "the line")


def drivers_logged(city):
    return [ping["driver_id"] for ping in read(city, "pings")]


def test_every_ping_is_logged_with_its_verdict_whichever_way_it_came(city):
    driver, now_ms = city.driver("rui"), city.now_ms()
    driver.ping(STATION, heading=90, ts=now_ms).expect()
    driver.upload([{**STATION.json(), "ts": now_ms - 1000}]).expect()
    driver.ping(STATION.moved(north_m=50_000), ts=now_ms + 1000).expect()
    city.operator().place({f"car-{i}": STATION for i in range(5000)})
    city.driver("eva").connect().send("location", **STATION.json())
    wait_until(lambda: city.driver("eva").state()["status"] != "offline", "the stream's ping")
    city.stop()

    first, late, jump, *others = read(city, "pings")
    assert now_ms <= first.pop("received_ms") <= late["received_ms"]
    assert first == {
        "driver_id": "rui",
        **STATION.json(),
        "heading": 90,
        "ts_ms": now_ms,
        "verdict": "accepted",
        "city": "city",
    }
    assert (late["verdict"], jump["verdict"]) == ("stale", "jump")
    assert [ping["driver_id"] for ping in others] == [*(f"car-{i}" for i in range(5000)), "eva"]
    assert (others[0]["heading"], others[0]["ts_ms"]) == (None, None)


def test_the_logged_ride_events_are_the_stored_ones(start_city):
    city = start_city({"clock.rate": 60, "driver.ttl_ms": 600_000, "offer.timeout_ms": 600_000})
    city.rider().book().cancel().expect()
    driver, ride = city.driver(at=STATION), city.rider().book()
    driver.take(ride, "arrived", "picked_up")
    city.let_pass(40_000)
    ended = driver.step(ride, "completed").expect()
    path = [STATION, STATION.moved(north_m=500)]
    driver.upload(
        pings_along(path, ms_of(ended["picked_up_at"]), ms_of(ended["ended_at"]))
    ).expect()
    fare_cents = ride.wait_for_final_fare()["fare_cents"]
    ride.rider.rate(ride, 5).expect()
    city.stop()

    events = read(city, "events")
    assert [event["type"].removeprefix("ride.") for event in events] == [
        *("searching", "cancelled"),
        *("searching", "matched", "arrived", "in_progress", "completed", "fare_final", "rated"),
    ]
    with contextlib.closing(sqlite3.connect(city.data / "flagfall.db")) as db:
        stored = db.execute("SELECT id, type FROM events WHERE type LIKE 'ride.%'").fetchall()
    assert [(event["id"], event["type"]) for event in events] == stored
    assert len({frozenset(event["data"]) for event in events}) == 1
    last = events[-1]["data"]
    assert sum(last["receipt"]["lines"].values()) == last["fare_cents"] == fare_cents


def test_the_current_file_can_be_read_and_outlives_a_crash(city):
    ping_and_await_the_line(city, "rui")
    assert drivers_logged(city) == ["rui"]
    city.kill()
    assert drivers_logged(city) == ["rui"]


def test_a_file_that_is_cut_anywhere_gives_only_whole_lines(city, tmp_path):
    city.operator().place({f"car-{i}": STATION.moved(i, i) for i in range(10_000)})
    city.stop()
    whole = max((path.read_bytes() for path in files(city, "pings")), key=len)
    torn = tmp_path / "torn.jsonl.zst"
    for tenths in range(3, 10):
        torn.write_bytes(whole[: len(whole) * tenths // 10])
        assert unzstd([torn]).stdout.endswith(b"}\n")


def test_a_start_removes_a_write_that_a_crash_cut_short_and_begins_a_new_file(city):
    ping_and_await_the_line(city, "rui")
    city.kill()
    [path] = files(city, "pings")
    whole = path.read_bytes()
    path.write_bytes(whole + whole[:-5])
    city.start()
    ping_and_await_the_line(city, "eva")
    assert path.read_bytes() == whole
    assert drivers_logged(city) == ["rui", "eva"]
    assert "removed an unfinished write" in city.log


@pytest.mark.parametrize(("age_days", "kept"), [(6.9, ["rui", "eva"]), (7.1, ["eva"])])
def test_files_are_kept_for_the_retention_period(start_city, age_days, kept):
    city = start_city({"log.retention_days": 7})
    city.driver("rui", at=STATION)
    city.stop()
    [path] = files(city, "pings")
    os.utime(path, (time.time() - age_days * DAY_S,) * 2)
    city.start()
    city.driver("eva", at=STATION)
    city.stop()
    assert drivers_logged(city) == kept


def test_a_log_that_cannot_write_counts_its_drops_while_rides_go_on_and_then_resumes(city):
    ping_and_await_the_line(city, "rui")
    folder = city.data / "log" / "pings"
    for path in files(city, "pings"):
        path.unlink()
    folder.rmdir()
    folder.touch()

    far_away = STATION.moved(north_m=20_000)
    city.operator().place({f"car-{i}": far_away for i in range(100)})
    wait_until(lambda: "has dropped 100 pings and 0 events" in city.log, "the warning")
    assert f"cannot write to {folder}: Not a directory" in city.log
    assert city.driver("rui").serve(city.rider().book())["status"] == "completed"

    folder.unlink()
    ping_and_await_the_line(city, "eva")
    city.stop()
    assert "the log is writing pings again" in city.log
    assert drivers_logged(city) == ["eva"]
    assert read(city, "events")[-1]["type"] == "ride.completed"
