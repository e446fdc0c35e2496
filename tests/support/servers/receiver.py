"""A loopback server that takes webhooks."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, dict(self.headers), body))
        self.server.times.append(time.monotonic())
        self.send_response(self.server.answer(self.path))
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """`answer(path)` gives the status, and may take its time. `headers` go with every answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.received, self.answer = [], lambda path: 204
        self.times, self.headers = [], {}
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def bodies(self, path):
        return [json.loads(body) for at, _, body in self.received if at == path]

    def handle_error(self, request, client_address):
        pass  # A sender that was killed.


@contextmanager
def receiving():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        yield receiver
        receiver.shutdown()
