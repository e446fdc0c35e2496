"""Reads a request that is, as a whole, one plain order to remove or move things that it names.

Any other request names nothing, which only means that a person is asked.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from projects.files.paths import folders_of, is_prose, is_test, name_of, stem_of

MAX_ORDER = 1_000

_REMOVE = re.compile(r"(?i)(?:please,? )?(?:remove|delete|drop|get rid of) (.+?)(?:,? please)?")
_MOVE = re.compile(r"(?i)(?:please,? )?(?:rename|move) (.+?) (?:to|into) \S+((?:,? and .+)?)")
_CHINESE = re.compile(r"请?(?:(?:删除|删掉|移除|刪除) ?(.+)|[把将] ?(.+?) ?(?:删除|删掉|移除))")
_CHINESE_THINGS = (
    (r"(?:所有|全部)的?(?:测试|測試)(?:文件|檔案)?", "all tests"),
    (r"(\S+?) ?(?:中|里)的 ?(\S+?) ?(?:方法|函数|类)", r"\2 from \1"),
    (r"(\S+?) ?(?:方法|函数|类)", r"\1 function"),
    (r"(\S+?) ?(?:目录|文件夹)", r"\1 folder"),
    (r"(\S+?) ?(?:文件|模块)", r"\1 module"),
)
# A second sentence, a question, a condition or a denial may take the order back.
_NOT_PLAIN = re.compile(
    r"(?i)[\n\r?!;:？！；：，。]|\. |(?<!\S)(?:not?|never|if|unless|but|except)(?![\w./-])|n['’]t\b"
)
_SPARES = re.compile(r"(?i)\b(?:keep|leav|spar|preserv|retain|sav|restor|undo|revert|back\b)")
_THE_SAME = r"it|them|that|this|both|file|module"
_AND = re.compile(r"(,? and |, )", re.IGNORECASE)

_TESTS = re.compile(r"(?i)(?:all (?:of )?(?:the )?|the )(?:tests|test files)")
_FOLDER = re.compile(
    r"(?i)(?:everything|all (?:the )?files) (?:in|under) (?:the )?(\S+)(?: folder| directory)?"
    r"|(?:the )?(?:(\S+) (?:folder|directory)|(?:folder|directory) (\S+))|(\S*/\S*)"
)
_FILE = re.compile(r"(?i)(?:the )?(?:(\S+) (?:file|module)|(?:file|module) (\S+))")
_KIND = "(?:method|function|class|constant|helper)"
_DEFINITION = re.compile(rf"(?i)(?:the )?(?:({_KIND}) )?([\w.$]+)(\(\))?(?: ({_KIND}))?(?: (?:from|in) (\S+))?")


@dataclass
class Named:
    files: set[str] = field(default_factory=set)
    # Each name, with the file that it was said to be in.
    definitions: list[tuple[str, str | None]] = field(default_factory=list)

    def has_definition(self, path: str, name: str) -> bool:
        """`name` is qualified, as in "Cart.total". Naming a class names what is in it."""
        return any(f".{given}." in f".{name}." and place in (None, path) for given, place in self.definitions)


def to_remove(request: str, paths: Collection[str]) -> Named:
    order = _plain(request)
    if found := _CHINESE.fullmatch(order):
        things = [_in_english(thing.strip()) for thing in re.split("[、和]", found[1] or found[2])]
        return _all_of(things, paths) or Named()
    return _with_sequel(found[1], paths) if (found := _REMOVE.fullmatch(order)) else Named()


def to_move(request: str, paths: Collection[str]) -> Named:
    """What is to go on under another name, or in another place."""
    if not (found := _MOVE.fullmatch(_plain(request))):
        return Named()
    return _thing(found[1], paths) or _thing(f"{found[1]} function", paths) or Named()


def _plain(request: str) -> str:
    order = re.sub(r"""[`"“”]|(?<!\w)'|'(?!\w)""", "", request.strip().rstrip(".!。！"))
    return "" if len(order) > MAX_ORDER or _NOT_PLAIN.search(order) else " ".join(order.split())


def _in_english(thing: str) -> str:
    readings = (
        found.expand(english) for pattern, english in _CHINESE_THINGS if (found := re.fullmatch(pattern, thing))
    )
    return next(readings, thing)


def _with_sequel(text: str, paths: Collection[str]) -> Named:
    """A list of things, which "and" and something else to do may follow."""
    parts = _AND.split(text)
    things, joints = parts[::2], parts[1::2]
    count = next((number for number, thing in enumerate(things) if not _thing(thing, paths)), len(things))
    named = _all_of(things[:count], paths) or Named()
    if 0 < count < len(things):
        words = things[count].split()
        # In "a.py and b.py imports", the last word is about both.
        goes_on = any(_thing(" ".join(words[:length]), paths) for length in (1, 2, 3))
        if goes_on or _may_spare("".join(parts[2 * count :]), named, count) or "and" not in joints[count - 1].lower():
            return Named()
    return named


def _may_spare(sequel: str, named: Named, count: int) -> bool:
    """It does something more to "it", or speaks of keeping and may mean the very thing, or one file of a folder."""
    if re.fullmatch(r"(?i)(\w+ly |then )*\w+ (it|them|that|this)", sequel):
        return True
    names = [*map(stem_of, named.files), *(name.rpartition(".")[2] for name, _ in named.definitions)]
    the_same = "|".join([_THE_SAME, *map(re.escape, names)])
    return bool(_SPARES.search(sequel) and (len(named.files) > count or re.search(rf"(?i)\b({the_same})\b", sequel)))


def _all_of(things: list[str], paths: Collection[str]) -> Named | None:
    named = Named()
    for thing in things:
        if not (one := _thing(thing, paths)):
            return None
        named.files |= one.files
        named.definitions += one.definitions
    return named


def _thing(text: str, paths: Collection[str]) -> Named | None:
    if _TESTS.fullmatch(text):
        return Named(set(filter(is_test, paths)))
    if path := _the_one(re.sub("(?i)^the ", "", text), paths):
        return Named({path})
    if found := _FOLDER.fullmatch(text):
        return _folder(found[found.lastindex or 0], paths)
    if found := _FILE.fullmatch(text):
        name = found[1] or found[2]
        stems = [path for path in paths if stem_of(path).lower() == name.lower()]
        stems = [path for path in stems if not is_prose(path)] or stems
        if path := _the_one(name, paths) or (stems[0] if len(stems) == 1 else None):
            return Named({path})
        return None if stems or "module" not in text.lower() else _folder(name, paths)
    if (found := _DEFINITION.fullmatch(text)) and any(found.group(1, 3, 4, 5)):
        place = found[5] and _the_one(found[5], paths)
        return Named(definitions=[(found[2], place)]) if place or not found[5] else None
    return None


def _folder(name: str, paths: Collection[str]) -> Named | None:
    folder = _the_one(name.rstrip("/"), {folder for path in paths for folder in folders_of(path)})
    return Named({path for path in paths if path.startswith(f"{folder}/")}) if folder else None


def _the_one(name: str, paths: Collection[str]) -> str | None:
    """The path itself, or the only one that ends with it. README also names README.md."""
    if (name := name.replace("\\", "/").removeprefix("./")) in paths:
        return name
    found = [path for path in paths if path.endswith(f"/{name}")]
    if not found and name.isupper():
        found = [path for path in paths if path == name_of(path) and stem_of(path) == name]
    return found[0] if len(found) == 1 else None
