"""Servers that fail below HTTP, and proxies."""

import asyncio
import re
import socket
import struct
from base64 import b64encode
from contextlib import asynccontextmanager, suppress

import pytest

from engine import llm
from engine.llm.hosted import clients
from tests.support.model_server import Answer
from tests.support.servers.model_wires import ChatWire
from tests.support.servers.tls import self_signed

BASIC = f"Basic {b64encode(b'user:secret').decode()}"
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


def whole_answer():
    wire = ChatWire(Answer(), 3, None)
    events = (wire.piece("Whole.", 1) + wire.event({}, "stop")).encode()
    return b"%x\r\n%s\r\n" % (len(events), events)


@pytest.fixture
def raw_server(monkeypatch):
    @asynccontextmanager
    async def serve(*packets, then="close", tls=None):
        over = asyncio.Event()

        async def respond(reader, writer):
            if then != "never read":
                await reader.readuntil(b'"Hello"')
            for packet in packets:
                await asyncio.sleep(0.05)
                writer.write(packet)
            if then == "reset":
                writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            elif then == "close at the next request":
                with suppress(asyncio.IncompleteReadError):
                    await reader.readuntil(b"POST")
            elif then != "close":
                await over.wait()
            writer.close()

        async with await asyncio.start_server(respond, "127.0.0.1", 0, ssl=tls) as server:
            url = f"http{'s' if tls else ''}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            monkeypatch.setenv("OPENAI_BASE_URL", url)
            monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
            try:
                yield
            finally:
                over.set()

    return serve


@pytest.mark.parametrize(
    ("packets", "then", "said"),
    [
        ([], "close", "The connection to .* broke"),
        ([], "reset", "The connection to .* broke"),
        ([HEAD], "close", "The connection to .* broke"),
        ([HEAD], "reset", "The connection to .* broke"),
        ([HEAD, b"no chunk size\r\n"], "close", "The connection to .* broke|timed out"),
        ([b"SSH-2.0-OpenSSH_9.2\r\n"], "close", "did not answer like a model server"),
    ],
)
async def test_a_broken_connection_is_named_and_tried_again(raw_server, ask, monkeypatch, packets, then, said):
    monkeypatch.setenv("LOOPWRIGHT_MODEL_TIMEOUT", "3")
    async with raw_server(*packets, then=then):
        with pytest.raises(llm.TryAgain, match=said) as caught:
            await ask()
    assert not re.search(r"Error|Errno|[<>\[]", str(caught.value))


async def test_a_server_that_never_reads_a_large_prompt_times_out(raw_server, ask, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_MODEL_TIMEOUT", "1")
    async with raw_server(then="never read"):
        with pytest.raises(llm.TryAgain, match="timed out after 1 s"):
            await ask("word " * 4_000_000)


@pytest.mark.parametrize("together", [True, False])
async def test_a_whole_answer_is_kept_though_the_connection_then_breaks(raw_server, openai, together):
    async with raw_server(*([HEAD + whole_answer()] if together else [HEAD, whole_answer()])):
        assert (await openai()).text == "Whole."


async def test_a_kept_connection_that_the_server_closes_costs_no_try(raw_server, openai):
    async with raw_server(HEAD + whole_answer() + b"0\r\n\r\n", then="close at the next request"):
        assert [(await openai()).text for _ in range(3)] == ["Whole."] * 3
        await llm.close_clients()


async def test_https_needs_a_trusted_certificate(raw_server, openai, tmp_path, monkeypatch):
    tls, certificate = self_signed(tmp_path, "IP:127.0.0.1")
    async with raw_server(HEAD, whole_answer(), tls=tls):
        with pytest.raises(llm.TryAgain, match=r"Cannot reach .*certificate verify failed"):
            await openai()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setattr(clients, "_ssl_context", clients._ssl_context.__wrapped__)
        await llm.close_clients()
        assert (await openai()).text == "Whole."


async def test_calls_go_through_the_proxy_that_the_environment_names(server, ask, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//user:secret@"))
    assert (await ask()).text == "Reply 1"
    # Only a proxy is sent the whole address.
    assert server.requests[0].path.startswith(f"{server.url}/v1/")
    assert server.requests[0].headers["proxy-authorization"] == BASIC


async def test_a_password_in_the_address_is_sent_as_basic_authentication(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//user:secret@"))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.replace("//", "//user:secret@"))
    assert (await ask()).text == "Reply 1"
    assert server.requests[0].headers["authorization"] == BASIC
