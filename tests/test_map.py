"""The map that the pages draw and search: /v1/map and the routes under it."""

import contextlib
import http.client
import itertools
import math
import socket
from urllib.parse import urlsplit

import pytest

from harness import STATION, Point, write_street_grid

CORNER = STATION.moved(400, 400)
NAMES = {3: "Rua de São João", 8: "&lt;b&gt;Avenida&lt;/b&gt; &quot;Nova&quot;"}


@pytest.fixture
def grid(tmp_path):
    """Five streets each way. The two through the station have names."""
    path = write_street_grid(tmp_path / "grid.osm", blocks=2)
    text = path.read_text()
    for way, name in NAMES.items():
        text = text.replace(f'<way id="{way}">', f'<way id="{way}"><tag k="name" v="{name}"/>')
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture
def rider(start_city, grid):
    return start_city(map_file=grid).rider()


def mercator(point, z):
    y = (1 - math.asinh(math.tan(math.radians(point.lat))) / math.pi) / 2
    return (point.lng + 180) / 360 * 2**z, y * 2**z


def tile_at(point, z):
    x, y = mercator(point, z)
    return {"z": z, "x": int(x), "y": int(y)}


def tile_path(point, z):
    return "/v1/map/streets?z={z}&x={x}&y={y}".format(**tile_at(point, z))


def pair(point):
    return f"{point.lat},{point.lng}"


def test_the_map_gives_its_bounds_and_credits_its_source(rider):
    described = rider.get("/v1/map").expect()
    south_west = STATION.moved(-400, -400)
    edges = {"south": south_west.lat, "west": south_west.lng}
    edges |= {"north": CORNER.lat, "east": CORNER.lng}
    assert described == {
        "has_streets": True,
        "bounds": pytest.approx(edges, abs=1e-6),
        "attribution": "© OpenStreetMap contributors",
        "tile_url": None,
        "city": "city",
        "cities": [{"name": "city", "bounds": described["bounds"]}],
    }


def test_an_operators_own_tiles_are_credited_too(start_city, grid):
    url = "https://tiles.example/{z}/{x}/{y}.png"
    settings = {"pages.tile_url": url, "pages.tile_attribution": "© Example"}
    described = start_city(settings, map_file=grid).rider().get("/v1/map").expect()
    assert described["tile_url"] == url
    assert described["attribution"] == "© Example · © OpenStreetMap contributors"


def test_without_a_map_every_route_still_answers(city):
    rider = city.rider()
    nothing = {"has_streets": False, "bounds": None, "attribution": "", "tile_url": None}
    nothing |= {"city": "city", "cities": [{"name": "city", "bounds": None}]}
    assert rider.get("/v1/map").expect() == nothing
    assert rider.get("/v1/map/streets", **tile_at(STATION, 14))["streets"] == []
    assert rider.get("/v1/map/places", q="rua")["places"] == []
    assert rider.get("/v1/map/places", **STATION.json())["places"] == []
    route = rider.get("/v1/map/route", **{"from": pair(STATION)}, to=pair(CORNER)).expect()
    assert route["distance_m"] == round(STATION.distance_m(CORNER))


def test_a_tile_holds_its_streets_where_they_are(rider):
    address = tile_at(STATION, 13)
    tile = rider.get("/v1/map/streets", **address).expect()
    (street,) = (each for each in tile["streets"] if each.get("name") == "Rua de São João")
    assert street["class"] == "street"
    xs, ys = (list(itertools.accumulate(street["line"][axis::2])) for axis in (0, 1))
    for east_m, drawn in zip((-400, 400), sorted(zip(xs, ys, strict=True)), strict=True):
        x, y = mercator(STATION.moved(0, east_m), 13)
        expected = (x - address["x"]) * tile["extent"], (y - address["y"]) * tile["extent"]
        assert drawn == pytest.approx(expected, abs=1)
    assert rider.get("/v1/map/streets", **tile_at(Point(0, 0), 13))["streets"] == []


def test_a_tile_that_the_client_has_is_not_sent_again(rider):
    first = rider.get(tile_path(STATION, 14))
    assert "max-age" in first.headers["cache-control"]
    headers = {"Authorization": f"Bearer {rider.token}", "If-None-Match": first.headers["etag"]}
    with contextlib.closing(http.client.HTTPConnection(urlsplit(rider.city.url).netloc)) as link:
        for z, status in ((14, 304), (13, 200)):
            link.request("GET", tile_path(STATION, z), headers=headers)
            reply = link.getresponse()
            assert (reply.status, bool(reply.read())) == (status, status == 200)


