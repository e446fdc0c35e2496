"""Whether a request asks for the removal of one particular file or definition.

Any doubt counts as no, which only means that a person is asked.
"""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import NamedTuple

from projects.code.words import singular, split_words
from projects.files.paths import folders_of, name_of, stem_of, suffix_of
from projects.intent import removals_in


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _words(
    "the a an all every each any of these those this that our my entire whole both please following too called named"
)
_MANNER = re.compile(
    r"(?i)(?:\s(?:now|completely|entirely|altogether|permanently|for good|for me|as well|thanks))+\s*$"
)
_FOLDER_WORDS = _words("folder directory dir")
_FILE_WORDS = _words("file module script package") | _FOLDER_WORDS
# Found inside files. "Remove the comments" does not name comments.py.
_PARTS = _words("comment import reference call usage docstring print warning error todo dependency mention")
_CODE_WORDS = _words("method function func class helper endpoint route handler constant variable type interface struct")
# These narrow a group down in a way that no path shows, so they name one thing but never many.
_VAGUE = _words("old unused obsolete deprecated dead legacy empty duplicate redundant stale unneeded")
_EVERYWHERE = _words("project repo repository codebase code everywhere")
_SAME = {"spec": "test", "testing": "test", "documentation": "doc", "configuration": "config", "utility": "util"}
_KINDS = {".md": "markdown doc", ".rst": "doc", ".py": "python", ".js": "javascript", ".ts": "typescript"}
_CHINESE = {
    "测试用例|测试代码|单元测试|测试|測試": "tests",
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
    "这个|那个|这些|整个|^\\s*掉|的|吧": "",
}
_PLACE = re.compile(r"(?i)\s(?:from|in|inside|within|under|out of)\s")
_CHINESE_PLACE = re.compile(r"(?:从|在)?(.+?)(?:里面|中|里|内|下)的?(.+)")
_LITERAL = re.compile(r"[\w*?.\[\]@-]*(?:[/*]|\.(?=[A-Za-z]))[\w*?./\[\]@-]*")


class _Thing(NamedTuple):
    """One item of a phrase: "all test files", "shop/util.py" or "the clear method"."""

    literals: list[str]  # Paths, patterns and dotted names.
    words: frozenset[str]  # The rest, without filler.
    many: bool
    indefinite: bool  # "A test" is no test in particular.

    @classmethod
    def of(cls, text: str) -> "_Thing":
        text = _MANNER.sub("", text)
        literals = [literal.rstrip(".").removeprefix("./") for literal in _LITERAL.findall(text)]
        words = split_words(_LITERAL.sub(" ", text))
        many = any(word in ("all", "every") or singular(word) != word for word in words if word != "this")
        return cls(literals, _normal(words) - _FILLER - {"for", "unit"}, many, words[:1] in (["a"], ["an"]))


class Asked:
    def __init__(self, request: str, paths: Collection[str] = ()) -> None:
        removals = removals_in(request)
        self._paths = paths
        self._request = request
        self._wanted = [pair for phrase in removals.wanted for pair in _things(phrase)]
        self._spared = [thing for phrase in removals.spared for thing, _ in _things(phrase)]

    def to_remove_file(self, path: str) -> bool:
        return not self._spares(path, "") and any(
            _is_file(thing, path) if place is None else _is_folder_of(place, path) and _is_any(thing, path)
            for thing, place in self._wanted
            if not self._names_another(thing, path)
        )

    def to_move_files(self) -> bool:
        return bool(re.search(r"(?i)\b(?:rename|move)\b|重命名|改名|移动|移到", self._request))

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

    def _names_another(self, thing: _Thing, path: str) -> bool:
        """Where there is a legacy_auth.py, "the legacy auth module" is not auth.py."""
        words = thing.words - _FILE_WORDS
        if thing.literals or not words & _VAGUE or not _is_file(thing, path) or words <= _path_words(path):
            return False
        return any(words <= _path_words(other) for other in self._paths)

    def _spares(self, path: str, name: str) -> bool:
        own = _path_words(path) | _normal(split_words(name))
        return any(
            any(_matches(literal, path) or f".{name}".endswith(f".{literal}") for literal in thing.literals)
            or ((words := thing.words - _FILE_WORDS - _CODE_WORDS - {"one", "keep"}) and words <= own)
            for thing in self._spared
        )


def _things(phrase: str) -> list[tuple[_Thing, _Thing | None]]:
    """Each item of the phrase, with the place that the phrase puts it in."""
    phrase = re.sub("一下|(?:以下|下列|下面的?)(?:这些)?(?:文件)?：?", " ", phrase)
    if found := _CHINESE_PLACE.fullmatch(phrase):
        phrase = f"{found[2]} in {found[1]}"
    for chinese, english in _CHINESE.items():
        phrase = re.sub(chinese, f" {english} ", phrase)
    items, *places = _PLACE.split(phrase, maxsplit=1)
    place = _Thing.of(places[0]) if places else None
    if place and not place.literals and place.words <= _EVERYWHERE:
        place = None
    *things, last = map(_Thing.of, re.split(r"(?i),|:|\s(?:and|&|or|plus|along with|as well as)\s", items))
    return [(thing, place) for thing in [*(_with_noun_of(last, thing) for thing in things), last]]


def _with_noun_of(last: _Thing, thing: _Thing) -> _Thing:
    """In "the auth and cache imports", the noun at the end belongs to each item."""
    if thing.literals and last.literals and not thing.words:
        return thing._replace(words=last.words - _FILE_WORDS - _VAGUE)
    qualified = last.words - _PARTS - _CODE_WORDS - _VAGUE - {"its", "their", "related"}
    if qualified and not thing.literals and not thing.words & _FILE_WORDS:
        return thing._replace(words=thing.words | last.words & (_PARTS | _CODE_WORDS))
    return thing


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
    if thing.indefinite or (words <= _PARTS and words == thing.words):
        return False
    if not thing.many:
        words = words - _VAGUE or words
    if not words or not words <= _path_words(path):
        return False
    # "The user module" is user.py or user/, and not test_user.py. "The user files" may be all three.
    wholes = [name_of(folder) for folder in folders_of(path)]
    if not thing.words & _FOLDER_WORDS:
        if thing.many and (thing.words & _FILE_WORDS or "test" in words):
            return True
        wholes.append(stem_of(path))
    if not thing.many and not thing.words & _FILE_WORDS:
        wholes = [name for name in wholes if singular(name) == name]  # "The test" is not all of tests/.
    return any((own := _normal(split_words(whole))) and own <= words | (thing.words & _VAGUE) for whole in wholes)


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
