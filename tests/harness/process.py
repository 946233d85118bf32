"""The flagfall program, as a command and as a server process."""

import os
import select
import signal
import subprocess
from pathlib import Path

from servers.cluster import environment_without_flagfall

from .waiting import PATIENCE_S

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("FLAGFALL_BIN", ROOT / "build" / "flagfall")).resolve()
GREETING = "Flagfall is listening on "


def _environment(secret):
    """Without the variables that would lead a test to somebody's real store, bus or log."""
    inherited = environment_without_flagfall()
    return inherited if secret is None else {**inherited, "FLAGFALL_SECRET": secret}


def flagfall(*arguments, secret=None, timeout_s=PATIENCE_S, **options):
    """Runs a command to its end, and returns the CompletedProcess."""
    return subprocess.run(
        [BINARY, *map(str, arguments)],
        env=_environment(secret),
        capture_output=True,
        text=True,
        timeout=timeout_s,
        **options,
    )


class Server:
    """`flagfall serve` on a free loopback port, with its stderr appended to a file."""

    def __init__(self, arguments, secret, log_path):
        with log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [BINARY, "serve", "--listen", "127.0.0.1:0", *map(str, arguments)],
                env=_environment(secret),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        spoke = select.select([self.process.stdout], [], [], PATIENCE_S)[0]
        line = self.process.stdout.readline() if spoke else ""
        if not line.startswith(GREETING):
            self.end(signal.SIGKILL)
            raise AssertionError(f"the server did not start: {line}\n{log_path.read_text()}")
        self.url = line.removeprefix(GREETING).strip()

    def end(self, how):
        """Sends a signal, and returns the exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
            self.process.wait()
            self.process.stdout.close()
