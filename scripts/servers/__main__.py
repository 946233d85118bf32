"""scripts/cluster: a cluster with traffic, for a person to watch and to break."""

import argparse
import contextlib
import os
import re
import secrets
import signal
import sys
import time
from pathlib import Path
from typing import Any

from . import Cluster, Kafka, Postgres, Valkey
from .cluster import environment_without_flagfall
from .daemon import ROOT, Arguments, Daemon, ServerError, run

BINARY = Path(os.environ.get("FLAGFALL_BIN", ROOT / "build" / "flagfall")).resolve()
NODES = {"a": "all", "b": "all", "gateway": "none"}
PEOPLE = {"Console": "operator", "Rider": "rider", "Driver": "driver"}
FAILOVER_S = 3
RESTART_S = 10


class Traffic(Daemon):
    """`flagfall drive`, in whose folder the settings and the map are kept too."""

    def __init__(self, secret: str) -> None:
        super().__init__()
        self.arguments: Arguments = []
        self.environment = {**environment_without_flagfall(), "FLAGFALL_SECRET": secret}

    def _command(self) -> Arguments:
        return [BINARY, "drive", "--data", self.folder, *self.arguments]

    def _process_options(self) -> dict[str, Any]:
        return {"env": self.environment, "cwd": None}

    def _is_ready(self) -> bool:
        return True


def split_the_town(folder: Path) -> Path:
    """Writes settings that make two cities of the made-up town, which `simulate` leaves behind."""
    simulate: Arguments = [BINARY, "simulate", "--data", folder, "--drivers=1", "--riders=1"]
    run(simulate, env=environment_without_flagfall())
    town = folder / "town.osm"
    points = re.findall(r'lat="([-\d.]+)" lon="([-\d.]+)"', town.read_text())
    lats, lngs = [float(lat) for lat, _ in points], [float(lng) for _, lng in points]
    south, north, west, east = min(lats), max(lats), min(lngs), max(lngs)
    border = round((west + east) / 2, 5)
    path = folder / "flagfall.ini"
    path.write_text(
        f"[city.west]\nmap = {town}\narea = {south},{west},{north},{border}\n"
        f"[city.east]\nmap = {town}\narea = {south},{border},{north},{east}\n"
        "[city.east.fare]\nbase = 400\n"
    )
    return path


class Keeper:
    """Does what systemd, Patroni and Sentinel would: promotes standbys and restarts what died."""

    def __init__(self, servers: dict[str, Daemon], pairs: list[list[Any]]) -> None:
        self._servers = servers
        self._pairs = pairs  # Each of two Postgres or two Valkey, the primary first.
        self._died_s: dict[Daemon, float] = {}
        self._demoted: dict[Daemon, Any] = {}

    def tend(self) -> None:
        for name, server in self._servers.items():
            if server.running:
                continue
            if server not in self._died_s:
                self._died_s[server] = time.monotonic()
                print(f"{name} is down, and starts again in {RESTART_S} s")
            down_s = time.monotonic() - self._died_s[server]
            if down_s >= FAILOVER_S:
                self._fail_over(name, server)
            if down_s >= RESTART_S:
                self._restart(name, server)

    def _fail_over(self, name: str, server: Daemon) -> None:
        for pair in self._pairs:
            if pair[0] is server and pair[1].running:
                pair.reverse()
                pair[0].promote()
                self._demoted[server] = pair
                print(f"the standby of {name} is the primary now")

    def _restart(self, name: str, server: Daemon) -> None:
        pair = self._demoted.get(server)
        if pair and not pair[0].running:
            return
        if pair:
            pair[1].rejoin(pair[0])
            del self._demoted[server]
        else:
            server.start(wait=False)
        del self._died_s[server]
        print(f"{name} is back, as process {server.pid}")


