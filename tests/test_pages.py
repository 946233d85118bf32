"""How the pages are served and signed in to. tests/browser has what they do."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from harness import ROOT, STATION, flagfall


def fetch(city, path, **headers):
    try:
        with urlopen(Request(city.url + path, headers=headers)) as reply:
            return reply.status, reply.headers, reply.read()
    except HTTPError as refusal:
        with refusal:
            return refusal.code, refusal.headers, refusal.read()


def test_every_file_of_the_pages_is_in_the_program(city):
    files = [path for path in (ROOT / "web").rglob("*") if path.is_file()]
    assert len(files) > 10
    for path in files:
        status, _, body = fetch(city, f"/{path.relative_to(ROOT)}")
        assert (status, body) == (200, path.read_bytes()), path
    assert b"Leaflet" in fetch(city, "/web/leaflet/leaflet.js")[2]
    for path in ("/web/", "/web/lib", "/web/../README.md", "/web/lib/../icon.svg"):
        assert fetch(city, path)[0] == 404


@pytest.mark.parametrize("path", ["/", "/rider", "/driver"])
def test_a_page_may_load_only_our_own_files_and_is_sent_once(city, path):
    status, headers, _ = fetch(city, path)
    assert (status, headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    assert "default-src 'self'; img-src 'self' data: ;" in headers["Content-Security-Policy"]
    assert fetch(city, path, **{"If-None-Match": headers["ETag"]})[::2] == (304, b"")
    assert fetch(city, path, **{"If-None-Match": '"older"'})[0] == 200


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://127.0.0.1:9/{z}/{x}/{y}.png?key=1", "http://127.0.0.1:9"),
        ("https://{s}.tiles.example/{z}/{x}/{y}.png", "https://*.tiles.example"),
    ],
)
def test_a_tile_url_lets_its_host_send_pictures(start_city, url, allowed):
    headers = fetch(start_city({"pages.tile_url": url}), "/")[1]
    assert f"img-src 'self' data: {allowed};" in headers["Content-Security-Policy"]


def test_serve_hands_out_no_tokens(city):
    assert city.call("GET", "/v1/demo").expect() == {"enabled": False}
    asked = city.call("POST", "/v1/demo/token", {"role": "operator", "id": "me"})
    assert asked.refusal == (403, "forbidden")


@pytest.mark.parametrize(
    ("role", "options", "page"),
    [
        ("operator", [], "http://127.0.0.1:8080/"),
        ("rider", ["--listen", "127.0.0.1:81"], "http://127.0.0.1:81/rider"),
        ("driver", ["--set", "server.url=https://cabs.example/"], "https://cabs.example/driver"),
    ],
)
def test_the_token_command_gives_a_link_to_the_right_page(city, role, options, page):
    command = ["token", "--role", role, "--id", "me", *options]
    plain = flagfall(*command, secret=city.secret)
    assert f"{page}#token={plain.stdout}" in plain.stderr
    address, token = flagfall(*command, "--link", secret=city.secret).stdout.split("#token=")
    assert address == page
    assert city.call("GET", "/v1/status", token=token.strip()).status == 200


def test_the_logs_are_json_without_tokens_or_positions(city):
    driver = city.driver(at=STATION)
    ride = city.rider().book()
    city.open(f"/v1/driver/stream?token={driver.token}")
    driver.serve(ride)
    assert city.call("GET", "/v1/rider", token=driver.token + "x").status == 401
    city.stop()

    lines = [json.loads(line) for line in city.log.splitlines()]
    assert [line["event"] for line in lines] == ["no_map", "started", "stopped"]
    assert all(line.keys() == {"time", "level", "event", "message"} for line in lines)
    assert driver.token not in city.log and str(STATION.lat) not in city.log
