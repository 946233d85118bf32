"""An operator's server that takes webhooks, and checks them as Standard Webhooks says."""

import base64
import hmac
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .waiting import wait_until


class Receiver:
    """`answer` gives the status for an event. `events` has those that got a 2xx, in their order."""

    def __init__(self):
        self.answer = lambda event: 204
        self.events, self.attempts, self.forged = [], [], []
        self._key = secrets.token_bytes(32)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())

    @property
    def settings(self):
        return {
            "webhook.url": f"http://127.0.0.1:{self._server.server_port}/hooks?key=hush",
            "webhook.secret": "whsec_" + base64.b64encode(self._key).decode(),
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert self.forged == []

    def of(self, ride):
        """The ride's events, each when it first came."""
        own = [event for event in self.events if event["data"]["request_id"] == ride.id]
        return [*{event["id"]: event for event in own}.values()]

    def wait_for(self, ride, kind):
        wait_until(lambda: kind in [event["type"] for event in self.of(ride)], kind)

    def _take(self, headers, body):
        event = json.loads(body)
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = "v1," + base64.b64encode(hmac.digest(self._key, signed, "sha256")).decode()
        if (
            signature not in headers["webhook-signature"].split()
            or abs(time.time() - int(headers["webhook-timestamp"])) > 300
            or (headers["webhook-id"], headers["content-type"]) != (event["id"], "application/json")
        ):
            self.forged.append(event)
        self.attempts.append(event)
        status = self.answer(event)
        if 200 <= status < 300:
            self.events.append(event)
        return status

    def _handler(self):
        take = self._take

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                self.send_response(take(self.headers, body))
                self.end_headers()

            def log_message(self, *_):
                pass

        return Handler
