"""The driver's page."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from .phones import (
    BRISK_DEMO,
    DESTINATION,
    GARAGE,
    PATIENT,
    PICKUP,
    dollars,
    press,
    sees,
    steps,
    until,
    write_town,
)
from .tabs import locate

# Counts what the page asks of the speaker and the screen.
SPIES = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { window.tones++; start.call(this, at); };
window.locks = 0;
navigator.wakeLock.request = async () => (window.locks++, { release: () => window.locks-- });
"""


@pytest.fixture
def town(start_city, tmp_path):
    return start_city(PATIENT, map_file=write_town(tmp_path))


def go_online(tabs, driver, **options):
    page = tabs.sign_in(driver, **options)
    press(page, "Go online")
    sees(page, "You're online")
    return page


def backlog(page, driver):
    return page.evaluate("key => JSON.parse(localStorage[key])", f"flagfall.backlog.{driver.id}")


def has_stood(pings, at):
    """For longer than the meter's spacing. It bills no step that is too quick for a car."""
    here = (round(at.lat, 6), round(at.lng, 6))
    times = [ping["ts"] for ping in pings if (ping["lat"], ping["lng"]) == here]
    return bool(times) and max(times) - min(times) > 3000


def test_a_backlog_outlives_a_reload_and_is_billed(tabs, town, start_relay):
    driver, network = town.driver(), start_relay(town)
    page = go_online(tabs, driver, at=PICKUP, via=network.url)
    ride = town.rider().book(PICKUP, DESTINATION)
    for label in "Accept", "I've arrived", "Start trip":
        press(page, label)
    sees(page, "Drive to the destination")

    # The detour is known from the backlog alone. What follows the drop-off is no part of the trip.
    network.cut()
    corners = [PICKUP, PICKUP.moved(north_m=200), DESTINATION.moved(north_m=200), DESTINATION]
    for step in PICKUP, *(step for leg in pairwise(corners) for step in steps(*leg)):
        locate(page, step)
        until(page, lambda step=step: has_stood(backlog(page, driver), step), "pings")
    expect(page.get_by_text("Positions kept on this phone")).to_be_visible()
    press(page, "Complete trip")
    expect(page.get_by_text("Completing the trip once you're connected")).to_be_visible()
    locate(page, DESTINATION.moved(east_m=200))
    page.goto("about:blank")
    assert ride.get()["status"] == "in_progress"

    network.mend()
    page.goto(f"{network.url}/driver")
    sees(page, "Trip complete")
    billed = ride.wait_for_final_fare()
    assert billed["distance_m"] == pytest.approx(1000, abs=30)
    expect(page.get_by_role("row", name="Total")).to_contain_text(dollars(billed["fare_cents"]))
    assert backlog(page, driver) == []


def test_offers_chime_and_can_be_declined_given_up_or_cancelled(tabs, town):
    driver = town.driver()
    page = tabs.sign_in(driver, at=GARAGE)
    page.evaluate(f"() => {{{SPIES}}}")
    press(page, "Go online")
    page.wait_for_function("() => locks === 1")

    declined = town.rider().book(PICKUP, DESTINATION)
    sees(page, "New ride offer")
    expect(page.get_by_role("main")).to_contain_text(dollars(declined.booked["quoted_fare_cents"]))
    assert page.evaluate("tones") > 0
    press(page, "Decline")
    sees(page, "You're online")

    given_up = town.rider().book(PICKUP, DESTINATION)
    for label in "Accept", "Give up", "Give up":
        press(page, label)
    sees(page, "You're online")
    assert given_up.get()["reason"] == "driver_cancelled"

    cancelled = town.rider().book(PICKUP, DESTINATION)
    press(page, "Accept")
    sees(page, "Drive to the pickup")
    cancelled.cancel().expect()
    expect(page.get_by_text("The rider cancelled")).to_be_visible()

    press(page, "Done")
    press(page, "Go offline")
    page.wait_for_function("() => locks === 0")
    assert driver.state()["status"] == "offline"
    assert declined.get()["status"] == "searching"


def test_a_dropped_connection_brings_the_open_offer_and_what_was_missed(tabs, town, start_relay):
    driver, network = town.driver(), start_relay(town)
    page = go_online(tabs, driver, at=GARAGE, via=network.url)
    ride = town.rider().book(PICKUP, DESTINATION)
    sees(page, "New ride offer")
    network.cut()
    expect(page.get_by_text("No connection")).to_be_visible()
    network.mend()
    expect(page.get_by_text("No connection")).to_be_hidden()
    press(page, "Accept")
    sees(page, "Drive to the pickup")

    network.cut()
    ride.cancel().expect()
    network.mend()
    sees(page, "Ride cancelled")


def test_nobody_goes_online_without_a_position(tabs, town):
    driver = town.driver()
    page = tabs.sign_in(driver)
    press(page, "Go online")
    expect(page.get_by_text("Location is blocked")).to_be_visible()
    page.evaluate("Object.defineProperty(window, 'isSecureContext', {value: false}) && 0")
    press(page, "Go online")
    expect(page.get_by_text("only on HTTPS or localhost")).to_be_visible()
    sees(page, "You're offline")
    assert driver.state()["status"] == "offline"


def test_the_demo_brings_a_newcomer_a_rider_and_drives_the_car(tabs, start_demo, tmp_path):
    demo = start_demo(BRISK_DEMO, drivers=10, map_file=write_town(tmp_path))
    page = tabs.open(f"{demo.url}/driver", phone=True)
    press(page, "Go online")
    press(page, "Accept")
    for title, labels in (
        ("Drive to the pickup", ["I've arrived", "Start trip"]),
        ("Drive to the destination", ["Complete trip"]),
    ):
        sees(page, title)
        expect(page.get_by_text("you are there")).to_be_visible()
        for label in labels:
            press(page, label)

    driver = demo.driver(page.evaluate("localStorage['flagfall.driver.demo-id']"))
    [ride] = until(page, lambda: driver.get("/v1/rides", status="completed")["rides"], "the end")
    assert re.fullmatch(r"sim\w+-rider-\d+", ride["rider"]["id"])
    receipt = driver.get(f"/v1/rides/{ride['request_id']}/receipt").expect()
    assert receipt["metering"] == "roads"
    # A car that faces away from the quoted route may have to go round a block.
    assert -50 < receipt["distance_m"] - receipt["quoted_distance_m"] < 850
