"""Reads the lines around the code in a reply: which file a block is for, and DELETE, RENAME and READ."""

import re
from collections.abc import Collection
from typing import NamedTuple

from projects.edits.operations import BadReply, Delete, Operation, Read, Rename
from projects.files.paths import folders_of, name_of, suffix_of

MAX_LABEL = 1_200

_LEAD = re.compile(r"^(?:\s*(?:#{1,6}|[-*+>•\U0001f4c1-\U0001f4dd]|\d+[.)]|//|--|={2,}|-{3})\s+)*")
_CAPTION = re.compile(
    r"(?i)^(?:(?:new|updated?|modified|modify|create|add|edit|the|in|for)\s+)?"
    r"(?:(?:file\s*(?:name|path)?|path|文件(?:名|路径)?)\s*\d*\s*[:：]|file\s)\s*"
    r"|^(?:new|updated?|modified|modify|create|add|edit)\s*:?\s+"
    r"|^(?:修改|更新|新建|新增|创建)(?:文件)?\s*[:：]?\s*(?=[`*A-Za-z])"
)
_REMARK = re.compile(r"(?<=\S)[`*]*(\s+[(（\[][^()]*[)）\]]|\s+[-–—]\s.*|\s+(={2,}|-{3}|#+))$")
_BARE_NAME = re.compile(
    r"\w*(Docker|Make|Proc|Gem|Rake|Jenkins|Vagrant|Caddy|Just|Pip|Container|Brew|Pod|Task)file|(make|just)file"
    r"|LICEN[CS]E|README|CHANGELOG|NOTICE|AUTHORS|CODEOWNERS|COPYING|VERSION|CNAME|BUILD|WORKSPACE|gradlew"
)
_COMMON_FILE = re.compile(
    r"(?![A-Z][a-z]+\.js$).+\.(py|[mc]?[jt]sx?|go|java|rs|rb|php|cs|kt|c|h|cpp|sh|sql|json|ya?ml|toml|ini|cfg|xml|html"
    r"|s?css|vue|md|rst|txt)"
)
_PATH_LIKE = re.compile(r"(?!\w+://)(?:[A-Za-z]:)?(?:[\w.\-/\\@+~$\[\]()%]|\{\{[\w.]+\}\})*[\w\])]")
_COMMAND = re.compile(r"(?i)(DELETE|REMOVE|RENAME|MOVE|READ)(?:\s+FILE)?[*`]*:?[*`]*\s+(.+)")
_ARROW = re.compile(r"\s*(?:-+>|=>|→)\s*|\s+(?i:to)\s+")
_LINE_RANGE = re.compile(r"(?i)(?::|\s+lines?\s+|\s+|#)L?(\d{1,7})\s*[-–]\s*L?(\d{1,7})$")
_GIVES_FILE = re.compile(
    r"(?i)\b(creat\w+|new (file|module)|add(ed)? (a|the) (\w+ )?(file|module)|save|updated|full|complete|whole"
    r"|rewritten|revised|contents?|here(['’]s| is))\b|新建|创建|完整"
)


class Label(NamedTuple):
    path: str
    alone: bool = True  # False: the path was picked out of a sentence.
    gives_file: bool = True  # The words say that the block is the file, and not a part or an example.


