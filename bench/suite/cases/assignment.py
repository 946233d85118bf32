"""3,000 riders and cars with 20 candidates each, against SciPy; and how matching grows."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from ..figures import Figure, require
from ..rig import Rig

RIDERS = 3000
GROWTH = (300, 3000, 30_000)
CANDIDATES = 20
AREA_EACH_M2 = 65_000  # So 3,000 have a city 14 km across.
MS_PER_METRE = 120
HOT_SPOTS, HOT_SHARE, HOT_SPREAD_M = 12, 0.6, 900

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Outcome:
    ms: float
    served: int
    cost: int


class Problem:
    """A pair's cost is its straight line at 30 km/h, and up to half as much again for the roads."""

    def __init__(self, count: int, seed: int, *, has_hot_spots: bool, unit_ms: int = 1) -> None:
        random = np.random.default_rng(seed)
        side_m = math.sqrt(count * AREA_EACH_M2)
        points = random.uniform(0, side_m, (2 * count, 2))
        if has_hot_spots:
            spots = random.uniform(0, side_m, (HOT_SPOTS, 2))
            drawn = random.normal(random.choice(spots, len(points)), HOT_SPREAD_M)
            points = np.where(random.random((len(points), 1)) < HOT_SHARE, drawn, points)
        nearest = KDTree(points[:count]).query(points[count:], CANDIDATES)
        distances_m, cars = map(np.asarray, nearest)
        times_ms = distances_m * MS_PER_METRE * random.uniform(1, 1.5, distances_m.shape)
        self.count = count
        self.cars: Integers = cars
        self.costs: Integers = np.ceil(times_ms / unit_ms).astype(np.int64)
        # What a rider without a car costs the peers: more than all the others can.
        self.penalty = float(count * self.costs.max())

    def matrix(self) -> Any:
        starts = CANDIDATES * np.arange(self.count + 1)
        lists = (self.costs.ravel().astype(float), self.cars.ravel(), starts)
        return sparse.csr_array(lists, shape=(self.count, self.count))

    def judge(self, ms: float, riders: Integers, cars: Integers) -> Outcome:
        """Pairs that are not candidates stand for riders who go without."""
        require(len(set(riders)) == len(set(cars)) == len(cars), "somebody was paired twice")
        is_pair = self.cars[riders] == cars[:, np.newaxis]
        return Outcome(ms, int(is_pair.sum()), int(self.costs[riders][is_pair].sum()))


def solve_ours(rig: Rig, problem: Problem) -> Outcome:
    path = rig.folder / "edges"
    np.dstack([problem.cars, problem.costs]).astype(np.int32).tofile(path)
    result = rig.run("assign", edges=path, candidates=CANDIDATES, cars=problem.count)
    rider_by_car = np.array(result["rider_by_car"])
    cars = np.flatnonzero(rider_by_car >= 0)
    return problem.judge(result["ms"], rider_by_car[cars], cars)


def time_peer(problem: Problem, solve: Callable[[Any], Any], matrix: Any) -> Outcome:
    began_s = time.perf_counter()
    riders, cars = solve(matrix)
    return problem.judge(1000 * (time.perf_counter() - began_s), riders, cars)


def solve_sparse(problem: Problem) -> Outcome:
    """It must match every row, so each rider has a column of their own for going without."""
    matrix = sparse.hstack([problem.matrix(), problem.penalty * sparse.eye_array(problem.count)])
    return time_peer(problem, min_weight_full_bipartite_matching, matrix.tocsr())


def solve_dense(problem: Problem) -> Outcome:
    matrix = problem.matrix().toarray()
    matrix[matrix == 0] = problem.penalty
    return time_peer(problem, linear_sum_assignment, matrix)


def race(
    rig: Rig, problems: list[Problem], peer: Callable[[Problem], Outcome]
) -> tuple[list[float], list[float]]:
    """Our times and the peer's, on each problem in turn."""
    rounds = [(solve_ours(rig, problem), peer(problem)) for problem in problems]
    for ours, theirs in rounds:
        require((ours.served, ours.cost) == (theirs.served, theirs.cost), f"{ours}, but {theirs}")
    return [ours.ms for ours, _ in rounds], [theirs.ms for _, theirs in rounds]


def compare_solvers(rig: Rig) -> Iterator[Figure]:
    seeds = range(2 if rig.quick else 7)
    even = [Problem(RIDERS, seed, has_hot_spots=False) for seed in seeds]
    kinds = {
        "spread evenly": even,
        "with hot spots": [Problem(RIDERS, seed, has_hot_spots=True) for seed in seeds],
        # Ties help the peer, which settles all the nearest columns at once.
        "in whole seconds": [
            Problem(RIDERS, seed, has_hot_spots=False, unit_ms=1000) for seed in seeds
        ],
    }
    for kind, problems in kinds.items():
        ours, peer = race(rig, problems, solve_sparse)
        work = f"Assigning {RIDERS:,} riders and cars, {kind}"
        yield Figure(work, "ms", ours, peer_name="SciPy, sparse", peer=peer, times_peer=3)
    ours, peer = race(rig, even[:3], solve_dense)
    yield Figure("Spread evenly, again", "ms", ours, peer_name="SciPy, dense", peer=peer)


def grow_solver(rig: Rig) -> Iterator[Figure]:
    """With as many cars as riders, which is its hardest case: the last paths cross the city."""
    for count in GROWTH:
        problems = [Problem(count, seed, has_hot_spots=False) for seed in range(3)]
        times_ms = [solve_ours(rig, problem).ms for problem in problems]
        yield Figure(f"The solver alone, {count:,} riders and cars", "ms", times_ms)


def time_windows(rig: Rig, work: str, riders: int, **options: object) -> Figure:
    seeds = range(1 if rig.quick else 5)
    rounds = [rig.run("window", riders=riders, seed=seed, **options) for seed in seeds]
    matched, windows, gather_ms, longest_ms = (
        statistics.median(own[name] for own in rounds)
        for name in ("matched", "windows", "gather_ms", "longest_ms")
    )
    require(matched >= 0.9 * riders, f"{work}: only {matched:,.0f} were matched")
    note = f"{matched:,.0f} matched; {gather_ms:.1f} ms of it on the city's thread"
    if windows > 1:
        note += f"; {windows:.0f} windows, the longest of {longest_ms:.0f} ms"
    return Figure(work, "ms", [own["gather_ms"] + own["solve_ms"] for own in rounds], note=note)


def grow_windows(rig: Rig) -> Iterator[Figure]:
    for count in GROWTH:
        radius_m = math.sqrt(count * AREA_EACH_M2 / math.pi)
        work = f"Whole windows without a map, {count:,} riders and cars"
        yield time_windows(
            rig, work, count, cars=count, rider_radius_m=radius_m, car_radius_m=radius_m
        )
    for where, radius_m in {"at one gate": 0, "within 100 m": 100}.items():
        work = f"The same, {RIDERS:,} riders {where}"
        yield time_windows(
            rig, work, RIDERS, cars=RIDERS, rider_radius_m=radius_m, car_radius_m=2500
        )
    if rig.map is not None:
        for count in GROWTH:
            work = f"Whole windows on the map, {count:,} riders and 100,000 cars"
            yield time_windows(rig, work, count, cars=100_000, map=rig.map, cache=rig.folder)


def run(rig: Rig) -> Iterator[Figure]:
    yield from compare_solvers(rig)
    yield from grow_solver(rig)
    yield from grow_windows(rig)
