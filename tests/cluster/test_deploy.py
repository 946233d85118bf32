"""The files under deploy/ work together, and scripts/cluster starts what it says."""

import contextlib
import http.client
import json
import os
import re
import secrets
import signal
import ssl
import subprocess
import sys
from pathlib import Path

import websocket

from harness import BINARY, ROOT, STATION, mint, wait_until, write_street_grid
from harness.http import Client
from harness.waiting import PATIENCE_S
from servers import Cluster, Kafka, Postgres
from servers.daemon import tied


def test_a_ride_is_offered_over_tls_with_the_deployed_settings_and_rights(valkey, tmp_path):
    secret = secrets.token_hex(32)
    grid = write_street_grid(tmp_path / "grid.osm", blocks=3)
    with contextlib.ExitStack() as stack:
        kafka = stack.enter_context(Kafka(strict=True))
        kafka.set_up_as_deployed()
        postgres = stack.enter_context(Postgres(tls=True))
        verified = f"?sslmode=verify-full&sslrootcert={postgres.certificate}"
        variables = {
            "FLAGFALL_SECRET": secret,
            "FLAGFALL_STORE_URL": postgres.url() + verified,
            "FLAGFALL_BUS_URL": valkey.url(),
            "FLAGFALL_LOG_URL": kafka.url(),
        }
        example = (ROOT / "deploy/flagfall/flagfall.env").read_text()
        assert re.findall(r"(?m)^\w+", example) == list(variables)
        nodes = {"owner": "all", "gateway": "none"}
        cluster = stack.enter_context(Cluster(BINARY, nodes, variables, tls=True))
        maps = [f"--set=city.{city}.map={grid}" for city in ("porto", "gaia")]
        cluster.start(["--config", ROOT / "deploy/flagfall/flagfall.ini", *maps])
        address = cluster.balancer.address
        trust = ssl.create_default_context(cafile=cluster.balancer.certificate)

        def call(method, path, body=None):
            connection = http.client.HTTPSConnection(address, context=trust, timeout=PATIENCE_S)
            with contextlib.closing(connection):
                token = mint(secret, "rider", "ann")
                connection.request(method, path, body, {"Authorization": f"Bearer {token}"})
                reply = connection.getresponse()
                return reply.status, reply.getheader("Retry-After"), reply.read()

        phone = websocket.create_connection(
            f"wss://{address}/v1/driver/stream?token={mint(secret, 'driver', 'dan')}",
            sslopt={"context": trust},
            timeout=PATIENCE_S,
            http_no_proxy=["127.0.0.1"],
        )
        stack.callback(phone.shutdown)
        phone.send(json.dumps({"type": "location", **STATION.json()}))
        journey = {"pickup": STATION.json(), "destination": STATION.moved(400).json()}
        status, _, ride = call("POST", "/v1/rides", json.dumps(journey))
        assert status == 202
        offer = next(news for news in map(json.loads, phone) if news["type"] == "offer")
        assert offer["trip_request_id"] == json.loads(ride)["request_id"]
        for topic in ("flagfall.events", "flagfall.pings"):
            wait_until(lambda topic=topic: kafka.consume(topic), f"a record in {topic}")
        assert call("GET", "/metrics")[0] == 403

        cluster.end(signal.SIGKILL)
        status, retry_after, problem = call("GET", "/v1/rider")
        assert (status, retry_after, json.loads(problem)["code"]) == (503, "1", "unavailable")


def test_the_cluster_to_try_survives_a_kill_and_leaves_nothing_behind():
    with subprocess.Popen(
        tied([sys.executable, "-u", "-m", "servers", "--drivers=20"], signal.SIGTERM),
        env={**os.environ, "PYTHONPATH": ROOT / "scripts", "FLAGFALL_BIN": BINARY},
        stdout=subprocess.PIPE,
        text=True,
    ) as script:
        said = []

        def read_until(pattern):
            for line in script.stdout:
                said.append(line)
                if found := re.match(pattern, line):
                    return found[1]
            raise AssertionError(f"it ended before {pattern}:\n{''.join(said)}")

        try:
            url = read_until(r"Flagfall is listening on (.+)")
            token = read_until(r"Console .*token=(.+)")
            owner = read_until(r"west is owned by (.+)")
            rows = re.findall(r"(?m)^(.{14}) *(\d+) .* (/.+)/output.log$", "".join(said))
            pids = {name.strip(): int(pid) for name, pid, _ in rows}
            os.kill(pids[owner], signal.SIGKILL)
            read_until(rf"west is owned by (?!{owner})(.+)")
            with contextlib.closing(Client(url)) as client:
                wait_until(
                    lambda: client.call("GET", "/v1/drivers", token=token).json.get("drivers")
                )
        finally:
            script.send_signal(signal.SIGINT)
        assert script.wait(PATIENCE_S) == 0
    assert len(rows) == 10
    for _, pid, folder in rows:
        assert not Path(f"/proc/{pid}").exists() and not Path(folder).exists()
