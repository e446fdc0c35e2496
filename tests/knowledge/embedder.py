"""A scripted embedding model on loopback. Words of one subject point the same way."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUBJECTS = [{"frozen", "hung", "stuck"}, {"flour", "bread", "loaves"}, {"tugs", "harbour"}]


def vector_of(text):
    words = set(re.findall(r"\w+", text.lower()))
    vector = [len(words & subject) for subject in SUBJECTS]
    return [*vector, 0 if any(vector) else 1]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        server = self.server
        if server.hold_after is not None and len(server.calls) >= server.hold_after:
            server.held.set()
            server.release.wait(60)
            return
        server.calls.append(texts)
        # In reverse, as nothing promises their order.
        rows = [{"index": index, "embedding": vector_of(text)} for index, text in enumerate(texts)][::-1]
        status, body = server.fault or (200, {"data": rows, "usage": {"prompt_tokens": 10 * len(texts)}})
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@contextmanager
def serving_embedder():
    """`calls` has the texts of each. Set `fault` to a status and a body, or `hold_after` to a number of calls."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.calls, server.fault, server.hold_after = [], None, None
        server.held, server.release = threading.Event(), threading.Event()
        server.setting = f"openai:embedder?url=http://127.0.0.1:{server.server_port}/v1&price=1000/0"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()
