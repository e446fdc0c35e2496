"""Small files of each format, and a loopback server to fetch them from."""

import io
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import docx

from tests.projects.client import zipped


def pdf(*pages, **options):
    """A PDF with one text per page."""
    streams = ("BT /F1 9 Tf 12 TL 40 750 Td " + " ".join(f"({line})'" for line in page.splitlines()) for page in pages)
    return drawn_pdf(*(f"{stream} ET" for stream in streams), **options)


def put(text, x, y, size=10, font="F1"):
    """What draws a text in a page of `drawn_pdf`. F1 is Helvetica, F2 Courier and F3 Symbol."""
    return f"BT /{font} {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"


def drawn_pdf(*pages, encrypted=False, annotations="", catalog="", more=()):
    """A PDF with one content stream per page. Its first page is object 4, and `more` objects follow the last."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
        "/F2<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>/F3<</Type/Font/Subtype/Type1/BaseFont/Symbol>>>>",
    ]
    for index, stream in enumerate(pages):
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/StructParents {index}/Annots[{annotations}]"
            f"/Resources<</Font 3 0 R>>/Contents {5 + 2 * index} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects := [*objects, *more], 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]" if encrypted else ""
    size = len(objects) + 1
    trailer = f"trailer\n<</Size {size}/Root 1 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()


def word(build):
    build(document := docx.Document())
    return saved(document)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def odt(body, styles=""):
    names = ("office", "text", "table", "style")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def epub(*chapters):
    """The chapters are listed backward, so that only the spine gives their order."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/book.opf"/></container>',
            "book/book.opf": f"<package><title>A book</title>{items}<spine>{spine}</spine></package>",
            **{f"book/{n}.xhtml": f"<html><head><title/></head><body>{chapters[n]}</body></html>" for n in numbers},
        }
    )


class Site(ThreadingHTTPServer):
    """`pages` maps a path to (status, headers, body), where the body is bytes or an iterable of them."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests, self.cookies = {}, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request, client_address):
        """A client that hangs up early is what several tests expect."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.headers["Host"], self.path))
        self.server.cookies.append(self.headers["Cookie"])
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def log_message(self, *args):
        pass


@contextmanager
def serving(tls=None):
    with Site() as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()
