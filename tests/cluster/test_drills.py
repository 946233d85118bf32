"""The drills: each breaks a cluster under load, asserts the promises, and reports its times.

docs/cluster.md gives their method.
"""

import http.client
import json
import re
import time
from pathlib import Path

import pytest

from harness import STATION, Ride, at_once, wait_until

from .drill import CLOCK_RATE
from .probes import insist, until_answered

pytestmark = pytest.mark.drill

KAFKA_DOWN_S = 60
BATCH = 1000


def seconds(span_s):
    return f"{span_s:.2f} s"


def resident_mb(node):
    status = Path(f"/proc/{node.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+) kB", status)[1]) / 1024


def batch_of_pings(number, around):
    """A request's body, for cars that stand still in a row."""
    pings = [
        {"driver_id": f"extra-{number}-{i}", **around.moved(5 * number, i).json()}
        for i in range(BATCH)
    ]
    return json.dumps({"pings": pings}).encode()


def test_kill_valkey_and_stop_kafka_for_a_minute(start_drill, record_property):
    drill = start_drill({"driver.ttl_ms": 1_000_000}, cities=1, own_bus_and_log=True)
    valkey, replica = drill.buses
    drill.start_load()
    drill.start_probes()
    owner = drill.owner()
    drill.wait_for(lambda: drill.kafka.consume(drill.topic), "the first events in the topic")
    before_mb = resident_mb(owner)
    drill.kafka.stop()
    stopped_s = time.monotonic()

    trips = drill.rides("in_progress")
    valkey.kill()
    killed_s = time.monotonic()
    wait_until(lambda: drill.bookings.failures(killed_s), "a booking to be refused")
    promoted_s = time.monotonic()
    replica.promote()
    record_property(
        "bookings work after the promotion", seconds(drill.bookings.seconds_to_work(promoted_s))
    )
    valkey.rejoin(replica)
    drill.see_through(trips)

    # The fleet alone would not fill the log's queue in a minute.
    owner = drill.owner()
    operator = drill.doors[owner.name].admit(drill.operator())
    pings = batch_of_pings(0, STATION.moved(north_m=20_000))

    def flood_until_dropped(count):
        def dropped():
            insist(lambda: operator.post("/v1/driver/locations", pings)).expect()
            return drill.scrape(owner)("log_dropped_total", kind="ping") >= count

        wait_until(dropped, "the log to drop pings", patience_s=120, every_s=0)
        return resident_mb(owner)

    full_mb = flood_until_dropped(1)
    overfull_mb = flood_until_dropped(400_000)
    assert overfull_mb - full_mb < 20  # To keep them would take 60 MB and more.
    record_property(
        "the owner's memory",
        f"{before_mb:.0f} MB before, {full_mb:.0f} MB with the log's queue full, "
        f"{overfull_mb:.0f} MB 400,000 pings later",
    )

    drill.wait_for(lambda: time.monotonic() - stopped_s >= KAFKA_DOWN_S, "the minute to pass")
    drill.kafka.start()
    back_s = time.monotonic()

    def stored_events():
        return {row[0] for row in drill.query("SELECT id FROM events WHERE type LIKE 'ride.%'")}

    def wait_for_topic(events):
        def has_them():
            records = drill.kafka.consume(drill.topic)
            return events <= {json.loads(record["payload"])["id"] for record in records}

        wait_until(has_them, "every ride event to reach the topic", patience_s=90, every_s=0.25)

    backlog = stored_events()
    wait_for_topic(backlog)
    caught_up_s = time.monotonic() - back_s
    record_property(f"all {len(backlog)} ride events are in Kafka after", seconds(caught_up_s))
    drill.finish()
    wait_for_topic(stored_events())


def test_kill_the_owner(start_drill, record_property):
    drill = start_drill()
    drill.start_load()
    drill.start_probes()
    gateway = drill.doors["gateway"]
    driver = gateway.admit(drill.driver(at=drill.SPOT, product="van"))
    rider = gateway.admit(drill.rider())
    ride = rider.book(*drill.JOURNEY, ride_type="van")
    drill.was_told(driver.take(ride, "arrived", "picked_up"))
    streams = [rider.follow(ride), driver.connect()]

    owner = drill.owner()
    trips = drill.rides("in_progress")
    owner.kill()
    killed_s = time.monotonic()
    record_property("bookings work after", seconds(drill.bookings.seconds_to_work(killed_s)))
    assert drill.owner(among=[drill.other(owner).name])

    for stream in streams:
        assert stream.next("state")["ride"]["status"] == "in_progress"
    drill.was_told(until_answered(lambda: driver.step(ride, "completed")))
    streams[0].next("ride", status="completed")

    drill.bring_back(owner)
    drill.see_through(trips)
    assert drill.finish()["reconnects"] > 0


