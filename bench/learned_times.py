#!/usr/bin/env python3
"""Measures learned times on real trips: the table in docs/learning.md.

Only a row marked "own report" trusts `flagfall learn`. For the others this script splits the
trips, asks `flagfall route` about those that were left out, and works out the errors itself.
"""

import argparse
import csv
import itertools
import json
import math
import random
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

EARTH_RADIUS_M = 6_371_007
TRAIL_STEP_S = 15
JUMP_M = 750

Point = tuple[float, float]  # Longitude first, as in a polyline.


@dataclass(frozen=True)
class Trip:
    depart_s: int
    duration_s: int
    pickup: Point
    destination: Point
    trail: tuple[Point, ...] = ()

    def cells(self) -> list[float]:
        return [*self.pickup, *self.destination, self.depart_s]

    def is_judged(self) -> bool:
        return (
            self.duration_s > 120
            and distance_m(self.pickup, self.destination) > 500
            and all(distance_m(a, b) <= JUMP_M for a, b in itertools.pairwise(self.trail))
        )


def distance_m(start: Point, end: Point) -> float:
    lng1, lat1, lng2, lat2 = map(math.radians, (*start, *end))
    across = math.cos(lat1) * math.cos(lat2) * math.sin((lng2 - lng1) / 2) ** 2
    return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(abs(math.sin((lat2 - lat1) / 2) ** 2 + across)))


def trip_of(row: dict[str, str]) -> Trip | None:
    if "POLYLINE" in row:
        trail = tuple((lng, lat) for lng, lat in json.loads(row["POLYLINE"]))
        if len(trail) < 2 or row["MISSING_DATA"] == "True":
            return None
        duration_s = TRAIL_STEP_S * (len(trail) - 1)
        return Trip(int(row["TIMESTAMP"]), duration_s, trail[0], trail[-1], trail)
    # New York's times have no zone. Read as UTC on both sides, their hours stay what they are.
    depart = datetime.fromisoformat(row["pickup_datetime"]).replace(tzinfo=UTC)
    pickup, destination = (
        (float(row[f"{end}_longitude"]), float(row[f"{end}_latitude"]))
        for end in ("pickup", "dropoff")
    )
    return Trip(int(depart.timestamp()), int(row["trip_time_in_secs"]), pickup, destination)


def read_trips(path: Path) -> list[Trip]:
    with path.open(newline="") as file:
        trips = [trip for row in csv.DictReader(file) if (trip := trip_of(row))]
    return sorted(trips, key=lambda trip: trip.depart_s)


@dataclass(frozen=True)
class Bench:
    program: Path
    map_file: Path
    folder: Path

    def run(self, command: str, *arguments: str | Path) -> list[str]:
        shared: list[str | Path] = ["--map", self.map_file, "--data", self.folder, "--json"]
        result = subprocess.run(
            [self.program, command, *shared, *arguments], capture_output=True, text=True
        )
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        return result.stdout.splitlines()

    def write(self, name: str, trips: list[Trip]) -> Path:
        path = self.folder / name
        ends = ["from_lng", "from_lat", "to_lng", "to_lat", "depart"]
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            if name == "pairs.csv":
                writer.writerows([ends, *(trip.cells() for trip in trips)])
            else:
                writer.writerow([*ends, "duration_s", "polyline"])
                writer.writerows([*t.cells(), t.duration_s, json.dumps(t.trail)] for t in trips)
        return path

    def own_report(self, trips: Path) -> None:
        report = json.loads(self.run("learn", "--trips", trips, "--out", self.folder / "model")[0])
        medians = [report["errors"][key]["median_percent"] for key in ("plain", "factor", "model")]
        print_row("Cross-validated (own report)", report["trips"], report["held_out"], medians)

    def ratios(self, trips: list[Trip], *settings: str) -> list[float]:
        """Of the time that `route` tells to the real one."""
        lines = self.run("route", "--pairs", self.write("pairs.csv", trips), *settings)
        return [
            answer["duration_s"] / trip.duration_s
            for trip, answer in zip(trips, map(json.loads, lines), strict=True)
            if "error" not in answer
        ]

    def split(self, name: str, fitted: list[Trip], left_out: list[Trip]) -> None:
        model, trips = self.folder / "model", self.write("trips.csv", fitted)
        # --test only spares the cross-validation, and its figures go unread.
        test = self.write("test.csv", fitted[:20])
        report = json.loads(self.run("learn", "--trips", trips, "--test", test, "--out", model)[0])
        judged = [trip for trip in left_out if trip.is_judged()]
        plain = self.ratios(judged)
        scaled = [ratio / report["speed_factor"] for ratio in plain]
        learned = self.ratios(judged, "--set", f"roads.model={model}")
        medians = [
            100 * statistics.median(abs(ratio - 1) for ratio in ratios)
            for ratios in (plain, scaled, learned)
        ]
        print_row(name, report["trips"], len(learned), medians)


def print_row(name: str, fitted: int, judged: int, medians: list[float]) -> None:
    figures = " | ".join(f"{median:.1f}%" for median in medians)
    print(f"| {name} | {fitted:,} | {judged:,} | {figures} |", flush=True)


def measure(bench: Bench, path: Path) -> None:
    print(f"\n{path.name}\n\n| Split | Trips | Judged | Speed limits | Best factor | Learned |")
    print("|---|---|---|---|---|---|")
    bench.own_report(path)
    trips = read_trips(path)
    cut = len(trips) * 2 // 3
    bench.split("The last third in time left out", trips[:cut], trips[cut:])
    random.Random(1).shuffle(trips)
    bench.split("A random third left out", trips[:cut], trips[cut:])
    if trips[0].trail:
        ends = [replace(trip, trail=()) for trip in trips[:cut]]
        bench.split("The same, without the trails", ends, trips[cut:])
    for count in (200, 50, 20):
        bench.split(f"The same third, from {count} rows", trips[:count], trips[cut:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flagfall", type=Path, default=Path("build/flagfall"))
    parser.add_argument("files", nargs="+", type=Path, metavar="MAP TRIPS")
    options = parser.parse_args()
    if len(options.files) % 2 != 0:
        parser.error("give a map and a CSV file of trips for each city")
    with tempfile.TemporaryDirectory() as folder:
        for map_file, trips in zip(options.files[::2], options.files[1::2], strict=True):
            measure(Bench(options.flagfall.resolve(), map_file, Path(folder)), trips)


if __name__ == "__main__":
    main()
