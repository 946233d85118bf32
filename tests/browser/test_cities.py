"""The pages among several cities, and after a store has lost a trip."""

import re

from playwright.sync_api import expect

from harness import STATION, Point, write_street_grid
from test_restore import Standby

from .phones import DESTINATION, PATIENT, PICKUP, press, sees, steps, until, write_town
from .tabs import locate

SHIBUYA = Point(35.658, 139.7016)


def test_each_page_goes_to_its_city(tabs, start_city, tmp_path):
    realm = start_city(
        PATIENT,
        config=f"""
[city.porto]
map = {write_town(tmp_path)}

[city.tokyo]
map = {write_street_grid(tmp_path / "tokyo.osm", SHIBUYA, blocks=4)}
products = taxi

[city.tokyo.fare]
currency = JPY
""",
    )
    realm.rider("in-porto").book(STATION, DESTINATION)
    console = tabs.sign_in(realm.operator())
    rides = console.get_by_role("tabpanel")
    expect(rides).to_contain_text("in-porto")

    rider = tabs.sign_in(realm.rider("in-tokyo"), at=SHIBUYA)
    expect(rider.locator(".map-pin-pickup .map-pin-head").first).to_be_in_viewport()
    rider.touchscreen.tap(300, 200)
    press(rider, re.compile("^Book Taxi.*¥"))

    console.get_by_label("City", exact=True).select_option("tokyo")
    expect(rides).to_contain_text("in-tokyo")
    expect(rides).not_to_contain_text("in-porto")
    assert "city=tokyo" in console.url
    console.go_back()
    expect(rides).to_contain_text("in-porto")


def test_both_phones_carry_on_after_the_store_loses_their_trip(
    tabs, start_city, start_relay, tmp_path
):
    town = start_city(PATIENT, map_file=write_town(tmp_path))
    network, standby = start_relay(town), Standby(town)
    tabs.expect_errors("status of 404")
    driver = tabs.sign_in(town.driver(), at=PICKUP, via=network.url)
    press(driver, "Go online")
    sees(driver, "You're online")
    ride = town.rider().book(PICKUP, DESTINATION)
    for label in "Accept", "I've arrived", "Start trip":
        press(driver, label)
    sees(driver, "Drive to the destination")
    rider = tabs.sign_in(ride.rider, via=network.url)
    sees(rider, "On your way")

    network.cut()
    standby.promote()
    network.lead_to(town.url)
    network.mend()
    until(driver, lambda: ride.rider.state()["status"] == "in_progress", "the trip to be rebuilt")
    for step in steps(PICKUP, DESTINATION, 600):
        locate(driver, step)
    press(driver, "Complete trip")
    sees(rider, "You have arrived")
