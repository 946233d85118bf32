"""/metrics tells what was done, and the files under deploy/ fit it."""

import json
import re
import subprocess

import pytest
import yaml

from harness import AIRPORT, ROOT, STATION, ms_of, wait_until
from test_storage import store_failing

PROMETHEUS = ROOT / "deploy/prometheus"
DASHBOARD = json.loads((ROOT / "deploy/grafana/flagfall.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
SAMPLE = re.compile(r"^flagfall_(\w+)(?:{(.*)})? (.+)$", re.M)
LASTING = {"driver.ttl_ms": 600_000, "offer.timeout_ms": 600_000}


class Scrape:
    def __init__(self, city):
        self.text = city.call("GET", "/metrics").expect()
        self.samples = [
            (name, dict(re.findall(r'(\w+)="([^"]*)"', labels)), float(value))
            for name, labels, value in SAMPLE.findall(self.text)
        ]

    def __call__(self, name, **labels):
        (value,) = (v for n, own, v in self.samples if n == name and labels.items() <= own.items())
        return value

    def by(self, name, label):
        """Leaves out the zeros."""
        return {own[label]: value for n, own, value in self.samples if n == name and value}


def scrape_when(city, condition):
    return wait_until(lambda: condition(metrics := Scrape(city)) and metrics, "the metrics")


def heat_a_cell(city):
    """Searches at the station and, less, at the airport, until a whole interval has seen it."""
    operator = city.operator()

    def searched(metrics):
        for place in [STATION] * 9 + [AIRPORT]:
            operator.nearby(place)
        return metrics.by("hot_cell_qps", "cell")

    return scrape_when(city, searched)


def test_rides_offers_and_drivers_are_counted(start_city):
    city = start_city({**LASTING, "city.name": "porto"})
    refuser, driver = (
        city.driver("refuser", at=STATION),
        city.driver("taker", at=STATION.moved(500)),
    )
    city.driver("resting").go("offline")
    city.driver("unheard", name="Ana")
    ride = city.rider("passenger").book()
    refuser.reject(refuser.next_offer()).expect()
    driver.serve(ride)
    withdrawn = city.rider().book()
    refuser.next_offer()
    withdrawn.cancel().expect()
    refuser.take(city.rider().book(), "arrived")
    city.rider().book(AIRPORT, STATION)

    metrics = Scrape(city)
    assert metrics("bookings_total", city="porto") == 4 and metrics("rides_searching") == 1
    assert metrics.by("rides_total", "outcome") == {"completed": 1, "cancelled": 1}
    assert metrics.by("offers_total", "outcome") == {"accepted": 2, "rejected": 1, "withdrawn": 1}
    assert (metrics("driver_claims_total"), metrics("driver_claim_conflicts_total")) == (4, 0)
    assert metrics.by("drivers", "state") == {"free": 1, "waiting": 1, "offline": 1, "silent": 1}
    assert metrics("match_latency_seconds_count") == 3 <= metrics("match_batch_seconds_count")
    assert metrics("commit_latency_seconds_count") >= 12
    assert metrics("commit_latency_seconds_sum") > 0 == metrics("commit_failures_total")
    for name in ("refuser", "taker", "resting", "unheard", "passenger", ride.id):
        assert name not in metrics.text

    written = scrape_when(city, lambda metrics: not metrics.by("queue_depth", "queue"))
    assert written("log_written_total", kind="ping") == 2
    assert written.by("log_dropped_total", "kind") == {}


def test_a_search_that_gets_no_offer_counts_as_slow(start_city):
    city = start_city({"clock.rate": 100, "match.give_up_s": 20})
    ride = city.rider().book().wait_for("no_drivers_found")
    metrics = Scrape(city)
    searched_s = (ms_of(ride["ended_at"]) - ms_of(ride["requested_at"])) / 1000
    assert metrics("match_latency_seconds_sum") == pytest.approx(searched_s)
    assert metrics("match_latency_seconds_bucket", le="15") == 0
    assert metrics("match_latency_seconds_bucket", le="+Inf") == 1


def test_pings_are_counted_and_live_ones_are_timed(city):
    now_ms = city.now_ms()
    late, away = city.driver(), city.driver()
    late.ping(STATION, ts=now_ms - 16_000).expect()
    late.ping(STATION, ts=now_ms - 200_000).expect()
    late.ping(AIRPORT).expect()
    late.ping(STATION, ts=now_ms + 3_600_000).expect()
    away.upload([{**STATION.json(), "ts": now_ms - 60_000}]).expect()
    away.go("offline")
    away.ping(STATION).expect()
    taken_s = (city.now_ms() - now_ms) / 1000

    metrics = Scrape(city)
    outcomes = {"accepted": 2, "stale": 1, "jump": 1, "future": 1, "offline": 1}
    assert metrics.by("pings_total", "outcome") == outcomes
    buckets = metrics.by("location_ingestion_lag_seconds_bucket", "le")
    assert [buckets[bound] for bound in ("0.1", "15", "120", "300", "+Inf")] == [1, 1, 2, 3, 3]
    assert 216 <= metrics("location_ingestion_lag_seconds_sum") <= 216 + 2 * taken_s


def test_searches_replies_and_connections_are_counted(city):
    rider = city.rider()
    for _ in range(3):
        rider.nearby(STATION)
    assert rider.get("/v1/drivers/nearby", **STATION.json(), product="boat").status == 422
    assert rider.get("/v1/stats").status == 403
    stream = city.driver().connect()

    metrics = Scrape(city)
    assert metrics("geo_index_query_seconds_count") == 3
    assert metrics("geo_index_query_seconds_sum") > 0
    assert metrics.by("http_responses_total", "class") == {"1xx": 1, "2xx": 3, "4xx": 2}
    assert metrics.by("connections", "kind") == {"http": 1, "stream": 1}
    assert metrics.by("build_info", "version") == {rider.get("/v1/status")["version"]: 1}
    stream.close()
    scrape_when(city, lambda metrics: metrics.by("connections", "kind") == {"http": 1})


def test_a_busy_cell_is_named_and_a_lone_car_is_not(start_city):
    city = start_city({**LASTING, "clock.rate": 10})
    driver = city.driver()

    def after_one_ping():
        driver.move(STATION)
        city.wait_until_ms((city.now_ms() // 10_000 + 1) * 10_000)
        metrics = Scrape(city)
        return metrics("traffic_qps") > 0 and metrics

    metrics = wait_until(after_one_ping, "a scrape in the interval after a ping's")
    assert metrics("traffic_qps") == 1  # One ping in 10 s of the city's, which are one real one.
    assert metrics.by("hot_cell_qps", "cell") == {}

    metrics = heat_a_cell(city)
    assert 0.7 <= metrics("hot_cell_qps", cell="8839220f17fffff") / metrics("traffic_qps") <= 1


def test_the_metrics_answer_while_the_store_fails(city):
    assert Scrape(city)("store_up") == 1
    with store_failing(city):
        assert city.rider().try_booking().status == 503
        city.driver(at=AIRPORT)
        metrics = Scrape(city)
        assert (metrics("store_up"), metrics("commit_failures_total")) == (0, 1)
        assert (metrics("bookings_total"), metrics("drivers", state="free")) == (0, 1)
        assert metrics("http_responses_total", **{"class": "5xx"}) == 1
    assert Scrape(city)("store_up") == 1


def test_each_of_several_cities_has_its_own_samples(start_city):
    realm = start_city(config="[city.porto]\narea = 41,-9,42,-8\n[city.faro]\narea = 37,-8,38,-7\n")
    realm.rider().book()
    metrics = Scrape(realm)
    assert metrics.by("bookings_total", "city") == {"porto": 1}
    assert metrics.by("city_owned", "city") == {"porto": 1, "faro": 1}
    assert metrics("city_tenure", city="faro", state="serving") == 1
    assert metrics("bus_up") == 1 and metrics("bus_sent_total") > 0
    families = re.findall(r"^# TYPE (\w+)", metrics.text, re.M)
    assert len(families) == len(set(families))


def test_the_alerts_and_the_dashboard_use_only_what_exists(start_city):
    metrics = heat_a_cell(start_city({"clock.rate": 10}))
    rules = yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"][0]["rules"]
    for query in QUERIES + [rule["expr"] for rule in rules]:
        used = re.findall(r"flagfall_(\w+)(?:{(.*?)})?", query)
        grouped = {
            label for labels in re.findall(r"by \((.*?)\)", query) for label in labels.split(", ")
        }
        assert used, query
        labels = {"instance"}  # Prometheus adds it to every sample.
        for name, selector in used:
            samples = [own for n, own, _ in metrics.samples if n == name]
            assert samples, f"there is no flagfall_{name}"
            labels.update(*samples)
            for label, values in re.findall(r'(\w+)[=!~]+"([\w|]+)"', selector):
                assert set(values.split("|")) <= {own[label] for own in samples}, query
        assert grouped <= labels, query


def test_the_manual_lists_every_metric_and_alert(city):
    manual = (ROOT / "docs/monitoring.md").read_text()
    served = re.findall(r"^# TYPE flagfall_(\w+) (\w+)$", Scrape(city).text, re.M)
    assert re.findall(r"^\| `(\w+)` \| (counter|gauge|histogram) \|", manual, re.M) == served
    alerts = re.findall(r"alert: (\w+)", (PROMETHEUS / "alerts.yml").read_text())
    assert re.findall(r"^\| `(Flagfall\w+)` \|", manual, re.M) == alerts
    tested = re.findall(r"alertname: (\w+)", (PROMETHEUS / "alerts_test.yml").read_text())
    assert set(tested) == set(alerts)


def promtool(*arguments, text=None):
    """scripts/test --all puts it on the PATH."""
    result = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
def test_promtool_accepts_the_metrics(start_city):
    city = start_city({**LASTING, "clock.rate": 10})
    city.driver(at=STATION).serve(city.rider().book())
    promtool("check", "metrics", text=heat_a_cell(city).text)


@pytest.mark.slow
def test_each_alert_fires_when_it_should_and_only_then():
    promtool("check", "config", PROMETHEUS / "prometheus.yml")
    promtool("test", "rules", PROMETHEUS / "alerts_test.yml")


@pytest.mark.slow
def test_promtool_accepts_the_dashboards_queries(tmp_path):
    rules = [
        {"record": f"panel_{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(QUERIES)
    ]
    (tmp_path / "panels.yml").write_text(yaml.dump({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "panels.yml")
