"""The pages on an operator's own tiles."""

import http.server
import re
import threading

import pytest
from playwright.sync_api import expect

TILE = b'<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256"/>'


class Tiles(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "image/svg+xml")
        self.end_headers()
        self.wfile.write(TILE)


@pytest.fixture
def tile_host():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_tiles_load_with_their_credit_and_dim_in_the_dark(tile_host, tabs, start_city):
    credit = "<b>Our maps</b>"
    url = tile_host + "/{z}/{x}/{y}"
    city = start_city({"pages.tile_url": url, "pages.tile_attribution": credit})
    page = tabs.sign_in(city.operator())
    expect(page.locator("img.leaflet-tile-loaded").first).to_have_js_property("naturalWidth", 256)
    expect(page.get_by_text(credit)).to_be_visible()

    layer = page.locator(".map-raster")
    expect(layer).to_have_css("filter", "none")
    page.emulate_media(color_scheme="dark")
    expect(layer).to_have_css("filter", re.compile("brightness"))
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(layer).to_have_css("filter", "none")

    page.close()
    tabs.faults[:] = [fault for fault in tabs.faults if f"another host: {tile_host}/" not in fault]
