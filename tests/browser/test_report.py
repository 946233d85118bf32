"""The page that `flagfall simulate --report` writes."""

import pytest
from playwright.sync_api import expect

from harness import flagfall

SECTIONS = ["Waits", "Served and abandoned rides", "Where riders were failed", "Empty distance"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    runs = ("--drivers", "30,60", "--policy", "closest,everything", "--seeds", 2, "--riders", 400)
    result = flagfall("simulate", *runs, "--report", "out.html", cwd=folder, timeout_s=120)
    assert result.returncode == 0, result.stderr
    return (folder / "out.html").as_uri()


@pytest.mark.parametrize("phone", [False, True])
def test_the_report_shows_its_charts_offline_and_fits_the_screen(tabs, report, phone):
    page = tabs.open(report, phone=phone, offline=True)
    for name in [*SECTIONS, "Drivers' earnings", "Surge"]:
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    boxes = [chart.bounding_box() for chart in page.locator("svg[role=img]").all()]
    assert len(boxes) > 20
    assert all(box["width"] > 200 and box["height"] > 100 for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
