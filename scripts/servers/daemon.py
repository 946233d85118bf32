"""What every server has: a port, a private folder, and a process that cannot outlive ours."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).resolve().parents[2]
DEPS = ROOT / ".deps"
HOST = "127.0.0.1"
PATIENCE_S = 120  # Only a server that is broken takes this long.

Arguments = Sequence[str | int | Path]


class ServerError(Exception):
    pass


def program(*names: str) -> Path:
    """The first of these that scripts/setup has unpacked, or that is on the PATH."""
    path = os.pathsep.join([f"{DEPS}/usr/bin", f"{DEPS}/usr/sbin", *os.get_exec_path()])
    for name in names:
        if found := shutil.which(name, path=path):
            return Path(found)
    raise ServerError(f"{' or '.join(names)} is missing: run `scripts/setup servers`")


def deployed(name: str) -> str:
    return (ROOT / "deploy" / name).read_text()


def run(arguments: Arguments, **options: Any) -> str:
    """Runs a command that must succeed, and returns its output."""
    result = subprocess.run(
        [str(argument) for argument in arguments],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        **options,
    )
    if result.returncode:
        raise ServerError(f"{arguments[0]} failed:\n{result.stdout}{result.stderr}")
    return str(result.stdout)


def tied(arguments: Arguments, how: signal.Signals = signal.SIGKILL) -> list[str]:
    """The command, such that it gets the signal if the thread that starts it ends, in any way."""
    return ["setpriv", "--pdeathsig", how.name, *map(str, arguments)]


def self_signed(folder: Path) -> tuple[Path, Path]:
    """A certificate for loopback, and its key."""
    certificate, key = folder / "server.crt", folder / "server.key"
    run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        + ["-nodes", "-subj", "/CN=localhost", "-addext", f"subjectAltName=IP:{HOST}"]
        + ["-out", str(certificate), "-keyout", str(key)]
    )
    return certificate, key


def _hold_a_port() -> socket.socket:
    """A free loopback port, which stays ours while its server is down.

    A socket that is bound but does not listen keeps the kernel from handing the port to anybody
    else, and still lets a server with SO_REUSEADDR listen there.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return holder


class Daemon(ABC):
    """After stop() or kill(), start() brings it back at the same address with the same files."""

    STOP_SIGNAL = signal.SIGTERM
    ORPHAN_SIGNAL = signal.SIGKILL

    def __init__(self) -> None:
        self._resources = contextlib.ExitStack()
        self.folder = Path(tempfile.mkdtemp(prefix=f"flagfall-{type(self).__name__.lower()}-"))
        self._resources.callback(weakref.finalize(self, shutil.rmtree, self.folder, True))
        self.port = self._reserve_port()
        self.address = f"{HOST}:{self.port}"
        self.log_path = self.folder / "output.log"
        self.log_path.touch()
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        assert self.process, "it has not been started"
        return self.process.pid

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def start(self, wait: bool = True) -> None:
        assert not self.running
        with self.log_path.open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches us alone and we end things in order.
            self.process = subprocess.Popen(
                tied(self._command(), self.ORPHAN_SIGNAL),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **{"cwd": self.folder, **self._process_options()},
            )
        if wait:
            self.wait_ready()

    def wait_ready(self) -> None:
        self._wait_until(self._is_ready, "it to start")

    def stop(self) -> int:
        """Ends it politely, and returns its exit status."""
        if self.running:
            os.kill(self.pid, self.STOP_SIGNAL)
        return self.wait()

    def wait(self) -> int:
        assert self.process, "it has not been started"
        return self.process.wait(PATIENCE_S)

    def kill(self) -> None:
        self._signal_all(signal.SIGKILL)
        if self.process:
            self.process.wait()

    def pause(self) -> None:
        """Freezes it, with its connections open, as a host that drops off the network."""
        self._signal_all(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_all(signal.SIGCONT)

    def close(self) -> None:
        self.kill()
        self._resources.close()

    @abstractmethod
    def _command(self) -> Arguments:
        """Prepares the folder, and returns what to run."""

    def _process_options(self) -> dict[str, Any]:
        return {}

    def _is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def _signal_all(self, how: signal.Signals) -> None:
        if self.running:
            os.kill(self.pid, how)

    def _reserve_port(self) -> int:
        return int(self._resources.enter_context(_hold_a_port()).getsockname()[1])

    def _wait_until(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if not self.running or time.monotonic() > deadline:
                name = type(self).__name__
                raise ServerError(f"{name}: waited in vain for {what}\n{self.log[-4000:]}")
            time.sleep(0.03)
