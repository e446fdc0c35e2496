"""Whether a request asks for the removal of one particular file or definition.

Any doubt counts as no, which only means that a person is asked.
"""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from projects.code.words import singular, split_words
from projects.files.paths import folders_of, name_of, stem_of, suffix_of
from projects.intent import removals_in


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _words("the a an all every each any of these those this that our my entire whole both please following too")
_FILE_WORDS = _words("file module script folder directory dir package")
_CODE_WORDS = _words("method function func class helper endpoint route handler constant variable type interface struct")
# These narrow a group down in a way that no path shows, so they name one thing but never many.
_VAGUE = _words("old unused obsolete deprecated dead legacy empty duplicate redundant stale unneeded")
_EVERYWHERE = _words("project repo repository codebase code everywhere")
_SAME = {"spec": "test", "testing": "test", "documentation": "doc", "configuration": "config", "utility": "util"}
_KINDS = {".md": "markdown doc", ".rst": "doc", ".py": "python", ".js": "javascript", ".ts": "typescript"}
_CHINESE = {
    "测试用例|单元测试|测试|測試": "tests",
    "文档|文檔": "docs",
    "文件夹|目录|目錄": "folder",
    "文件|檔案|模块|模組|脚本": "file",
    "配置": "config",
    "日志": "logs",
    "示例": "examples",
    "迁移": "migrations",
    "工具": "util",
    "方法|函数|函數|类|接口|常量|变量": "function",
    "所有|全部": "all",
    "旧|无用|未使用|多余": "unused",
    "以及|和|与|及|、|，": ",",
    "项目": "project",
    "这个|那个|这些|整个|的|吧": "",
}
_PLACE = re.compile(r"(?i)\s(?:from|in|inside|within|under|out of)\s")
_CHINESE_PLACE = re.compile(r"(?:从|在)?(.+?)(?:里面|中|里|内|下)的?(.+)")
_LITERAL = re.compile(r"[\w*?.\[\]@-]*(?:[/*]|\.(?=[A-Za-z]))[\w*?./\[\]@-]*")


class _Thing(NamedTuple):
    """One item of a phrase: "all test files", "shop/util.py" or "the clear method"."""

    literals: list[str]  # Paths, patterns and dotted names.
    words: frozenset[str]  # The rest, without filler.
    many: bool

    @classmethod
    def of(cls, text: str) -> "_Thing":
        literals = [literal.rstrip(".").removeprefix("./") for literal in _LITERAL.findall(text)]
        words = split_words(_LITERAL.sub(" ", text))
        many = any(word in ("all", "every") or singular(word) != word for word in words if word != "this")
        return cls(literals, _normal(words) - _FILLER - {"for", "unit"}, many)


class Asked:
    def __init__(self, request: str) -> None:
        removals = removals_in(request)
        self._request = request
        self._wanted = [pair for phrase in removals.wanted for pair in _things(phrase)]
        self._spared = [thing for phrase in removals.spared for thing, _ in _things(phrase)]

    def to_remove_file(self, path: str) -> bool:
        return not self._spares(path, "") and any(
            _is_file(thing, path) if place is None else _is_folder_of(place, path) and _is_any(thing, path)
            for thing, place in self._wanted
        )

    def to_remove_definition(self, path: str, name: str) -> bool:
        """`name` is qualified, as in "Cart.total". Naming a class names what is in it."""
        parts = name.split(".")
        return not self._spares("", name) and any(
            _is_definition(thing, path, parts[:depth]) and (place is None or _holds(place, path, parts))
            for thing, place in self._wanted
            for depth in range(1, len(parts) + 1)
        )

    def to_replace(self, name: str) -> bool:
        """The name itself is to make way for another, as in "rename slug to slugify" or "inline the slug helper"."""
        name = re.escape(name)
        verb = r"\b(?:rename|replace|inline|merge|combine|split|move)\s+(?:\w+(?:,|\s+and|\s+with)\s+)*"
        kind = rf"(?:the\s+)?(?:(?:{'|'.join(_CODE_WORDS)})\s+)?`?(?:\w+\.)?"
        end = r"(?![A-Za-z0-9_'’]|\.[a-z])"
        chinese = rf"(?:重命名\s*{name}{end}|[把将]\s*{name}\s*(?:方法|函数|类)?\s*(?:重命名|改名|替换))"
        return bool(re.search(rf"(?i:{verb}{kind}){name}{end}|{chinese}", self._request))

    def to_cut_from(self, path: str) -> bool:
        """Many things are to be taken out of this file, as in "remove the comments from cart.py"."""
        return any(thing.many and place and _is_file(place, path) for thing, place in self._wanted)

    def _spares(self, path: str, name: str) -> bool:
        own = _path_words(path) | _normal(split_words(name))
        return any(
            any(_matches(literal, path) or f".{name}".endswith(f".{literal}") for literal in thing.literals)
            or ((words := thing.words - _FILE_WORDS - _CODE_WORDS - {"one", "keep"}) and words <= own)
            for thing in self._spared
        )


