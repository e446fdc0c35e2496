"""Carries out a reply's operations on a copy of the files. Either all of them hold, or none is used."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from engine.text.clean import clean
from loopwright.secrets import is_secret
from projects.code.outline import definitions
from projects.edits import matching
from projects.edits.faults import fault_in, quote
from projects.edits.line_ends import line_end_asked, line_end_for
from projects.edits.makefiles import with_recipe_tabs
from projects.edits.operations import Append, BadReply, Delete, Hunk, Operation, Rename, Replace, Substitute, Write
from projects.files.content import Line, Text, split_lines
from projects.files.limits import BadFiles, check_sizes
from projects.files.paths import check_fit, clean_path, name_of
from projects.files.snapshot import File, Snapshot

MAX_REASONS = 8


class Form(NamedTuple):
    """What a refusal calls things."""

    search: str
    edits: str
    read: str


IN_TEXT = Form("SEARCH block", "SEARCH/REPLACE blocks", "reply with READ")
BY_TOOLS = Form("text to replace", "the edit tool", "read")


@dataclass(frozen=True)
class Edit:
    changes: dict[str, File | None]
    renames: dict[str, str] = field(default_factory=dict)  # Old path to new.
    rewritten: frozenset[str] = frozenset()  # The files that were replaced whole, by their old paths.
    warnings: tuple[str, ...] = ()  # For people: doubts that are no ground to refuse it.


def apply_operations(
    files: Snapshot,
    operations: Sequence[Operation],
    *,
    seen_whole: Collection[str],
    form: Form = IN_TEXT,
    request: str = "",
) -> Edit:
    """The changes that the operations make, or BadReply with every reason."""
    if files.withheld:
        # An edit that holds is made. A refusal would quote the file, so the one below is given in its place.
        with suppress(BadReply):
            return apply_operations(
                replace(files, withheld=frozenset()), operations, seen_whole=seen_whole, form=form, request=request
            )
    draft = _WorkingCopy(files, seen_whole, form, request)
    reasons: list[str] = []
    for group in _grouped(operations):
        try:
            draft.apply(group)
        except (BadReply, BadFiles) as error:
            reasons.append(str(error))
        if len(reasons) >= MAX_REASONS:
            break
    if reasons := reasons or draft.faults():
        raise BadReply(*reasons[:MAX_REASONS])
    if not (changes := files.effective(draft.changes)):
        raise BadReply("The edits leave every file as it is.")
    renames = {old: new for new, old in draft.origins.items() if old != new and draft.changes[new]}
    return Edit(changes, renames, frozenset(draft.rewritten), tuple(draft.warnings[:MAX_REASONS]))


def _grouped(operations: Sequence[Operation]) -> list[list[Operation]]:
    """Each operation alone, but SEARCH blocks that follow each other in one file together."""
    groups: list[list[Operation]] = []
    for operation in operations:
        last = groups[-1][-1] if groups else None
        if isinstance(operation, Replace) and isinstance(last, Replace) and last.path == operation.path:
            groups[-1].append(operation)
        else:
            groups.append([operation])
    return groups


class _WorkingCopy:
    def __init__(self, files: Snapshot, seen_whole: Collection[str], form: Form, request: str) -> None:
        self._files, self._form, self._asked_end = files, form, line_end_asked(request)
        self._seen_whole = seen_whole
        self._edited: set[str] = set()
        self.changes: dict[str, File | None] = {}
        self.origins: dict[str, str] = {}  # A renamed file's new path to its old.
        self.rewritten: set[str] = set()
        self.warnings: list[str] = []
        self._rooted: set[str] = set()  # Written as ./path, so surely meant from the root.

    def apply(self, group: list[Operation]) -> None:
        if (raw := getattr(group[0], "path", "")).startswith("./"):
            self._rooted.add(raw[2:])
        match group[0]:
            case Write(path, text):
                self._write(clean_path(path), text)
            case Replace(path):
                self._replace(clean_path(path), [block.readings for block in group if isinstance(block, Replace)])
            case Substitute(path) as substitute:
                self._substitute(clean_path(path), substitute)
            case Append(path, text):
                self._append(clean_path(path), text)
            case Delete(path):
                for found in self._at_or_under(path):
                    if found in self._edited:
                        raise BadReply(f"The reply both edits and deletes {found}. Do one or the other.")
                    self.changes[found] = None
            case Rename(path, target):
                root = clean_path(path.rstrip("/"))
                for found in self._at_or_under(path):
                    into = name_of(found) if found == root and target.endswith("/") else ""
                    self._rename(found, clean_path(target + into + found[len(root) :]))

    def faults(self) -> list[str]:
        """What is wrong with the result as a whole."""
        after = self._files.changed(self.changes)
        try:
            if new := sorted(path for path, file in self.changes.items() if file and path not in self._files):
                check_fit(new, [path for path in after if path in self._files])
            check_sizes({path: entry.size for path, entry in after.entries.items()})
        except BadFiles as error:
            return [str(error)]
        return [fault for path, file in self.changes.items() if file and (fault := self._fault(path, file))]

    def _fault(self, path: str, file: File) -> str | None:
        origin = self.origins.get(path, path)
        before = self._files.read(origin).text if origin in self._files else None
        if (after := file.text) is None:
            return f"The new text of {path} is not text, or is too large." if path in self._edited else None
        if is_secret(origin, before or "") and origin in self._files:
            return None
        fault = fault_in(
            path, before, after, f"Write the code in full, or use {self._form.edits} for only what changes."
        )
        if fault and not fault.is_doubt:
            return fault.told
        if fault:
            self.warnings.append(fault.told)
        return None if origin in self._files else self._misplaced(path, after)

    def _misplaced(self, path: str, text: str) -> str | None:
        """A model may leave out the folders of a file that it means to change, or put one more before them."""
        namesakes = [known for known in self._files if known.endswith(f"/{path}")]
        top, _, rest = path.partition("/")
        if "/" in rest and rest in self._files and not any(known.startswith(f"{top}/") for known in self._files):
            namesakes.append(rest)
        namesakes = [known for known in namesakes if known not in self.changes]
        if path in self._rooted or not text.strip():
            return None
        for known, file in self._files.read_many(namesakes[:20]):
            old = file.text or ""
            if not is_secret(known, old) and _is_much_alike(path, old, text):
                return (
                    f"There is no file {path}. Did you mean {known}? Give its whole path. "
                    f"If a second file is really meant, call it ./{path}."
                )
        if len(namesakes) == 1:
            self.warnings.append(f"{path} is a new file. {namesakes[0]}, which has the same name, was not changed.")
        return None

    def _get(self, path: str) -> File | None:
        if path in self.changes:
            return self.changes[path]
        return self._files.read(path) if path in self._files else None

    def _existing(self, path: str) -> File:
        if (file := self._get(path)) is None:
            raise BadReply(f"{self._no_such_file(path)} To make a new file, give its whole text.")
        return file

    def _at_or_under(self, raw: str) -> list[str]:
        root = clean_path(raw.rstrip("/"))
        paths = [path for path in dict.fromkeys([*self._files, *self.changes]) if self.changes.get(path, True)]
        found = [path for path in paths if path == root or path.startswith(f"{root}/")]
        if not found and root not in self.changes:
            raise BadReply(self._no_such_file(root))
        return found

    def _no_such_file(self, path: str) -> str:
        if moved := next((new for new, old in self.origins.items() if old == path), None):
            return f"{path} was renamed earlier in the reply. After that, call it {moved}."
        namesakes = [known for known in self._files if name_of(known).lower() == name_of(path).lower()]
        similar = [known for known in namesakes or get_close_matches(path, self._files, 3, 0.8) if known != path]
        return f"There is no file {path}." + (f" Did you mean {' or '.join(similar[:3])}?" if similar else "")

    def _text(self, path: str, file: File) -> Text:
        if (text := file.decoded) is None:
            raise BadReply(f"{path} is binary or too large, and cannot be edited.")
        if path not in self._edited and is_secret(self.origins.get(path, path), text.plain):
            raise BadReply(f"{path} holds secrets. It cannot be shown or edited: leave it as it is.")
        if path not in self._edited and (origin := self.origins.get(path, path)) in self._files.withheld:
            raise BadReply(f"{origin} is untracked, and you have not seen it. So {self._form.read} {origin} first.")
        return text

    def _rename(self, path: str, target: str) -> None:
        if (file := self._get(path)) is None or path == target:
            return
        if self._get(target):
            raise BadReply(f"{path} cannot be renamed to {target}, which already exists.")
        text = file.text or ""
        if is_secret(path, text) and not is_secret(target, text):
            raise BadReply(f"{path} holds secrets, and under the name {target} it would no longer be kept private.")
        self.changes[path], self.changes[target] = None, file
        if (origin := self.origins.pop(path, path)) in self._files:
            self.origins[target] = origin
        if path in self._edited:
            self._edited = self._edited - {path} | {target}

    def _write(self, path: str, content: str) -> None:
        content = clean(content)
        deleted = path in self._files and path not in self.origins.values()
        if not (file := self._get(path) or (self._files.read(path) if deleted else None)):
            end = "\n" if "\r" in content or content.startswith("#!") else line_end_for(path, self._files)
            content = end.join(with_recipe_tabs(path, content.split("\n")))
            self.changes[path] = File(content.encode(), executable=content.startswith("#!"))
            self._edited.add(path)
            return
        text = self._text(path, file)
        lines = [line.text for line in split_lines(content.removeprefix("\ufeff"))]
        if path in self._edited:
            if lines == [clean(line.text) for line in text.lines]:
                return
            raise BadReply(f"The reply gives {path} twice, with different text. Give each file once.")
        origin = self.origins.get(path, path)
        if text.raw.strip() and origin not in self._seen_whole:
            raise BadReply(
                f"{path} exists, and you have not seen all of it, so replacing it whole could lose code. "
                f"Use {self._form.edits}, or {self._form.read} {origin} to see it first."
            )
        self.rewritten.add(origin)
        if lines == [clean(line.text) for line in text.lines] and self._asked_end:
            # A model is never shown line ends, so this is its only way to change them.
            self._store(path, file, text, [Line(line.text, self._asked_end) for line in text.lines])
        else:
            self._store(path, file, text, matching.rewrite(text.lines, lines))

    def _append(self, path: str, added: str) -> None:
        file = self._existing(path)
        text = self._text(path, file)
        lines = [*text.lines, *(Line(line.text, "") for line in split_lines(clean(added)))]
        self._store(path, file, text, lines, text.ends_with_newline or added.endswith("\n"))

    def _substitute(self, path: str, substitute: Substitute) -> None:
        file = self._get(path)
        text = self._text(path, file) if file else None
        if text and substitute.through:
            substitute = replace(substitute, old=_stretch(path, text.lines, substitute))
        if file and text and (lines := matching.substituted(text.lines, substitute)):
            self._store(path, file, text, lines)
        else:
            self._replace(path, [(substitute.as_hunk(),)])

    def _replace(self, path: str, blocks: list[tuple[Hunk, ...]]) -> None:
        file = self._get(path)
        first = blocks[0][-1]
        if _is_blank(first.search) and (file is None or not file.data.strip()):
            self._write(path, "".join(f"{line}\n" for line in first.replace))
            blocks = blocks[1:]
        file = self._existing(path)
        text = self._text(path, file)
        lines = text.lines
        try:
            for readings in blocks:
                start, stop, new = _splice(path, lines, readings, self._form)
                lines[start:stop] = new
        except BadReply as refusal:
            lines = _all_at_once(path, text.lines, blocks, refusal)
        self._store(path, file, text, lines, blocks[-1][0].final_newline if blocks else None)

    def _store(self, path: str, file: File, text: Text, lines: list[Line], final_newline: bool | None = None) -> None:
        old = {line.text for line in text.lines}
        tabbed = with_recipe_tabs(path, [line.text for line in lines], old)
        lines = [Line(new, line.end) for new, line in zip(tabbed, lines, strict=True)]
        if any(not line.isascii() for line in set(tabbed) - old):
            if text.guessed:
                self.warnings.append(
                    f"{path} is not UTF-8. It seems to be {text.encoding}, and its new text is saved as that. "
                    "If that is wrong, set the project's text encoding."
                )
            elif file.code_page and text.encoding == "utf-8" and file.data.isascii():
                self.warnings.append(f"{path} was ASCII, so its new text is saved as UTF-8, not {file.code_page}.")
        try:
            data = text.encode(lines, final_newline=text.ends_with_newline if final_newline is None else final_newline)
        except UnicodeEncodeError as error:
            raise BadReply(
                f"{path} is saved as {text.encoding}, which has no {error.object[error.start]!r}. "
                "Use an escape or another character."
            ) from None
        self.changes[path] = replace(file, data=data)
        self._edited.add(path)


def _stretch(path: str, lines: list[Line], substitute: Substitute) -> str:
    """All the text from `old` to the first `through` after it. Most of it is not quoted, so no near miss will do."""
    whole = "".join(f"{clean(line.text)}\n" for line in lines)
    old, through = (text.replace("\r\n", "\n") for text in (substitute.old, substitute.through))
    if (count := whole.count(old)) != 1:
        raise BadReply(f"With `through`, `old` must be in {path} once, to the letter. It is there {count} times.")
    rest, edge = whole.partition(old)[2], r"(?:(?<!\w)|(?!\w))"  # `end` is no part of `append`.
    if not (found := re.search(edge + re.escape(through) + edge, rest)):
        raise BadReply(f"`through` does not come after `old` in {path}.")
    return old + rest[: found.end()]


def _all_at_once(path: str, lines: list[Line], blocks: list[tuple[Hunk, ...]], refusal: BadReply) -> list[Line]:
    """Blocks are usually written against the file as it was, and one may bring in the text that the next looks for."""
    try:
        splices = sorted((_splice(path, lines, readings) for readings in blocks), key=lambda splice: splice.start)
    except BadReply:
        raise refusal from None
    if any(later.start < earlier.stop for earlier, later in pairwise(splices)):
        raise BadReply(f"Two SEARCH blocks for {path} overlap. Join them into one block.")
    for start, stop, new in reversed(splices):
        lines[start:stop] = new
    return lines


def _splice(path: str, lines: list[Line], readings: tuple[Hunk, ...], form: Form = IN_TEXT) -> matching.Splice:
    for position, hunk in enumerate(readings):
        if _is_blank(hunk.search):
            continue
        try:
            splice = matching.locate(lines, hunk)
        except matching.NoMatch:
            continue
        except matching.Ambiguous as error:
            numbers = ", ".join(str(start + 1) for start in error.starts)
            places = [lines[max(start - 2, 0) : start + min(len(hunk.search), 8) + 2] for start in error.starts[:3]]
            raise BadReply(
                f"A {form.search} matches more than one place in {path} (lines {numbers}). "
                "Include enough of the lines around it to match only one:\n"
                + "\n".join(quote([clean(line.text)[:400] for line in place]) for place in places)
            ) from None
        # If the file goes on with that very divider, it was the file's text: the true SEARCH is longer, and wrong.
        if position == 0 or splice.stop == len(lines) or lines[splice.stop].text.strip() != hunk.divider:
            return splice
    search = readings[len(readings) // 2].search
    if _is_blank(search):
        raise BadReply(f"{path} already exists, so a {form.search} for it must quote the lines to change.")
    number, text = matching.nearby(lines, search)
    raise BadReply(
        f"This {form.search} is not in {path}:\n{quote([line[:400] for line in search[:12]])}\n"
        f"From line {number}, the file really reads:\n{quote(text)}"
    )


def _is_much_alike(path: str, old: str, new: str) -> bool:
    """Half of the new text's definitions are in the old, half of the shorter text's lines are in both, or only
    numbers and signs differ."""
    if re.findall(r"[^\W\d]+", old) == re.findall(r"[^\W\d]+", new) != []:
        return True
    was, now = ({item.name for item in definitions(path, text) if item.name[:2] != "__"} for text in (old, new))
    old_lines, new_lines = (
        {line.strip() for line in text.split("\n") if re.search(r"\w", line)} for text in (old, new)
    )
    return (
        2 * len(was & now) >= len(now) > 0 or 2 * len(old_lines & new_lines) >= min(len(old_lines), len(new_lines)) > 0
    )


def _is_blank(lines: Sequence[str]) -> bool:
    return not any(line.strip() for line in lines)
