"""The price that a rider sees before booking, and the products that they choose from."""

import pytest

from harness import AIRPORT, STATION, Point, write_street_grid

TARIFF = {"fare.base": 300, "fare.per_km": 100, "fare.per_min": 0, "fare.minimum": 400}
MARKET = STATION.moved(north_m=600, east_m=800)  # 1,000 m as the crow flies, and 1,400 m by road.


@pytest.fixture
def town(start_city, tmp_path):
    return start_city(TARIFF, map_file=write_street_grid(tmp_path / "grid.osm", blocks=5))


def test_a_quote_prices_the_way_by_road(town):
    quote = town.rider().quote(STATION, MARKET)
    assert quote["distance_m"] == pytest.approx(1400, abs=2) and quote["duration_s"] > 60
    assert (quote["fare_cents"], quote["currency"], quote["surge_multiplier"]) == (440, "USD", 1)
    assert quote["expires_in_ms"] == pytest.approx(180_000, abs=1000)
    assert town.rider().quote(STATION, STATION.moved(east_m=200))["fare_cents"] == 400


def test_a_quote_says_how_soon_a_car_could_come(town):
    rider = town.rider()
    assert rider.quote(STATION, MARKET)["eta_seconds"] is None
    driver = town.driver(at=STATION.moved(east_m=-700))
    quote = rider.quote(STATION, MARKET)
    assert driver.state()["offer"] is None and rider.state()["status"] == "idle"

    rider.book(STATION, MARKET, quote_id=quote["quote_id"])
    offer = driver.next_offer()
    assert offer["eta_seconds"] == quote["eta_seconds"] > 30
    assert offer["fare_cents"] == quote["fare_cents"]


def test_booking_without_a_quote_prices_on_the_spot(town):
    booked = town.rider().book(STATION, MARKET).booked
    assert booked["quoted_fare_cents"] == 440
    assert "quote_id" not in booked and "fare_cents" not in booked


def test_a_quote_is_its_riders_alone(city):
    rider = city.rider()
    quote_id = rider.quote()["quote_id"]
    assert city.rider().try_booking(quote_id=quote_id).refusal == (422, "unknown_quote")
    assert rider.try_booking(quote_id=quote_id + "0").refusal == (422, "unknown_quote")
    assert rider.book(quote_id=quote_id).booked["quote_id"] == quote_id


def test_an_altered_quote_is_refused_and_not_repriced(city):
    rider = city.rider()
    quote = rider.quote()
    for field, change in {
        "pickup": {"pickup": STATION.moved(east_m=30)},
        "destination": {"destination": AIRPORT.moved(north_m=5000)},
        "ride_type": {"ride_type": "xl"},
    }.items():
        reply = rider.try_booking(quote_id=quote["quote_id"], **change)
        assert reply.refusal == (422, "quote_mismatch") and field in reply["detail"]
    assert rider.get("/v1/rides")["rides"] == []

    ride = rider.book(quote_id=quote["quote_id"], fare_cents=1, surge_multiplier=0.5)
    assert ride.booked["quoted_fare_cents"] == quote["fare_cents"]


def test_the_points_that_a_quote_gives_back_can_be_booked(city):
    rider = city.rider()
    quote = rider.quote(STATION.moved(1 / 3, 1 / 7), AIRPORT.moved(1 / 9, 1 / 11))
    rider.book(
        *(Point.of(quote[end]) for end in ("pickup", "destination")), quote_id=quote["quote_id"]
    )


def test_an_expired_quote_is_refused_but_its_booking_may_be_repeated(start_city):
    city = start_city({"clock.rate": 100, "match.give_up_s": 3600})
    prompt, slow = city.rider(), city.rider()
    in_time = prompt.quote()["quote_id"]
    ride = prompt.book(key="k", quote_id=in_time)
    too_late = slow.quote()["quote_id"]
    city.let_pass(180_000)

    assert slow.try_booking(quote_id=too_late).refusal == (422, "quote_expired")
    assert slow.state()["ride"] is None
    assert prompt.book(key="k", quote_id=in_time).id == ride.id
    another = prompt.try_booking(key="k", quote_id=prompt.quote()["quote_id"])
    assert another.refusal == (422, "idempotency_key_reused")


def test_a_quote_outlives_a_crash_and_a_rise_in_prices(town):
    rider = town.rider()
    quote = rider.quote(STATION, MARKET)
    town.settings["fare.base"] = 900
    town.restart(kill=True)
    assert rider.quote(STATION, MARKET)["fare_cents"] == 1040

    driver = town.driver(at=STATION)
    ride = rider.book(STATION, MARKET, quote_id=quote["quote_id"])
    assert ride.booked["quoted_fare_cents"] == 440
    driver.serve(ride)
    assert ride.receipt()["lines"][0] == {"item": "base", "amount_cents": 300}


def test_a_journey_that_cannot_be_booked_is_not_quoted(town):
    rider = town.rider()
    assert rider.try_quote(STATION, AIRPORT).refusal == (422, "off_map")
    swapped = Point(STATION.lng, STATION.lat)
    assert rider.try_quote(swapped, MARKET).refusal == (422, "swapped_coordinates")
    assert rider.try_quote(STATION, MARKET, ride_type="boat").refusal == (422, "unknown_product")
    assert rider.post("/v1/quotes", {"pickup": STATION.json()})["detail"].startswith("destination")


def test_an_operator_quotes_for_a_caller(city):
    operator, journey = city.operator(), {"pickup": STATION.json(), "dropoff": AIRPORT.json()}
    assert operator.post("/v1/quotes", journey)["detail"].startswith("rider_id is required")
    quote = operator.post("/v1/quotes", journey, rider_id="caller").expect()
    city.rider("caller").book(quote_id=quote["quote_id"])


@pytest.fixture
def bengaluru(start_city):
    return start_city(
        {
            "city.products": "car,auto",
            "city.time_zone": "Asia/Kolkata",
            "fare.currency": "INR",
            "fare.per_km": 1800,
            "product.auto.per_km": 1100,
            "product.auto.seats": 3,
            "product.auto.upfront": True,
        }
    )


def test_each_product_has_its_seats_and_its_price(bengaluru):
    rider = bengaluru.rider()
    menu = rider.get("/v1/products").expect()
    assert menu["time_zone"] == "Asia/Kolkata"
    assert [(p["name"], p["seats"], p["tariff"]["per_km_cents"]) for p in menu["products"]] == [
        ("car", 4, 1800),
        ("auto", 3, 1100),
    ]
    car, auto = rider.quote(), rider.quote(ride_type="auto")
    assert (car["ride_type"], car["currency"], car["upfront"]) == ("car", "INR", False)
    assert auto["upfront"]
    assert car["fare_cents"] - auto["fare_cents"] == pytest.approx(0.7 * car["distance_m"], abs=1)


def test_each_product_has_its_own_drivers(bengaluru):
    rider, car = bengaluru.rider(), bengaluru.driver(at=STATION)
    assert rider.quote(ride_type="auto")["eta_seconds"] is None
    auto = bengaluru.driver(at=STATION.moved(east_m=1500), product="auto")
    quote = rider.quote(ride_type="auto")
    assert quote["eta_seconds"] > rider.quote()["eta_seconds"]

    ride = rider.book(quote_id=quote["quote_id"])  # The quote names the product.
    assert auto.take(ride)["ride_type"] == "auto"
    assert car.state()["offer"] is None
