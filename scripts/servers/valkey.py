"""Valkey, or Redis where Debian has no Valkey: a primary, its replica, and failing over."""

import re
import secrets

from .daemon import HOST, Arguments, Daemon, deployed, program, run


class Valkey(Daemon):
    """A primary; or, given one, its replica. Flagfall's user may use channels `flagfall*` only."""

    def __init__(self, primary: "Valkey | None" = None) -> None:
        super().__init__()
        self.password: str = primary.password if primary else secrets.token_hex(12)
        self._primary = primary

    def url(self, *others: "Valkey") -> str:
        """For bus.url. Flagfall finds the primary among this server and the others."""
        hosts = ",".join(server.address for server in (self, *others))
        return f"redis://flagfall:{self.password}@{hosts}"

    def call(self, *command: str | int) -> str:
        """Runs a command as the administrator, and returns the reply as text."""
        client = program("valkey-cli", "redis-cli")
        login = ["--user", "admin", "--pass", self.password, "--no-auth-warning"]
        return run([client, "-e", "-h", HOST, "-p", self.port, *login, *command]).strip()

    def start(self, wait: bool = True) -> None:
        super().start(wait)
        if wait and self._primary:
            self._wait_until(
                lambda: "master_link_status:up" in self.call("INFO", "replication"), "its primary"
            )

    def promote(self) -> None:
        self._primary = None
        self.call("REPLICAOF", "NO", "ONE")

    def rejoin(self, primary: "Valkey") -> None:
        """Of an old primary that is down: starts it as a replica."""
        self._primary = primary
        self.start()

    def _command(self) -> Arguments:
        settings = re.sub(r"[A-Z]+_PASSWORD", self.password, deployed("valkey/flagfall.conf"))
        settings += f"bind {HOST}\nport {self.port}\n"
        if self._primary:
            settings += f"replicaof {HOST} {self._primary.port}\n"
        path = self.folder / "valkey.conf"
        path.write_text(settings)
        return [program("valkey-server", "redis-server"), path]
