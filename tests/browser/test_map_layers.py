"""The map library by itself, on a page that holds nothing else."""

import pytest

from harness import STATION, write_street_grid

PAGE = """<!doctype html><link rel="icon" href="data:,">
<link rel="stylesheet" href="/web/leaflet/leaflet.css">
<link rel="stylesheet" href="/web/lib/kit.css"><link rel="stylesheet" href="/web/lib/map.css">
<script src="/web/leaflet/leaflet.js"></script>
<div id="box" style="position: fixed; inset: 0"></div>"""

START = """async (token) => {
  const { createMap } = await import("/web/lib/map.js");
  const headers = { Authorization: `Bearer ${token}` };
  window.map = await createMap(box, async (path) => (await fetch(path, { headers })).json());
  window.pixelOf = (point) => map.leaflet.latLngToContainerPoint(point);
  window.colourAt = (pane, point) => {
    const { x, y } = pixelOf(point);
    for (const canvas of box.querySelectorAll(`.leaflet-${pane}-pane canvas`)) {
      const { left, top } = canvas.getBoundingClientRect();
      const { data } = canvas.getContext("2d").getImageData(x - left, y - top, 1, 1);
      if (data[3] > 0) return data.join();
    }
    return null;
  };
}"""


@pytest.fixture
def open_map(tabs, start_city, tmp_path):
    tabs.expect_errors("favicon.ico")  # A tab starts on a picture, which can name no icon.

    def open_at(centre=STATION, **options):
        city = start_city(map_file=write_street_grid(tmp_path / "grid.osm", centre, blocks=3))
        page = tabs.open(f"{city.url}/web/icon.svg", **options)
        page.route("**/blank", lambda route: route.fulfill(body=PAGE, content_type="text/html"))
        page.goto(f"{city.url}/blank")
        page.evaluate(START, city.operator().token)
        return page

    return open_at


def colour_at(page, pane, point):
    found = page.wait_for_function("(it) => colourAt(...it)", arg=[pane, point.json()])
    return found.json_value()


def show(page, *cars):
    page.evaluate("(cars) => map.cars.set(cars)", list(cars))


def car(name, at, state="free"):
    return {"id": name, **at.json(), "heading": 90, "state": state}


def test_streets_are_drawn_where_they_lie_and_follow_the_theme(open_map):
    page = open_map()
    junction, block = STATION.moved(200, 200), STATION.moved(100, 100)
    light = colour_at(page, "tile", junction)
    assert light == "255,255,255,255" != colour_at(page, "tile", block)
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    dark = colour_at(page, "tile", junction)
    assert dark not in (light, colour_at(page, "tile", block))


def test_a_click_goes_to_the_car_under_it_or_else_to_the_map(open_map):
    page = open_map()
    page.evaluate("""() => {
      window.clicks = [];
      map.cars.onClick((hit) => clicks.push(hit));
      map.onClick((point) => clicks.push(point));
    }""")
    parked, empty = STATION.moved(200, 0), STATION.moved(-200, 0)
    show(page, car("ana", parked), car("rui", STATION))
    for point in (parked, empty):
        page.mouse.click(**page.evaluate("(point) => ({...pixelOf(point)})", point.json()))
    on_car, on_map = page.evaluate("clicks")
    assert on_car == {"kind": "car", "id": "ana"}
    assert on_map == pytest.approx(empty.json(), abs=3e-5)


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_a_car_glides_to_its_next_position_unless_motion_is_unwanted(open_map, motion):
    page = open_map(reduced_motion=motion)
    start, end = STATION, STATION.moved(0, 400)
    show(page, car("ana", start))
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)  # The longest glide is shorter.
    show(page, car("ana", end))
    page.clock.run_for(2500)
    is_at = "(point) => map.cars.at(pixelOf(point)) !== null"
    assert page.evaluate(is_at, (end if motion == "reduce" else start.moved(0, 200)).json())
    page.clock.run_for(3000)
    assert page.evaluate(is_at, end.json())


def test_a_car_in_a_crowd_looks_as_it_does_alone(open_map):
    page = open_map()
    spot = STATION.moved(200, 200)
    show(page, car("ana", spot, "to_pickup"))
    alone = colour_at(page, "fleet", spot)
    show(page, car("ana", spot, "to_pickup"), *(car(f"car{i}", STATION) for i in range(5000)))
    assert colour_at(page, "fleet", STATION) != alone
    assert colour_at(page, "fleet", spot) == alone


def test_the_180th_meridian_is_no_seam(open_map):
    centre = STATION._replace(lat=-16.8, lng=180)
    page = open_map(centre)
    sides = [centre.moved(200, east_m) for east_m in (-200, 200)]
    show(page, *(car(f"car{i}", side) for i, side in enumerate(sides)))
    for side in sides:
        unwrapped = side._replace(lng=side.lng % 360)
        assert colour_at(page, "tile", unwrapped) == "255,255,255,255"
        assert colour_at(page, "fleet", unwrapped)
    viewport = page.evaluate("map.viewport()")
    assert viewport["west"] > 179 and viewport["east"] < -179


def test_a_pins_label_stays_text(open_map):
    page = open_map()
    label = "<img src=x onerror=alert(1)>"
    page.evaluate("(label) => { map.addPin('pickup', map.centre(), { label }) }", label)
    assert page.locator(".map-pin-label").text_content() == label
