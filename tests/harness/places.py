"""Points, and a small map to put them on."""

import math
from typing import NamedTuple

EARTH_RADIUS_M = 6371007.180918475


class Point(NamedTuple):
    lat: float
    lng: float

    def json(self):
        return {"lat": self.lat, "lng": self.lng}

    @classmethod
    def of(cls, fields):
        return cls(fields["lat"], fields["lng"])

    def moved(self, north_m=0, east_m=0):
        lat = self.lat + math.degrees(north_m / EARTH_RADIUS_M)
        lng = self.lng + math.degrees(east_m / EARTH_RADIUS_M / math.cos(math.radians(self.lat)))
        return Point(lat, math.remainder(lng, 360))

    def distance_m(self, other):
        lat1, lng1, lat2, lng2 = map(math.radians, (*self, *other))
        haversine = (
            math.sin((lat2 - lat1) / 2) ** 2
            + math.cos(lat1) * math.cos(lat2) * math.sin((lng2 - lng1) / 2) ** 2
        )
        return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(haversine))


STATION = Point(41.1487, -8.5853)
AIRPORT = Point(41.2370, -8.6700)


def write_street_grid(path, centre=STATION, blocks=10, block_m=200):
    """Writes an .osm file of two-way streets, `blocks` each way from a junction at the centre."""
    span = range(-blocks, blocks + 1)
    ids = {
        (row, column): 1 + i * len(span) + j
        for i, row in enumerate(span)
        for j, column in enumerate(span)
    }
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<osm version="0.6">']
    for (row, column), node in ids.items():
        lat, lng = centre.moved(row * block_m, column * block_m)
        lines.append(f'<node id="{node}" lat="{lat:.7f}" lon="{lng:.7f}"/>')
    streets = [[ids[row, column] for column in span] for row in span]
    streets += [[ids[row, column] for row in span] for column in span]
    for way, nodes in enumerate(streets, 1):
        refs = "".join(f'<nd ref="{node}"/>' for node in nodes)
        lines.append(f'<way id="{way}">{refs}<tag k="highway" v="residential"/></way>')
    path.write_text("\n".join([*lines, "</osm>\n"]))
    return path
