"""Runs Flagfall and talks to it as its users do, holding all that it says to docs/openapi.yaml.

city.py starts, stops and kills a server; people.py has the riders, drivers and operators.
"""

from servers.tokens import mint

from .city import City
from .cluster_city import ClusterCity
from .http import Reply
from .people import Driver, Operator, Ride, Rider
from .places import AIRPORT, STATION, Point, write_street_grid
from .process import BINARY, ROOT, Server, flagfall
from .receiver import Receiver
from .stream import Stream, StreamRefused
from .trails import length_m, ms_of, pings_along, time_of
from .waiting import at_once, wait_until
from .zones import square, write_zones, zone

__all__ = [
    "AIRPORT",
    "BINARY",
    "ROOT",
    "STATION",
    "City",
    "ClusterCity",
    "Driver",
    "Operator",
    "Point",
    "Receiver",
    "Reply",
    "Ride",
    "Rider",
    "Server",
    "Stream",
    "StreamRefused",
    "at_once",
    "flagfall",
    "length_m",
    "mint",
    "ms_of",
    "pings_along",
    "square",
    "time_of",
    "wait_until",
    "write_street_grid",
    "write_zones",
    "zone",
]
