"""A cluster under load from `flagfall drive`, for a test to break."""

import json
import random
import signal
import subprocess

from harness import BINARY, STATION, ClusterCity, flagfall, wait_until, write_street_grid
from harness.cluster_city import Door
from servers.cluster import environment_without_flagfall
from servers.daemon import tied
from test_monitoring import Scrape

from .probes import Bookings, Pings

CLOCK_RATE = 10  # So that a trip takes seconds. Leases, and all that is timed here, are real time.
DRIVERS = 200
BOOKINGS_PER_S = 5
PATIENCE_S = 90
LIVE = ("scheduled", "searching", "matched", "arrived", "in_progress")
TOLD_FIELDS = ("request_id", "version", "status")

SETTINGS = {
    "clock.rate": CLOCK_RATE,
    # The fleet drives the first. The others keep a test's own people apart from it.
    "city.products": "standard,van,carless,idle",
    # These are as long in real time as they are by default.
    "driver.ttl_ms": 20_000 * CLOCK_RATE,
    "offer.timeout_ms": 15_000 * CLOCK_RATE,
    "match.give_up_s": 300 * CLOCK_RATE,
}


def write_trips(path):
    """Ten minutes' worth of short trips, all over the grid, and so across the border too."""
    luck = random.Random(6)
    rows = ["timestamp,pickup_lat,pickup_lng,dropoff_lat,dropoff_lng"]
    for i in range(600 * BOOKINGS_PER_S):
        north_m, east_m = 200 * luck.randint(-4, 4), luck.uniform(-600, 600)
        ends = (*STATION.moved(north_m, east_m), *STATION.moved(north_m, east_m + 300 * (-1) ** i))
        at_s = 1_700_000_001 + i * CLOCK_RATE // BOOKINGS_PER_S
        rows.append(",".join(map(str, (at_s, *ends))))
    path.write_text("\n".join([*rows, ""]))
    return path


def two_cities(grid):
    """The grid's halves. A drill's own people are in the west."""
    (south, west), (north, east) = STATION.moved(-2000, -2000), STATION.moved(2000, 2000)
    return (
        f"[city.west]\nmap = {grid}\narea = {south},{west},{north},{STATION.lng}\n"
        f"[city.east]\nmap = {grid}\narea = {south},{STATION.lng},{north},{east}\n"
    )


