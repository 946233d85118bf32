"""Tariffs as an operator sets them and a rider pays them."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import ROOT, STATION, flagfall

FLAT = {"fare.base": 1000, "fare.per_km": 0, "fare.per_min": 0}


def amounts(ride):
    """The receipt's lines, which must add up to its total."""
    receipt = ride.receipt()
    lines = {line["item"]: line["amount_cents"] for line in receipt["lines"]}
    assert sum(lines.values()) == receipt["fare_cents"]
    return lines


def served(city, product="standard", **booking):
    driver = city.driver(at=STATION, product=product)
    ride = city.rider().book(ride_type=product, **booking)
    driver.serve(ride)
    return ride


def products(city):
    listed = city.rider().get("/v1/products").expect()["products"]
    return {product["name"]: product for product in listed}


def test_the_manuals_tariff_is_listed_as_it_was_written(start_city):
    ini = re.search(r"```ini\n(.*?)```", (ROOT / "docs/pricing.md").read_text(), re.S)[1]
    settings = {
        f"{section}.{key}": value
        for section, body in re.findall(r"\[(.+)\]([^[]*)", ini)
        for key, value in re.findall(r"(\w+) = (.+)", body)
    }
    listed = products(start_city(settings))
    assert [(name, each["seats"]) for name, each in listed.items()] == [
        ("standard", 4),
        ("xl", 6),
        ("tuk-tuk", 3),
    ]
    assert [each["tariff"]["base_cents"] for each in listed.values()] == [325, 450, 325]
    assert [each["tariff"]["upfront"] for each in listed.values()] == [False, False, True]
    assert [each.get("night_from") for each in listed.values()] == ["22:00", "22:00", None]


def test_each_product_has_its_own_price_and_drivers(start_city):
    city = start_city({**FLAT, "city.products": "car,auto", "product.auto.base": 600})
    city.driver(at=STATION, product="auto")
    car, auto = city.rider().quote(), city.rider().quote(ride_type="auto")
    assert (car["ride_type"], car["fare_cents"], car["eta_seconds"]) == ("car", 1000, None)
    assert (auto["fare_cents"], auto["eta_seconds"]) == (600, 0)


def test_a_short_trip_pays_the_minimum_and_tax_on_it(start_city):
    city = start_city({**FLAT, "fare.minimum": 1500, "fare.tax_percent": 8.5})
    assert amounts(served(city)) == {"base": 1000, "minimum": 500, "tax": 128}


@pytest.mark.parametrize(("currency", "decimals"), [("JPY", 0), ("KWD", 3)])
def test_amounts_are_in_the_currencys_minor_unit(start_city, currency, decimals):
    receipt = served(start_city({**FLAT, "fare.currency": currency})).receipt()
    assert (receipt["currency"], receipt["currency_decimals"]) == (currency, decimals)
    assert receipt["fare_cents"] == 1000


@pytest.mark.parametrize(
    ("upfront", "margin_percent", "basis"),
    [(True, 100, "quote"), (True, 20, "meter"), (False, 100, "meter")],
)
def test_an_upfront_quote_is_the_fare_only_within_its_margin(
    start_city, upfront, margin_percent, basis
):
    city = start_city(
        {**FLAT, "fare.per_km": 100, "fare.upfront": upfront, "fare.margin_percent": margin_percent}
    )
    receipt = served(city).receipt()  # The car never moves, so it is off by 100%.
    assert receipt["quoted_fare_cents"] > 2000
    assert receipt["basis"] == basis
    assert receipt["fare_cents"] == (receipt["quoted_fare_cents"] if basis == "quote" else 1000)


def test_waiting_is_charged_after_the_free_period(start_city):
    city = start_city({**FLAT, "fare.free_wait_s": 2, "fare.wait_per_min": 600, "clock.rate": 5})
    driver, ride = city.driver(at=STATION), city.rider().book()
    driver.take(ride, "arrived")
    city.let_pass(3000)
    driver.step(ride, "picked_up").expect()
    driver.step(ride, "completed").expect()
    paid_s = ride.receipt()["waiting_s"] - 2
    assert paid_s >= 1
    assert amounts(ride) == {"base": 1000, "waiting": 10 * paid_s}


@pytest.mark.parametrize("free_s", [0, 600])
def test_fees_are_owed_only_after_their_free_period(start_city, free_s):
    fees = {"fare.cancel_fee": 300, "fare.no_show_fee": 500, "fare.tax_percent": 10}
    city = start_city({**fees, "fare.free_cancel_s": free_s, "fare.free_wait_s": free_s})
    driver = city.driver(at=STATION)

    cancelled = city.rider().book()
    driver.take(cancelled)
    cancelled.cancel().expect()
    assert amounts(cancelled) == ({} if free_s else {"cancellation": 300, "tax": 30})

    missed = city.rider().book()
    driver.take(missed, "arrived", "no_show")
    assert amounts(missed) == ({} if free_s else {"no_show": 500, "tax": 50})


def test_a_rider_owes_no_fee_without_a_driver_or_for_an_operators_cancellation(start_city):
    city = start_city({"fare.cancel_fee": 300, "fare.free_cancel_s": 0})
    driver = city.driver(at=STATION)

    deserted = city.rider().book()
    driver.take(deserted, "cancelled")
    deserted.cancel().expect()
    assert amounts(deserted) == {}

    withdrawn = city.rider().book()
    driver.take(withdrawn)
    city.operator().post(f"/v1/rides/{withdrawn.id}/cancel").expect()
    assert amounts(withdrawn) == {}


def night_now_in(zone):
    now = datetime.now(UTC).astimezone(ZoneInfo(zone))
    return {
        "fare.night_percent": 25,
        "fare.night_from": f"{now - timedelta(hours=1):%H:%M}",
        "fare.night_until": f"{now + timedelta(hours=1):%H:%M}",
    }


@pytest.mark.parametrize(("zone", "extra"), [("Asia/Kolkata", {"night": 250}), ("UTC", {})])
def test_night_goes_by_the_citys_clock(start_city, zone, extra):
    city = start_city({**FLAT, **night_now_in("Asia/Kolkata"), "city.time_zone": zone})
    assert city.rider().quote()["night"] == bool(extra)
    assert amounts(served(city)) == {"base": 1000, **extra}


def test_a_new_tariff_reprices_no_quote(start_city):
    city = start_city({**FLAT, **night_now_in("UTC")})
    rider = city.rider()
    quote = rider.quote()
    city.settings = {**FLAT, "fare.base": 4000, "fare.currency": "JPY"}
    city.restart()
    driver, ride = city.driver(at=STATION), rider.book(quote_id=quote["quote_id"])
    assert driver.serve(ride)["currency"] == "USD"
    assert amounts(ride) == {"base": 1000, "night": 250}
    assert rider.quote()["fare_cents"] == 4000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[fare]\nper_km = 1.20", "a.ini:2: fare.per_km is in minor units"),
        ("[product.van]\nseats = 8", "a.ini:2: there are settings for product.van"),
        ("[city]\ntime_zone = Lisbon", "a.ini:2: city.time_zone must be an IANA time zone"),
    ],
)
def test_a_wrong_tariff_stops_the_server_before_it_starts(tmp_path, text, cause):
    (tmp_path / "a.ini").write_text(text)
    result = flagfall("serve", "--config", "a.ini", "--listen", "127.0.0.1:0", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.ini"]
