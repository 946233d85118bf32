"""PostgreSQL: a primary, its standbys, and failing over between them."""

import contextlib
import os
import pwd
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .daemon import DEPS, HOST, Arguments, Daemon, ServerError, deployed, run, self_signed

# The tests' data is small. Settings made by ALTER SYSTEM, such as the standby's, override these.
LOOPBACK_SETTINGS = f"""
listen_addresses = '{HOST}'
unix_socket_directories = ''
synchronous_standby_names = ''
max_connections = 200
shared_buffers = 64MB
dynamic_shared_memory_type = mmap
jit = off
wal_retrieve_retry_interval = 100ms
"""


def _installation() -> Path:
    """The newest version's folder, among those unpacked or else those installed."""
    for prefix in (DEPS, Path("/")):
        servers = sorted(prefix.glob("usr/lib/postgresql/*/bin/postgres"))
        if servers:
            return servers[-1].parents[1]
    raise ServerError("PostgreSQL is missing: run `scripts/setup servers`")


class Postgres(Daemon):
    """A primary; or, given one, its standby, for which commits wait unless it is not synchronous.

    Unless it is durable it never waits for the disk, which loses nothing when only processes die.
    With tls, it takes nothing else, and `certificate` is what to trust.
    """

    STOP_SIGNAL = signal.SIGINT
    ORPHAN_SIGNAL = signal.SIGQUIT

    def __init__(
        self,
        primary: "Postgres | None" = None,
        *,
        synchronous: bool = True,
        durable: bool = False,
        tls: bool = False,
    ) -> None:
        super().__init__()
        self.password: str = primary.password if primary else secrets.token_hex(12)
        self._primary, self._synchronous = primary, synchronous
        self._durable: bool = primary._durable if primary else durable
        self._tls: bool = primary._tls if primary else tls
        self._admin_password: str = primary._admin_password if primary else secrets.token_hex(12)
        self._data = self.folder / "data"
        self.certificate = self._data / "server.crt"
        self._bin = _installation() / "bin"
        self._account: dict[str, Any] = {}
        if os.geteuid() == 0:
            self._give_up_root()

    def url(self, database: str = "flagfall", *others: "Postgres") -> str:
        """For store.url. Flagfall finds the primary among this server and the others."""
        hosts = ",".join(server.address for server in (self, *others))
        return f"postgresql://flagfall:{self.password}@{hosts}/{database}"

    def create_database(self) -> str:
        """Returns the name of a new, empty one."""
        name = f"flagfall_{secrets.token_hex(4)}"
        self.sql(f"CREATE DATABASE {name} OWNER flagfall")
        return name

    def drop_database(self, name: str) -> None:
        self.sql(f"DROP DATABASE {name} WITH (FORCE)")

    def sql(self, script: str, database: str = "postgres", **variables: str) -> list[list[str]]:
        """Runs statements as the superuser, and returns their rows, with NULL as ''."""
        output = run(self._psql(database, variables), input=script, env=self._environment())
        rows = output.removesuffix("\n").split("\x1e") if output else []
        return [row.split("\x1f") for row in rows]

    def value(self, query: str, database: str = "postgres") -> str | None:
        rows = self.sql(query, database)
        return rows[0][0] if rows else None

    @contextlib.contextmanager
    def locked(self, tables: str, database: str, mode: str = "EXCLUSIVE") -> Iterator[None]:
        """Meanwhile the tables cannot be written; in ACCESS EXCLUSIVE mode, nor read."""
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(self._psql(database, {}), env=self._environment(), **pipes) as psql:
            assert psql.stdin and psql.stdout
            script = f"BEGIN; LOCK {tables} IN {mode} MODE; SELECT 'locked';"
            print(script, file=psql.stdin, flush=True)
            if psql.stdout.readline() != "locked\n":
                raise ServerError(f"cannot lock {tables}")
            yield

    def start(self, wait: bool = True) -> None:
        is_new = not self._data.exists()
        if is_new and self._primary:
            self._clone(self._primary)
        elif is_new:
            self._initialize()
        super().start(wait or is_new)
        if is_new and self._primary:
            self._attach(self._primary, self._synchronous)
        elif is_new:
            self.sql(
                deployed("postgresql/setup.sql"),
                flagfall_password=self.password,
                replicator_password=self._admin_password,
            )

    def cut_off(self) -> None:
        """Of a standby: it receives nothing more, and so lags ever further."""
        self._set("primary_conninfo", "")
        self._wait_until(
            lambda: self.value("SELECT count(*) FROM pg_stat_wal_receiver") == "0", "its last WAL"
        )

    def promote(self) -> None:
        """Of a standby: returns as soon as it takes writes. They wait for no other standby."""
        self.sql("SELECT pg_promote(wait => false)")
        self._wait_until(lambda: self.value("SELECT pg_is_in_recovery()") == "f", "its promotion")

    def rejoin(self, primary: "Postgres", synchronous: bool = True) -> None:
        """Of an old primary that is down: undoes what only it has, and starts it as a standby."""
        primary.sql("CHECKPOINT")  # pg_rewind learns of the new timeline from the control file.
        source = primary._conninfo("postgres", "postgres")
        self._tool("pg_rewind", "--no-sync", "-D", self._data, "--source-server", source)
        self._follow(primary)
        self.start()
        self._attach(primary, synchronous)

    def close(self) -> None:
        if self.running:  # Unlike SIGKILL, this frees its shared memory.
            self.resume()
            self.STOP_SIGNAL = signal.SIGQUIT
            self.stop()
        super().close()

    def _give_up_root(self) -> None:
        """PostgreSQL refuses root, and another account may be unable to reach this checkout."""
        nobody = pwd.getpwnam("nobody")
        self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        if self._bin.is_relative_to(DEPS):
            for part in ("usr/lib/postgresql", "usr/share/postgresql"):
                shutil.copytree(DEPS / part, self.folder / part, symlinks=True)
            self._bin = self.folder / self._bin.relative_to(DEPS)

    def _initialize(self) -> None:
        password_file = self.folder / "password"
        self._write(password_file, self._admin_password)
        options = ["--no-sync", "--no-locale", "-E", "UTF8", "-U", "postgres"]
        self._tool("initdb", *options, "--pwfile", password_file, "-D", self._data)
        settings = deployed("postgresql/flagfall.conf") + LOOPBACK_SETTINGS
        settings += f"fsync = {self._durable}\nssl = {self._tls}\n"
        access = (
            deployed("postgresql/pg_hba.conf") + "hostssl all postgres samehost scram-sha-256\n"
        )
        if self._tls:
            for path in self_signed(self.folder):
                self._write(self._data / path.name, path.read_text())
        else:
            access = access.replace("hostssl", "host")
        self._write(self._data / "postgresql.conf", settings)
        self._write(self._data / "pg_hba.conf", access)

    def _clone(self, primary: "Postgres") -> None:
        source = primary._conninfo("replicator", "postgres")
        self._tool("pg_basebackup", "--no-sync", "-c", "fast", "-D", self._data, "-d", source)
        self._follow(primary)

    def _follow(self, primary: "Postgres") -> None:
        source = primary._conninfo("replicator", "postgres")
        source += f" password={self._admin_password} application_name=standby{self.port}"
        self._write(self._data / "postgresql.auto.conf", f"primary_conninfo = '{source}'\n")
        self._write(self._data / "standby.signal", "")

    def _attach(self, primary: "Postgres", synchronous: bool) -> None:
        query = (
            "SELECT sync_state FROM pg_stat_replication"
            f" WHERE application_name = 'standby{self.port}' AND state = 'streaming'"
        )
        self._wait_until(lambda: primary.value(query), "it to catch up")
        if synchronous:
            primary._set("synchronous_standby_names", "ANY 1 (*)")
            self._wait_until(lambda: primary.value(query) == "quorum", "commits to wait for it")

    def _set(self, setting: str, value: str) -> None:
        self.sql(f"ALTER SYSTEM SET {setting} = '{value}'; SELECT pg_reload_conf()")

    def _psql(self, database: str, variables: dict[str, str]) -> list[str]:
        options = ["-XAtq", "-F", "\x1f", "-R", "\x1e", "--set=ON_ERROR_STOP=1"]
        options += [f"--set={name}={value}" for name, value in variables.items()]
        return [str(self._bin / "psql"), *options, self._conninfo("postgres", database)]

    def _conninfo(self, user: str, database: str) -> str:
        return f"host={HOST} port={self.port} user={user} dbname={database}"

    def _environment(self) -> dict[str, str]:
        return {"PATH": os.defpath, "PGPASSWORD": self._admin_password, "PGCLIENTENCODING": "UTF8"}

    def _tool(self, name: str, *arguments: str | Path) -> None:
        run([self._bin / name, *arguments], cwd=self.folder, **self._process_options())

    def _write(self, path: Path, text: str) -> None:
        path.write_text(text)
        path.chmod(0o600)
        if self._account:
            os.chown(path, self._account["user"], self._account["group"])

    def _command(self) -> Arguments:
        return [self._bin / "postgres", "-D", self._data, "-p", self.port]

    def _process_options(self) -> dict[str, Any]:
        return {"env": self._environment(), **self._account}

    def _is_ready(self) -> bool:
        try:
            return super()._is_ready() and bool(self.sql("SELECT 1"))
        except ServerError:
            return False

    def _signal_all(self, how: signal.Signals) -> None:
        """Each backend is in a session of its own. The parent is frozen while they are listed."""
        if not self.running:
            return
        os.kill(self.pid, signal.SIGSTOP)
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if int(stat.read_text().rpartition(")")[2].split()[1]) == self.pid:
                    os.kill(int(stat.parent.name), how)
        os.kill(self.pid, how)
        if how == signal.SIGKILL:
            # Orphans that nobody has reaped yet would make the lock look as if it were still held.
            (self._data / "postmaster.pid").unlink(missing_ok=True)
