"""Valkey as a peer: at its fastest, with no persistence and no password."""

import json
import shutil
from typing import Any

from servers.daemon import HOST, Arguments, Daemon, program, run

from .rig import PEERS


class BareValkey(Daemon):
    """Or Debian's Redis, where conda-forge is out of reach. `name` says which."""

    def __init__(self) -> None:
        super().__init__()
        self._server = shutil.which("valkey-server", path=PEERS) or program(
            "valkey-server", "redis-server"
        )
        maker, _, version, *_ = run([self._server, "--version"]).split()
        self.name = f"{maker} {version.removeprefix('v=')}"

    def call(self, *command: str | float) -> Any:
        client = str(self._server).removesuffix("server") + "cli"
        return json.loads(run([client, "-e", "--json", "-p", self.port, *map(str, command)]))

    def _command(self) -> Arguments:
        return [self._server, "--bind", HOST, "--port", self.port, "--save", ""]