def serve(options: argparse.Namespace, stack: contextlib.ExitStack) -> None:
    print("Starting PostgreSQL, Valkey and Kafka...", file=sys.stderr)
    secret = secrets.token_hex(32)
    traffic = stack.enter_context(contextlib.closing(Traffic(secret)))
    kafka = stack.enter_context(Kafka())
    database = stack.enter_context(Postgres(durable=True))
    standby = stack.enter_context(Postgres(database))
    valkey = stack.enter_context(Valkey())
    replica = stack.enter_context(Valkey(valkey))
    variables = {
        "FLAGFALL_SECRET": secret,
        "FLAGFALL_STORE_URL": database.url("flagfall", standby),
        "FLAGFALL_BUS_URL": valkey.url(replica),
        "FLAGFALL_LOG_URL": kafka.url(),
    }
    config = options.config.resolve() if options.config else split_the_town(traffic.folder)
    cluster = stack.enter_context(Cluster(BINARY, NODES, variables))
    settings = [f"--config={config}", *(f"--set={setting}" for setting in options.set)]
    cluster.start(settings)

    servers: dict[str, Daemon] = {f"node {name}": node for name, node in cluster.nodes.items()}
    servers |= {"PostgreSQL 1": database, "PostgreSQL 2": standby}
    servers |= {"Valkey 1": valkey, "Valkey 2": replica, "Kafka": kafka}
    servers |= {"HAProxy": cluster.balancer}
    if options.drivers:
        traffic.arguments = [*settings, "--url", cluster.balancer.url, "--drivers", options.drivers]
        traffic.start()
        stack.callback(traffic.kill)
        servers["traffic"] = traffic
    describe(cluster, servers, traffic, variables)

    keeper = Keeper(servers, [[database, standby], [valkey, replica]])
    token = sign_in(traffic, "operator")
    owners: dict[str, str] = {}
    while True:
        keeper.tend()
        for name, node in cluster.nodes.items():
            with contextlib.suppress(OSError):  # It is down, or paused.
                for city in node.owned_cities(token, timeout_s=1):
                    if owners.get(city) != name:
                        owners[city] = name
                        print(f"{city} is owned by node {name}")
        time.sleep(0.25)


def sign_in(traffic: Traffic, role: str, *options: str) -> str:
    command: Arguments = [BINARY, "token", "--role", role, "--id", f"guest-{role}", *options]
    return run(command, env=traffic.environment, cwd=traffic.folder).strip()


def describe(
    cluster: Cluster, servers: dict[str, Daemon], traffic: Traffic, variables: dict[str, str]
) -> None:
    print(f"Flagfall is listening on {cluster.balancer.url}\n")
    for page, role in PEOPLE.items():
        print(f"{page:9}{sign_in(traffic, role, '--link', '--listen', cluster.balancer.address)}")
    print(f"\n{'':14}{'process':>8}  {'address':17}log")
    for name, server in servers.items():
        address = "" if server is traffic else server.address
        print(f"{name:14}{server.pid:8}  {address:17}{server.log_path}")
    path = traffic.folder / "environment"
    path.write_text("".join(f"export {name}='{value}'\n" for name, value in variables.items()))
    print(f"\nFor `flagfall audit` and `flagfall token`, first run: . {path}")
    print("Try kill, kill -9, or kill -STOP and -CONT, on any process. Ctrl-C ends them all.\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/cluster", description=__doc__)
    parser.add_argument("--config", type=Path, help="your own cities, in place of the made-up two")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--drivers", type=int, default=200, help="of the traffic; 0 for none")
    options = parser.parse_args()
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    with contextlib.ExitStack() as stack:
        try:
            for ending in endings:
                signal.signal(ending, signal.default_int_handler)
            serve(options, stack)
        except KeyboardInterrupt:
            return 0
        except ServerError as error:
            print(f"cluster: {error}", file=sys.stderr)
        finally:
            for ending in endings:
                signal.signal(ending, signal.SIG_IGN)  # So that the clearing up is finished.
    return 1


sys.exit(main())