class Drill(ClusterCity):
    """Two nodes that may own the cities and a gateway-only node, all behind HAProxy.

    `databases` and `buses` are lists of servers, the primary first. After a failover, the test sets
    `postgres` to the new primary.
    """

    NODES = {"a": "all", "b": "all", "gateway": "none"}
    BALANCED = None
    SPOT = STATION.moved(east_m=-800)
    JOURNEY = (SPOT, SPOT.moved(north_m=600))

    def __init__(self, databases, buses, kafka, folder, settings=None, cities=2):
        self._folder, self.databases, self.buses = folder, databases, buses
        self.kafka = kafka
        self._city_count = cities
        self._grid = write_street_grid(folder / "grid.osm", blocks=5)
        self.topic = f"events-{folder.name}"
        settings = {**SETTINGS, "log.event_topic": self.topic, **(settings or {})}
        if cities == 1:
            where = {"map_file": self._grid}
            settings["city.name"] = "west"
        else:
            where = {"config": two_cities(self._grid)}
        super().__init__(databases[0], buses[0], kafka, folder, settings, **where)
        self.bookings = self.pings = self._drive = None
        self._told = []

    def start_load(self, *options, ideal=False, urls=None):
        """Returns once trips are ending and others are under way."""
        options = [*options, *(f"--url={url}" for url in urls or [self.url])]
        options += ["--map", self._grid, "--trips", write_trips(self._folder / "trips.csv")]
        options += ["--data", self.data, "--told", self._folder / "drive.told", "--json"]
        options += ["--drivers", DRIVERS, f"--set=sim.ideal={str(ideal).lower()}"]
        with (self._folder / "drive.log").open("w") as log:
            self._drive = subprocess.Popen(
                tied([BINARY, "drive", *options]),
                env=environment_without_flagfall(),
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.wait_for(lambda: len(self.rides("in_progress")) >= 5, "trips to be under way")

    def start_probes(self, through_balancer=False):
        """They come to the gateway-only node, unless HAProxy's checks are to be timed as well."""
        door = self.doors["gateway"]
        if through_balancer:
            door = self.doors["balancer"] = Door(self.url, self._streams)
        self.pings = Pings(self, door)
        self.bookings = Bookings(self, door)
        for probe in (self.pings, self.bookings):
            probe.seconds_to_work(0)

    def wait_for(self, condition, what):
        """For conditions that are costly to check, and that need the load to go on."""

        def check():
            assert self._drive.poll() is None, "`drive` has ended"
            return condition()

        return wait_until(check, what, PATIENCE_S, every_s=0.25)

    def query(self, script, server=None):
        return (server or self.postgres).sql(script, self.database)

    def rides(self, *statuses, server=None):
        """The ids of the fleet's rides with these statuses, or with any, as the store has them."""
        rows = self.query("SELECT id, status FROM rides WHERE product = 'standard'", server)
        return {ride for ride, status in rows if status in statuses or not statuses}

    def owner(self, city="west", among=("a", "b")):
        """Waits for just one of these nodes to say that it owns the city, and returns it."""
        token = self.operator().token

        def find():
            owners = [name for name in among if city in self.nodes[name].owned_cities(token)]
            return len(owners) == 1 and self.nodes[owners[0]]

        return wait_until(find, f"{city} to have an owner", every_s=0.05)

    def other(self, node):
        return self.nodes["b" if node.name == "a" else "a"]

    def bring_back(self, node):
        self.doors[node.name].close()
        node.start()
        self.cluster.balancer.wait_for(node.name)

    def scrape(self, node):
        return Scrape(self.doors[node.name])

    def was_told(self, ride):
        people = {f"{role}_id": ride[role]["id"] for role in ("rider", "driver") if role in ride}
        self._told.append({"type": "ride", **people, **{name: ride[name] for name in TOLD_FIELDS}})

    def see_through(self, trips):
        """The load has run across a fault: these trips end, and new ones in every city."""
        assert trips
        earlier = self.rides()

        def have_ended():
            completed = self.rides("completed")
            cities = {ride.partition("-")[0] for ride in completed - earlier}
            return trips <= completed and len(cities) == self._city_count

        self.wait_for(have_ended, "the trips to end, and new ones too")

    def end_load(self):
        """Winds the load up, and returns drive's report."""
        self._stop_probes()
        self._drive.send_signal(signal.SIGTERM)
        return json.loads(self._drive.communicate(timeout=PATIENCE_S)[0])

    def told(self):
        lines = (self._folder / "drive.told").read_text().splitlines()
        return [*map(json.loads, lines), *self._told]

    def audit_against(self, told, expect_loss=False):
        """No double booking, nothing lost of what clients were told, and nobody stranded."""
        assert told
        path = self._folder / "all.told"
        path.write_text("".join(json.dumps(line) + "\n" for line in told))
        result = flagfall("audit", *self.arguments, "--told", path, "--json")
        assert result.returncode == 0 or expect_loss, result.stdout + result.stderr
        report = json.loads(result.stdout)
        assert report["violations"] == 0 < report["told"]["rides"], report
        assert self.query(f"SELECT id, status FROM rides WHERE status IN {LIVE}") == []
        return report

    def finish(self):
        """Ends the load, checks the promises from both sides, and returns drive's report."""
        report = self.end_load()
        faults = ("violations", "stranded", "unfinished", "failed", "no_drivers_found")
        assert not any(report[fault] for fault in faults), report
        assert report["served"] > 0
        self.audit_against(self.told())
        return report

    def close(self):
        try:
            for node in self.nodes.values():
                node.resume()
            if self._drive:
                self._drive.kill()
                self._drive.communicate()
                print(f"--- drive\n{(self._folder / 'drive.log').read_text()[-10_000:]}")
            self._stop_probes()
        finally:
            super().close()

    def _stop_probes(self):
        try:
            if self.bookings:
                self.bookings.stop()
        finally:
            if self.pings:
                self.pings.stop()

    def _urls(self, valkey, kafka):
        return {
            "FLAGFALL_STORE_URL": self.postgres.url(self.database, *self.databases[1:]),
            "FLAGFALL_BUS_URL": valkey.url(*self.buses[1:]),
            "FLAGFALL_LOG_URL": kafka.url(),
        }
