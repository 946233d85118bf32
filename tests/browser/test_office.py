"""The console's office work: access, bookings ahead, the dispatcher's hand, and settling up."""

import csv
import datetime
import json
import re
import zoneinfo

from playwright.sync_api import expect

from harness import AIRPORT, STATION, Point, square, wait_until, write_zones, zone

from .test_console import MARKUP, NEARBY, connection, expect_rows, ride_status, rows


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def open_office(page, part):
    press(page, "Office")
    press(page.get_by_role("navigation", name="Office"), part)


def enter_place(page, label, point):
    page.get_by_role("combobox", name=label, exact=True).fill(f"{point.lat:.5f}, {point.lng:.5f}")
    page.get_by_role("listbox").get_by_role("option").click()


def take_link(page):
    link = page.get_by_role("dialog").get_by_label("Link").input_value()
    press(page, "Copy")
    expect(page.get_by_role("dialog").get_by_role("status")).to_have_text("Copied")
    press(page, "Done")
    return link


def saved(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_text(encoding="utf-8-sig")


def expect_story(page, *lines):
    expect(page.get_by_role("region", name="Timeline").get_by_role("listitem")).to_contain_text(
        list(lines)
    )


def clock_changes(name):
    """The zone's next skipped and next repeated half past one, as wall times."""
    found, place = {}, zoneinfo.ZoneInfo(name)
    for ahead in range(2, 380):
        day = datetime.date.today() + datetime.timedelta(days=ahead)
        wall = datetime.datetime.combine(day, datetime.time(1, 30), place)
        if shift := wall.replace(fold=1).utcoffset() - wall.utcoffset():
            found.setdefault(shift.days < 0, wall)
    return found[False], found[True]


def test_a_dispatcher_is_invited_sees_only_their_part_and_is_revoked(city, tabs):
    tabs.expect_errors("401")
    page = tabs.sign_in(city.operator())
    open_office(page, "People")
    page.get_by_role("combobox", name="Role", exact=True).select_option("dispatcher")
    page.get_by_label("Id", exact=True).fill("dora")
    press(page, "Invite")

    desk = tabs.open(take_link(page))
    expect(connection(desk)).to_have_text("Live")
    open_office(desk, "People")
    roles = desk.get_by_role("combobox", name="Role", exact=True).get_by_role("option")
    expect(roles).to_have_text(["Driver", "Rider"])
    people = desk.get_by_role("list", name="People")
    expect(people).to_contain_text(re.compile("dora.*Joined"))
    expect(people.get_by_role("button")).to_have_count(0)
    for part, offered in ("Privacy", ["Export data"]), ("System", []):
        press(desk, part)
        expect(desk.locator("#panel .body").get_by_role("button")).to_have_text(offered)

    press(page, "Revoke dora")
    press(page, "Yes, revoke it")
    expect(page.get_by_role("list", name="People")).to_contain_text("Revoked")
    expect(desk.get_by_label("Link or token")).to_be_visible()


def test_a_guest_is_booked_ahead_by_the_citys_clocks(start_city, tabs):
    city = start_city(
        {"city.time_zone": "Europe/Lisbon", "schedule.max_days": 400, "ride.pin": "true"}
    )
    skipped, repeated = clock_changes("Europe/Lisbon")
    page = tabs.sign_in(city.operator(), timezone_id="Asia/Tokyo")
    press(page, "New booking")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    press(page, "Add a stop")
    for label, point in ("Pickup", STATION), ("Stop 1", NEARBY), ("Destination", AIRPORT):
        enter_place(page, label, point)
    page.get_by_label("Seats", exact=True).fill("5")
    page.get_by_label("Wheelchair").check()
    page.get_by_role("combobox", name="Payment").select_option("account")
    page.get_by_role("combobox", name="When").select_option("later")
    page.get_by_label("Time in Europe/Lisbon").fill(f"{skipped:%Y-%m-%dT%H:%M}")
    expect(page.get_by_text("there is no such time")).to_be_visible()
    page.get_by_label("Time in Europe/Lisbon").fill(f"{repeated:%Y-%m-%dT%H:%M}")
    page.get_by_label("That time comes twice").select_option(label="After the clocks go back")
    page.get_by_role("button", name="Book for").click()

    expect(ride_status(page)).to_have_text("Booked ahead")
    [ride] = city.operator().get("/v1/rides/upcoming").expect()["rides"]
    pickup_at = datetime.datetime.fromisoformat(ride["pickup_at"])
    assert pickup_at.timestamp() == repeated.replace(fold=1).timestamp()
    assert (ride["source"], ride["payment"], ride["seats"]) == ("guest", "account", 5)
    assert (ride["rider"]["name"], ride["attributes"]) == (MARKUP, ["wheelchair"])
    assert Point.of(*ride["stops"]).distance_m(NEARBY) < 2
    pin = city.rider(ride["rider"]["id"]).get(f"/v1/rides/{ride['request_id']}").expect()["pin"]
    expect(page.get_by_role("region", name="Summary")).to_contain_text(pin)
    expect_story(page, "Booked ahead by operator")

    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=20)
    city.rider("soon").book(pickup_at=soon.isoformat(timespec="seconds"))
    press(page, "1 ride at risk")
    expect_rows(page, "At risk: no suitable car is free nearby", MARKUP, name="Upcoming")
    assert page.locator("main img").count() == 0


