#!/usr/bin/env python3
"""Jams a bridge of the generated town in `flagfall simulate`: the table in docs/live-speeds.md.

Riders shuttle over Bridge Street, between its north end and a square a kilometre south. Others ask
at its south end, where no trip ends. Their nearest cars are just across the river, until it jams.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BRIDGE = (46.49488, -18.49989)
NORTH_END, SOUTH_END, SQUARE = (46.4975, -18.5), (46.4925, -18.4998), (46.4850, -18.5020)
FLOWS = ((NORTH_END, SQUARE, 6), (SQUARE, NORTH_END, 6), (SOUTH_END, NORTH_END, 4))  # A minute.
SCATTER_DEGREES = 0.0004
CARS = 300
JAM_MIN, END_MIN = 30, 38
JAM_RADIUS_M = 120

Rider = dict[str, Any]


@dataclass(frozen=True)
class Minute:
    """Of the riders who asked during one."""

    trip_late_s: float  # The median of the trip's time less the quoted time. All cross the river.
    from_across: float  # At the south end, the share whose car was on the north bank,
    pickup_late_s: float  # and the mean of the time that it took less its ETA.


def write_trips(path: Path) -> None:
    chance = random.Random(1)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["time", "from_lat", "from_lng", "to_lat", "to_lng"])
        for start, end, per_minute in FLOWS:
            for i in range(per_minute * END_MIN):
                ends = (degrees + chance.gauss(0, SCATTER_DEGREES) for degrees in (*start, *end))
                writer.writerow([1_762_171_201 + 60 * i // per_minute, *ends])


def minute_of(riders: list[Rider], minute: int) -> Minute:
    asked = [r for r in riders if r["at_s"] // 60 == minute]
    near = [r for r in asked if abs(r["pickup"]["lat"] - SOUTH_END[0]) < 5 * SCATTER_DEGREES]
    return Minute(
        statistics.median(r["trip_s"] - r["quoted_trip_s"] for r in asked),
        statistics.fmean(r["car"]["lat"] > BRIDGE[0] for r in near),
        statistics.fmean(r["took_s"] - r["eta_s"] for r in near),
    )


def measure(program: Path, folder: Path, seeds: int, share: float, live: bool) -> dict[int, Minute]:
    """By the whole minutes that have passed since the jam began."""

    def simulate(*arguments: str | Path) -> str:
        command = [program, "simulate", "--data", folder, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    simulate("--hours", "0.01")  # Writes the town.
    write_trips(folder / "trips.csv")
    jam = ",".join(map(str, (*BRIDGE, JAM_RADIUS_M, JAM_MIN, 2 * END_MIN, share)))
    lines = simulate(
        *("--map", folder / "town.osm", "--trips", folder / "trips.csv", "--details"),
        *("--drivers", str(CARS), "--seeds", str(seeds), "--set", "sim.ideal=true"),
        *("--set", f"sim.jam={jam}", "--set", f"roads.live={str(live).lower()}"),
    )
    riders = [rider for line in lines.splitlines() for rider in json.loads(line)["riders"]]
    return {after: minute_of(riders, JAM_MIN + after) for after in (-5, *range(END_MIN - JAM_MIN))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flagfall", type=Path, default=Path("build/flagfall"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--share", type=float, default=0.1, help="of the usual speed, in the jam")
    options = parser.parse_args()
    for live in True, False:
        with tempfile.TemporaryDirectory() as folder:
            minutes = measure(
                options.flagfall.resolve(), Path(folder), options.seeds, options.share, live
            )
        print(f"\n| Live speeds {'on' if live else 'off'} |", *(f"{m} |" for m in minutes))
        print("| Trip later than quoted |", *(f"{m.trip_late_s:.0f} s |" for m in minutes.values()))
        print("| Cars from across |", *(f"{m.from_across:.0%} |" for m in minutes.values()))
        print(
            "| Car later than its ETA |", *(f"{m.pickup_late_s:.0f} s |" for m in minutes.values())
        )


if __name__ == "__main__":
    main()
