"""HAProxy in front of Flagfall's nodes."""

import csv
import re
import socket
from collections.abc import Mapping

from .daemon import Arguments, Daemon, deployed, program, self_signed


class HAProxy(Daemon):
    """Balances between nodes, given as {name: "host:port"}. With tls, trust `certificate`."""

    def __init__(self, nodes: Mapping[str, str], tls: bool = False) -> None:
        super().__init__()
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        self._nodes = nodes
        self._bind = self.address
        if tls:
            self.certificate, key = self_signed(self.folder)
            both = self.folder / "flagfall.pem"
            both.write_text(self.certificate.read_text() + key.read_text())
            self._bind += f" ssl crt {both}"

    def statistics(self) -> dict[str, dict[str, str]]:
        """By node; HAProxy's manual names the fields, such as `status` and `stot`."""
        with socket.socket(socket.AF_UNIX) as admin:
            admin.connect(str(self.folder / "admin"))
            admin.sendall(b"show stat\n")
            with admin.makefile() as lines:
                rows = list(csv.DictReader(lines))
        return {row["svname"]: row for row in rows if row["svname"] in self._nodes}

    def wait_for(self, *names: str) -> None:
        """Until these nodes have passed a health check, and get requests."""

        def are_up() -> bool:
            rows = self.statistics()
            return all(rows[name]["status"] == "UP" for name in names)

        self._wait_until(are_up, f"{', '.join(names)} to be ready")

    def _is_ready(self) -> bool:
        try:
            return super()._is_ready() and bool(self.statistics())
        except OSError:
            return False

    def _command(self) -> Arguments:
        settings = deployed("haproxy/haproxy.cfg")
        for line, ours in {
            "maxconn": f"    maxconn 4000\n    nbthread 1\n    stats socket {self.folder}/admin\n",
            "bind": f"    bind {self._bind}\n",
            "server": "",
        }.items():
            settings = re.sub(rf"(?m)^ +{line} .*\n", ours, settings)
        settings += "".join(f"    server {name} {at}\n" for name, at in self._nodes.items())
        path = self.folder / "haproxy.cfg"
        path.write_text(settings)
        return [program("haproxy"), "-db", "-f", path]
