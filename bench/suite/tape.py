"""Requests that are prepared beforehand, and played through sockets by bench/tools/replay."""

import struct
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .figures import require
from .rig import Rig


def http_request(target: str, bearer: str, body: bytes = b"", headers: str = "") -> bytes:
    """A POST if it has a body. Further headers each end in CRLF."""
    if body:
        headers += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    head = f"{'POST' if body else 'GET'} {target} HTTP/1.1\r\nHost: bench\r\n"
    return f"{head}Authorization: Bearer {bearer}\r\n{headers}\r\n".encode() + body


def handshake(target: str, bearer: str) -> bytes:
    headers = (
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: RmxhZ2ZhbGwncyBiZW5jaA==\r\n"
    )
    return http_request(target, bearer, headers=headers)


def text_frame(text: bytes) -> bytes:
    """As a client sends it: masked, and of up to 64 kB."""
    size = len(text)
    mask = (b"\x5a\x17\xc3\x8e" * (size // 4 + 1))[: max(size, 4)]
    masked = (int.from_bytes(text) ^ int.from_bytes(mask[:size])).to_bytes(size)
    length = bytes([0x80 | size]) if size < 126 else struct.pack("!BH", 0xFE, size)
    return b"\x81" + length + mask[:4] + masked


def resp_command(*words: str) -> bytes:
    return (f"*{len(words)}\r\n" + "".join(f"${len(w)}\r\n{w}\r\n" for w in words)).encode()


@dataclass(frozen=True)
class Played:
    items: int
    seconds: float
    statuses: dict[int, int]
    messages: int  # Text frames received.
    bytes: int  # Received.
    latency_ms: dict[str, float]  # With a rate: p50, p99, p999 and max, from when each was due.
    load_share: float  # Of its core. Near 1, the load may have been the bound.

    @property
    def per_s(self) -> float:
        return self.items / self.seconds


def write_tape(rig: Rig, items: Iterable[bytes]) -> Path:
    with tempfile.NamedTemporaryFile(dir=rig.folder, suffix=".tape", delete=False) as file:
        for item in items:
            file.writelines((struct.pack("I", len(item)), item))
    return Path(file.name)


class Tape:
    """A loop, of which item i goes down connection i modulo their number.

    An item is one request, or as many as `replies` says. With `handshakes`, one per connection,
    it is a WebSocket frame, unless they log in to PostgreSQL.
    """

    def __init__(
        self,
        rig: Rig,
        items: Iterable[bytes],
        *,
        resp: bool = False,
        postgres: bool = False,
        replies: int = 1,
        handshakes: Iterable[bytes] | None = None,
    ) -> None:
        self._rig = rig
        self._options = {
            "tape": write_tape(rig, items),
            "resp": resp,
            "postgres": postgres,
            "replies": replies,
            "handshakes": None if handshakes is None else write_tape(rig, handshakes),
        }
        self._played: dict[int, int] = {}

    def position(self, port: int) -> int:
        """How many items that server has been sent. Its next play goes on from there."""
        return self._played.get(port, 0)

    def play(
        self,
        port: int,
        *,
        seconds: float | None = None,
        count: int | None = None,
        connections: int = 1,
        depth: int = 1,
        rate: float | None = None,
        may_fail: bool = False,
    ) -> Played:
        """Flat out, with `depth` items under way on each connection; or open-loop, at a rate.

        A depth of 0 is any number. An item that is due, and waits for its connection, is late.
        """
        assert seconds or count, "a load must end by itself"
        result = self._rig.run(
            "replay",
            **self._options,
            port=port,
            first=self.position(port),
            seconds=seconds,
            count=count,
            connections=connections,
            depth=depth,
            rate=rate,
        )
        statuses = {status: times for status, times in enumerate(result["statuses"]) if times}
        require(may_fail or max(statuses) < 300, f"requests were refused: {statuses}")
        self._played[port] = self.position(port) + int(result["items"])
        return Played(
            int(result["items"]),
            result["seconds"],
            statuses,
            int(result["messages"]),
            int(result["bytes"]),
            result.get("latency_ms", {}),
            result["cpu_s"] / result["seconds"],
        )
