"""One ride, through all three pages."""

import re

import pytest
from playwright.sync_api import expect

from .phones import (
    DESTINATION,
    GARAGE,
    PATIENT,
    PICKUP,
    book,
    button,
    choose_street,
    dollars,
    drive,
    live_ride,
    press,
    sees,
    write_town,
)

MARKUP = "<img src=x onerror=alert(1)>"


def shows_as_text(page):
    expect(page.get_by_text(MARKUP).first).to_be_visible()
    assert page.locator("img[src=x]").count() == 0


def test_a_ride_is_booked_driven_and_found_in_the_console(tabs, start_city, tmp_path):
    town = start_city(PATIENT, map_file=write_town(tmp_path))
    rider, driver = town.rider(), town.driver()
    rider.set_profile(name="Ann")

    cab = tabs.sign_in(driver, at=GARAGE)
    press(cab, "Account")
    cab.get_by_label("Name").fill(MARKUP)
    cab.get_by_label("Plate").fill("AA-12-BB")
    press(cab, "Save")
    expect(cab.get_by_role("dialog")).to_have_count(0)
    press(cab, "Go online")
    sees(cab, "You're online")

    phone = tabs.sign_in(rider, at=PICKUP)
    expect(phone.get_by_text("1 free car nearby")).to_be_visible()
    expect(button(phone, re.compile(r"^Pickup: (Street|Avenue) 5"))).to_be_visible()
    choose_street(phone, "Destination", "Avenue 8")
    book(phone)
    ride = live_ride(rider)

    press(cab, "Accept")
    sees(phone, "Your driver is coming")
    shows_as_text(phone)
    expect(phone.get_by_text("AA-12-BB")).to_be_visible()
    expect(phone.get_by_role("timer")).to_have_text("1 min")
    expect(cab.get_by_role("img", name="Rider")).to_be_visible()
    drive(cab, ride, PICKUP)
    press(cab, "I've arrived")
    sees(phone, "Your driver is here")
    press(cab, "Start trip")
    sees(cab, "Drive to the destination")
    drive(cab, ride, PICKUP.moved(east_m=300))

    cab.reload()
    phone.reload()
    sees(cab, "Drive to the destination")
    expect(cab.get_by_role("heading", name="Ann")).to_be_visible()
    sees(phone, "On your way")
    shows_as_text(phone)

    drive(cab, ride, DESTINATION)
    press(cab, "Complete trip")
    billed = ride.wait_for_final_fare()
    assert billed["distance_m"] == pytest.approx(600, abs=20)
    fare = dollars(billed["fare_cents"])
    for page, stars in (phone, "4 stars"), (cab, "5 stars"):
        expect(page.get_by_text("Final fare")).to_be_visible()
        expect(page.get_by_role("row", name="Total")).to_contain_text(fare)
        press(page, stars)
        expect(page.get_by_text("You gave your")).to_be_visible()
        press(page, "Done")
    assert (driver.profile()["rating"], rider.profile()["rating"]) == (4, 5)

    expect(button(cab, re.compile("^Today"))).to_contain_text(fare)
    press(phone, "Your rides")
    press(phone, re.compile(re.escape(fare)))
    shows_as_text(phone)

    console = tabs.sign_in(town.operator())
    row = console.get_by_role("list", name="Rides", exact=True).get_by_role("button")
    expect(row).to_contain_text(re.compile(f"Ann.*Completed.*{re.escape(fare)}"))
    row.click()
    receipt = console.get_by_role("table", name="Receipt")
    expect(receipt.get_by_role("row", name="Total")).to_contain_text(fare)
    shows_as_text(console)
