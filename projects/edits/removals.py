"""The rule for destructive changes: a person is asked about all that an edit takes away, unless it was allowed.

Only `may_remove` and a plain order allow a loss. What the request seems to be about plays no part.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Literal, NamedTuple

from engine.text.diff import align
from projects.code.grammars import C_FAMILY, language_of
from projects.edits.apply import Edit
from projects.edits.entries import NamedPart, PartKind
from projects.edits.orders import Name, Order, order_in
from projects.edits.parts import Contents
from projects.edits.settings import Key
from projects.files.snapshot import Snapshot

# An edit that quotes the lines which it drops may take this many from a file, however short that is.
FEW_LINES = 3

_CONFLICT_MARKS = ("<<<<<<<", "|||||||", ">>>>>>>")


class Loss(NamedTuple):
    """All who see the run see it. So it quotes no text, and names nothing in a deleted file, which may be private."""

    path: str
    kind: Literal["file", "definitions", "size", "checks", "merge", "fault"]
    names: list[str]
    message: str


def unasked_losses(request: str, files: Snapshot, edit: Edit, may_remove: Collection[str] = ()) -> list[Loss]:
    """Empty if the edit can become a version without a person's word. `may_remove` has files and folders."""
    return _LossFinder(files, edit).losses(order_in(request, files.entries), may_remove)


def dropped_code(files: Snapshot, edit: Edit) -> list[Loss]:
    """For a repair of files that the model has just written. It may rework their names, values and keys."""
    return _LossFinder(files, edit, only_code=True).losses(Order(), ())


def reminder(request: str, edit: Edit, losses: list[Loss]) -> str | None:
    """For a model that gave a part of a file as all of it. It is told once, before a person is asked."""
    sentences = [
        f"Your new text for {loss.path} replaces the whole file, and leaves out {_listed(names)}."
        for loss in losses
        if loss.kind == "definitions" and loss.path in edit.rewritten
        if (names := [name for name in loss.names if not _mentions(request, name.rpartition(".")[2])])
    ]
    advice = (
        "The request does not mention them. Give the whole file with all that it has now, or SEARCH/REPLACE blocks "
        "for only the lines that change. Leave them out only if the request needs them gone."
    )
    return " ".join([*sentences, advice]) if sentences else None


