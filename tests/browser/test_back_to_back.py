"""A next ride and a suggestion, as the three pages show them."""

import pytest
from playwright.sync_api import expect

from harness import STATION

from .phones import DESTINATION, PATIENT, PICKUP, button, press, sees, until, write_town
from .test_console import named_rider, ride_status
from .test_driver import go_online

NEXT_PICKUP = DESTINATION.moved(north_m=200)
SHORT_TRIP = PICKUP.moved(east_m=200)


@pytest.fixture
def town(start_city, tmp_path):
    settings = {
        "match.back_to_back": True,
        "match.overrun_s": 3600,
        "reposition.enabled": True,
        "reposition.interval_ms": 1000,
        "clock.rate": 2,
    }
    return start_city(PATIENT | settings, map_file=write_town(tmp_path))


def begin_trip(tabs, town, **options):
    page = go_online(tabs, town.driver(name="Rui"), at=PICKUP, **options)
    trip = town.rider().book(PICKUP, SHORT_TRIP)
    for label in "Accept", "I've arrived", "Start trip":
        press(page, label)
    sees(page, "Drive to the destination")
    return page, trip


def queue(page, rider):
    ride = rider.book(NEXT_PICKUP, STATION)
    sees(page, "Offer for after this trip")
    press(page, "Accept")
    expect(next_ride(page)).to_be_visible()
    return ride


def next_ride(page):
    return page.get_by_role("region", name="Next: Eva")


def test_a_next_ride_on_all_three_pages(tabs, town):
    cab, trip = begin_trip(tabs, town)
    rider = named_rider(town, "Eva")
    ride = queue(cab, rider)
    cab.reload()
    sees(cab, "Drive to the destination")
    expect(next_ride(cab)).to_be_visible()
    expect(cab.get_by_role("img", name="Next pickup")).to_be_visible()

    phone = tabs.sign_in(rider)
    sees(phone, "Your driver is finishing a trip nearby")
    desk = tabs.sign_in(town.operator())
    desk.get_by_role("button", name="Eva").click()
    expect(ride_status(desk)).to_have_text("Car finishing a trip")

    press(cab, "Complete trip")
    sees(cab, "Drive to the pickup")
    expect(cab.get_by_text("That trip came to")).to_be_visible()
    sees(phone, "Your driver is coming")
    expect(desk.get_by_text("Rui finished that trip, and set off")).to_be_visible()
    assert (trip.get()["status"], ride.get()["queued"]) == ("completed", False)


def test_the_trip_goes_on_when_either_side_drops_the_next_ride(tabs, town):
    page, _ = begin_trip(tabs, town)
    rider = named_rider(town, "Eva")
    queue(page, rider).cancel().expect()
    expect(page.get_by_text("Your next ride was cancelled.")).to_be_visible()

    ride = queue(page, rider)
    press(page, "Give up")
    expect(page.get_by_role("dialog")).to_be_visible()
    press(page, "Give up")
    ride.wait_for("searching")
    expect(next_ride(page)).to_have_count(0)
    sees(page, "Drive to the destination")


def test_an_offer_does_not_keep_a_driver_with_no_network_from_completing(tabs, town, start_relay):
    network = start_relay(town)
    page, trip = begin_trip(tabs, town, via=network.url)
    town.rider().book(NEXT_PICKUP, STATION)
    sees(page, "Offer for after this trip")
    network.cut()
    press(page, "Complete trip")
    network.mend()
    trip.wait_for("completed")
    sees(page, "New ride offer")


def test_a_driver_makes_the_next_ride_their_last(tabs, town):
    page, _ = begin_trip(tabs, town)
    ride = queue(page, named_rider(town, "Eva"))
    page.get_by_role("switch", name="Go offline after the next ride").check()
    driver = town.driver(ride.get()["driver"]["id"])
    until(page, lambda: driver.state()["status"] == "offline", "the server to hear of it")
    page.reload()
    expect(page.get_by_role("switch")).to_be_checked()
    press(page, "Complete trip")
    sees(page, "Drive to the pickup")
    ride.cancel().expect()
    press(page, "Done")
    sees(page, "You're offline")


def test_a_suggestion_is_shown_and_followed_until_an_offer_comes(tabs, town):
    page = go_online(tabs, town.driver(), at=STATION.moved(north_m=800, east_m=800))
    for _ in range(10):
        town.rider().quote(STATION, DESTINATION)
    card = page.get_by_role("region", name="A better place to wait")
    spot = page.get_by_role("img", name="Suggested spot")
    expect(spot).to_be_visible()
    page.reload()
    expect(card).to_be_visible()
    press(page, "Guide me")
    expect(card).to_contain_text(" km")
    expect(button(page, "Stop")).to_be_visible()

    town.rider().book(STATION, DESTINATION)
    sees(page, "New ride offer")
    expect(spot).to_have_count(0)
