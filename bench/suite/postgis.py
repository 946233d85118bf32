"""PostGIS as a peer: at its fastest, with nothing written ahead and nothing waited for."""

import os
import pwd
import secrets
import signal
import struct
from collections.abc import Iterable
from typing import Any

from servers.daemon import HOST, Arguments, Daemon, run

from .rig import PEERS, Rig
from .tape import Tape

SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "shared_preload_libraries": "postgis-3",
    "shared_buffers": "512MB",
    "dynamic_shared_memory_type": "mmap",
    "fsync": "off",
    "synchronous_commit": "off",
    "autovacuum": "off",  # It would run in the other side's turn. A case vacuums, off the clock.
    "jit": "off",
    "random_page_cost": "1",
    "plan_cache_mode": "force_generic_plan",
}


def is_installed() -> bool:
    return (PEERS.parent / "share/extension/postgis.control").exists()


def _message(letter: bytes, body: bytes) -> bytes:
    return letter + struct.pack("!I", 4 + len(body)) + body


def _execution(parameters: Iterable[str]) -> bytes:
    """Of the statement named s, with parameters as text and results in binary."""
    values = [struct.pack("!I", len(text)) + text.encode() for text in parameters]
    bind = b"\0s\0" + struct.pack("!HH", 0, len(values)) + b"".join(values) + b"\0\1\0\1"
    return _message(b"B", bind) + _message(b"E", bytes(5)) + _message(b"S", b"")


class Postgis(Daemon):
    """PostgreSQL refuses root, so under root it runs as nobody, who must be able to read .deps."""

    ORPHAN_SIGNAL = signal.SIGQUIT

    def __init__(self) -> None:
        super().__init__()
        self._password = secrets.token_hex(12)
        self._account: dict[str, Any] = {}
        password_file = self.folder / "password"
        password_file.write_text(self._password)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, password_file):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = ["--no-sync", "--no-locale", "-U", "postgres", "--auth=password"]
        initdb: Arguments = [PEERS / "initdb", *options, "--pwfile", password_file, "data"]
        run(initdb, cwd=self.folder, **self._account)

    def sql(self, script: str) -> list[list[str]]:
        psql: Arguments = [PEERS / "psql", "-XAtq", "--set=ON_ERROR_STOP=1", "-h", HOST]
        variables = {"PGPORT": str(self.port), "PGUSER": "postgres", "PGPASSWORD": self._password}
        return [row.split("|") for row in run(psql, input=script, env=variables).splitlines()]

    def tape(self, rig: Rig, statement: str, parameters: Iterable[Iterable[str]]) -> Tape:
        """Each connection prepares the statement, and each item executes it."""
        login = (
            _message(b"", struct.pack("!HH", 3, 0) + b"user\0postgres\0\0")
            + _message(b"p", f"{self._password}\0".encode())
            + _message(b"P", f"s\0{statement}\0\0\0".encode())
        )
        return Tape(rig, map(_execution, parameters), postgres=True, handshakes=[login])

    def close(self) -> None:
        if self.running:  # Unlike SIGKILL, this ends its children and frees its shared memory.
            self.STOP_SIGNAL = signal.SIGQUIT
            self.stop()
        super().close()

    def _command(self) -> Arguments:
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        return [PEERS / "postgres", "-D", "data", "-p", self.port, *settings]

    def _process_options(self) -> dict[str, Any]:
        return self._account

    def _is_ready(self) -> bool:
        return "ready to accept connections" in self.log