class Labels:
    def __init__(self, known: Collection[str]) -> None:
        self._known = known

    def path_in(self, line: str) -> str | None:
        """The path, if the line is nothing but a path, however dressed up."""
        if len(line) > MAX_LABEL:
            return None
        text = _LEAD.sub("", line).strip()
        text = re.sub(r"""^<(?:file|path)(?:\s+\w+=["'](.*)["'])?>(?:(.*)</\w+>)?$|^<!--(.*)-->$""", r"\1\2\3", text)
        for _ in range(3):
            if text in self._known:
                return text
            text = _bare(_CAPTION.sub("", _bare(text)))
            if self._is_path(text) or self._is_spaced_path(text):
                return text
            text = _REMARK.sub("", text)
        return None

    def label_in(self, line: str) -> Label | None:
        if path := self.path_in(line):
            return Label(path)
        if len(line) > MAX_LABEL:
            return None
        words = (_bare(word.rstrip(".,;:")).rstrip(".,") for word in re.split(r"[\s，。：\u3400-\u9fff]+", line))
        paths = {word for word in words if word in self._known or (self._is_path(word) and _is_file_name(word, line))}
        paths = {path for path in paths if path in self._known} or paths
        return Label(paths.pop(), False, gives_file(line)) if len(paths) == 1 else None

    def path_in_info(self, info: str) -> str | None:
        """From a fence's own line: ```app.py, ```python:app.py or ```python title="app.py"."""
        if quoted := re.search(r"""\b(?:title|file(?:name|path)?|path|name)=(["'])(.+?)\1""", info):
            return quoted[2]
        words = [word for word in re.split(r"[\s:=]+", info) if word]
        # Alone, "Dockerfile" and "Makefile" name the language.
        return next((word for word in words if self._is_path(word) and ("." in word or "/" in word)), None)

    def command_in(self, line: str) -> Operation | None:
        text = _LEAD.sub("", line).strip().lstrip("*`")
        if len(line) > MAX_LABEL or not (found := _COMMAND.fullmatch(text)):
            return None
        verb = found[1].upper()
        rest = found[2] if found[2] in self._known else _REMARK.sub("", re.sub(r"\s+(#|//)\s.*", "", found[2]))
        operation: Rename | Read | Delete | None
        if verb in ("RENAME", "MOVE"):
            parts = [self._argument(part) for part in _ARROW.split(rest, maxsplit=1)]
            parts = parts if len(parts) == 2 else [self._argument(part) for part in rest.split()]
            complete = len(parts) == 2 and (found[1].isupper() or " " not in parts[1])
            operation = Rename(*parts) if complete else None
        elif verb == "READ":
            span = _LINE_RANGE.search(rest := _bare(rest))
            lines = (int(span[1]), int(span[2])) if span else None
            operation = Read(self._argument(rest[: span.start()] if span else rest), lines)
        else:
            operation = Delete(self._argument(rest))
        if operation and self._exists(operation.path):
            # "Read README.md" in ordinary letters is advice to the user.
            return operation if found[1].isupper() or verb != "READ" else None
        # Prose about an API or a query has lines such as "DELETE /users/{id}" and "DELETE FROM users".
        if not found[1].isupper() or re.match(r"(?i)from\s|/[^.]*$|\w+://", _bare(rest)):
            return None
        if operation and " " not in operation.path:
            return operation
        if any(self._exists(self._argument(word.strip(","))) for word in rest.split()):
            raise BadReply(f"Cannot read {text!r}. Write one per line: DELETE path, RENAME old -> new, or READ path.")
        return None

    def _argument(self, text: str) -> str:
        text = _bare(text)
        return text if text in self._known else _bare(text.removesuffix("."))

    def _exists(self, path: str) -> bool:
        path = path.replace("\\", "/").removeprefix("./").rstrip("/")
        return path in self._known or any(path in folders_of(known) for known in self._known)

    def _is_path(self, text: str) -> bool:
        if text in self._known or _BARE_NAME.fullmatch(text):
            return True
        has_form = re.search(r"[/\\]|\.[A-Za-z][\w-]*$|\.\d[a-z]\w*$", text)
        return bool(has_form and _PATH_LIKE.fullmatch(text) and not text.endswith(")") and suffix_of(text).isascii())

    def _is_spaced_path(self, text: str) -> bool:
        first, *rest = text.split(" ")
        starts = "/" in first[:-1] and not suffix_of(first) and len(rest) <= 3
        return starts and bool(suffix_of(text)) and self._is_path(text.replace(" ", "_"))


def gives_file(sentence: str) -> bool:
    return bool(
        _GIVES_FILE.search(sentence) and not re.search(r"(?i)\b(how|example|usage|output|part)\b(?!\.\w)", sentence)
    )


def _bare(text: str) -> str:
    """Without Markdown emphasis, quotes and a closing colon."""
    text = text.strip().lstrip("*`\"'“").rstrip("*`\"'”:： ").replace("\\_", "_")
    link = re.fullmatch(r"\[`?([^\]`]+)`?\]\([^()]*\)", text)
    wrapped = re.fullmatch(r"(__?)(.+\.[A-Za-z]+)\1|\[([^\[\]]+\.[A-Za-z]+)\]", text)
    return link[1] if link else wrapped[2] or wrapped[3] if wrapped else text


def _is_file_name(word: str, line: str) -> bool:
    """In a sentence, "and/or" and "Node.js" are words, and `self.items` is code."""
    if not suffix_of(word):
        return bool(_BARE_NAME.fullmatch(name_of(word))) and f"`{word}`" in line
    return "/" in word or bool(_COMMON_FILE.fullmatch(word))
