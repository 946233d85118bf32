"""`flagfall demo`, for a test to join as one more rider, driver or operator."""

import os
import subprocess
from pathlib import Path

from harness import BINARY, City, Server
from harness.http import Client
from harness.process import GREETING


class _DemoServer(Server):
    def __init__(self, arguments: list[str], secret: str, log_path: Path) -> None:
        command = [BINARY, "demo", "--listen", "127.0.0.1:0", *arguments]
        environment = {**os.environ, "FLAGFALL_SECRET": secret}
        with log_path.open("ab") as log:
            self.process = subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
            )
        greeting = self.process.stdout.readline()
        assert greeting.startswith(GREETING), log_path.read_text()
        self.url = greeting.removeprefix(GREETING).strip()


class Demo(City):
    def __init__(
        self, folder: Path, settings: dict | None, drivers: int = 60, map_file: Path | None = None
    ) -> None:
        super().__init__(folder, settings, map_file)
        self._drivers = drivers

    def start(self) -> None:
        arguments = [f"--data={self.data}", f"--drivers={self._drivers}"]
        arguments += [f"--map={self.map_file}"] if self.map_file else []
        arguments += [f"--set={key}={value}" for key, value in self.settings.items()]
        self.server = _DemoServer(arguments, self.secret, self._log_path)
        self._client = Client(self.url)
