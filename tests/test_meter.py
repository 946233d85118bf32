"""`flagfall meter`, on a street that turns a corner and on real trails from Porto."""

import csv
import json
import math
from itertools import pairwise

import pytest

from harness.process import ROOT, flagfall

CORNER = """<?xml version="1.0" encoding="UTF-8"?>
<osm version="0.6">
  <node id="1" lat="0.000" lon="10.000"/>
  <node id="2" lat="0.000" lon="10.009"/>
  <node id="3" lat="0.009" lon="10.009"/>
  <way id="1"><nd ref="1"/><nd ref="2"/><nd ref="3"/><tag k="highway" v="secondary"/></way>
</osm>
"""
# No point is at the corner, so straight lines would make this 602 m.
TRAIL = [[10.006, 0], [10.008, 0], [10.009, 0.001], [10.009, 0.003]]
ROAD_M = pytest.approx(667.2, abs=0.1)
HEADER = "timestamp,polyline"

SHARED = ROOT.parent / "shared" / "data"
JUMP_M = 820  # In 15 s: 180 km/h, and 70 m for noise.


@pytest.fixture
def meter(tmp_path):
    def run(trails, *arguments, header=HEADER):
        (tmp_path / "corner.osm").write_text(CORNER)
        rows = (f'{1700000000 - i},"{trail}"' for i, trail in enumerate(trails))
        (tmp_path / "trips.csv").write_text("\n".join([header, *rows]) + "\n")
        files = ("--map", "corner.osm", "--trips", "trips.csv")
        return flagfall("meter", *files, *arguments, cwd=tmp_path)

    return run


def answers(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_trail_is_measured_along_the_road(meter):
    assert answers(meter([TRAIL], "--json")) == [
        {
            "line": 2,
            "distance_m": ROAD_M,
            "method": "roads",
            "bridged_m": 0,
            "straight_m": 0,
            "leapt_m": 0,
            "dropped": 0,
        }
    ]


def test_every_row_gets_a_distance_or_a_reason_in_the_order_of_the_file(meter):
    jumpy = [*TRAIL[:2], [10.1, 0.1], *TRAIL[2:]]
    swapped = [point[::-1] for point in TRAIL]
    result = meter([[], jumpy, "north", swapped, [[10, 0], [11, 0]], TRAIL[:1]])
    assert result.stdout.splitlines() == [
        "line 2: not metered: the polyline has fewer than two points",
        "line 3: 0.67 km on roads, 1 point dropped",
        "line 4: not metered: the polyline is not a list of [lng, lat] pairs",
        "line 5: not metered: the polyline is off the map, and looks like [lat, lng] pairs, "
        "not [lng, lat]",
        "line 6: not metered: fewer than two points can be believed",
        "line 7: not metered: the polyline has fewer than two points",
    ]
    assert "metered 1 of 6 trails" in result.stderr


def test_an_overlong_trail_is_refused(meter):
    [answer] = answers(meter([TRAIL[:1] * 100_001], "--json"))
    assert answer == {"line": 2, "reason": "the polyline has more points than a ride may"}


def test_the_drawing_has_each_trail_and_its_route(meter, tmp_path):
    assert meter([TRAIL, TRAIL[:1] * 2], "--geojson", "out.json").returncode == 0
    trail, route, _, parked = json.loads((tmp_path / "out.json").read_text())["features"]
    assert (trail["properties"]["kind"], route["properties"]["kind"]) == ("trail", "route")
    assert trail["geometry"]["coordinates"] == TRAIL
    assert route["geometry"]["coordinates"] == [*TRAIL[:2], [10.009, 0], *TRAIL[2:]]
    assert parked["geometry"]["coordinates"] == TRAIL[:1] * 2


def test_failures_name_their_cause(meter):
    no_trails = meter([TRAIL], header="timestamp,notes")
    assert (no_trails.returncode, "polyline" in no_trails.stderr) == (1, True)
    no_folder = meter([TRAIL], "--geojson", "absent/out.json")
    assert (no_folder.returncode, "cannot write absent/out.json" in no_folder.stderr) == (1, True)
    no_file = flagfall("meter", "--map", "corner.osm")
    assert (no_file.returncode, "--trips" in no_file.stderr) == (2, True)


def step_m(start, end):
    east = (end[0] - start[0]) * math.cos(math.radians(start[1]))
    return 111_195 * math.hypot(east, end[1] - start[1])


@pytest.mark.skipif(not SHARED.exists(), reason="the real maps and trips are absent")
def test_real_trails_are_billed_without_their_jumps(tmp_path):
    trips = SHARED / "trips" / "porto-2013.csv"
    files = ("--map", SHARED / "maps" / "porto.osm.pbf", "--trips", trips)
    readings = answers(flagfall("meter", *files, "--json", cwd=tmp_path, timeout_s=120))
    with trips.open() as file:
        trails = [json.loads(row["POLYLINE"]) for row in csv.DictReader(file)]

    jumpy = 0
    for trail, reading in zip(trails, readings, strict=True):
        assert ("reason" in reading) == (len(trail) < 2), reading
        steps = [step_m(*pair) for pair in pairwise(trail)]
        if jumps := [step for step in steps if step > JUMP_M]:
            jumpy += 1
            # Roads bend, so the other steps may grow a little, but there is no room for a jump.
            others_m = sum(steps) - sum(jumps)
            assert reading["distance_m"] < 1.03 * others_m + min(jumps), reading
            assert reading["dropped"] > 0 or reading["leapt_m"] > JUMP_M, reading
    assert jumpy == 39
