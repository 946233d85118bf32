"""The console, as a dispatcher works in it."""

import csv
import datetime
import re
import time
import zoneinfo

import pytest
from playwright.sync_api import expect

from harness import STATION, Point, mint, write_street_grid
from harness.waiting import PATIENCE_S

QUICK = {"match.window_ms": 100}
NEARBY = STATION.moved(north_m=600)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def city(start_city):
    return start_city(QUICK)


def rows(page, name="Rides"):
    return page.get_by_role("list", name=name, exact=True).get_by_role("button")


def expect_rows(page, *texts, name="Rides"):
    expect(rows(page, name)).to_have_text([re.compile(re.escape(text)) for text in texts])


def connection(page):
    return page.get_by_role("status", name="Connection")


def ride_status(page):
    return page.get_by_role("status", name="Ride status")


def named_rider(city, name):
    rider = city.rider()
    rider.set_profile(name=name)
    return rider


def test_rides_are_searched_and_filtered_and_a_reload_returns_to_them(city, tabs):
    driver = city.driver(at=STATION, name=MARKUP, plate="AA-12-BB")
    done = named_rider(city, "Zoë Done").book(STATION, NEARBY)
    fare_cents = driver.serve(done)["fare_cents"]
    driver.go("offline")
    named_rider(city, "Gone").book(ride_type="xl").cancel().expect()
    city.rider("+351912345678").book()

    page = tabs.sign_in(city.operator())
    search = page.get_by_role("searchbox", name="Search rides")
    expect_rows(page, "+351912345678", "Gone", "Zoë Done")
    page.get_by_label("Product").select_option("xl")
    expect_rows(page, "Gone")
    page.get_by_label("Status").select_option("live")
    page.get_by_role("button", name="Clear filters").click()
    expect(rows(page)).to_have_count(3)
    search.fill("+351 912-345 678")
    expect_rows(page, "+351912345678")
    search.fill("zoe")
    expect_rows(page, "Zoë Done")
    rows(page).click()

    page.reload()
    expect(search).to_have_value("zoe")
    expect_rows(page, MARKUP)
    total = page.get_by_role("table", name="Receipt").get_by_role("row", name="Total")
    expect(total).to_contain_text(f"${fare_cents / 100:.2f}")
    expect(page.get_by_role("region", name="Summary")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    page.go_back()
    expect(total).to_be_hidden()


def test_days_are_the_citys(start_city, tabs):
    morning = datetime.datetime.now(datetime.UTC).hour < 10
    zone = "Pacific/Pago_Pago" if morning else "Pacific/Kiritimati"  # On another day than UTC.
    city = start_city({"city.time_zone": zone})
    booked = datetime.datetime.fromisoformat(city.rider("ann").book().booked["requested_at"])
    today = booked.astimezone(zoneinfo.ZoneInfo(zone)).date()
    page = tabs.sign_in(city.operator(), timezone_id="UTC")
    page.get_by_role("button", name="Choose days").click()
    for offset, count in (-1, 0), (0, 1), (1, 0):
        for label in "First day", "Last day":
            page.get_by_label(label).fill(str(today + datetime.timedelta(days=offset)))
        expect(page).to_have_url(re.compile(f"to={today + datetime.timedelta(days=offset)}"))
        expect(page.get_by_text("No rides match")).to_have_count(1 - count)
        expect(rows(page)).to_have_count(count)


def test_drivers_come_in_pages_and_are_reached_by_keyboard(city, tabs):
    city.operator().place({f"car-{n}": STATION.moved(east_m=n) for n in range(60, 0, -1)})
    city.driver("resting", name="Ana", plate="ZZ-99").go("offline")
    page = tabs.sign_in(city.operator())
    expect(page.get_by_text("No rides yet")).to_be_visible()
    expect(page.get_by_role("figure", name="Free cars")).to_contain_text("60 of 60")

    page.get_by_role("tab", name="Rides").press("ArrowRight")
    expect(rows(page, "Drivers")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(rows(page, "Drivers")).to_have_count(61)

    page.keyboard.press("/")
    page.keyboard.type("car-6")
    expect_rows(page, "car-60", "car-6", name="Drivers")
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.get_by_role("region", name="Summary").get_by_role("code")).to_have_text("car-6")
    page.keyboard.press("Escape")
    expect(rows(page, "Drivers").last).to_be_focused()

    page.get_by_role("searchbox").fill("")
    page.get_by_label("State").select_option("offline")
    expect_rows(page, "ZZ-99", name="Drivers")


def test_a_ride_says_why_it_got_its_driver(city, tabs):
    near, middle, _ = (
        city.driver(at=STATION.moved(east_m=metres), name=name)
        for name, metres in [("Near", 300), ("Middle", 900), ("Far", 1800)]
    )
    page = tabs.sign_in(city.operator())
    expect(connection(page)).to_have_text("Live")
    ride = city.rider().book()
    rows(page).click()
    why = page.get_by_role("region", name="Why this driver")
    expect(why).to_contain_text("Near was the nearest, and cost the least.")

    near.reject(near.next_offer()).expect()
    middle.take(ride)
    expect(why).to_contain_text("Middle was the next free car on the list.")
    offers = city.operator().get(f"/v1/rides/{ride.id}/timeline").expect()["offers"]
    expected = [
        "{}{}:{:02}{}:{:02}{}".format(
            name, *divmod(car["eta_seconds"], 60), *divmod(car["cost_seconds"], 60), answer
        )
        for car, (name, answer) in zip(
            offers[0]["candidates"],
            [("Near", "Refused"), ("Middle", "Accepted"), ("Far", "")],
            strict=True,
        )
    ]
    expect(why.locator("tbody tr")).to_have_text(expected)
    expect(page.get_by_role("region", name="Timeline").get_by_role("listitem")).to_contain_text(
        ["Booked", "Offered to Near", "Near refused", "Offered to Middle", "Middle accepted"]
    )
    why.get_by_role("link", name="Middle").click()
    expect(page.get_by_role("status", name="Driver state")).to_have_text("To pickup")


def test_a_caller_is_booked_by_two_clicks_and_cancelled(start_city, tabs, tmp_path):
    city = start_city(QUICK, map_file=write_street_grid(tmp_path / "grid.osm"))
    caller = city.rider("+351912345678")
    page = tabs.sign_in(city.operator())
    page.get_by_role("button", name="New booking").click()
    page.get_by_label("Caller's number").fill("\u202a+351 (912) 345-678")
    page.get_by_label("Name", exact=True).fill("Inês")
    canvas = page.get_by_role("application", name="Map")
    box = canvas.bounding_box()
    for east_px in 0, 120:
        canvas.click(position={"x": box["width"] / 2 + east_px, "y": box["height"] / 2})
    page.get_by_role("radio", name="XL").check()
    book = page.get_by_role("button", name="Book for")
    promised = book.inner_text()
    book.click()

    expect(ride_status(page)).to_have_text("Searching")
    ride = caller.state()["ride"]
    pickup, destination = Point.of(ride["pickup"]), Point.of(ride["destination"])
    assert pickup.distance_m(STATION) < 30
    assert destination.lng > pickup.lng
    assert destination.lat == pytest.approx(pickup.lat)
    assert (ride["ride_type"], ride["rider"]["name"]) == ("xl", "Inês")
    assert promised == f"Book for ${ride['quoted_fare_cents'] / 100:.2f}"

    page.keyboard.press("n")
    page.get_by_label("Caller's number").fill(caller.id)
    page.keyboard.press("Tab")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Inês")
    page.get_by_role("link", name="a ride").click()

    page.get_by_role("button", name="Cancel ride").click()
    page.get_by_role("button", name="Keep it").click()
    assert caller.state()["status"] == "searching"
    page.get_by_role("button", name="Cancel ride").click()
    page.get_by_role("button", name="Yes, cancel it").click()
    expect(ride_status(page)).to_have_text("Cancelled")
    ended = caller.get(f"/v1/rides/{ride['request_id']}").expect()
    assert (ended["reason"], ended["fare_cents"]) == ("operator_cancelled", 0)


def test_a_booking_needs_no_mouse_and_outlives_its_quote(start_city, tabs):
    city = start_city({"clock.rate": 200, "match.give_up_s": 600})
    page = tabs.sign_in(city.operator())
    expect(connection(page)).to_have_text("Live")
    page.keyboard.press("n")
    page.keyboard.type("555 0100")
    page.keyboard.press("Tab")
    for point in STATION, NEARBY:
        page.keyboard.press("Tab")
        page.keyboard.type(f"{point.lat:.5f}, {point.lng:.5f}")
        expect(page.get_by_role("listbox").get_by_role("option")).to_be_visible()
        page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Book for")).to_be_enabled()
    city.let_pass(city.rider().quote()["expires_in_ms"])
    page.keyboard.press("Enter")
    expect(page.get_by_text("No car was found for 5550100.")).to_be_visible()


def test_an_export_has_the_filtered_rides_and_no_formula(city, tabs):
    names = ['=HYPERLINK("x","y")', "@SUM(A1)", 'Zoë "Z", Jr']
    for name in names:
        named_rider(city, name).book().cancel().expect()
    named_rider(city, "Still waiting").book()
    page = tabs.sign_in(city.operator())
    page.get_by_label("Status").select_option("cancelled")
    expect_rows(page, *reversed(names))
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()

    path = download.value.path()
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as sheet:
        saved = {row["rider_name"] for row in csv.DictReader(sheet)}
    assert saved == {"'" + names[0], "'" + names[1], names[2]}


def test_it_says_when_it_is_offline_and_catches_up(city, tabs, start_relay):
    ride = city.rider("before").book()
    relay = start_relay(city)
    page = tabs.sign_in(city.operator(), via=relay.url)
    rows(page).click()
    page.mouse.move(0, 0)  # A list holds still under the pointer.
    expect(ride_status(page)).to_have_text("Searching")
    expect(page.get_by_role("list", name="Map key")).to_have_text("No cars in view")

    relay.cut()
    expect(connection(page)).to_have_text("Offline")
    expect(page.get_by_role("alert")).to_contain_text("The connection is lost")
    ride.cancel().expect()
    city.rider("meanwhile").book(ride_type="xl")
    city.driver(at=STATION)

    relay.mend()
    expect(connection(page)).to_have_text("Live")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(ride_status(page)).to_have_text("Cancelled")
    expect_rows(page, "meanwhile", "before")
    expect(page.get_by_role("list", name="Map key")).to_contain_text("Free")


def test_too_many_cars_are_counted_by_hexagon(city, tabs):
    places = {f"car-{n}": STATION.moved(n // 100 * 50, n % 100 * 50) for n in range(7000)}
    operator = city.operator()
    operator.place(places)
    page = tabs.open(f"{city.url}/#token={operator.token}&at={STATION.lat},{STATION.lng},12")
    key = page.get_by_role("list", name="Map key")
    expect(key).to_contain_text("7,000 cars")
    page.get_by_role("application", name="Map").press("Shift++")
    expect(page).to_have_url(re.compile("/#at=[^&]*,15$"))
    expect(key).to_contain_text("Free")


def test_signing_in_names_what_is_wrong_with_a_token(city, tabs):
    page = tabs.open(city.url)
    entry = page.get_by_label("Link or token")
    for text, fault in [("abc", "not a whole link"), (city.rider().token, "role is rider")]:
        entry.fill(text)
        entry.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(fault)
    entry.fill(f" {city.url}/#token={city.operator().token} ")
    entry.press("Enter")
    expect(connection(page)).to_have_text("Live")
    page.get_by_role("button", name="Sign out").click()
    expect(entry).to_be_visible()


def test_a_token_that_expires_under_the_page_is_named_as_the_cause(city, tabs):
    tabs.expect_errors("401")
    # On a slow machine, a token may expire before its page is live. The next one lasts longer.
    for life_s in (4, 12, 36):
        token = mint(city.secret, "operator", "olga", exp=int(time.time()) + life_s)
        page = tabs.open(f"{city.url}/#token={token}")
        live, cause = (
            connection(page).get_by_text("Live"),
            page.get_by_text("the token has expired"),
        )
        expect(live.or_(cause)).to_be_visible()
        if live.is_visible():
            break
        page.close()
    else:
        pytest.fail("the page never went live")
    expect(cause).to_be_visible(timeout=1000 * (life_s + PATIENCE_S))


def test_without_streets_the_map_says_so_and_goes_to_the_first_car(city, tabs):
    page = tabs.sign_in(city.operator())
    expect(page.get_by_text("This server has no street map")).to_be_visible()
    expect(page.get_by_text("No cars in view")).to_be_visible()
    city.driver(at=STATION)
    expect(page).to_have_url(re.compile("at=.*(,|%2C)14"))
