"""`flagfall learn`, on a grid of streets whose true travel times the tests know."""

import csv
import hashlib
import json
import random
import statistics
import subprocess
from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from harness import STATION, flagfall, length_m, ms_of, pings_along, write_street_grid
from harness.trails import point_along

BLOCKS, BLOCK_M = 5, 200
MONDAY_S = 1_704_067_200  # 2024-01-01, 00:00 UTC
NIGHT_S, RUSH_S = MONDAY_S + 3 * 3600, MONDAY_S + 8 * 3600
ENDS = ["from_lat", "from_lng", "to_lat", "to_lng", "depart"]


def corner(row, column):
    return STATION.moved(row * BLOCK_M, column * BLOCK_M)


class Trip(NamedTuple):
    path: list
    depart_s: int
    duration_s: float = 0

    def ends(self):
        return [*self.path[0], *self.path[-1], self.depart_s]


def straight_trips(count, seed, block_s, fixed_s=0):
    """Each keeps to one street, so that its route is known. block_s(row, column, depart_s)."""
    chance, span = random.Random(seed), range(-BLOCKS, BLOCKS + 1)
    trips = []
    while len(trips) < count:
        street, (start, end) = chance.choice(span), chance.sample(span, 2)
        if abs(end - start) < 3:
            continue
        step, is_eastward = 1 if end > start else -1, chance.random() < 0.5
        cells = [
            (street, i) if is_eastward else (i, street) for i in range(start, end + step, step)
        ]
        depart_s = chance.choice([NIGHT_S, RUSH_S]) + chance.randrange(2400)
        driving_s = sum(block_s(*cell, depart_s) for cell in cells[1:])
        duration_s = round((fixed_s + driving_s) * chance.lognormvariate(0, 0.05))
        trips.append(Trip([corner(*cell) for cell in cells], depart_s, duration_s))
    return trips


def steady(row, column, depart_s):
    return 60


def busy(row, column, depart_s):
    """The east is slower than the west, and the morning than the night."""
    return 45 * (1.6 if column > 0 else 1) * (1.8 if depart_s >= RUSH_S else 1)


class Town:
    def __init__(self, folder):
        self.folder = folder
        self.map = write_street_grid(folder / "grid.osm", blocks=BLOCKS, block_m=BLOCK_M)
        self.model = folder / "times.model"

    def write(self, name, header, rows):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return name

    def write_trips(self, trips, name="trips.csv"):
        return self.write(name, [*ENDS, "duration_s"], [[*t.ends(), t.duration_s] for t in trips])

    def run(self, command, *arguments):
        return flagfall(command, "--map", self.map, *arguments, cwd=self.folder)

    def try_learning(self, *arguments):
        return self.run("learn", "--out", self.model, *arguments)

    def learn(self, *arguments):
        result = self.try_learning("--json", *arguments)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def learn_from(self, trips, *arguments):
        return self.learn("--trips", self.write_trips(trips), *arguments)

    def try_routes(self, *arguments):
        return self.run("route", "--json", "--set", f"roads.model={self.model}", *arguments)

    def routes(self, trips, *arguments):
        pairs = self.write("pairs.csv", ENDS, [trip.ends() for trip in trips])
        result = self.try_routes("--pairs", pairs, *arguments)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def told_s(self, path, depart_s=NIGHT_S, *arguments):
        return self.routes([Trip(path, depart_s)], *arguments)[0]["duration_s"]

    def error_percent(self, trips):
        return 100 * statistics.median(
            abs(route["duration_s"] / trip.duration_s - 1)
            for route, trip in zip(self.routes(trips), trips, strict=True)
        )


@pytest.fixture
def town(tmp_path):
    return Town(tmp_path)


@pytest.fixture
def taught(town):
    town.learn_from(straight_trips(300, 1, busy))
    return town


WEST, EAST = [corner(0, -5), corner(0, -1)], [corner(0, 1), corner(0, 5)]


def medians(report):
    return {key: marks["median_percent"] for key, marks in report["errors"].items()}


def test_ends_and_durations_teach_places_and_hours(taught):
    for path, depart_s in [(WEST, NIGHT_S), (WEST, RUSH_S), (EAST, NIGHT_S), (EAST, RUSH_S)]:
        true_s = 4 * busy(0, 1 if path is EAST else -1, depart_s)
        assert taught.told_s(path, depart_s) == pytest.approx(true_s, rel=0.1)


