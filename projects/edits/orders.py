"""Reads a request that is, as a whole, one plain order to remove or move things that it names.

Any other request names nothing, which only means that a person is asked.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from projects.files.paths import folders_of, is_prose, is_test, name_of, stem_of

MAX_ORDER = 1_000

_REMOVE = re.compile(r"(?i)(?:please,? )?(?:remove|delete|drop|get rid of) (.+?)(?:,? please)?")
_MOVE = re.compile(
    r"(?i)(?:please,? )?(?:rename|move) (.+?) (?:to|into) ([\w./$-]+)(?:\(\))?(?: everywhere|( in \S+))?"
)
_CHINESE = re.compile(r"请?(?:(?:删除|删掉|移除|刪除) ?(.+)|[把将] ?(.+?) ?(?:删除|删掉|移除))")
_CHINESE_THINGS = (
    (r"(?:所有|全部)的?(?:测试|測試)(?:文件|檔案)?", "all tests"),
    (r"(\S+?) ?(?:中|里)的 ?(\S+?) ?(?:方法|函数|类)", r"\2 from \1"),
    (r"(\S+?) ?(?:方法|函数|类)", r"\1 function"),
    (r"(\S+?) ?(?:目录|文件夹)", r"\1 folder"),
    (r"(\S+?) ?(?:文件|模块)", r"\1 module"),
)
_AND = re.compile(r",? and |, ", re.IGNORECASE)

_TESTS = re.compile(r"(?i)(?:all (?:of )?(?:the )?|the )(?:tests|test files)")
_FOLDER = re.compile(
    r"(?i)(?:everything|all (?:the )?files) (?:in|under) (?:the )?(\S+)(?: folder| directory)?"
    r"|(?:the )?(?:(\S+) (?:folder|directory)|(?:folder|directory) (\S+))|(\S*/\S*)"
)
_FILE = re.compile(r"(?i)(?:the )?(?:(\S+) (?:file|module)|(?:file|module) (\S+))")
_DATA = "key|setting|field|section|rule"
_KIND = f"method|function|class|constant|helper|{_DATA}"
_DEFINITION = re.compile(
    rf"(?i)(?:the )?(?:({_KIND}) )??([\w.$:#-]+[?!]?)(\(\))?(?: ({_KIND}))?(?: (?:from|in) (\S+))?"
)


class Name(NamedTuple):
    """Of something in a file."""

    text: str  # It may have what holds it, as in "Cart.total".
    path: str | None  # The file that it was said to be in.
    is_data: bool  # It was called a key, a section or the like, so it is no function.


@dataclass
class Order:
    files: set[str] = field(default_factory=set)
    names: list[Name] = field(default_factory=list)
    target: str = ""  # The new name or place. With none, they are to be removed.


def order_in(request: str, paths: Collection[str]) -> Order:
    """Every word must be a part of the order: whatever else is said might delay it, limit it or take it back."""
    text = re.sub(" +", " ", re.sub(r"""[`"“”]|(?<!\w)'|'(?!\w)""", "", request.strip().rstrip(".!。！")))
    if len(text) > MAX_ORDER:
        return Order()
    if found := _CHINESE.fullmatch(text):
        return _all_of([_in_english(thing.strip()) for thing in re.split("[、和]", found[1] or found[2])], paths)
    if found := _REMOVE.fullmatch(text):
        return _all_of(_AND.split(found[1]), paths)
    if found := _MOVE.fullmatch(text):
        thing, place = found[1], found[3] or ""
        if order := _thing(thing + place, paths) or _thing(f"{thing} function{place}", paths):
            order.target = found[2]
            return order
    return Order()


def _in_english(thing: str) -> str:
    readings = (
        found.expand(english) for pattern, english in _CHINESE_THINGS if (found := re.fullmatch(pattern, thing))
    )
    return next(readings, thing)


def _all_of(things: list[str], paths: Collection[str]) -> Order:
    order = Order()
    for thing in things:
        if not (one := _thing(thing, paths)):
            return Order()
        order.files |= one.files
        order.names += one.names
    return order


def _thing(text: str, paths: Collection[str]) -> Order | None:
    if _TESTS.fullmatch(text):
        return Order(set(filter(is_test, paths)))
    if path := _the_one(re.sub("(?i)^the ", "", text), paths):
        return Order({path})
    if found := _FOLDER.fullmatch(text):
        return _folder(found[found.lastindex or 0], paths)
    if found := _FILE.fullmatch(text):
        name = found[1] or found[2]
        stems = [path for path in paths if stem_of(path).lower() == name.lower()]
        stems = [path for path in stems if not is_prose(path)] or stems
        if path := _the_one(name, paths) or (stems[0] if len(stems) == 1 else None):
            return Order({path})
        return None if stems or "module" not in text.lower() else _folder(name, paths)
    if (found := _DEFINITION.fullmatch(text)) and any(found.group(1, 3, 4, 5)):
        place = found[5] and _the_one(found[5], paths)
        is_data = bool(re.fullmatch(_DATA, (found[1] or found[4] or "").lower()))
        name = re.sub(r"(?<=\w)(::|#)", ".", found[2])
        return Order(names=[Name(name, place, is_data)]) if place or not found[5] else None
    return None


def _folder(name: str, paths: Collection[str]) -> Order | None:
    folder = _the_one(name.rstrip("/"), {folder for path in paths for folder in folders_of(path)})
    return Order({path for path in paths if path.startswith(f"{folder}/")}) if folder else None


def _the_one(name: str, paths: Collection[str]) -> str | None:
    """The path itself, or the only one that ends with it. README also names README.md."""
    if (name := name.replace("\\", "/").removeprefix("./")) in paths:
        return name
    found = [path for path in paths if path.endswith(f"/{name}")]
    if not found and name.isupper():
        found = [path for path in paths if path == name_of(path) and stem_of(path) == name]
    return found[0] if len(found) == 1 else None