def test_a_street_is_found_by_name_and_can_be_booked(rider):
    (place,) = rider.get("/v1/map/places", q="  JOAO sao ")["places"]
    assert place["name"] == "Rua de São João"
    assert place["lat"] == pytest.approx(STATION.lat, abs=1e-6)
    assert rider.book(Point.of(place), CORNER).booked["status"] == "searching"

    assert rider.get("/v1/map/places", q="nova")["places"][0]["name"] == '<b>Avenida</b> "Nova"'
    assert len(rider.get("/v1/map/places", q="a")["places"]) == 2
    assert len(rider.get("/v1/map/places", q="a", limit=1)["places"]) == 1
    assert rider.get("/v1/map/places", q="")["places"] == []


def test_a_point_is_named_after_the_nearest_street(rider):
    (place,) = rider.get("/v1/map/places", **STATION.moved(30, 300).json())["places"]
    assert place["name"] == "Rua de São João"
    assert Point.of(place).distance_m(STATION.moved(0, 300)) < 1
    assert rider.get("/v1/map/places", **CORNER.json())["places"] == []


def test_a_route_follows_the_streets_from_the_way_the_car_faces(rider):
    start, end = STATION.moved(0, 100), STATION.moved(200, 300)
    ends = {"from": pair(start), "to": pair(end)}
    route = rider.get("/v1/map/route", **ends).expect()
    points = [Point(lat, lng) for lng, lat in route["geometry"]["coordinates"]]
    assert start.distance_m(points[0]) < 1 and end.distance_m(points[-1]) < 1
    assert route["distance_m"] == pytest.approx(400, abs=1)
    assert sum(a.distance_m(b) for a, b in itertools.pairwise(points)) == pytest.approx(400, abs=1)
    assert 30 < route["duration_s"] < 180
    assert rider.get("/v1/map/route", **ends, heading=270)["distance_m"] > 590


def test_a_bad_request_names_its_field(rider):
    here, swapped = pair(STATION), f"{STATION.lng},{STATION.lat}"
    for target, code, field in [
        ("streets?x=0&y=0", "invalid_field", "z"),
        ("streets?z=21&x=0&y=0", "invalid_field", "z"),
        ("streets?z=3&x=8&y=0", "invalid_field", "x"),
        ("streets?z=3&x=0&y=-1", "invalid_field", "y"),
        ("places", "invalid_field", "q"),
        ("places?q=%FF", "invalid_field", "q"),
        (f"places?q={'a' * 201}", "invalid_field", "q"),
        ("places?q=a&limit=51", "invalid_field", "limit"),
        ("places?lat=41", "invalid_field", "lng"),
        (f"route?to={here}", "invalid_field", "from"),
        (f"route?from={here}&to=41.1", "invalid_field", "to"),
        (f"route?from={here}&to=41.1,", "invalid_field", "to"),
        (f"route?from=41,14,-8,58&to={here}", "invalid_field", "from"),
        (f"route?from=nan,nan&to={here}", "invalid_field", "from"),
        (f"route?from={here}&to={here}&heading=400", "invalid_field", "heading"),
        (f"route?from={here}&to=40,-8", "off_map", "to"),
        (f"route?from={swapped}&to={here}", "swapped_coordinates", "from"),
    ]:
        reply = rider.get(f"/v1/map/{target}")
        assert (reply.refusal[1], reply["detail"].split()[0]) == (code, field), target


def test_many_requests_are_each_answered_and_the_server_stops_amid_more(start_city, tmp_path):
    city = start_city(map_file=write_street_grid(tmp_path / "grid.osm", blocks=30, block_m=50))
    url = urlsplit(city.url)
    request = (
        f"GET {tile_path(STATION, 11)} HTTP/1.1\r\nHost: {url.netloc}\r\n"
        f"Authorization: Bearer {city.rider().token}\r\n\r\n"
    ).encode()
    with contextlib.ExitStack() as stack:
        address = url.hostname, url.port
        clients = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(400)]
        for client in clients:
            client.sendall(request)
        for client in clients:
            reply = http.client.HTTPResponse(client)
            reply.begin()
            reply.read()
            assert (reply.status, reply.getheader("Retry-After")) in {(200, None), (503, "1")}
        for client in clients:
            client.sendall(request * 20)
        city.restart()
    assert city.rider().get(tile_path(STATION, 11))["streets"]
