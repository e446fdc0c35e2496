"""Finds the operations in a model's reply, and what it says beside them."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from engine.llm import split_reasoning
from projects.code.syntax import is_checked
from projects.edits import foreign
from projects.edits.labels import Label, Labels, gives_file
from projects.edits.markers import DIVIDER, FENCE, HALF_MARKER, REPLACE, SEARCH, fence_end
from projects.edits.operations import BadReply, Delete, Hunk, Operation, Question, Replace, Request, RunCommand, Write
from projects.edits.requests import request_at
from projects.files.paths import is_prose, suffix_of

_FILLER = re.compile(r"\s*(\.\.\.|…|(#|//).*|)\s*")
_REASONING = re.compile(r"\s*<(think|thinking|thought|reasoning|scratchpad)>")
_LOOKS_LIKE_CODE = re.compile(r"\s+\S|.*[=;{(\[]|(import|from|class|def|package|#!)\b")
# What comes before a block that is meant for the project, though it says in no usable way where.
_ANNOUNCES_CODE = re.compile(r"(?i)^(?!.*\b(how|example|usage|try|can|could|if)\b).*\b(add|create|put|and the)\b.*:$")
_COMMAND_LANGUAGES = frozenset({"sh", "bash", "shell", "console", "zsh", "powershell", "cmd", "output", "http"})
_COMMAND_LINE = re.compile(
    r"(\$ \w|\./\w|(pip3?|python3?|uv|poetry|uvicorn|flask|npm|npx|yarn|pnpm|node|go|cargo|mvn|java|docker(-compose)?"
    r"|make|git|cd|curl) +[-.a-zA-Z]|pytest +[-a-z])"
)
_SCRIPT_SUFFIXES = frozenset({"", ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd", ".http"})

CUT_OFF = (
    "The reply was cut off at the output limit, so none of it was used. "
    "Answer with less text: small SEARCH/REPLACE blocks instead of whole files, and no explanation."
)


class ParsedReply(NamedTuple):
    operations: list[Operation]  # In order, each once.
    said: str = ""  # The prose and the examples beside them, as Markdown.


def read_reply(text: str, known: Collection[str], *, expected: str | None = None) -> ParsedReply:
    """`known` are the project's paths.

    `expected` is the one file that was asked for, if so. A first block with no path is then that file.
    """
    text = split_reasoning(text).answer.removeprefix("\ufeff").replace("\r\n", "\n")
    text = re.sub(r"(?m)^(>{3,} REPLACE)(`{3,})$", r"\1\n\2", text)
    operations = foreign.json_files(text, bare=not expected) if text.lstrip().startswith("{") else None
    said = ""
    if operations is None:
        scanner = _Scanner(text.split("\n"), known, expected)
        if (operations := scanner.scan()) or (operations := foreign.json_files(text)) is None:
            said = re.sub(r"\n{3,}", "\n\n", "\n".join(scanner.said)).strip()
    return ParsedReply(list(dict.fromkeys(operations or [])), said)


def lookups_in(text: str, known: Collection[str]) -> list[Request]:
    """The requests in a reply that is not meant to edit. Its code samples are only samples, so none is refused."""
    labels, found = Labels(known), []
    lines, at = split_reasoning(text).answer.replace("\r\n", "\n").strip().split("\n"), 0
    while at < len(lines):
        length = 1
        with suppress(BadReply):
            if fence := FENCE.fullmatch(lines[at]):
                closing = (n for n in range(at + 1, len(lines)) if lines[n].strip().startswith(fence[2]))
                length = next(closing, len(lines)) + 1 - at
                inside = _only_commands(lines[at + 1 : at + length - 1], fence[3], labels)
                found += [one for one in inside if length >= len(lines) or not isinstance(one, RunCommand | Question)]
            elif command := _command_at(lines, at, labels):
                # Below a sentence, a RUN that is indented or in a list is quoted from a Dockerfile.
                if found or at == 0 or lines[at].startswith("RUN") or not isinstance(command[0], RunCommand):
                    found.append(command[0])
                length = command[1]
        at += length
    return [operation for operation in dict.fromkeys(found) if isinstance(operation, Request)]


def _command_at(lines: list[str], at: int, labels: Labels) -> tuple[Operation, int] | None:
    """The command that begins on this line, and how many lines it takes."""
    return request_at(lines, at) or ((command, 1) if (command := labels.command_in(lines[at])) else None)


def _only_commands(body: list[str], language: str, labels: Labels) -> list[Operation]:
    """The commands in a fence that holds nothing else. RUN is a Dockerfile's word too."""
    commands, at = [], 0
    while at < len(body) and "docker" not in language.lower():
        if command := _command_at(body, at, labels):
            commands.append(command[0])
        elif body[at].strip():
            return []
        at += command[1] if command else 1
    return commands


