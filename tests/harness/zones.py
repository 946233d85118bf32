"""Zones, as a map editor would save them."""

import json


def square(centre, half_m):
    """A ring, anticlockwise."""
    corners = [(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]
    return [[*reversed(centre.moved(north * half_m, east * half_m))] for north, east in corners]


def zone(name, *rings, **properties):
    geometry = {"type": "Polygon", "coordinates": [*rings]}
    return {"type": "Feature", "properties": {"name": name, **properties}, "geometry": geometry}


def write_zones(path, *features):
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path