def test_the_report_compares_three_predictions_on_trips_left_out(town):
    trips = straight_trips(300, 1, busy)
    report = town.learn_from(trips)
    assert (report["trips"], report["trails"], report["week_hours"]) == (300, 0, 2)
    assert report["held_out"] == sum(trip.duration_s > 120 for trip in trips)
    errors = medians(report)
    assert errors["model"] < 7 < 15 < errors["factor"] < errors["plain"]

    text = town.try_learning("--trips", "trips.csv")
    assert f"Errors on {report['held_out']} trips left out of the fit" in text.stdout
    assert all(name in text.stdout for name in ("Speed limits", "single factor", "Learned times"))
    assert "fitting all trips" in text.stderr


def test_the_reported_error_is_that_of_the_route_command(town):
    unseen = [trip for trip in straight_trips(80, 2, busy) if trip.duration_s > 120]
    test = town.write_trips(unseen, "test.csv")
    report = town.learn_from(straight_trips(200, 1, busy), "--test", test)
    assert report["held_out"] == len(unseen)
    assert medians(report)["model"] == pytest.approx(town.error_percent(unseen), abs=0.006)


def test_the_same_trips_give_the_same_file_whatever_it_is_tested_on(taught):
    first = taught.model.read_bytes()
    test = taught.write_trips(straight_trips(50, 2, steady), "test.csv")
    taught.learn("--trips", "trips.csv", "--test", test, "--set", "roads.speed_factor=0.5")
    assert taught.model.read_bytes() == first


def test_noise_that_was_fitted_does_not_flatter_the_report_even_if_rows_repeat(town):
    chance = random.Random(3)
    noisy = [
        trip._replace(duration_s=round(trip.duration_s * chance.lognormvariate(0.5, 0.4)))
        for trip in straight_trips(60, 1, steady)
    ]
    errors = medians(town.learn_from(noisy * 10))
    assert town.error_percent(noisy) < errors["model"] / 2


def test_a_dozen_trips_are_enough_and_one_of_them_may_be_wild(town):
    first, *others = straight_trips(12, 1, steady)
    result = town.try_learning(
        "--trips", town.write_trips([first._replace(duration_s=36_000), *others])
    )
    assert "the errors are rough" in result.stderr
    assert town.error_percent(straight_trips(50, 2, steady)) < 7


def test_the_time_at_the_kerb_goes_into_the_correction(town):
    report = town.learn_from(straight_trips(600, 1, steady, fixed_s=120))
    assert report["correction"]["fixed_s"] == pytest.approx(120, rel=0.2)
    assert town.told_s([corner(0, 0), corner(0, 0)]) == 0


def test_trails_show_which_way_of_which_street_is_slow(town):
    jammed = [corner(0, -1), corner(0, 1)]

    def row_of(street, way, depart_s):
        path = [corner(street, column) for column in (-4 * way, 4 * way)]
        trail, along_m = [], 0
        while along_m < length_m(path):
            trail.append(point_along(path, along_m)[::-1])
            along_m += 30 if (street, way) == (0, 1) and 600 <= along_m < 1000 else 120
        return [depart_s, json.dumps(trail)]

    rows = [
        row_of(street, way, NIGHT_S + 60 * i)
        for i in range(12)
        for street in range(-2, 3)
        for way in (1, -1)
    ]
    report = town.learn("--trips", town.write("trails.csv", ["timestamp", "polyline"], rows))
    assert report["trails"] == len(rows)
    through, back, before = town.routes(
        [Trip(path, NIGHT_S) for path in (jammed, jammed[::-1], [corner(0, -4), corner(0, -2)])]
    )
    assert through["distance_m"] == pytest.approx(800, abs=5)  # Round the block.
    for clear in (back, before):
        assert clear["distance_m"] == pytest.approx(400, abs=5)
        assert clear["duration_s"] == pytest.approx(50, rel=0.25)


def test_short_trips_and_jumps_are_fitted_but_not_judged(town):
    def row_of(i, blocks, points, stray=False):
        path = [corner(i % 5, -3), corner(i % 5, blocks - 3)]
        trail = [point_along(path, length_m(path) * j / points) for j in range(points + 1)]
        if stray:
            trail[3] = trail[3].moved(north_m=900)
        return [NIGHT_S + i, json.dumps([point[::-1] for point in trail])]

    kinds = [(6, 12), (6, 8), (2, 12), (6, 12, True)]
    rows = [row_of(i, *kind) for kind in kinds for i in range(5)]
    report = town.learn("--trips", town.write("trails.csv", ["timestamp", "polyline"], rows))
    assert (report["trips"], report["held_out"]) == (20, 5)
    report = town.learn("--trips", town.write("trails.csv", ["timestamp", "polyline"], rows[5:]))
    assert (report["trips"], report["held_out"], report["errors"]) == (15, 0, None)


