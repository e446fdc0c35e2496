"""The rule for destructive changes: what an edit would take away that the request did not ask to lose."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Literal, NamedTuple

from projects.code.outline import Definition, attached_functions, definitions
from projects.context.intent import Intent, detect_intent
from projects.edits.apply import Edit
from projects.edits.entries import entries
from projects.edits.orders import to_move, to_remove
from projects.files.paths import suffix_of
from projects.files.snapshot import Snapshot

# A SEARCH block quotes what it drops, so on its own it counts as gutting a file only past this many lines.
FEW_LINES = 3

_LANDMARKS = {
    ".json": r'"([^"\\\n]{1,100})"\s*:',
    ".md": r"^#{2,6} +(.{0,99}\S)",
    ".css": r"^([^\s{}/][^{}\n]{0,99}?) *\{",
    **dict.fromkeys((".yaml", ".yml"), r"^[ -]*+([\w.-]{1,100}):"),
    **dict.fromkeys((".toml", ".ini", ".cfg"), r"^([\w.-]{1,100}) *="),
}


class Loss(NamedTuple):
    path: str
    kind: Literal["file", "definitions", "size", "checks", "merge"]
    names: list[str]
    message: str


class _Outline:
    def __init__(self, path: str, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        found = [*entries(path, text), *definitions(path, text)]
        self.definitions = {item.name: item for item in found}
        for item in attached_functions(path, text):
            self.definitions.setdefault(item.name, item)
        # Overloads share a name, and so do a getter and its setter. Rust's impl blocks may be joined freely.
        self.namesakes = Counter(item.name for item in found if not item.is_value and item.signature[:4] != "impl")

    def body(self, item: Definition) -> str:
        """The definition's text, apart from its name and its layout."""
        text = "\n".join(self.lines[item.first_line - 1 : item.last_line])
        name = rf"(?<!\w){re.escape(item.written)}(?!\w)" if item.written else rf"\b{re.escape(item.short_name)}\b"
        return "".join(re.sub(name, "", text).split())


def unasked_losses(request: str, files: Snapshot, edit: Edit, may_remove: Collection[str] = ()) -> list[Loss]:
    """Empty if the edit can become a version without a person's word. `may_remove` has files and folders."""
    unwanted, moving = to_remove(request, files.entries), to_move(request, files.entries)
    old = {path: file.text for path, file in files.read_many(p for p in edit.changes if p in files)}
    before = {path: _Outline(path, text or "") for path, text in old.items()}
    after = {path: _Outline(path, file.text or "") for path, file in edit.changes.items() if file}
    sources = {new: source for source, new in edit.renames.items()}
    arrivals = [
        (item.short_name, outline.body(item))
        for path, outline in after.items()
        for name, item in outline.definitions.items()
        if (source := sources.get(path, path)) not in before or name not in before[source].definitions
    ]
    old_names = {item.short_name for outline in before.values() for item in outline.definitions.values()}
    # Under a request to add, a look-alike with a new name has overwritten the old one, not renamed it.
    adding = detect_intent(request) is Intent.ADD
    renamed = set() if adding else {body for name, body in arrivals if name not in old_names}

    # A name that fits two definitions, as a method of two classes does, says of neither that it should go.
    defined = [(path, f".{name}") for path, outline in before.items() for name in outline.definitions]
    unwanted.definitions = [
        (given, place)
        for given, place in unwanted.definitions
        if sum(name.endswith(f".{given}") and place in (None, path) for path, name in defined) == 1
    ]

    def arrives_whole(outline: _Outline, item: Definition) -> bool:
        """Itself, or within its class: a method that names its class changes when that is renamed."""
        body, holder = outline.body(item), outline.definitions.get(item.name.rpartition(".")[0])
        if (item.short_name, body) in arrivals or body in renamed:
            return True
        if holder and holder.first_line <= item.first_line <= holder.last_line:
            return arrives_whole(outline, holder)
        return False

    def is_accounted_for(path: str, item: Definition) -> bool:
        if unwanted.has_definition(path, item.name) or arrives_whole(before[path], item):
            return True
        # What is to move may change on the way, but it must arrive, and what it holds must keep its name.
        is_named = any(given.rpartition(".")[2] == item.short_name for given, _ in moving.definitions)
        return moving.has_definition(path, item.name) and any(
            name == item.short_name or (is_named and name not in old_names and _mentions(request, name))
            for name, _ in arrivals
        )

    # A model may move a file by deleting it and writing it out again.
    moved = {now.text for path, now in after.items() if path not in files and now.text.strip()}

    losses = []
    for path, was in before.items():
        now = after.get(edit.renames.get(path, path))
        allowed = path in unwanted.files or any(f"{path}/".startswith(f"{root.rstrip('/')}/") for root in may_remove)
        if allowed or (now is None and was.text in moved and path in moving.files):
            continue
        # Another file renamed into its place does not save it.
        if now is None or (path in sources and path not in edit.renames):
            losses.append(Loss(path, "file", list(was.definitions), f"{path} would be deleted."))
            continue
        whole = path in edit.rewritten
        gone = [item for name, item in was.definitions.items() if name not in now.definitions]
        excused = [item for item in gone if is_accounted_for(path, item)]
        names = [item.name for item in gone if item not in excused and (whole or not item.is_value)]
        if whole:
            fewer = (name for name in was.namesakes - now.namesakes if now.namesakes[name])
            names += [name for name in fewer if not unwanted.has_definition(path, name)]
        if whole and adding:
            names += [name for name in _landmarks(path, was.text) if name not in now.text]
        if names:
            losses.append(Loss(path, "definitions", names, f"{path} would lose {_listed(names)}."))
        elif _is_gutted(was, now, excused, whole):
            sizes = f"from {len(was.text):,} characters to {len(now.text):,}"
            losses.append(Loss(path, "size", [], f"{path} would lose over half its size, {sizes}."))
    return losses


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


def _mentions(request: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", request, re.ASCII))


def _listed(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")


def _landmarks(path: str, text: str) -> list[str]:
    """What a file with no definitions is made of. Other requests may well reword these, but one to add never does."""
    pattern = _LANDMARKS.get(suffix_of(path))
    return list(dict.fromkeys(re.findall(pattern, text, re.MULTILINE))) if pattern else []


def _is_gutted(was: _Outline, now: _Outline, excused: list[Definition], whole: bool) -> bool:
    numbers = {number for item in excused for number in range(item.first_line - 1, item.last_line)}
    rest = [line for number, line in enumerate(was.lines) if number not in numbers]
    if not whole and now.text.strip() and len(rest) - len(now.lines) <= FEW_LINES:
        return False
    return len(now.text.strip()) * 2 < len("\n".join(rest).strip())
