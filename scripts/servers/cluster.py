"""Flagfall's own nodes, and a cluster of them behind HAProxy."""

import contextlib
import http.client
import json
import os
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from .daemon import Arguments, Daemon
from .haproxy import HAProxy


def environment_without_flagfall() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("FLAGFALL_")}


class Node(Daemon):
    """`flagfall serve`, with a data folder of its own. It has started once it passes /readyz."""

    def __init__(self, binary: Path, name: str, cities: str, variables: Mapping[str, str]) -> None:
        super().__init__()
        self.name = name
        self.url = f"http://{self.address}"
        self.arguments: Arguments = []
        self._binary, self._cities, self._variables = binary, cities, variables

    def get(self, path: str, token: str = "", timeout_s: float = 30) -> tuple[int, str]:
        connection = http.client.HTTPConnection(self.address, timeout=timeout_s)
        with contextlib.closing(connection):
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def owned_cities(self, token: str, timeout_s: float = 30) -> list[str]:
        _, text = self.get("/v1/status", token, timeout_s)
        return [city["name"] for city in json.loads(text).get("cities", []) if city["owned"]]

    def _command(self) -> Arguments:
        own = ["--data", str(self.folder / "data"), "--listen", self.address]
        own += [f"--set=cluster.node={self.name}", f"--set=cluster.cities={self._cities}"]
        return [self._binary, "serve", *self.arguments, *own]

    def _process_options(self) -> dict[str, Any]:
        return {"env": {**environment_without_flagfall(), **self._variables}, "cwd": None}

    def _is_ready(self) -> bool:
        try:
            return self.get("/readyz")[0] == 200
        except OSError:
            return False


class Cluster:
    """Nodes, given as {name: cluster.cities}, of which HAProxy sends clients to `balanced`, or all.

    The variables are FLAGFALL_SECRET and the servers' URLs, which stay off the command line.
    """

    def __init__(
        self,
        binary: Path,
        nodes: Mapping[str, str],
        variables: Mapping[str, str],
        balanced: list[str] | None = None,
        tls: bool = False,
    ) -> None:
        self.nodes = {name: Node(binary, name, cities, variables) for name, cities in nodes.items()}
        self._balanced = balanced or list(nodes)
        self.balancer = HAProxy({name: self.nodes[name].address for name in self._balanced}, tls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, arguments: Arguments) -> None:
        """Starts every node that is down, with these arguments of `serve`."""
        starting = [node for node in self.nodes.values() if not node.running]
        for node in starting:
            node.arguments = arguments
            node.start(wait=False)
        for node in starting:
            node.wait_ready()
        if not self.balancer.running:
            self.balancer.start()
        self.balancer.wait_for(*self._balanced)

    def end(self, how: signal.Signals) -> dict[str, int]:
        """Signals every node that is up, the last first, and returns their exit statuses."""
        ending = [node for node in reversed(self.nodes.values()) if node.running]
        for node in ending:
            os.kill(node.pid, how)
        return {node.name: node.wait() for node in ending}

    def close(self) -> None:
        for server in (self.balancer, *self.nodes.values()):
            server.close()