def test_times_without_a_zone_are_the_city_s(town):
    def on_the_wall(trip):
        return f"{datetime.fromtimestamp(trip.depart_s + 9 * 3600, UTC):%F %T}"

    trips = [trip._replace(depart_s=on_the_wall(trip)) for trip in straight_trips(300, 1, busy)]
    tokyo = ("--set", "city.time_zone=Asia/Tokyo")
    town.learn_from(trips, *tokyo)
    rush_s = town.told_s(WEST, RUSH_S, *tokyo)
    assert rush_s == pytest.approx(1.8 * town.told_s(WEST, NIGHT_S, *tokyo), rel=0.1)
    assert town.told_s(WEST, "2024-01-01 17:00:00", *tokyo) == rush_s


def test_rows_of_any_hours_are_answered_in_their_order(taught):
    night_s, rush_s = taught.told_s(WEST, NIGHT_S), taught.told_s(WEST, RUSH_S)
    times = [
        RUSH_S,
        NIGHT_S,
        "soon",
        "",
        "2024-01-01T08:10:00Z",
        "01/02/2024 08:00",
        NIGHT_S * 1000,
    ]
    routes = taught.routes([Trip(WEST, time) for time in times], "--depart", NIGHT_S)
    assert [route.get("error") or route["duration_s"] for route in routes] == [
        *(rush_s, night_s, "invalid_field", night_s, rush_s, "invalid_field", night_s)
    ]


def test_a_server_s_log_teaches_the_speeds_that_its_cars_drove(start_city, town):
    settings = {"clock.rate": 1000, "match.give_up_s": 3600, "roads.live": False}
    settings |= {"driver.ttl_ms": 3_600_000, "driver.en_route_silence_ms": 3_600_000}
    city = start_city(settings | {"offer.timeout_ms": 600_000}, map_file=town.map)
    city.rider().book(*WEST).cancel().expect()
    paces = []
    for street in range(-BLOCKS, BLOCKS + 1):
        pickup = corner(street, -5)
        driver = city.driver(at=pickup)
        ride = city.rider().book(pickup, corner(street, -4))
        driver.take(ride, "arrived", "picked_up")
        city.let_pass(150_000)
        ended = driver.step(ride, "completed").expect()
        # The rider goes on past the booked destination, at 4 m/s however long the trip lasted.
        from_ms, to_ms = ms_of(ended["picked_up_at"]), ms_of(ended["ended_at"])
        path = [pickup, pickup.moved(east_m=min(4 * (to_ms - from_ms) / 1000, 2000))]
        driver.upload(pings_along(path, from_ms, to_ms)).expect()
        driver.go("offline")
        paces.append((to_ms - from_ms) / 1000 / length_m(path))
    city.stop()

    report = town.learn("--data", city.data)
    assert (report["trips"], report["trails"], report["held_out"]) == (11, 11, 11)
    told_s = town.told_s([corner(0, -5), corner(0, -2)], to_ms)
    assert told_s == pytest.approx(600 * statistics.median(paces), rel=0.1)

    pings = sorted((city.data / "log" / "pings").iterdir())
    for path in pings:
        path.write_bytes(path.read_bytes()[:20])
    result = town.try_learning("--data", city.data, "--json")
    assert json.loads(result.stdout)["trails"] == 0
    assert f"{pings[0]} is cut short" in result.stderr


