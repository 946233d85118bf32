#!/usr/bin/env python3
"""Compares the dispatch policies in `flagfall simulate`: the tables in docs/market.md.

Each market has a scarce fleet, with which `closest` serves about 90% of the riders. The plentiful
fleets are fixed multiples of it, so that no size is picked for its result.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

PLENTY = (1.3, 1.6)
HOUR_S = 3600
IDEAL = ("--set", "sim.ideal=true")
# What the independent model of docs/market.md assumed, and our speeds raised to about its own.
AS_THE_MODEL = (
    "match.window_ms=5000",
    "match.wait_weight=0",
    "match.idle_weight=0",
    "roads.live=false",
    "roads.speed_factor=0.58",
)

Argument = str | Path
Run = dict[str, float]
Results = dict[tuple[int, str], list[Run]]  # By fleet and policy, a run for each seed.


@dataclass(frozen=True)
class Market:
    name: str
    title: str
    arguments: tuple[Argument, ...]
    scarce: int


TOWN_RIDERS = ("--riders", "1500", "--hours", "2")
TOWN = Market("town", "The generated town", (*TOWN_RIDERS, *IDEAL), 187)
HABITS = Market("habits", "The town, with everyday habits", TOWN_RIDERS, 200)


def manhattan_market(map_file: Path, trips: Path) -> Market:
    arguments = ("--map", map_file, "--trips", trips, *IDEAL, "--set", "roads.speed_factor=0.5")
    return Market("manhattan", "Manhattan", arguments, 2200)


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    seeds: int

    def simulate(self, fleets: list[int], policies: str, *arguments: Argument) -> Results:
        command: list[Argument] = [self.program, "simulate", "--data", self.folder, "--json"]
        command += ["--drivers", ",".join(map(str, fleets)), "--policy", policies]
        command += ["--seeds", str(self.seeds), *arguments]
        lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        results: Results = defaultdict(list)
        for run in map(json.loads, lines.splitlines()):
            run["served_percent"] = 100 * run["served"] / run["requests"]
            run["abandoned"] = run["cancelled"] + run["no_drivers_found"]
            results[run["drivers"], run["variant"]].append(run)
        return results


def mean(runs: list[Run], key: str) -> float:
    return statistics.fmean(run[key] for run in runs)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns))


def compare(bench: Bench, market: Market) -> None:
    fleets = [market.scarce, *(int(round(market.scarce * times, -1)) for times in PLENTY)]
    results = bench.simulate(fleets, "closest,batch,everything", *market.arguments)
    columns = "Cars", "Policy", "Served", "Abandoned", "Mean wait", "Of `closest`'s", "p95 wait"
    print_head(market.title, *columns, "Empty km", "Of that, repositioning")
    for (fleet, policy), runs in results.items():
        peers = results[fleet, "closest"]
        shares = [a["wait_mean_s"] / b["wait_mean_s"] for a, b in zip(runs, peers, strict=True)]
        share = mean(runs, "wait_mean_s") / mean(peers, "wait_mean_s")
        print_row(
            f"{fleet:,}" if runs is peers else "",
            policy,
            f"{mean(runs, 'served_percent'):.1f}%",
            f"{mean(runs, 'abandoned'):,.0f}",
            f"{mean(runs, 'wait_mean_s'):.0f} s",
            "" if runs is peers else f"{share:.2f} ({min(shares):.2f}–{max(shares):.2f})",
            f"{mean(runs, 'wait_p95_s'):.0f} s",
            f"{mean(runs, 'empty_km'):,.0f}",
            f"{mean(runs, 'reposition_km'):,.0f}" if policy == "everything" else "",
        )


def repeat_model(bench: Bench, title: str, *arguments: Argument) -> None:
    fleets, policies = [1500, 2000, 2500], ["closest", "batch", "back-to-back"]
    results = bench.simulate(fleets, ",".join(policies), *arguments)
    print_head(title, "Cars", *policies)
    for fleet in fleets:
        cells = (
            f"{mean(runs, 'served_percent'):.1f}%, {mean(runs, 'wait_mean_s'):.0f} s"
            for runs in (results[fleet, policy] for policy in policies)
        )
        print_row(f"{fleet:,}", *cells)


def crowd_into_an_hour(trips: Path, times: int, folder: Path) -> Path:
    """Porto's file is a thin sample. This has each trip that many times, at random in one hour."""
    chance, out = random.Random(1), folder / f"trips-{times}.csv"
    with trips.open(newline="") as source, out.open("w", newline="") as target:
        rows = list(csv.DictReader(source))
        start_s = int(rows[0]["TIMESTAMP"])
        writer = csv.DictWriter(target, list(rows[0]))
        writer.writeheader()
        writer.writerows(
            r | {"TIMESTAMP": start_s + chance.randrange(HOUR_S)} for r in rows * times
        )
    return out


def markets_of(options: argparse.Namespace, folder: Path) -> list[Market]:
    markets = [TOWN, HABITS]
    if options.manhattan:
        markets.append(manhattan_market(*options.manhattan))
    if options.porto:
        roads = ("--map", options.porto[0], "--set", "roads.speed_factor=0.7", *IDEAL)
        for name, times, scarce in ("porto", 1, 200), ("porto-busy", 3, 570):
            trips = crowd_into_an_hour(options.porto[1], times, folder)
            title = f"Porto's trips × {times}, in one hour"
            markets.append(Market(name, title, (*roads, "--trips", trips), scarce))
    return markets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flagfall", type=Path, default=Path("build/flagfall"))
    parser.add_argument("--manhattan", nargs=2, type=Path, metavar=("MAP", "TRIPS"))
    parser.add_argument("--porto", nargs=2, type=Path, metavar=("MAP", "TRIPS"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--only", nargs="+", choices=["town", "habits", "manhattan", "porto", "porto-busy", "model"]
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.flagfall.resolve(), Path(folder), options.seeds)
        for market in markets_of(options, bench.folder):
            if not options.only or market.name in options.only:
                compare(bench, market)
        if options.manhattan and (not options.only or "model" in options.only):
            city = manhattan_market(*options.manhattan).arguments
            repeat_model(bench, "Our defaults", *city)
            repeat_model(bench, "As the model", *city, *(f"--set={s}" for s in AS_THE_MODEL))


if __name__ == "__main__":
    main()