class Letter:
    """A request that has been sent, and whose answer is read later."""

    def __init__(self, node, person, method, path, body=None):
        self._connection = http.client.HTTPConnection(node.address, timeout=30)
        headers = {"Authorization": f"Bearer {person.token}", "Content-Type": "application/json"}
        self._connection.request(method, path, body and json.dumps(body), headers)

    def answer(self):
        try:
            reply = self._connection.getresponse()
            return reply.status, json.load(reply)
        finally:
            self._connection.close()


def test_pause_the_owner_past_its_lease_and_wake_it(start_drill, record_property):
    drill = start_drill()
    drill.start_load()
    drill.start_probes()
    owner = drill.owner()
    heir = drill.other(owner)
    old, gateway = drill.doors[owner.name], drill.doors["gateway"]

    # What the owner knows as it falls asleep, and says when asked.
    driver = gateway.admit(drill.driver(at=drill.SPOT, product="van"))
    leaver, latecomer = gateway.admit(drill.rider()), gateway.admit(drill.rider())
    left = leaver.book(*drill.JOURNEY, ride_type="van")
    offer = old.admit(driver).next_offer()
    assert old.admit(leaver).state()["ride"]["status"] == "searching"
    assert old.admit(latecomer).state()["ride"] is None
    stream = old.admit(leaver).follow(left)
    trips = drill.rides("in_progress")
    owner.pause()
    paused_s, said = time.monotonic(), len(owner.log)

    # None of which stays true.
    record_property("bookings work after", seconds(drill.bookings.seconds_to_work(paused_s)))
    drill.owner(among=[heir.name])
    drill.was_told(until_answered(left.cancel))
    booking = {"ride_type": "carless", "key": "late"}
    late = Ride(latecomer, until_answered(lambda: latecomer.try_booking(*drill.JOURNEY, **booking)))
    drill.was_told(late.booked)
    west = "FROM events WHERE city = 'west'"
    [[epoch, last_event]] = drill.query(f"SELECT max(epoch), max(position) {west}")

    pickup, destination = drill.JOURNEY
    journey = {"pickup": pickup.json(), "destination": destination.json(), "ride_type": "carless"}
    respond = f"/v1/driver/offers/{offer['offer_id']}/respond"
    questions = [
        ((leaver, "GET", f"/v1/rides/{left.id}"), 200, lambda ride: ride["status"] == "cancelled"),
        ((leaver, "GET", "/v1/rider"), 200, lambda state: state["ride"] is None),
        ((latecomer, "GET", "/v1/rider"), 200, lambda state: state["ride"] is not None),
        ((driver, "GET", "/v1/driver"), 200, lambda state: state["offer"] is None),
        ((driver, "POST", respond, {"response": "accept"}), 409, lambda problem: True),
        ((latecomer, "POST", "/v1/rides", journey), 409, lambda problem: True),
    ]

    def all_are_answered(letters):
        """It may say that it does not know, and otherwise only what is true now."""
        answers = [letter.answer() for letter in letters]
        for (status, body), (asked, true_status, is_true) in zip(answers, questions, strict=True):
            assert status == 503 or (status == true_status and is_true(body)), (asked[1:], body)
        return all(status != 503 for status, _ in answers)

    def ask():
        return [Letter(owner, *asked) for asked, _, _ in questions]

    # These lie in its sockets, and so are the first things that it sees on waking. Valkey stands
    # still meanwhile, so that only the store can tell it of its heir.
    waiting = ask()
    drill.buses[0].pause()
    try:
        owner.resume()
        woken_s = time.monotonic()
        wait_until(lambda: "standing_by" in owner.log[said:], "the old owner to find out")
    finally:
        drill.buses[0].resume()
    all_are_answered(waiting)
    wait_until(lambda: all_are_answered(ask()), "the old owner to pass questions on")
    record_property("the woken node answers again after", seconds(time.monotonic() - woken_s))
    assert stream.next("state")["ride"]["status"] == "cancelled"

    drill.was_told(until_answered(late.cancel))
    drill.see_through(trips)
    drill.finish()
    assert drill.query(f"SELECT id {west} AND position > {last_event} AND epoch < {epoch}") == []


