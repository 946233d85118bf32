"""What docs/market.md, docs/scenarios.md and docs/live-speeds.md claim of the simulated market."""

import json
import statistics
from pathlib import Path

import pytest

import bridge_jam
import market
from harness import BINARY, ROOT, flagfall

DATA = ROOT.parent / "shared" / "data"


def scenario(folder, name, *options):
    arguments = ("--data", folder, "--scenario", name, "--details", *options)
    result = flagfall("simulate", *arguments, timeout_s=600)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def abandoned(run):
    return run["cancelled"] + run["no_drivers_found"]


def check_against_closest(folder, seeds, chosen):
    bench = market.Bench(BINARY, folder, seeds)
    plenty = round(chosen.scarce * market.PLENTY[0])
    results = bench.simulate([chosen.scarce, plenty], "closest,everything", *chosen.arguments)

    def ratio(fleet, key):
        return market.mean(results[fleet, "everything"], key) / peer(fleet, key)

    def peer(fleet, key):
        return market.mean(results[fleet, "closest"], key)

    assert peer(chosen.scarce, "served_percent") == pytest.approx(90, abs=3)
    assert ratio(chosen.scarce, "served") > 1
    assert ratio(chosen.scarce, "wait_mean_s") <= 0.5
    assert ratio(plenty, "wait_mean_s") <= 0.75
    for fleet in chosen.scarce, plenty:
        assert ratio(fleet, "wait_p95_s") <= 1
        assert market.mean(results[fleet, "everything"], "abandoned") <= peer(fleet, "abandoned")


def test_etas_and_matches_follow_a_jammed_bridge_within_three_minutes(tmp_path):
    live = bridge_jam.measure(BINARY, tmp_path, seeds=2, share=0.1, live=True)
    blind = bridge_jam.measure(BINARY, tmp_path, seeds=2, share=0.1, live=False)
    assert live[-5].from_across == 1
    assert live[0].trip_late_s > 200
    for minute in range(3, 8):
        assert abs(live[minute].trip_late_s) < 45 < 200 < blind[minute].trip_late_s
        assert abs(live[minute].pickup_late_s) < 20 < 150 < blind[minute].pickup_late_s
        assert (live[minute].from_across, blind[minute].from_across) == (0, 1)


@pytest.mark.slow
def test_the_towns_waits_are_halved(tmp_path):
    check_against_closest(tmp_path, 5, market.TOWN)


@pytest.mark.slow
@pytest.mark.skipif(not DATA.is_dir(), reason="needs the map and the trips of Manhattan")
def test_manhattans_waits_are_halved(tmp_path):
    files = Path(DATA, "maps/manhattan.osm.pbf"), Path(DATA, "trips/nyc-2013-newyear.csv")
    check_against_closest(tmp_path, 1, market.manhattan_market(*files))


def test_a_concert_raises_the_surge_and_the_waits_for_a_while(tmp_path):
    (run,) = scenario(tmp_path, "concert")
    before, during, after = (run["steps"][start : start + 15] for start in (10, 40, 105))
    assert run["requests"] == 2700
    assert max(step["surge_max"] for step in during) == 2
    assert run["priced_out"] > 200
    calm, crowded, over = (
        statistics.fmean(step["wait_mean_s"] for step in steps) for steps in (before, during, after)
    )
    assert crowded > 2 * max(calm, over)


@pytest.mark.slow
def test_surge_shortens_the_festivals_empty_pickups(tmp_path):
    flat, surged = scenario(tmp_path, "festival")
    assert (flat["variant"], flat["surge_mean"], flat["priced_out"]) == ("no surge", 1, 0)
    assert surged["pickup_km"] / surged["served"] < 0.95 * flat["pickup_km"] / flat["served"]
    assert abandoned(surged) < abandoned(flat) / 2


@pytest.mark.slow
def test_the_wet_monday_has_its_riders_and_its_peak(tmp_path):
    (run,) = scenario(tmp_path, "wet-monday")
    assert run["requests"] == 30_000
    assert max(step["online"] for step in run["steps"]) == 2400
    assert run["steps"][3 * 60]["online"] < 100
    assert run["served"] > 27_000
