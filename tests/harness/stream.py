"""A WebSocket, with every message checked against the spec."""

import json

import websocket

from . import spec
from .waiting import PATIENCE_S


class StreamRefused(Exception):
    def __init__(self, status):
        super().__init__(f"the handshake got {status}")
        self.status = status


class Stream:
    """`opening` has the messages that it opened with, up to and including `state`."""

    def __init__(self, url, target, token=None):
        self._route = spec.route_of("GET", target)
        self._unread = []
        self.close_code = None
        self.wait_for_city = None  # Where the city is not on the gateway's thread: a call to it.
        try:
            self.socket = websocket.create_connection(
                url.replace("http", "ws", 1) + target,
                header=[f"Authorization: Bearer {token}"] if token else [],
                timeout=PATIENCE_S,
                http_no_proxy=["127.0.0.1"],
                skip_utf8_validation=True,  # json.loads() does that, and faster.
            )
        except websocket.WebSocketBadStatusException as refusal:
            raise StreamRefused(refusal.status_code) from None
        state = self.next("state")
        self.opening, self._unread = [*self._unread, state], []

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def next(self, kind, **fields):
        """Takes the first message of this type with these fields, and keeps the others."""
        wanted = {"type": kind, **fields}
        place = 0
        while True:
            if place == len(self._unread):
                assert self._receive(), f"closed with {self.close_code} before {wanted}"
            if wanted.items() <= self._unread[place].items():
                return self._unread.pop(place)
            place += 1

    def drain(self):
        """Takes all that has been pushed so far."""
        self._wait_for_gateway()
        if self.wait_for_city:
            self.wait_for_city()
            self._wait_for_gateway()
        messages, self._unread = self._unread, []
        return messages

    def wait_closed(self):
        """Returns the code with which the server closed the stream."""
        while self._receive():
            pass
        return self.close_code

    def close(self):
        """Closes politely, and waits for the server to do the same."""
        self.socket.close(timeout=PATIENCE_S)
        self.drop()

    def drop(self):
        """Closes without a word, as a phone that loses its network."""
        self.socket.shutdown()

    def _wait_for_gateway(self):
        """It answers an unknown message by itself."""
        self.send("end_of_drain")
        self.next("error", code="invalid_field")

    def _receive(self):
        opcode, data = self.socket.recv_data()
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            self.close_code = int.from_bytes(data[:2])
            return False
        message = json.loads(data)
        spec.check_message(self._route, message)
        self._unread.append(message)
        return True