class _LossFinder:
    def __init__(self, files: Snapshot, edit: Edit, *, only_code: bool = False) -> None:
        self._files, self._edit, self._only_code = files, edit, only_code
        old = files.read_many(path for path in edit.changes if path in files)
        self._before = {path: Contents(path, file.text or "") for path, file in old}
        self._after = {path: Contents(path, file.text or "") for path, file in edit.changes.items() if file}
        self._sources = {new: source for source, new in edit.renames.items()}
        # A line that has only moved is there as often as before.
        self._fewer_lines = _count_lines(self._before.values()) - _count_lines(self._after.values())
        # What is new in its file. Each can be one part that has left another place.
        self._arrivals: Counter[Hashable] = Counter()
        self._new_names: set[str] = set()
        for path, now in self._after.items():
            was = self._before.get(self._sources.get(path, path))
            if was and was.is_parsed_data != now.is_parsed_data:
                (was if was.is_parsed_data else now).read_by_line()
            for _, parts in now.beyond(was):
                self._arrivals.update(filter(None, (self._identity(now, part) for part in parts)))
                self._new_names.add(parts[0].key[-1])

    def losses(self, order: Order, may_remove: Collection[str]) -> list[Loss]:
        places = [self._places_of(name) for name in order.names]
        if not all(places):
            order, places = Order(), []  # Those words were no name, so the request was no plain order.
        # A model may move a file by deleting it and writing it out again.
        copies = {now.text for path, now in self._after.items() if path not in self._files and now.text.strip()}
        losses = []
        for path, was in self._before.items():
            now = self._after.get(self._edit.renames.get(path, path))
            if any(f"{path}/".startswith(f"{root.rstrip('/')}/") for root in may_remove):
                continue
            if path in order.files and (not order.target or (now is None and was.text in copies)):
                continue
            # Another file renamed into its place does not save it.
            if now is None or (path in self._sources and path not in self._edit.renames):
                losses.append(Loss(path, "file", [], f"{path} would be deleted."))
                continue
            if now.text == was.text:
                continue  # Under another suffix it would be read another way.
            ordered = [key for found in places for place, key in found if place == path]
            if loss := self._loss_in(was, now, ordered, order.target):
                losses.append(loss)
        return losses

    def _places_of(self, name: Name) -> list[tuple[str, Key]]:
        """Where the thing is that the name fits. One that fits two, as a method of two classes does, names neither."""
        fits = {
            (path, key)
            for path, was in self._before.items()
            if name.path in (None, path)
            for key, parts in was.by_key.items()
            if f".{parts[0].name}".replace(".$", ".").endswith(f".{name.text.removeprefix('$')}")
            and not (name.is_data and parts[0].is_code)
        }
        # A constructor has the name of its class, and a C function stands in its header too.
        places = {(path, key[:-1] if key[-2:-1] == key[-1:] else key) for path, key in fits}
        things = {("" if language_of(path) in C_FAMILY else path, key) for path, key in places}
        if len(things) != 1:
            return []
        ((path, key),) = things
        if path := name.path or path:
            return [(path, key)]
        return [(other, key) for other in self._before if language_of(other) in C_FAMILY]

    def _loss_in(self, was: Contents, now: Contents, ordered: list[Key], target: str) -> Loss | None:
        lost, excused = [], []
        for count, parts in was.beyond(now):
            allowed = [part for part in parts if self._is_ordered(part, ordered, target) or self._has_moved(was, part)]
            excused += allowed
            if len(allowed) < count and (parts[0].is_code or not self._only_code):
                lost.append(parts[0])
        path, whole = was.path, was.path in self._edit.rewritten
        if names := _names(lost):
            return Loss(path, "definitions", names, f"{path} would lose {_listed(names)}.")
        if any(not part.lines for part in excused):
            return None  # Every other key is there, and which lines this one had is not known.
        numbers = _lines_of(excused)
        if _is_gutted([line for number, line in enumerate(was.lines) if number not in numbers], now, whole):
            sizes = f"from {len(was.text):,} characters to {len(now.text):,}"
            return Loss(path, "size", [], f"{path} would lose over half its size, {sizes}.")
        if not whole or self._only_code:
            return None
        if dropped := list(self._dropped_lines(was, now, _lines_about(was, excused))):
            numbered = _listed([str(number + 1) for number in dropped])
            return Loss(path, "size", [], f"{path} would lose {'lines' if dropped[1:] else 'line'} {numbered}.")
        return None

    def _is_ordered(self, part: NamedPart, ordered: list[Key], target: str) -> bool:
        """Naming a class names what is in it. What is to move may change on the way, but it must arrive."""
        if not (holder := next((key for key in ordered if part.key[: len(key)] == key), None)):
            return False
        name = part.key[-1]
        renamed = name.replace(holder[-1], target.rpartition(".")[2]) if name.lstrip("~") == holder[-1] else name
        return not target or name in self._new_names or renamed in self._new_names

    def _has_moved(self, was: Contents, part: NamedPart) -> bool:
        identity = self._identity(was, part)
        if self._arrivals[identity] <= 0:
            return False
        self._arrivals[identity] -= 1
        return True

    def _identity(self, contents: Contents, part: NamedPart) -> Hashable | None:
        """What a part must keep to be the same one in another place. A look-alike under a new name is another part.

        A setting has none: that a new section or file has the same key and value does not stand in for it.
        """
        if not part.lines:
            return None
        if self._only_code:
            return contents.body(part).replace(part.key[-1], "")
        return part.key if part.kind is PartKind.VALUE else part.key[-1], contents.body(part)

    def _dropped_lines(self, was: Contents, now: Contents, excused: set[int]) -> Iterator[int]:
        """A rewrite does not quote what it leaves out, so the model may not have noticed."""
        # A new function or section does not take the place of the lines that stood there.
        added = _lines_of(part for part in now.parts if part.kind is not PartKind.VALUE and part.key not in was.by_key)
        old, new = [line.strip() for line in was.lines], [line.strip() for line in now.lines]
        for same, left, came in align(old, new):
            gone = [n for n in left if not same and n not in excused and old[n] in self._fewer_lines]
            gone = [n for n in gone if re.search(r"\w", old[n]) and not old[n].startswith(_CONFLICT_MARKS)]
            written = [new[n] for n in came if new[n] and n not in added]
            if was.is_code or was.is_parsed_data:
                is_replaced = bool(written)
            else:
                is_replaced = len(gone) <= len(written) or sum(len(old[n]) for n in gone) <= 2 * sum(map(len, written))
            if not is_replaced:
                yield from gone


def _count_lines(texts: Iterable[Contents]) -> Counter[str]:
    return Counter(line.strip() for text in texts for line in text.lines)


def _lines_of(parts: Iterable[NamedPart]) -> set[int]:
    return {number for lines in {part.lines for part in parts} for number in lines}


def _lines_about(contents: Contents, parts: list[NamedPart]) -> set[int]:
    """Their own lines, the comments and attributes just above them, and the lines that name them."""
    numbers, others = _lines_of(parts), {part.lines.stop - 1 for part in contents.parts}
    for number in {part.lines.start - 1 for part in parts}:
        while number >= 0 and number not in numbers and number not in others and contents.lines[number].strip():
            numbers.add(number)
            number -= 1
    names = {part.key[-1] for part in parts}
    return numbers | {n for n, line in enumerate(contents.lines) if names and names & set(re.findall(r"\w+", line))}


def _names(parts: list[NamedPart]) -> list[str]:
    """A function is always named. Anything else is left out when what holds it is named."""
    keys = {part.key for part in parts}
    shown = [part for part in parts if part.is_code or part.key[:-1] not in keys]
    return list(dict.fromkeys(part.name for part in sorted(shown, key=lambda part: part.lines.start)))


def _mentions(request: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", request, re.ASCII))


def _listed(names: list[str]) -> str:
    return ", ".join(name[:100] for name in names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")


def _is_gutted(rest: list[str], now: Contents, whole: bool) -> bool:
    if not whole and now.text.strip() and len(rest) - len(now.lines) <= FEW_LINES:
        return False
    return len(now.text.strip()) * 2 < len("\n".join(rest).strip())
