"""HTTP to one server. A request that gets no answer is sent again, and a POST then still has one effect."""

import json
import os
import re
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import httpx2

from loopwright.errors import ApiError, Unreachable, WrongUse

AWAY = (502, 503, 504)
# The server breaks a silence every 15 s on a stream. A large import or a slow URL source can take minutes.
STREAM_TIMEOUT = httpx2.Timeout(60, connect=10)
TIMEOUT = httpx2.Timeout(660, connect=10)


class Connection:
    def __init__(
        self, url: str | None, token: str | None, patience: float, tell: Callable[[str], None], stay: bool
    ) -> None:
        self.patience, self._tell = patience, tell
        url = (url or os.environ.get("LOOPWRIGHT_URL", "")).strip().rstrip("/")
        self._token = (token or os.environ.get("LOOPWRIGHT_TOKEN", "")).strip()
        self._local = None
        self._may_renew = not (url or self._token)
        if not re.fullmatch(r"[!-~]*", self._token):
            raise WrongUse("LOOPWRIGHT_TOKEN must be the one word that `loopwright token NAME` prints.")
        if not url:
            from loopwright.local import LocalServer

            self._local = LocalServer(tell, stay=stay)
            weakref.finalize(self, self._local.stop)
            url = self._local.locate()
            self._token = self._token or self._local.token()
        elif not re.fullmatch(r"https?://(\[[\w:]+\]|[^\s:/?#\[\]]+)(:\d{1,5})?(/[^\s?#]*)?", url):
            raise WrongUse("LOOPWRIGHT_URL must be an address like https://host or http://host:port.")
        elif not self._token:
            raise WrongUse(f"Set LOOPWRIGHT_TOKEN. Make a token at {url}/account, or with `loopwright token NAME`.")
        self.url = url
        self.is_on_this_machine = urlsplit(url).hostname in ("127.0.0.1", "localhost")
        # No proxy can reach this machine's own loopback.
        is_plain = self.is_on_this_machine and url.startswith("http:")  # To load the certificates takes a while.
        self._http = httpx2.Client(timeout=TIMEOUT, trust_env=not self.is_on_this_machine, verify=not is_plain)

    @property
    def is_temporary(self) -> bool:
        """The server was started by a command, and will not be there for long."""
        return self._local is not None and self._local.temporary

    @property
    def is_own(self) -> bool:
        """The server is that of this machine's data folder."""
        return self._local is not None

    @contextmanager
    def waiting(self, patience: float) -> Iterator[None]:
        usual, self.patience = self.patience, patience
        try:
            yield
        finally:
            self.patience = usual

    def close(self) -> None:
        self._http.close()
        if self._local:
            self._local.stop()

    def send(self, method: str, path: str, *, headers: dict[str, str] | None = None, **options: Any) -> httpx2.Response:
        """`options` are those of httpx: `json`, `params`, `data`, `files`, `content`."""
        headers = ({"Idempotency-Key": str(uuid4())} if method == "POST" else {}) | (headers or {})
        outage = _Outage(self)
        while True:
            try:
                response = self._http.request(method, self.url + path, headers=headers | self._signed(), **options)
            except httpx2.TransportError as error:
                outage.sit_out(str(error) or type(error).__name__)
                continue
            if response.status_code in AWAY:
                outage.sit_out(_refusal(response).message)
            elif response.status_code == 401 and self._local and self._may_renew:
                self._may_renew, self._token = False, self._local.token(fresh=True)
            elif response.is_success or (method == "DELETE" and response.status_code == 404 and outage.tries):
                return response
            else:
                raise _refusal(response)

    def json(self, method: str, path: str, **options: Any) -> Any:
        response = self.send(method, path, **options)
        try:
            return response.json() if response.content and response.is_success else None
        except ValueError:
            raise Unreachable(f"What answers at {self.url} is not Loopwright. Check LOOPWRIGHT_URL.") from None

    def rows(self, path: str, **params: Any) -> Iterator[dict[str, Any]]:
        params = {"limit": 1000} | {name: value for name, value in params.items() if value is not None}
        while True:
            page = self.json("GET", path, params=params)
            yield from page["results"]
            if not page["next"]:
                return
            # Only its query: the token goes to no address but the one that it was given for.
            params = dict(parse_qsl(urlsplit(page["next"]).query))

    def stream(self, path: str, **params: Any) -> Generator[dict[str, Any]]:
        """Server-sent events, until the connection ends in any way."""
        headers = self._signed() | {"Accept": "text/event-stream"}
        try:
            with self._http.stream(
                "GET", self.url + path, params=params, headers=headers, timeout=STREAM_TIMEOUT
            ) as response:
                if not response.is_success and response.status_code not in AWAY:
                    response.read()
                    raise _refusal(response)
                rest = b""
                for chunk in response.iter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))
        except httpx2.TransportError:
            return

    def _signed(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"}


class _Outage:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._since, self.tries = connection, 0.0, 0

    def sit_out(self, cause: str) -> None:
        connection = self._connection
        self._since, self.tries = self._since or time.monotonic(), self.tries + 1
        if time.monotonic() - self._since >= connection.patience:
            raise Unreachable(f"The server at {connection.url} does not answer: {cause}")
        if self.tries == 2:
            connection._tell(f"Waiting for the server at {connection.url}.")
        time.sleep(min(0.05 * 2 ** min(self.tries, 6), 2))
        if connection._local:
            connection.url = connection._local.locate()


def _refusal(response: httpx2.Response) -> ApiError:
    try:
        error = response.json()["error"]
        return ApiError(response.status_code, error["code"], error["message"], error.get("fields"))
    except (ValueError, LookupError, TypeError):
        moved = f" It points to {response.headers['Location']}." if "Location" in response.headers else ""
        message = f"{response.url.copy_with(query=None)} answers {response.status_code} {response.reason_phrase}."
        return ApiError(response.status_code, "http_error", message + moved)