def test_kill_the_database_leader_promote_the_standby_and_bring_it_back(
    start_drill, record_property
):
    drill = start_drill()
    leader, standby = drill.databases
    drill.start_load()
    drill.start_probes()
    car = drill.driver(at=drill.SPOT, product="van")
    trips = drill.rides("in_progress")
    leader.kill()
    killed_s = time.monotonic()

    # For longer than a lease, bookings are refused while pings go on, through HAProxy too.
    wait_until(lambda: len(drill.bookings.failures(killed_s)) >= 30, "bookings to be refused")
    assert drill.bookings.failures(killed_s) == drill.bookings.since(killed_s)
    moved = drill.SPOT.moved(north_m=50)
    car.move(moved)
    [seen] = drill.operator().nearby(moved, product="van")
    assert seen["distance_m"] < 1

    promoted_s = time.monotonic()
    standby.promote()
    record_property("PostgreSQL's promotion takes", seconds(time.monotonic() - promoted_s))
    drill.postgres = standby
    recovery_s = drill.bookings.seconds_to_work(promoted_s)
    record_property("bookings work after the order to promote", seconds(recovery_s))
    leader.rejoin(standby)
    drill.see_through(trips)
    drill.finish()
    assert drill.pings.failures() == []
    record_property("the slowest ping", seconds(drill.pings.slowest_s()))
    wait_until(lambda: drill.rides(server=leader) == drill.rides(), "the old leader to follow")


def test_a_fifth_of_all_bookings_want_one_car(start_drill, record_property):
    crowd, rounds = 10, 2
    drill = start_drill(cities=1)
    drill.start_load(urls=[drill.nodes[name].url for name in ("a", "b")])
    doors = [drill.doors["a"], drill.doors["b"]]
    # Along one street, so that the order by road is the order by distance.
    places = [drill.SPOT.moved(east_m=50 + 100 * i) for i in range(crowd + 3)]
    vans = [drill.driver(product="van") for _ in places]
    slowest_s = 0

    for round_number in range(1, rounds + 1):
        others = 4 * crowd * round_number
        drill.wait_for(lambda others=others: len(drill.rides()) >= others, "the other bookings")
        for van, place in zip(vans, places, strict=True):
            van.move(place, heading=270)
        riders = [doors[i % 2].admit(drill.rider()) for i in range(crowd)]
        nearest = drill.operator().nearby(drill.SPOT, product="van")
        assert [car["driver_id"] for car in nearest] == [van.id for van in vans]

        began_s = time.monotonic()
        rides = at_once(lambda rider: rider.book(*drill.JOURNEY, ride_type="van"), riders)
        offers = [van.next_offer() for van in vans[:crowd]]
        slowest_s = max(slowest_s, time.monotonic() - began_s)
        rides = {ride.id: ride for ride in rides}
        assert sorted(offer["trip_request_id"] for offer in offers) == sorted(rides)
        assert [van.state()["offer"] for van in vans[crowd:]] == [None] * 3

        # The nearest car accepts through both nodes at once.
        replies = at_once(lambda door, first=offers[0]: door.admit(vans[0]).accept(first), doors)
        assert 200 in {reply.status for reply in replies} <= {200, 409}
        for van, offer in zip(vans[1:], offers[1:], strict=False):
            van.accept(offer).expect()
        for van, offer in zip(vans, offers, strict=False):
            ride = rides[offer["trip_request_id"]]
            assert ride.get()["driver"]["id"] == van.id
            drill.was_told(ride.get())
            drill.was_told(ride.cancel().expect())

    wanting = crowd * rounds
    record_property("bookings that wanted the car", f"{wanting} of {wanting + len(drill.rides())}")
    record_property(f"{crowd} riders all have a car on offer after", seconds(slowest_s))
    drill.finish()


