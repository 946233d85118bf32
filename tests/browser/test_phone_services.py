"""Invitations, bookings ahead, zones, stops, PINs, hails and shared trips, on the phones' pages."""

import json
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from harness import ms_of, square, time_of, write_zones, zone

from .phones import (
    DESTINATION,
    GARAGE,
    PATIENT,
    PICKUP,
    book,
    button,
    choose_street,
    dollars,
    press,
    sees,
    write_town,
)

STOP = PICKUP.moved(east_m=200)


@pytest.fixture
def start_town(start_city, tmp_path):
    def start(more=None, zones=()):
        settings = {**PATIENT, **(more or {})}
        if zones:
            settings["city.zones"] = write_zones(tmp_path / "zones.geojson", *zones)
        return start_city(settings, map_file=write_town(tmp_path))

    return start


def reads(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def download(page, name):
    with page.expect_download() as saved:
        press(page, name)
    return saved.value.path().read_text()


def other_than(pin):
    return f"{(int(pin) + 1) % 10_000:04}"


def pick_street(page, name):
    page.get_by_label("Street name").fill(name)
    press(page, re.compile(f"^{name}"))


def test_an_invitation_signs_in_once_until_it_is_revoked(tabs, city):
    tabs.expect_errors("401|410|net::ERR_FAILED")
    office, dan = city.operator(), {"role": "driver", "id": "dan"}
    link = city.url + office.post("/v1/invitations", dan).expect()["link"]
    page = tabs.open(f"{city.url}/driver", phone=True)
    sees(page, "Sign in to Flagfall")
    page.route("**/v1/sessions", lambda route: (route.fetch(), route.abort()))
    page.goto(link)
    reads(page, "Waiting for the server")
    page.unroute_all(behavior="wait")
    page.reload()
    sees(page, "You're offline")
    assert page.url == f"{city.url}/driver"

    reads(tabs.open(link, phone=True), "This link no longer works")
    office.post("/v1/revocations", dan).expect()
    reads(page, "this access has been revoked")


def test_a_ride_is_booked_ahead_in_the_citys_time_and_begins_later(tabs, start_town):
    set_point = PICKUP.moved(north_m=100)
    station = zone(
        "Station",
        square(PICKUP, 150),
        pickup_lat=set_point.lat,
        pickup_lng=set_point.lng,
        pickup_surcharge=300,
    )
    town = start_town({"city.time_zone": "Asia/Kathmandu"}, [station])
    rider = town.rider()
    today = datetime.fromtimestamp(town.now_ms() / 1000, ZoneInfo("Asia/Kathmandu"))
    due = (today + timedelta(days=2)).replace(hour=6, minute=15, second=0, microsecond=0)
    rider.book(GARAGE, DESTINATION, pickup_at=(due + timedelta(days=1)).isoformat())

    page = tabs.sign_in(rider, at=PICKUP, timezone_id="America/Los_Angeles")
    expect(button(page, re.compile(r"^Pickup: (Street|Avenue) 5"))).to_be_visible()
    press(page, "Pickup time: Now")
    page.get_by_label("Date and time").fill(f"{due:%Y-%m-%dT%H:%M}")
    press(page, "Set time")
    press(page, "Options")
    page.get_by_label("Seats").fill("2")
    page.get_by_label("Wheelchair").check()
    page.get_by_label("Payment").select_option("Card")
    press(page, "Save")
    press(page, "Add stop")
    pick_street(page, "Street 2")
    choose_street(page, "Destination", "Avenue 8")
    reads(page, "Station has a set pickup point")
    reads(page, "Includes a zone surcharge of $3.00")
    book(page)
    sees(page, "Your ride is booked")
    ride = rider.get("/v1/rides", status="scheduled").expect()["rides"][0]
    assert ms_of(ride["pickup_at"]) == due.timestamp() * 1000
    assert (ride["seats"], ride["attributes"], ride["payment"]) == (2, ["wheelchair"], "card")
    assert len(ride["stops"]) == 1
    reads(page, f"{dollars(ride['quoted_fare_cents'])} fixed")
    press(page, "Done")

    sees(page, "Where to?")
    press(page, re.compile("^2 upcoming rides"))
    button(page, "Cancel ride").last.click()
    reads(page, "Cancelling costs nothing")
    press(page, "Cancel ride")
    expect(page.get_by_role("region")).to_have_count(1)
    press(page, "Back")
    press(page, "Account")
    rides = json.loads(download(page, "Download my data"))["rides"]
    assert sorted(each["status"] for each in rides) == ["cancelled", "scheduled"]

    driver = town.driver(at=GARAGE, attributes=["wheelchair"])
    town.operator().post(
        f"/v1/rides/{ride['request_id']}/assign", {"driver_id": driver.id}
    ).expect()
    sees(page, "Your driver is coming")


def test_a_trip_starts_with_its_pin_takes_a_detour_and_is_shared(tabs, start_town):
    tabs.expect_errors("403|410")
    town = start_town({"ride.pin": "true"})
    rider, driver = town.rider(), town.driver()
    driver.set_profile(name="Dan", plate="AA-12-BB")
    cab = tabs.sign_in(driver, at=PICKUP)
    press(cab, "Go online")
    ride = rider.book(PICKUP, DESTINATION, stops=[STOP.json()], seats=2, payment="cash")
    phone = tabs.sign_in(rider)
    reads(cab, "2 seats")
    press(cab, "Accept")
    press(cab, "I've arrived")
    sees(phone, "Your driver is here")
    pin = re.search(r"\d{4}", phone.get_by_role("region", name="Your PIN").inner_text())[0]

    press(phone, "Share trip")
    friend = tabs.open(phone.get_by_label("Link").input_value(), phone=True)
    press(phone, "Back")
    sees(friend, "The car is at the pickup")
    reads(friend, "AA-12-BB")

    cab.get_by_label("PIN").fill(other_than(pin))
    press(cab, "Start trip")
    reads(cab, re.compile(r"That PIN is wrong\. \d tries are left"))
    cab.get_by_label("PIN").fill(pin)
    press(cab, "Start trip")
    sees(cab, "Drive to stop 1 of 1")
    press(cab, "Stop made")
    sees(cab, "Drive to the destination")

    press(phone, "Change trip")
    choose_street(phone, "Destination", "Street 2")
    reads(phone, "New fare")
    previewed = phone.get_by_role("definition").last.inner_text()
    assert ride.get()["destination"] == ride.booked["destination"]
    press(phone, "Confirm change")
    sees(phone, "On your way")
    reads(cab, "Street 2")
    assert dollars(ride.get()["quoted_fare_cents"]) == previewed
    press(phone, "Card")
    reads(cab, "Card")

    driver.step(ride, "completed").expect()
    reads(friend, "This trip has ended")
    assert "AA-12-BB" not in friend.content()
    assert friend.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_driver_leaves_the_rank_with_a_hail_and_settles_up(tabs, start_town):
    town = start_town(zones=[zone("Rank", square(PICKUP, 150), queue=True)])
    driver = town.driver()
    cab = tabs.sign_in(driver, at=PICKUP)
    press(cab, "Go online")
    expect(cab.get_by_role("region", name="Queue at Rank")).to_contain_text("You are next")
    press(cab, "Street hail")
    press(cab, "Start the meter")
    sees(cab, "The meter is running")
    press(cab, "Add a destination")
    choose_street(cab, "Destination", "Avenue 6")
    press(cab, "Set destination")
    sees(cab, "Drive to the destination")
    ride_id = driver.state()["ride"]["request_id"]
    press(cab, "Complete trip")
    reads(cab, "Final fare")
    press(cab, "Cash")
    expect(button(cab, "Cash")).to_have_attribute("aria-pressed", "true")
    press(cab, "Done")

    adjustment = {"fare_cents": 100, "reason": "A regular"}
    town.operator().post(f"/v1/rides/{ride_id}/adjustment", adjustment).expect()
    press(cab, re.compile("^Today"))
    press(cab, "Statement")
    expect(cab.get_by_role("row", name="Cash")).to_contain_text("$1.00")
    reads(cab, "Adjusted: A regular")
    assert ride_id in download(cab, "Download CSV")


def test_the_office_gives_a_ride_takes_it_back_and_suspends(tabs, start_town):
    tabs.expect_errors("403")
    town = start_town({"ride.pin": "true"})
    office, driver = town.operator(), town.driver(at=PICKUP)
    cab = tabs.sign_in(driver, at=PICKUP)
    press(cab, "Go online")
    sees(cab, "You're online")
    booking = {
        "pickup": PICKUP.json(),
        "destination": DESTINATION.json(),
        "pickup_at": time_of(town.now_ms() + 86_400_000),
        "guest": {"name": "Mrs Lee", "phone": "+1 555 0100"},
    }
    ride = office.post("/v1/rides", booking).expect(202)
    path = f"/v1/rides/{ride['request_id']}"
    wrong_pin = other_than(town.rider(ride["rider"]["id"]).get(path).expect()["pin"])
    assign = f"{path}/assign"
    office.post(assign, {"driver_id": driver.id}).expect()
    reads(cab, "The office gave you this ride")
    expect(cab.get_by_role("link", name="Call")).to_have_attribute("href", "tel:+15550100")
    press(cab, "I've arrived")
    for left in "4 tries are", "3 tries are", "2 tries are", "1 try is", None:
        cab.get_by_label("PIN").fill(wrong_pin)
        press(cab, "Start trip")
        reads(cab, f"{left} left" if left else "The PIN is locked")
    expect(button(cab, "Start trip")).to_have_count(0)

    office.post(assign, {"driver_id": town.driver(at=GARAGE).id}).expect()
    reads(cab, "The office has taken this ride back")
    sees(cab, "You're online")
    suspension = f"/v1/drivers/{driver.id}/suspension"
    office.post(suspension, {"suspended": True}).expect()
    sees(cab, "You're suspended")
    office.post(suspension, {"suspended": False}).expect()
    sees(cab, "You're offline")


def test_the_service_area_and_a_flat_fare_show_before_booking(tabs, start_town):
    tabs.expect_errors("422")
    centre = zone("Centre", square(PICKUP, 300), service_area=True, flat_fares="East: 2500")
    town = start_town(zones=[centre, zone("East", square(DESTINATION, 150))])
    page = tabs.sign_in(town.rider(), at=PICKUP, color_scheme="dark")
    expect(button(page, re.compile(r"^Pickup: (Street|Avenue) 5"))).to_be_visible()
    choose_street(page, "Destination", "Avenue 8")
    reads(page, "A flat fare between these zones")
    expect(button(page, "Book Standard · $25.00")).to_be_visible()
    choose_street(page, "Pickup", "Street 1")
    reads(page, "outside our service area")