def test_a_ride_is_assigned_rerouted_started_and_settled_by_hand(start_city, tabs):
    tabs.expect_errors("409")
    city = start_city({"match.window_ms": 60_000, "ride.pin": "true"})
    ride = city.rider("ann").book(STATION, NEARBY, ride_type="xl")
    city.driver(at=STATION.moved(east_m=90_000), name="Ana", product="xl")
    bo = city.driver(at=STATION, name="Bo")
    city.driver(name="Cy").go("offline")
    page = tabs.open(f"{city.url}/#token={city.dispatcher('dora').token}")
    rows(page).click()
    press(page, "Assign a driver")
    press(page, "Assign Ana")
    press(page, "Reassign")
    page.get_by_label("Find a driver").fill("Cy")
    press(page, "Assign Cy")
    expect(page.get_by_role("alert")).to_contain_text("is offline")
    page.get_by_label("Find a driver").fill("Bo")
    press(page, "Assign Bo")
    expect(page.get_by_role("region", name="Why this driver")).to_contain_text(
        "Bo was chosen by dora."
    )

    press(page, "Change route")
    enter_place(page, "Destination", AIRPORT)
    promised = page.get_by_role("status", name="New fare").get_by_role("definition").last
    promised = promised.inner_text()
    assert ride.get()["quoted_fare_cents"] == ride.booked["quoted_fare_cents"]
    press(page, "Change the route")
    press(page, "Share link")
    assert promised == f"${ride.get()['quoted_fare_cents'] / 100:.2f}"
    assert take_link(page).startswith(f"{city.url}/share#")

    bo.step(ride, "arrived").expect()
    wrong = "0000" if ride.get()["pin"] != "0000" else "1111"
    bo.step(ride, "picked_up", pin=wrong).expect(403)
    press(page, "Start without PIN")
    press(page, "Yes, start it")
    expect(ride_status(page)).to_have_text("On trip")
    bo.step(ride, "completed").expect()
    press(page, "Card")
    press(page, "Adjust fare")
    page.get_by_label("New total").fill("4.35")
    page.get_by_label("Reason").fill(MARKUP)
    press(page, "Adjust")
    expect_story(
        page,
        "Assigned to Ana by dora",
        "Taken from its driver by dora",
        "Assigned to Bo by dora",
        "Route changed by dora",
        "Wrong PIN entered by the driver",
        "Picked up, marked by dora",
        "Payment set to card by dora",
        f"Fare adjusted to $4.35 by dora: {MARKUP}",
    )

    page.get_by_role("region", name="Summary").get_by_role("link", name="Bo").click()
    press(page, "Statement")
    expect(page.get_by_role("row", name="Card")).to_contain_text("$4.35")
    [row] = csv.DictReader(saved(page, "Save as CSV").splitlines())
    assert ride.id in row.values()


