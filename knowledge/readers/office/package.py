"""A document that is a zip of parts."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from knowledge import limits
from knowledge.readers.document import ENCRYPTED, Unreadable
from knowledge.readers.layout.equations import local_name

RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


class Package:
    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        members = self.archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise Unreadable(ENCRYPTED)
        check_unpacked(members)
        self._members = {member.filename.replace("\\", "/").lower(): member for member in members}
        self._links: dict[str, dict[str, tuple[str, str]]] = {}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def read(self, name: str) -> bytes:
        """Strict Open XML differs from the usual kind, for reading, only in the names of its namespaces."""
        data = self.archive.read(self._members[name.lower()])
        return _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", data)

    def xml(self, name: str) -> Any:
        import lxml.etree

        parser = lxml.etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
        return lxml.etree.fromstring(self.read(name), parser)

    def stream(self, name: str, *tags: str) -> Iterator[Any]:
        """Each element of these names, read no further than it is asked for."""
        import lxml.etree

        with self.archive.open(self._members[name.lower()]) as part:
            wanted = [f"{{*}}{tag}" for tag in tags]
            for _, element in lxml.etree.iterparse(part, tag=wanted, resolve_entities=False, huge_tree=True):
                yield element
                element.clear()

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that this one refers to, by id. The package's own name is empty."""
        if part not in self._links:
            folder, file = posixpath.split(part)
            name = posixpath.join(folder, "_rels", f"{file}.rels")
            self._links[part] = {
                link.get("Id"): (link.get("Type", "").rpartition("/")[2], target)
                for link in (self.xml(name) if name in self else ())
                if (target := beside(part, link.get("Target", ""))) in self
            }
        return self._links[part]

    def linked(self, part: str, kind: str) -> str:
        return next((name for found, name in self.links(part).values() if found == kind), "")


def check_unpacked(members: list[zipfile.ZipInfo]) -> None:
    if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
        raise Unreadable(f"It unpacks to more than the limit of {limits.UNPACKED_BYTES // limits.MEGABYTE} MB.")


def beside(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(target))).lstrip("/")


def children(element: Any) -> Iterator[Any]:
    """Office stores newer content twice, once for older programs. This gives one copy."""
    for child in element:
        if local_name(child) != "AlternateContent":
            yield child
        elif len(child):
            with_text = (copy for copy in child if copy.find(".//{*}t") is not None)
            yield from children(next(with_text, child[0]))
