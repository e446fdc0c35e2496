"""An MCP server for tests, with the standard library alone, so that it starts at once.

`python mcp_server.py FOLDER` serves on stdio, and `HttpServer(folder)` over HTTP. In the folder:
- `ledger.txt` gains a line for each call of `append`, and `calls.txt` one for each call of any tool.
- `tools.json`, if a test writes one, replaces or (with null) removes entries of TOOLS.
- `modern`, if it exists at the start, makes it speak the 2026 protocol.
- `silent`, while it exists, stops all answers.
"""

import json
import os
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def tool(description, required=(), read_only=False, **types):
    schema = {"type": "object", "properties": {name: {"type": kind} for name, kind in types.items()}}
    schema["required"] = list(required)
    return {"description": description, "inputSchema": schema, "annotations": {"readOnlyHint": read_only}}


TOOLS = {
    "append": tool("Add a line, then wait or die.", ["line"], line="string", sleep="number", die="boolean"),
    "read": tool("Read the ledger.", read_only=True),
    "echo": tool("Say the text back.", ["text"], read_only=True, text="string", times="integer", sleep="number"),
    "raw": tool("Answer with this result or error.", read_only=True, result="object", error="object"),
    "process": tool("The server's process id and variables.", read_only=True),
}


def entry(folder, **more):
    """For `mcpServers`."""
    return {"command": sys.executable, "args": ["-S", __file__, str(folder)], "read_only": "annotated", **more}


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


class Died(Exception):
    pass


def call(folder, name, arguments, state):
    """With `legs`, the answer comes after that many requests, each of which must bring the last one's state."""
    if (leg := int(state or 0) + 1) < arguments.get("legs", 0):
        return {"result": {"resultType": "input_required", "requestState": str(leg)}}
    for file, line in [("calls.txt", name), *([("ledger.txt", arguments["line"])] if name == "append" else [])]:
        with (folder / file).open("a") as written:
            written.write(f"{line}\n")
    time.sleep(arguments.get("sleep", 0))
    if arguments.get("die"):
        raise Died
    if name == "raw":
        return arguments
    text = {
        "append": lambda: f"Added {arguments['line']}",
        "read": lambda: "\n".join(lines(folder / "ledger.txt")),
        "echo": lambda: arguments["text"] * arguments.get("times", 1),
        "process": lambda: json.dumps({"pid": os.getpid(), "env": dict(os.environ)}),
    }.get(name, lambda: json.dumps(arguments))()
    return {"result": {"content": [{"type": "text", "text": text}]}}


def answer(folder, message):
    if "id" not in message:
        return None
    while (folder / "silent").exists():
        time.sleep(0.02)
    method, params = message["method"], message.get("params") or {}
    is_modern = (folder / "modern").exists()
    if method == "server/discover" and is_modern:
        body = {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}}
    elif method == "initialize":
        about = {"name": "ledger", "version": "1"}
        body = {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}}
    elif method == "tools/list":
        changes = json.loads("".join(lines(folder / "tools.json")) or "{}")
        tools = [{"name": name, **listed} for name, listed in (TOOLS | changes).items() if listed]
        body = {"result": {"tools": tools[3:]} if params.get("cursor") else {"tools": tools[:3], "nextCursor": "more"}}
    elif method == "tools/call":
        body = call(folder, params["name"], params.get("arguments") or {}, params.get("requestState"))
    else:
        body = {"error": {"code": -32601, "message": "Method not found"}}
    if is_modern and "result" in body:
        cached = {} if method == "tools/call" else {"ttlMs": 0, "cacheScope": "private"}
        body["result"] = {"resultType": "complete"} | cached | body["result"]
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **body})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, message = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        session = self.headers.get("mcp-session-id")
        if server.key and self.headers.get("authorization") != f"Bearer {server.key}":
            return self.send(401, "")
        if session and session != server.session:
            return self.send(404, "")
        try:
            body = answer(server.folder, message)
        except Died:
            return self.send(502, "Bad gateway") if server.behind_gateway else None
        return self.send(200 if body else 202, body or "")

    def do_GET(self):
        self.send(405, "")

    do_DELETE = do_GET

    def send(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json" if status == 200 else "text/plain")
        self.send_header("content-length", len(body.encode()))
        self.send_header("mcp-session-id", self.server.session)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


class HttpServer(ThreadingHTTPServer):
    key = ""
    behind_gateway = False
    request_queue_size = 128

    def __init__(self, folder, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.folder, self.session = folder, uuid.uuid4().hex
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)

    def stop(self):
        self.shutdown()
        self.server_close()


def serve_stdio(folder):
    writing = threading.Lock()

    def respond(message):
        try:
            body = answer(folder, message)
        except Died:
            os._exit(1)
        if body:
            with writing:
                print(body, flush=True)

    for line in sys.stdin:
        threading.Thread(target=respond, args=(json.loads(line),), daemon=True).start()


if __name__ == "__main__":
    serve_stdio(Path(sys.argv[1]))
