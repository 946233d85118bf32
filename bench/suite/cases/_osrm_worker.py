"""Asks OSRM, under the Python that its binding needs. A job is JSON on stdin; so is the answer."""

import importlib
import json
import sys
import time
from collections.abc import Sequence
from typing import Any

osrm = importlib.import_module("osrm")

BEARING_RANGE_DEG = 60  # Flagfall's too.

Pose = Sequence[float]  # Latitude, longitude, and a heading or -1.


def common(poses: Sequence[Pose]) -> dict[str, Any]:
    return {
        "coordinates": [(lng, lat) for lat, lng, _ in poses],
        "bearings": [
            None if heading < 0 else osrm.Bearing((int(heading), BEARING_RANGE_DEG))
            for *_, heading in poses
        ],
        "generate_hints": False,
    }


def table_of(poses: Sequence[Pose]) -> Any:
    """From the others to the last, with nothing in the answer but durations."""
    last = len(poses) - 1
    table = osrm.TableParameters(
        sources=[*range(last)], destinations=[last], annotations=["duration"], **common(poses)
    )
    table.skip_waypoints = True
    return table


def each_us(engine: Any, tables: Sequence[Any]) -> float:
    """The questions are made beforehand, and the answers never become Python's objects."""
    began_s = time.process_time()
    for table in tables:
        engine.Table(table)
    return 1e6 * (time.process_time() - began_s) / len(tables)


def time_tables(engine: Any, queries: Sequence[Sequence[Pose]]) -> dict[str, Any]:
    tables = [table_of(poses) for poses in queries]
    durations_s = [[row[0] for row in engine.Table(table)["durations"]] for table in tables]
    return {
        "durations_s": durations_s,
        "table_us": each_us(engine, tables),
        "least_us": each_us(engine, [table_of([queries[0][-1]] * 2)] * len(tables)),
    }


def route(engine: Any, ends: Sequence[Pose]) -> dict[str, Any] | None:
    asked = osrm.RouteParameters(geometries="geojson", overview="full", **common(ends))
    try:
        found = engine.Route(asked)["routes"][0]
    except RuntimeError:
        return None
    return {
        "duration_s": found["duration"],
        "distance_m": found["distance"],
        "geometry": {"coordinates": [[*point] for point in found["geometry"]["coordinates"]]},
    }


if __name__ == "__main__":
    job = json.load(sys.stdin)
    loaded = osrm.OSRM(
        storage_config=job["data"], algorithm=job["algorithm"], use_shared_memory=False
    )
    if "tables" in job:
        json.dump(time_tables(loaded, job["tables"]), sys.stdout)
    else:
        json.dump([route(loaded, ends) for ends in job["routes"]], sys.stdout)
