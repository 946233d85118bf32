"""Road times follow the cars on trips. A street crosses a bridge, with a long way round it."""

import pytest

from harness import STATION, ms_of, wait_until
from test_monitoring import Scrape

CARS = 3
USUAL_MPS, BRIDGE_S = 10, 100
PING_MS = 4000
WAITS = "driver.ttl_ms", "driver.en_route_silence_ms", "offer.timeout_ms"
QUICK = dict.fromkeys(WAITS, 3_600_000) | {"match.give_up_s": 3600, "clock.rate": 90}


def east(metres):
    return STATION.moved(east_m=metres)


WEST_BANK, EAST_BANK, FAR_EAST = east(0), east(1000), east(30_000)


@pytest.fixture
def bridge(tmp_path):
    detour = [bank.moved(north_m=1500) for bank in (WEST_BANK, EAST_BANK)]
    points = [east(-1000), WEST_BANK, EAST_BANK, FAR_EAST, *detour]
    lines = ['<osm version="0.6">']
    for node, (lat, lng) in enumerate(points, 1):
        lines.append(f'<node id="{node}" lat="{lat:.7f}" lon="{lng:.7f}"/>')
    for way, nodes in enumerate([(1, 2, 3, 4), (2, 5, 6, 3)], 1):
        refs = "".join(f'<nd ref="{node}"/>' for node in nodes)
        tags = '<tag k="highway" v="primary"/><tag k="maxspeed" v="36"/>'
        lines.append(f'<way id="{way}">{refs}{tags}</way>')
    path = tmp_path / "bridge.osm"
    path.write_text("\n".join([*lines, "</osm>\n"]))
    return path


class Convoy:
    """Cars with riders, which drive 100 m onto the bridge as usual and go on at the given speed."""

    def __init__(self, city, speed_mps):
        self.city = city
        self.speed_mps = speed_mps
        self.drivers = []
        for _ in range(CARS):
            self.drivers.append(city.driver(at=WEST_BANK))
            ride = city.rider().book(WEST_BANK, FAR_EAST)
            taken = self.drivers[-1].take(ride, "arrived", "picked_up")
        self.began_ms = self.due_ms = ms_of(taken["picked_up_at"]) + 1

    def ping_at(self, at_ms):
        driven_s = (at_ms - self.began_ms) / 1000
        metres = min(USUAL_MPS * driven_s, 100 + self.speed_mps * (driven_s - 100 / USUAL_MPS))
        return {**east(metres).json(), "ts": at_ms}

    def drive(self):
        """Catches up with the server's clock. Returns how many minutes' driving it has weighed."""
        stamps = range(self.due_ms, self.city.now_ms(), PING_MS)
        self.due_ms += PING_MS * len(stamps)
        for driver in self.drivers if stamps else []:
            driver.upload([self.ping_at(at_ms) for at_ms in stamps]).expect()
        return Scrape(self.city)("speed_cars_total") / CARS


def trip_s(city, start, end):
    return city.rider().quote(start, end)["duration_s"]


def first_asked(city, drivers):
    ride = city.rider().book(EAST_BANK, FAR_EAST)
    (asked,) = wait_until(lambda: [each for each in drivers if each.state()["offer"]], "an offer")
    ride.cancel().expect()
    return asked


def test_times_and_matches_follow_a_jam_within_three_minutes(start_city, bridge):
    city = start_city(QUICK, map_file=bridge)
    coming = city.driver(at=WEST_BANK)
    awaited = city.rider().book(EAST_BANK, FAR_EAST)
    assert coming.take(awaited)["eta_seconds"] == BRIDGE_S
    convoy = Convoy(city, speed_mps=0.3)
    across, ashore = city.driver(at=WEST_BANK), city.driver(at=east(3000))

    def followed():
        minutes = convoy.drive()
        goes_round = trip_s(city, WEST_BANK, EAST_BANK) >= 4 * BRIDGE_S
        assert goes_round or minutes < 3
        return goes_round

    assert first_asked(city, [across, ashore]) is across
    wait_until(followed, "routes to go round the bridge")
    wait_until(lambda: Scrape(city)("speed_slow_links") == 1, "the update to be counted")
    assert awaited.get()["eta_seconds"] == pytest.approx(4 * BRIDGE_S, abs=15)
    assert first_asked(city, [across, ashore]) is ashore
    assert trip_s(city, EAST_BANK, WEST_BANK) == BRIDGE_S
    assert "roads_slow" in city.log


def test_times_stay_put_where_nothing_is_wrong(start_city, bridge):
    city = start_city(QUICK, map_file=bridge)
    convoy = Convoy(city, USUAL_MPS)
    wait_until(lambda: convoy.drive() >= 2, "two minutes' driving to be weighed")
    metrics = Scrape(city)
    assert metrics("speed_links") > 0
    assert (metrics("speed_changes_total"), metrics("speed_time_ratio")) == (0, 1)
    assert trip_s(city, WEST_BANK, EAST_BANK) == BRIDGE_S


def test_a_jam_changes_nothing_with_live_speeds_off(start_city, bridge):
    city = start_city(QUICK | {"roads.live": False}, map_file=bridge)
    convoy = Convoy(city, speed_mps=0.3)

    def drove_two_minutes():
        assert convoy.drive() == 0
        return convoy.due_ms > convoy.began_ms + 130_000

    wait_until(drove_two_minutes, "two minutes' driving")
    assert trip_s(city, WEST_BANK, EAST_BANK) == BRIDGE_S