def test_pings_triple(start_drill, record_property):
    batches_per_s, phase_s = 10, 4
    drill = start_drill({"match.window_ms": 1000 * CLOCK_RATE}, cities=1)
    # Beyond the reach of any rider, or these cars would get offers that nobody answers.
    far_away = STATION.moved(north_m=20_000)
    batches = [batch_of_pings(number, far_away) for number in range(30)]
    operator = drill.operator()
    for batch in batches:
        until_answered(lambda batch=batch: operator.post("/v1/driver/locations", batch))
    drill.start_load(ideal=True)
    owner = drill.owner()
    trips = drill.rides("in_progress")

    def read():
        metrics = drill.scrape(owner)
        names = ("match_latency_seconds_sum", "match_latency_seconds_count")
        return time.monotonic(), metrics("pings_total", outcome="accepted"), *map(metrics, names)

    # In turns, so that a drift in the traffic or in the machine falls on both alike.
    totals = {1: [0] * 4, 3: [0] * 4}
    for factor in (1, 3, 3, 1):
        before = read()
        for tick in range(batches_per_s * phase_s):
            due_s = before[0] + tick / batches_per_s
            wait_until(lambda due_s=due_s: time.monotonic() >= due_s, "the next batch's turn")
            first = tick % 10 * factor
            for batch in batches[first : first + factor]:
                assert operator.post("/v1/driver/locations", batch).expect()["rejected"] == []
        after = read()
        assert after[1] - before[1] >= factor * BATCH * batches_per_s * phase_s
        totals[factor] = [t + a - b for t, a, b in zip(totals[factor], after, before, strict=True)]

    latencies = []
    for span_s, pings, latency_s, matches in totals.values():
        assert matches > 0
        latencies.append(1000 * latency_s / matches / CLOCK_RATE)
        record_property(
            f"mean match latency at {pings / span_s:,.0f} pings a second",
            f"{latencies[-1]:.0f} ms, over {matches:.0f} rides",
        )
    record_property("the change", f"{latencies[1] / latencies[0] - 1:+.0%}")
    drill.see_through(trips)
    drill.finish()


def test_lose_a_site_with_a_standby_that_lags(start_drill, record_property):
    drill = start_drill(cities=1, synchronous=False)
    leader, standby = drill.databases
    drill.start_load("--expect-loss", ideal=True)
    standby.cut_off()
    replicated = drill.rides(server=standby)
    finished = drill.wait_for(
        lambda: drill.rides("completed") - replicated, "a whole ride that the standby lacks"
    )

    owner = drill.owner()
    owner.kill()
    in_progress = "SELECT id, rider_id, driver_id FROM rides WHERE status = 'in_progress'"
    trips = {ride: people for ride, *people in drill.query(in_progress)}
    before_the_loss = drill.rides()
    leader.kill()
    missing = set(trips) - drill.rides(server=standby)
    assert missing

    promoted_s = time.monotonic()
    standby.promote()
    drill.postgres = standby
    drill.wait_for(lambda: missing <= drill.rides(), "the phones to bring their trips back")
    record_property("trips in progress", f"{len(trips)}, {len(missing)} unknown to the standby")
    record_property("all are rebuilt after", seconds(time.monotonic() - promoted_s))
    drill.bring_back(owner)
    drill.see_through(set(trips))
    report = drill.end_load()
    assert report["violations"] == report["stranded"] == 0 < report["restored"], report

    stored = {r: people for r, *people in drill.query("SELECT id, rider_id, driver_id FROM rides")}
    assert {ride: stored[ride] for ride in trips} == trips
    rebuilt = "SELECT rides.id FROM events JOIN rides ON number = ride_number WHERE type = "
    restored = [ride for [ride] in drill.query(rebuilt + "'ride.restored'")]
    assert missing <= set(restored) and len(restored) == len(set(restored))

    # A standby that lags does lose what no driver's phone holds, such as a ride that is over.
    lost = set(drill.audit_against(drill.told(), expect_loss=True)["told"]["lost_rides"])
    assert finished <= lost <= before_the_loss - set(trips)
    record_property("other rides that lost a change", len(lost))


def test_a_rolling_upgrade_fails_no_request_and_no_ride(start_drill, record_property):
    drill = start_drill({"driver.ttl_ms": 1_000_000, "cluster.drain_ms": 2000})
    drill.start_load(ideal=True)
    drill.start_probes(through_balancer=True)
    parked = drill.driver(at=drill.SPOT, product="van")  # It pings this once.
    trips = drill.rides("in_progress")

    first = drill.owner()
    for node in (first, drill.other(first), drill.nodes["gateway"]):
        assert node.stop() == 0
        assert drill.owner(among=[name for name in "ab" if name != node.name])
        [car] = drill.operator().nearby(drill.SPOT, product="van")
        assert car["driver_id"] == parked.id
        drill.bring_back(node)

    drill.see_through(trips)
    report = drill.finish()
    assert report["reconnects"] > 0
    assert report["unavailable"] == report["connection_errors"] == report["other_errors"] == 0
    assert drill.bookings.failures() == drill.pings.failures() == []
    record_property("the slowest booking", seconds(drill.bookings.slowest_s()))