class _Scanner:
    def __init__(self, lines: list[str], known: Collection[str], expected: str | None) -> None:
        self._lines = lines
        self._known = known
        self._expected = expected
        self._labels = Labels(known)
        self._at = 0
        self._label: Label | None = None  # For the next block.
        self._last_path = expected  # A SEARCH block with no path of its own is for the file before it.
        self._operations: list[Operation] = []
        self._unlabelled: list[list[str]] = []
        self._doubtful: list[str] = []  # Files that seem to be meant, with no block that is surely theirs.
        self.said: list[str] = []

    def scan(self) -> list[Operation]:
        while self._at < len(self._lines):
            line = self._lines[self._at]
            if fence := FENCE.fullmatch(line):
                self._fenced(fence[1], fence[2], fence[3].strip())
            elif tag := _REASONING.match(line):
                self._skip_past(f"</{tag[1]}>")
            elif SEARCH.fullmatch(line):
                self._search_block("")
            elif length := foreign.patch_length(self._lines, self._at):
                if self._at + length == len(self._lines):
                    foreign.check_ending(self._lines[self._at :])
                self._add_patch(self._lines[self._at : self._at + length])
                self._at += length
            elif command := _command_at(self._lines, self._at, self._labels):
                self._operations.append(command[0])
                self._label = None
                self._at += command[1]
            else:
                self._loose_line(line)
                self._at += 1
        return self._finished()

    def _finished(self) -> list[Operation]:
        paths = {operation.path for operation in self._operations if not isinstance(operation, Request)}
        if self._expected and self._expected not in paths and self._unlabelled:
            return [*self._operations, Write(self._expected, _joined(max(self._unlabelled, key=len)))]
        if doubtful := next((path for path in self._doubtful if path not in paths), None):
            raise BadReply(
                f"It is not clear whether the text after {doubtful!r} is an edit. "
                "Put the path alone on the line before the fence, then the whole file or SEARCH/REPLACE blocks."
            )
        return self._operations

    def _skip_past(self, closing: str) -> None:
        end = next((n for n in range(self._at, len(self._lines)) if closing in self._lines[n]), None)
        if end is None:
            raise BadReply(f"The reasoning has no {closing}, so the reply is incomplete.")
        self._at, self._lines[end] = end, self._lines[end].partition(closing)[2]

    def _loose_line(self, line: str) -> None:
        if REPLACE.fullmatch(line):
            raise BadReply("A >>>>>>> REPLACE line has no <<<<<<< SEARCH line before it.")
        if HALF_MARKER.match(line):
            raise BadReply(f"The line {line[:80]!r} is no marker. A block begins with <<<<<<< SEARCH alone on a line.")
        label = self._labels.label_in(line) if line.strip() else None
        if not (label and label.alone and self._heads_a_block()) and line.strip() != "</file>":
            self.said.append(line)
        if line.strip():
            if self._label and self._label.alone and not (label and label.alone):
                # A heading names the file and a sentence follows: the block may be the file, or only an example.
                path = self._label.path
                self._label = Label(path, False, path not in self._known or gives_file(line))
            else:
                self._label = label
            if label and label.alone and not re.match(r"\s*([-*+•]|\d+[.)])\s", line) and self._lacks_a_block():
                self._doubtful.append(label.path)

    def _following(self) -> str:
        return next((self._lines[n] for n in range(self._at + 1, len(self._lines)) if self._lines[n].strip()), "")

    def _heads_a_block(self) -> bool:
        return bool(FENCE.fullmatch(following := self._following()) or SEARCH.fullmatch(following))

    def _lacks_a_block(self) -> bool:
        """After this line the reply just ends, or goes on with code in no fence."""
        following = self._following()
        if self._heads_a_block() or self._labels.path_in(following):
            return False
        return not following or bool(_LOOKS_LIKE_CODE.match(following) and not following.rstrip().endswith("."))

    def _fenced(self, indent: str, marks: str, info: str) -> None:
        self._at += 1
        if path := self._labels.path_in_info(info):
            self._label = Label(path)
        opening = [line for line in self._lines[self._at : self._at + 6] if line.strip()][:2]
        if opening and (SEARCH.fullmatch(opening[0]) or (SEARCH.fullmatch(opening[-1]) and self._heads(opening[0]))):
            self._fenced_blocks(indent, marks)
            return
        prose = is_prose(self._label.path if self._label else self._expected or "")
        start, end = self._at, fence_end(self._lines, self._at - 1, prose=prose, is_label=self._labels.path_in)
        body = [line.removeprefix(indent) for line in self._lines[start:end]]
        self._at = end + 1
        label, is_file = self._label, self._label is not None and self._label.alone
        if label and is_file and suffix_of(label.path) in (".diff", ".patch"):
            self._write(label.path, body)
        elif foreign.is_patch(body, info.lower(), of_known_file=bool(label and label.path in self._known)):
            self._add_patch(body)
        elif label and is_file and info.lower() in _COMMAND_LANGUAGES and is_checked(label.path):
            self._doubtful.append(label.path)
        elif label and is_file:
            self._write(label.path, body[1:] if body and body[0].strip() == label.path else body)
        elif commands := _only_commands(body, f"{info} {label.path if label else ''}", self._labels):
            self._operations += commands
        else:
            count = len(self._operations)
            self._unnamed(body, info.lower(), self._lines[start - 2].strip() if start > 1 else "")
            if len(self._operations) == count:
                self.said += self._lines[start - 1 : end + 1]
        self._label = None

    def _heads(self, line: str) -> bool:
        return bool(self._labels.path_in(line) or self._labels.command_in(line) or _FILLER.fullmatch(line))

    def _unnamed(self, body: list[str], language: str, lead: str) -> None:
        """A block with no path alone above it: a file that names itself, one that a sentence names, or an example."""
        label, inner = self._label, self._labels.path_in(body[0]) if body else None
        path = inner or (label.path if label else self._expected)
        if not language and not self._expected and body and all(map(_COMMAND_LINE.match, filter(None, body))):
            language = "sh"
        if language in _COMMAND_LANGUAGES and suffix_of(path or "x.y") not in _SCRIPT_SUFFIXES:
            return
        has_blocks = any(FENCE.fullmatch(line) or SEARCH.fullmatch(line) for line in body)
        if (files := foreign.json_files("\n".join(body))) and not (path and suffix_of(path) == ".json"):
            self._operations += files
        elif has_blocks and not is_prose(self._expected or ""):
            # The whole answer is wrapped in one more fence.
            wrapped = _Scanner(body, self._known, self._expected)
            if operations := wrapped.scan():
                self._operations += operations
                self.said += wrapped.said
        elif inner and len(body) > 1 and language not in _COMMAND_LANGUAGES and not _is_a_listing(body, self._labels):
            if self._expected and inner != self._expected:
                self._unlabelled.append(body)
            else:
                self._write(inner, body[1:])
        elif label and label.gives_file and self._expected in (None, label.path):
            self._write(label.path, body)
        elif label and not self._expected and language != "text":
            self._doubtful.append(label.path)
        elif not self._expected and language != "text" and _announces_code(lead):
            self._doubtful.append(lead[:80])
        else:
            self._unlabelled.append(body)

    def _write(self, path: str, body: list[str]) -> None:
        commands = [self._labels.command_in(line) for line in body[:2] if line.strip()]
        self._operations.append(Delete(path) if commands == [Delete(path)] else Write(path, _joined(body)))
        self._last_path = path

    def _add_patch(self, body: list[str]) -> None:
        self._operations += foreign.patch_operations(body, self._label and self._label.path, self._known)
        self._label = None

    def _fenced_blocks(self, indent: str, marks: str) -> None:
        while self._at < len(self._lines):
            line = self._lines[self._at]
            if SEARCH.fullmatch(line):
                self._search_block(indent)
                continue
            self._at += 1
            if (fence := FENCE.fullmatch(line)) and fence[2][0] == marks[0] and not fence[3].strip():
                return
            if command := self._labels.command_in(line):
                self._operations.append(command)
            elif path := self._labels.path_in(line):
                self._label = Label(path)
            elif not _FILLER.fullmatch(line):
                raise BadReply(f"The line {line.strip()[:80]!r} is inside the fence but in no SEARCH/REPLACE block.")
        raise BadReply("The last fence is never closed, so the reply may be incomplete. Send all of it again.")

    def _search_block(self, indent: str) -> None:
        # A sentence may mention anything, so only a file that exists overrides the one before.
        label = self._label
        named = label and (label.alone or label.path in self._known or not self._last_path)
        path = label.path if label and named else self._last_path
        if path is None:
            raise BadReply("A SEARCH block names no file. Put the file's path alone on the line before the fence.")
        opener = self._lines[self._at]
        body: list[str] = []
        for line in self._lines[self._at + 1 :]:
            if REPLACE.fullmatch(line):
                self._at += len(body) + 2
                self._operations.append(Replace(path, _readings(path, opener, body)))
                self._label, self._last_path = None, path
                return
            if SEARCH.fullmatch(line):
                break
            body.append(line.removeprefix(indent))
        raise BadReply(f"A SEARCH block for {path} has no >>>>>>> REPLACE line to end it.")


def _readings(path: str, opener: str, body: list[str]) -> tuple[Hunk, ...]:
    dividers = [number for number, line in enumerate(body) if DIVIDER.fullmatch(line)]
    if not dividers:
        raise BadReply(f"A block for {path} has no ======= line between the old text and the new.")
    width = opener.count("<") or opener.count("-")
    likely = [number for number in dividers if body[number].rstrip() == "=" * width] or dividers
    if len(likely) > 50:
        raise BadReply(f"A block for {path} has too many lines that look like its divider. Use smaller blocks.")
    return tuple(Hunk(tuple(body[:n]), tuple(body[n + 1 :]), body[n].strip()) for n in reversed(likely))


def _announces_code(line: str) -> bool:
    return len(line) < 300 and bool(_ANNOUNCES_CODE.match(line) or re.fullmatch(r"[a-z][\w-]*", line))


def _is_a_listing(body: list[str], labels: Labels) -> bool:
    """Lines of paths, or a drawn tree."""
    return all(labels.path_in(line) or re.match(r"[\s|]*[├└│]|\s*$", line) for line in body[1:])


def _joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
