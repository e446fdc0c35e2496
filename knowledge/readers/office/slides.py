"""Reads PPTX. Each slide is a page, and a section under its title."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from knowledge.readers.document import Document
from knowledge.readers.layout.blocks import Block, Omissions, image, listed, one_line, paginate
from knowledge.readers.layout.equations import local_name
from knowledge.readers.office.drawings import graphic, paragraphs
from knowledge.readers.office.package import RELATION, Package, children

_RUNNING = {"ftr", "hdr", "dt", "sldNum"}


def read_pptx(package: Package) -> Document:
    main = package.linked("", "officeDocument")
    omitted, pages, hidden = Omissions(), list[list[Block]](), []
    for number, entry in enumerate(package.xml(main).findall("{*}sldIdLst/{*}sldId"), 1):
        _, part = package.links(main)[entry.get(f"{RELATION}id")]
        slide = package.xml(part)
        if slide.get("show") in ("0", "false"):
            hidden.append(number)
            pages.append([])
            continue
        blocks = sorted(_shapes(slide, package, part, omitted), key=lambda block: not block.level)
        if notes := package.linked(part, "notesSlide"):
            said = [block.text for block in _shapes(package.xml(notes), package, notes, omitted)]
            blocks += [Block(f"Notes: {said[0]}"), *map(Block, said[1:])] if said else []
        if package.linked(part, "comments"):
            omitted["comment thread"] += 1
        pages.append([Block("", 1), *blocks])
    left_out = [f"Hidden slides were not read: {listed('slide', hidden)}."] if hidden else []
    return replace(paginate(pages, "pptx"), warnings=left_out + omitted.warnings())


def _shapes(element: Any, package: Package, part: str, omitted: Omissions) -> Iterator[Block]:
    for child in children(element):
        name, about, holder = local_name(child), child.find("*/{*}cNvPr"), child.find("*/{*}nvPr/{*}ph")
        role = "" if holder is None else holder.get("type")
        if role in _RUNNING or (about is not None and about.get("hidden") in ("1", "true")):
            continue
        if name == "sp" and role in ("title", "ctrTitle"):
            yield Block(one_line(paragraphs(child)), 1)
        elif name == "sp":
            yield from map(Block, paragraphs(child))
        elif name in ("tbl", "chart", "relIds"):
            yield from graphic(child, package, part, omitted)
        elif name == "pic":
            omitted["image"] += 1
            yield Block(image("" if about is None else about.get("descr", "")))
        elif name == "oleObj":
            omitted["embedded object"] += 1
        else:
            yield from _shapes(child, package, part, omitted)
