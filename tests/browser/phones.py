"""What people do on the rider's and the driver's page, and a small town to do it in."""

import re
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from harness import STATION, Point, Ride, Rider, ms_of, wait_until, write_street_grid

from .tabs import locate

PICKUP = STATION
DESTINATION = STATION.moved(east_m=600)
GARAGE = STATION.moved(east_m=-200)

# A fast clock, with limits that no busy machine will reach in real time.
PATIENT = {
    "clock.rate": 20,
    "driver.ttl_ms": 600_000,
    "driver.en_route_silence_ms": 3_600_000,
    "match.give_up_s": 3600,
    "offer.timeout_ms": 600_000,
    "quote.ttl_s": 3600,
    "trail.gap_s": 600,
}
BRISK_DEMO = {**PATIENT, "clock.rate": 80, "offer.timeout_ms": 3_600_000, "sim.ideal": "true"}


def write_town(folder: Path) -> Path:
    """Streets 1 to 9 run east, and Avenues 1 to 9 north. The fifth of each passes the station."""
    path = write_street_grid(folder / "town.osm", blocks=4)
    names = iter(f"{kind} {number}" for kind in ("Street", "Avenue") for number in range(1, 10))
    named = re.sub("</way>", lambda _: f'<tag k="name" v="{next(names)}"/></way>', path.read_text())
    path.write_text(named)
    return path


def button(page: Page, name: str | re.Pattern) -> Locator:
    """Behind an open dialog, a button of the same name does not count."""
    dialogs = page.get_by_role("dialog")
    scope = dialogs.last if dialogs.count() else page
    return scope.get_by_role("button", name=name, exact=isinstance(name, str))


def press(page: Page, name: str | re.Pattern) -> None:
    button(page, name).click()


def sees(page: Page, title: str) -> None:
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def choose_street(page: Page, end: str, name: str) -> None:
    press(page, re.compile(f"^{end}:"))
    page.get_by_label("Street name").fill(name.lower())
    press(page, re.compile(f"^{name}"))


def book(page: Page) -> None:
    press(page, re.compile("^Book Standard"))


def live_ride(rider: Rider) -> Ride:
    return Ride(rider, wait_until(lambda: rider.state()["ride"], "a booking"))


def until(page: Page, condition, what: str):
    """wait_until(), while the page's events are handled."""
    return wait_until(lambda: page.evaluate("true") and condition(), what)


def steps(start: Point, end: Point, step_m: float = 100) -> list[Point]:
    count = max(1, round(start.distance_m(end) / step_m))
    return [
        Point(*(a + (b - a) * i / count for a, b in zip(start, end, strict=True)))
        for i in range(1, count + 1)
    ]


def drive(page: Page, ride: Ride, to: Point) -> None:
    """Moves the phone straight there, no faster than the server hears of it."""

    def car() -> Point:
        return Point.of(ride.get()["driver"])

    def stand() -> None:
        """For longer than the meter's spacing, as a real car does at either end."""
        due_ms = ride.rider.city.now_ms() + 4000
        until(page, lambda: ms_of(ride.get()["driver"]["seen_at"]) > due_ms, "another ping")

    stand()
    for step in steps(car(), to):
        locate(page, step)
        until(page, lambda step=step: car().distance_m(step) < 1, "the car to move")
    stand()


def dollars(cents: int) -> str:
    return f"${cents / 100:,.2f}"
