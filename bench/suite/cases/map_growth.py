"""Generated maps of up to a million junctions: preparation, start, memory and queries."""

import statistics
from collections.abc import Iterator

from .. import usage
from ..figures import Figure, require
from ..flagfall import Flagfall
from ..rig import Rig, pinned
from ._region import region_file

SIZES = (10_000, 100_000, 1_000_000)
MB = 1e6

# What bench/tools/road_times prints for a prepared map, by its own CPU time.
TIMINGS = (
    ("load_s", "loading it again", "s"),
    ("customize_s", "a change of speeds", "s"),
    ("cars_us", "20 cars within 2 km to one pickup, snapping included", "µs"),
    ("trip_us", "a route of up to 10 km, with its geometry", "µs"),
    ("anywhere_us", "a route across the map", "µs"),
)


def measure(rig: Rig, junctions: int) -> Iterator[Figure]:
    region, cache = region_file(rig.cache, junctions), rig.folder / f"maps-{junctions}"
    with pinned([rig.server_core]):
        first = rig.run("road_times", map=region, cache=cache)
        require(first["junctions"] >= junctions, f"the map has {first['junctions']:,.0f} junctions")
        yield Figure("preparing the map, once", "s", [first["load_s"]])
        yield Figure("peak memory meanwhile", "MB", [first["peak_bytes"] / MB])
        (rounds,) = rig.alternate(
            lambda: rig.run("road_times", map=region, cache=cache, queries=1000, customize=True),
            rounds=3,
        )
    for name, work, unit in TIMINGS:
        yield Figure(work, unit, [result[name] for result in rounds])
    yield Figure("memory of the loaded map", "MB", [rounds[0]["resident_bytes"] / MB])
    yield Figure("peak memory in a change of speeds", "MB", [rounds[0]["customize_bytes"] / MB])

    server = Flagfall(rig, f"--map={region}")
    (server.folder / "data").mkdir()
    (server.folder / "data" / "maps").symlink_to(cache)
    with rig.serve(server):
        yield Figure("starting a server on it", "s", [usage.cpu_s(server.pid)])
        yield Figure("that server's memory", "MB", [usage.resident_bytes(server.pid) / MB])


def run(rig: Rig) -> Iterator[Figure]:
    smaller: dict[str, float] = {}
    for junctions in SIZES[:2] if rig.quick else SIZES:
        for figure in measure(rig, junctions):
            median, before = statistics.median(figure.ours), smaller.get(figure.work)
            growth = f"{median / before:.1f}× that of a tenth of the map" if before else ""
            work = f"{junctions:,} junctions, {figure.work}"
            yield Figure(work, figure.unit, figure.ours, note=growth)
            smaller[figure.work] = median
