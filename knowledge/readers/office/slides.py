"""Reads PPTX. Each slide is a page, and a section under its title."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from knowledge.readers.document import Document
from knowledge.readers.layout.blocks import IMAGE, RUNNING_TEXT, Block, Omissions, image, listed, one_line, paginate
from knowledge.readers.layout.equations import local_name
from knowledge.readers.layout.numbering import integer
from knowledge.readers.layout.places import Placed, in_reading_order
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
        blocks = _Slide(package, part, omitted).blocks(slide)
        if notes := package.linked(part, "notesSlide"):
            said = [block.text for block in _Slide(package, notes, omitted).blocks(package.xml(notes))]
            blocks += [Block(f"Notes: {said[0]}"), *map(Block, said[1:])] if said else []
        if package.linked(part, "comments"):
            omitted["comment thread"] += 1
        pages.append([Block("", 1), *blocks])
    left_out = [f"Hidden slides were not read: {listed('slide', hidden)}."] if hidden else []
    return replace(paginate(pages, "pptx"), warnings=left_out + omitted.warnings())


@dataclass
class _Slide:
    package: Package
    part: str
    omitted: Omissions

    def blocks(self, slide: Any) -> list[Block]:
        boxes = [box for tree in slide.iter("{*}spTree") for box in self._boxes(tree)]
        titles = [box for box in boxes if box.blocks[0].level]
        others = [box for box in boxes if not box.blocks[0].level]
        return [*(block for box in titles for block in box.blocks), *in_reading_order(others)]

    def _boxes(self, group: Any) -> Iterator[Placed]:
        """What was grouped stays together."""
        for shape in children(group):
            if local_name(shape) == "grpSp" and not _is_unseen(shape):
                blocks = list(in_reading_order(list(self._boxes(shape))))
            else:
                blocks = [block for block in self._content(shape) if block.text not in ("", IMAGE)]
            if blocks:
                yield Placed(*self._frame(shape), blocks)

    def _frame(self, shape: Any) -> tuple[int, int, int, int]:
        """A placeholder with no place of its own has that of its layout, or else of its master."""
        for owner in chain([shape], self._models(shape)):
            frame = next(iter(owner.findall("{*}xfrm") + owner.findall("*/{*}xfrm")), None)
            if frame is not None and (at := frame.find("{*}off")) is not None and len(size := frame.findall("{*}ext")):
                left, top = integer(at.get("x"), 0), integer(at.get("y"), 0)
                return left, top, left + integer(size[0].get("cx"), 0), top + integer(size[0].get("cy"), 0)
        return 0, 0, 0, 0

    def _models(self, shape: Any) -> Iterator[Any]:
        holder, part = shape.find("*/{*}nvPr/{*}ph"), self.part
        for kind, key, usual in (("slideLayout", "idx", "0"), ("slideMaster", "type", "body")):
            if holder is not None and (part := part and self.package.linked(part, kind)):
                for other in self.package.xml(part).iter("{*}ph"):
                    if other.get(key, usual) == holder.get(key, usual):
                        yield other.getparent().getparent().getparent()

    def _content(self, element: Any) -> Iterator[Block]:
        name = local_name(element)
        if _role(element) in ("hdr", "ftr") and any(paragraphs(element)):
            self.omitted[RUNNING_TEXT] = 1
        if _is_unseen(element):
            return
        if name == "sp" and _role(element) in ("title", "ctrTitle"):
            yield Block(one_line(paragraphs(element)), 1)
        elif name == "sp":
            yield from map(Block, paragraphs(element))
        elif name in ("tbl", "chart", "relIds"):
            yield from graphic(element, self.package, self.part, self.omitted)
        elif name == "pic":
            self.omitted["image"] += 1
            yield Block(image("".join(about.get("descr", "") for about in element.findall("*/{*}cNvPr"))))
        elif name == "oleObj":
            self.omitted["embedded object"] += 1
        else:
            yield from (block for child in children(element) for block in self._content(child))


def _role(shape: Any) -> str:
    return "".join(holder.get("type", "") for holder in shape.findall("*/{*}nvPr/{*}ph"))


def _is_unseen(shape: Any) -> bool:
    return _role(shape) in _RUNNING or any(
        about.get("hidden") in ("1", "true") for about in shape.findall("*/{*}cNvPr")
    )