def _things(phrase: str) -> list[tuple[_Thing, _Thing | None]]:
    """Each item of the phrase, with the place that the phrase puts it in."""
    if found := _CHINESE_PLACE.fullmatch(phrase):
        phrase = f"{found[2]} in {found[1]}"
    for chinese, english in _CHINESE.items():
        phrase = re.sub(chinese, f" {english} ", phrase)
    items, *places = _PLACE.split(phrase, maxsplit=1)
    place = _Thing.of(places[0]) if places else None
    if place and not place.literals and place.words <= _EVERYWHERE:
        place = None
    return [(_Thing.of(item), place) for item in re.split(r"(?i),|:|\s(?:and|&|or|plus)\s", items)]


def _normal(words: list[str]) -> frozenset[str]:
    return frozenset(_SAME.get(singular(word), singular(word)) for word in words)


def _path_words(path: str) -> frozenset[str]:
    extra = f"{_KINDS.get(suffix_of(path), '')} {'test' if name_of(path) == 'conftest.py' else ''}"
    return _normal(split_words(f"{path} {extra}"))


def _matches(literal: str, path: str) -> bool:
    """As a path, the end of one, a folder, a pattern, an extension or a dotted module."""
    path, literal = f"/{path.lower()}", literal.lower().strip("/")
    if "*" in literal:
        return literal.count("*") <= 4 and fnmatchcase(path, f"*/{literal}")
    as_module = path.removesuffix(suffix_of(path)).endswith("/" + literal.replace(".", "/"))
    return f"/{literal}/" in f"{path}/" or literal == suffix_of(path) or as_module


def _is_file(thing: _Thing, path: str) -> bool:
    words = thing.words - _FILE_WORDS
    if thing.literals:
        named = any(_matches(literal, path) for literal in thing.literals)
        return named and words - _VAGUE <= _path_words(path)
    if not thing.many:
        words = words - _VAGUE or words
    if not words or not words <= _path_words(path):
        return False
    # "The user module" is user.py or user/, and not test_user.py. "The user files" may be all three.
    wholes = [stem_of(path), *map(name_of, folders_of(path))]
    if thing.many and (thing.words & _FILE_WORDS or words & {"test", "doc"}):
        return True
    return any((own := _normal(split_words(whole))) and own <= words for whole in wholes)


def _is_any(thing: _Thing, path: str) -> bool:
    everything = not thing.literals and (thing.words == {"everything"} or (thing.many and thing.words == {"file"}))
    return everything or _is_file(thing, path)


def _is_folder_of(place: _Thing, path: str) -> bool:
    folder = path.rpartition("/")[0]
    return all(_matches(literal, f"{folder}/-") for literal in place.literals) and (
        place.words - _FILE_WORDS <= _normal(split_words(folder))
    )


def _is_definition(thing: _Thing, path: str, parts: list[str]) -> bool:
    own = _normal(split_words(parts[-1]))
    words = thing.words | _normal(split_words(" ".join(thing.literals)))
    around = _normal(split_words(" ".join(parts))) | _path_words(path) | _CODE_WORDS | _VAGUE
    return bool(own) and own - _FILLER <= words <= around and bool(own & words)


def _holds(place: _Thing, path: str, parts: list[str]) -> bool:
    around = _path_words(path) | _normal(split_words(" ".join(parts[:-1]))) | _FILE_WORDS | _CODE_WORDS
    return all(_matches(literal, path) for literal in place.literals) and place.words <= around
