"""Every name here resolves through a stub, and only ever to the test's own loopback server."""

import gzip
import itertools
import threading
import time
import zlib
from urllib.parse import parse_qs, urlsplit

import pytest

from engine.tools import addresses
from engine.tools.addresses import is_public
from knowledge import limits
from knowledge.readers.document import Unreadable
from knowledge.readers.fetch import fetch
from knowledge.readers.searxng import search_web
from tests.knowledge.files import pdf, serving
from tests.support.servers.tls import self_signed


def get(site, path, *, scheme="http", host="docs.test", allow=("docs.test",)):
    return fetch(f"{scheme}://{host}:{site.server_port}{path}", allow=allow, resolve=lambda host, port: ["127.0.0.1"])


def test_connects_to_the_address_it_checked_under_the_name_it_was_given(site):
    site.pages["/old"] = 302, {"Location": "/paper"}, b""
    site.pages["/paper"] = 200, {"Content-Encoding": "gzip"}, gzip.compress(pdf("The Nile."))
    document = get(site, "/old")
    assert (document.text, document.format) == ("The Nile.", "pdf")
    assert site.requests == [(f"docs.test:{site.server_port}", path) for path in ("/old", "/paper")]


def test_the_certificate_is_checked_against_the_name(tmp_path, monkeypatch):
    tls, certificate = self_signed(tmp_path, "DNS:docs.test")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setattr(addresses, "_ssl_context", addresses._ssl_context.__wrapped__)
    with serving(tls) as site:
        site.pages["/"] = 200, {}, b"Hello."
        assert get(site, "/", scheme="https").text == "Hello."
        with pytest.raises(Unreadable, match="certificate"):
            get(site, "/", scheme="https", host="other.test", allow=["other.test"])


def test_the_header_names_format_and_charset(site):
    site.pages["/"] = 200, {"Content-Type": "text/html; charset=iso-8859-2"}, "<p>Łódź</p>".encode("iso-8859-2")
    assert get(site, "/").text == "Łódź"


@pytest.mark.parametrize("allow", [(), ("other.test",), ("docs.test:1",), ("10.0.0.0/8",)])
def test_a_private_address_is_refused_before_connecting(site, allow):
    with pytest.raises(Unreadable, match=r"not a public address.*LOOPWRIGHT_FETCH_ALLOW"):
        get(site, "/", allow=allow)
    assert site.requests == []


@pytest.mark.parametrize("entry", ["DOCS.test", "docs.test:{port}", "127.0.0.1", "127.0.0.0/8"])
def test_ways_to_allow_a_host(site, entry):
    site.pages["/"] = 200, {}, b"Hello."
    assert get(site, "/", allow=[entry.format(port=site.server_port)]).text == "Hello."


def test_each_redirect_is_checked(site):
    site.pages["/"] = 302, {"Location": f"http://inner.test:{site.server_port}/secret"}, b""
    with pytest.raises(Unreadable, match=r"inner\.test is not a public address"):
        get(site, "/")
    assert [path for _, path in site.requests] == ["/"]


def test_which_addresses_are_public():
    private = [
        "127.0.0.1",
        "10.0.0.1",
        "100.64.0.1",
        "169.254.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fe80::1",
        "fc00::1",
    ]
    wrapped = ["::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::", "::7f00:1"]
    assert [address for address in private + wrapped if is_public(address)] == []
    assert all(map(is_public, ["11.0.0.1", "2600::1", "64:ff9b::b00:1"]))


def drip():
    for _ in range(100):
        yield b"a"
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (lambda: (404, {}, b""), "404"),
        (lambda: (302, {"Location": "/"}, b""), "redirects more than"),
        (lambda: (302, {"Location": "ftp://docs.test/"}, b""), "http://"),
        (lambda: (200, {}, itertools.repeat(b"a" * 65536)), "larger than"),
        (lambda: (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(9 * limits.MEGABYTE))), "larger than"),
        (lambda: (200, {"Content-Length": "99"}, b"cut"), "connection failed"),
        (lambda: (200, {"Content-Encoding": "gzip"}, gzip.compress(b"The Nile is long. " * 99)[:-12]), "cut short"),
        (lambda: (200, {"Content-Encoding": "deflate"}, zlib.compress(b"The Nile is long. " * 99)[:-6]), "cut short"),
        (lambda: (206, {}, b"The Nile"), "only a part"),
        (lambda: (302, {"Location": "http://["}, b""), "URL"),
    ],
)
def test_bad_answers(site, monkeypatch, page, cause):
    monkeypatch.setattr(limits, "SOURCE_BYTES", limits.MEGABYTE)
    site.pages["/"] = page()
    with pytest.raises(Unreadable, match=cause):
        get(site, "/")


def test_a_dripping_server_is_cut_off(site, monkeypatch):
    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.3)
    site.pages["/"] = 200, {}, drip()
    with pytest.raises(Unreadable, match="took longer"):
        get(site, "/")


@pytest.mark.parametrize(
    "url", ["docs.test/a", "http://", "http://docs.test:99999/", "http://a:b@docs.test/", "http://["]
)
def test_bad_urls_are_never_resolved(url):
    with pytest.raises(Unreadable, match="Cannot fetch"):
        fetch(url, resolve=lambda host, port: pytest.fail("It was resolved."))


def test_every_gzip_member_is_read_and_the_page_is_kept(site):
    site.pages["/a.txt"] = 200, {"Content-Encoding": "gzip"}, gzip.compress(b"It is 66") + gzip.compress(b"50 km.")
    document = get(site, "/a.txt")
    assert (document.text, document.original, document.filename) == ("It is 6650 km.", b"It is 6650 km.", "a.txt")


def test_cookies_go_back_to_the_host_that_set_them_and_no_other(site):
    site.pages["/"] = 302, {"Location": "/in", "Set-Cookie": "seen=1; Path=/"}, b""
    site.pages["/in"] = 302, {"Location": f"http://other.test:{site.server_port}/out"}, b""
    site.pages["/out"] = 200, {}, b"Hello."
    for _ in range(2):
        assert get(site, "/", allow=["127.0.0.1"]).text == "Hello."
    assert site.cookies == [None, "seen=1", None] * 2


def test_a_look_up_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.1)
    released, answered = threading.Event(), []
    with pytest.raises(Unreadable, match="took longer"):
        fetch("http://docs.test/", resolve=lambda host, port: answered.append(released.wait(30)) or [])
    assert answered == []
    released.set()


def test_a_web_search_holds_no_searxng_commands(site):
    site.pages["/search"] = 200, {}, b'{"results": []}'
    search_web(site.url, "laptops <500 euros :de !!g !images a != b at 10:30!")
    assert parse_qs(urlsplit(site.requests[0][1]).query)["q"] == ["laptops < 500 euros de g images a != b at 10:30!"]