def test_a_phone_with_a_wrong_clock_gives_ends_but_no_trail(town):
    events, pings = [], []
    for i, trip in enumerate(straight_trips(20, 1, steady)):
        from_s, to_s = trip.depart_s, trip.depart_s + trip.duration_s
        ride = {
            "driver": {"id": f"car-{i}"},
            "pickup": trip.path[0].json(),
            "destination": trip.path[-1].json(),
            "picked_up_at": datetime.fromtimestamp(from_s, UTC).isoformat(),
            "ended_at": datetime.fromtimestamp(to_s, UTC).isoformat(),
        }
        events += [{"type": f"ride.{news}", "data": ride} for news in ("completed", "rated")]
        slow_ms = 120_000 if i < 5 else 0
        for ping in pings_along(trip.path, from_s * 1000, to_s * 1000, every_ms=15_000):
            fields = {"driver_id": f"car-{i}", "ts_ms": ping.pop("ts") - slow_ms}
            pings.append({**ping, **fields, "verdict": "accepted"})
    for series, lines in [("events", events), ("pings", pings)]:
        path = town.folder / "log" / series / "20240101T000000.000Z.jsonl.zst"
        path.parent.mkdir(parents=True)
        text = "".join(f"{json.dumps(line)}\n" for line in lines)
        subprocess.run(["zstd", "-q", "-o", path], input=text, text=True, check=True)
    report = town.learn("--data", town.folder)
    assert (report["trips"], report["trails"]) == (20, 15)
    assert medians(report)["model"] < 7


def moved(trip, change):
    return trip._replace(path=[change(point) for point in trip.path])


@pytest.mark.parametrize(
    ("spoil", "count", "cause"),
    [
        (lambda trip: trip, 9, "at least 10 trips"),
        (lambda trip: moved(trip, lambda point: point.moved(north_m=50_000)), 30, "off the map"),
        (lambda trip: moved(trip, lambda point: point[::-1]), 30, "look swapped"),
        (lambda trip: trip._replace(path=trip.path[:1]), 30, "ends where it began"),
        (lambda trip: trip._replace(duration_s=trip.duration_s // 60), 30, "are in seconds"),
        (lambda trip: trip._replace(duration_s=trip.duration_s * 1000), 30, "are in seconds"),
        (lambda trip: trip._replace(duration_s=""), 30, "the duration is missing"),
    ],
)
def test_trips_that_cannot_teach_are_refused_with_the_cause(town, spoil, count, cause):
    trips = town.write_trips(map(spoil, straight_trips(count, 1, steady)))
    result = town.try_learning("--trips", trips)
    assert (result.returncode, result.stdout, town.model.exists()) == (1, "", False)
    assert cause in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("--trips", "trips.csv"), 2, "--out"),
        (("--trips", "trips.csv", "--out", "trips.csv"), 2, "is not a model"),
        (("--trips", "trips.csv", "--out", "nowhere/model"), 1, "nowhere: No such file"),
        (("--trips", "trips.csv", "--test", "./trips.csv", "--out", "model"), 2, "other trips"),
        (("--trips", "pairs.csv", "--out", "model"), 1, "dropoff_datetime"),
        (("--out", "model"), 1, "holds no completed ride"),
    ],
)
def test_a_wrong_call_is_refused_before_the_map_is_read(town, arguments, status, cause):
    trips = straight_trips(20, 1, steady)
    town.write_trips(trips)
    town.write("pairs.csv", ENDS, [trip.ends() for trip in trips])
    result = town.run("learn", *arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr
    assert "reading the map" not in result.stderr


def test_a_model_outlives_its_edition_of_the_map(taught):
    # Between junctions, where a few metres cannot put an end on another street.
    path = [corner(0, 1.5), corner(0, 4.5)]
    before_s = taught.told_s(path, RUSH_S)
    write_street_grid(taught.map, STATION.moved(3, 3), BLOCKS + 2, BLOCK_M)
    assert taught.told_s(path, RUSH_S) == pytest.approx(before_s, rel=0.03)

    write_street_grid(taught.map, STATION.moved(north_m=50_000), BLOCKS, BLOCK_M)
    assert "another place" in taught.try_routes("--pairs", "pairs.csv").stderr


def sealed(body):
    text = json.dumps(body)
    digest = hashlib.sha256(text.encode()).hexdigest()
    return f'{{"format":"flagfall-model","version":1,"sha256":"{digest}"}}\n{text}\n'


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"version":1', '"version":2'), "is of version 2"),
        (lambda text: "from_lat,from_lng\n", "not a file that 'flagfall learn' wrote"),
        (lambda text: sealed({**json.loads(text.split("\n")[1]), "classes": {}}), '"classes"'),
    ],
)
def test_a_spoiled_model_is_refused(taught, spoil, cause):
    taught.model.write_text(spoil(taught.model.read_text()))
    result = taught.try_routes("--from", "{},{}".format(*WEST[0]), "--to", "{},{}".format(*WEST[1]))
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
