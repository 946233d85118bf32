"""A city finds an owner although a database is slow, where no drill would make it so."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import STATION, ClusterCity, wait_until
from test_monitoring import Scrape

from .probes import until_answered

FAR = STATION.moved(north_m=200_000)


def area(centre):
    return ",".join(map(str, (*centre.moved(-5000, -5000), *centre.moved(5000, 5000))))


class Trio(ClusterCity):
    """The city `far` has a database of its own."""

    NODES = {"a": "all", "b": "all", "c": "all", "gateway": "none"}
    CITIES = (
        f"[city.near]\narea = {area(STATION)}\n"
        f"[city.far]\narea = {area(FAR)}\nstore_url = sqlite:far.db\n"
    )

    @property
    def far_database(self):
        return self._database_names["far.db"]

    def owner(self, city):
        def find():
            [status] = [each for each in self.status() if each["name"] == city]
            node = status["served"] and self.nodes[status["owner"].partition(".")[0]]
            return node and node.running and node

        return wait_until(find, f"{city} to have an owner", every_s=0.05)

    def status(self):
        return self.doors["gateway"].admit(self.operator()).get("/v1/status").expect()["cities"]

    def slow_down(self, table, seconds):
        """In the home database, each INSERT into the table takes this long from now on."""
        self.postgres.sql(
            "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN PERFORM pg_sleep({seconds}); RETURN NULL; END $$;"
            f"CREATE TRIGGER slow BEFORE INSERT ON {table} EXECUTE FUNCTION slow()",
            self.database,
        )


@pytest.fixture
def trio(postgres, valkey, kafka, tmp_path):
    trio = Trio(postgres, valkey, kafka, tmp_path, config=Trio.CITIES)
    try:
        trio.start()
        yield trio
    finally:
        trio.close()


def test_a_load_that_outlasts_the_lease_is_not_taken_away_again(trio):
    owner = trio.owner("far")
    trio.slow_down("people", seconds=2.6)
    owner.kill()
    assert trio.owner("far") is not owner
    owner.start()


def test_a_group_that_was_given_up_on_does_not_hold_its_city(trio):
    trio.slow_down("rides", seconds=600)
    rider = trio.rider()
    assert rider.try_booking(STATION, STATION.moved(east_m=900)).status == 503
    assert until_answered(lambda: rider.get("/v1/rider"))["ride"] is None


def test_a_handover_does_not_wait_for_history_in_another_database(trio):
    owner = trio.owner("near")
    operator = trio.doors["gateway"].admit(trio.operator())
    with (
        ThreadPoolExecutor(20) as threads,
        trio.postgres.locked("rides", trio.far_database, "ACCESS EXCLUSIVE"),
    ):
        for _ in range(19):
            threads.submit(operator.get, "/v1/rides", city="near")

        def waiting():
            return Scrape(trio.doors[owner.name])("queue_depth", city="near", queue="archive")

        wait_until(lambda: waiting() >= 15, "the questions to queue")
        stopping = threads.submit(owner.stop)
        wait_until(lambda: "near goes to" in owner.log or stopping.done(), "the handover")
        assert "near goes to" in owner.log
        assert not stopping.done()
    assert stopping.result() == 0
    owner.start()