def test_drivers_are_imported_equipped_tracked_and_suspended(city, tabs):
    sheet = "Call sign;Name;Plate;Seats;Shoe size\r\n7;Zoë;AA-07;4;38\r\n8;Bo;AA-08;many;44\r\n"
    operator = city.operator()
    page = tabs.sign_in(operator)
    open_office(page, "Import")
    page.get_by_label("CSV file").set_input_files(
        {"name": "fleet.csv", "mimeType": "text/csv", "buffer": sheet.encode("utf-8-sig")}
    )
    expect(page.get_by_role("list", name="Rows left out")).to_contain_text(
        re.compile("Line 3.*seats")
    )
    expect(page.get_by_text("Ignored columns: Shoe size")).to_be_visible()
    assert operator.get("/v1/drivers").expect()["drivers"] == []
    press(page, "Import 1 driver")
    expect(page.get_by_text("Imported 1 driver from 2 rows.")).to_be_visible()

    page.get_by_role("tab", name="Drivers").click()
    rows(page, "Drivers").click()
    press(page, "Edit details")
    page.get_by_label("Seats").fill("6")
    page.get_by_label("Child seat").check()
    press(page, "Save")
    expect(page.get_by_role("region", name="Summary")).to_contain_text("6 seats · Child seat")
    profile = operator.get("/v1/drivers/7").expect()
    assert (profile["name"], profile["plate"]) == ("Zoë", "AA-07")

    press(page, "Tracker URL")
    press(page, "Make the URL")
    tracker = take_link(page).removeprefix(city.url)
    city.call("GET", f"{tracker}?lat={STATION.lat}&lon={STATION.lng}").expect()
    state = page.get_by_role("status", name="Driver state")
    expect(state).to_have_text("Free")

    for button, yes, shown in [
        ("Suspend", "Suspend", "Suspended"),
        ("Lift suspension", "Lift it", "Offline"),
    ]:
        press(page, button)
        page.get_by_label("Reason").fill("Licence")
        press(page.get_by_role("dialog"), yes)
        expect(state).to_have_text(shown)


def test_a_riders_data_is_exported_whole_and_erased(city, tabs):
    tabs.expect_errors("409")
    rider = city.rider("+351912345678")
    rider.set_profile(name="Inês")
    for _ in range(100):
        rider.book().cancel().expect()
    last = rider.book()
    page = tabs.sign_in(city.operator())
    open_office(page, "Privacy")
    page.get_by_label("Rider id").fill("+351 912 345 678")
    dossier = json.loads(saved(page, "Export data"))
    assert dossier["profile"]["name"] == "Inês"
    assert len({ride["request_id"] for ride in dossier["rides"]}) == 101
    press(page, "Erase rider")
    press(page, "Yes, erase them")
    expect(page.locator(".toast[data-tone=bad]")).to_be_visible()

    last.cancel().expect()
    rows(page).first.click()
    expect(page.get_by_role("region", name="Summary")).to_contain_text("Inês")
    press(page, "Erase rider")
    press(page, "Yes, erase them")
    expect(page.get_by_role("region", name="Summary")).to_contain_text("Erased rider")
    page.mouse.move(0, 0)
    expect(rows(page).first).not_to_contain_text("Inês")


def test_zones_are_reloaded_and_queues_and_dead_webhooks_show(receiver, start_city, tabs, tmp_path):
    tabs.expect_errors("422")
    receiver.answer = lambda event: 500
    centre = zone("Centre", square(STATION, 900), pickup_surcharge=100)
    zones = write_zones(tmp_path / "zones.geojson", centre)
    city = start_city({"city.zones": zones, **receiver.settings})
    city.rider().book().cancel().expect()
    operator = city.operator()
    wait_until(lambda: operator.get("/v1/webhooks").expect()["status"] == "failing", "a failure")
    page = tabs.open(f"{city.url}/#token={operator.token}&at={STATION.lat},{STATION.lng},14")
    names = page.locator(".map-zone-name")
    expect(names).to_have_text(["Centre"])
    press(page, "Webhooks failing")
    expect(page.get_by_role("region", name="Webhooks")).to_contain_text("500")

    zones.write_text("{")
    press(page, "Reload tariffs and zones")
    expect(page.get_by_role("alert")).to_contain_text("zones.geojson")
    write_zones(zones, zone(MARKUP, square(STATION, 900), queue=True))
    press(page, "Reload tariffs and zones")
    expect(names).to_have_text([MARKUP])

    for name in "Ana", "Bo":
        driver = city.driver(at=STATION, name=name)
        wait_until(lambda driver=driver: driver.state()["queue"], "a place in the queue")
    page.get_by_role("tab", name="Queues").click()
    expect_rows(page, "1. Ana", "2. Bo", name="Queues")
    rows(page, "Queues").last.click()
    expect(page.get_by_text(f"Number 2 in the queue at {MARKUP}")).to_be_visible()
