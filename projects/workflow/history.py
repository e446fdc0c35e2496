"""What led up to a request: the recent changes of its lineage, and the questions that were asked along it."""

from dataclasses import dataclass
from itertools import islice

from django.db.models import Q

from engine.models import Status
from engine.text.clean import clean
from engine.text.tokens import clip, estimate_tokens
from projects.code.facts import study
from projects.context.ranking import is_bulk
from projects.edits.markers import fence_for
from projects.files.diff import patch
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.snapshot import File, Snapshot
from projects.models import Generation, Origin
from projects.versions import lineage, load_files
from projects.versions.branches import parted

MOST_TURNS = 10
MOST_FILES_OF_A_DIFF = 12
LEAST_TOKENS = 40


@dataclass(frozen=True)
class Past:
    text: str = ""
    paths: tuple[str, ...] = ()  # What the last change touched.


def past_of(generation: Generation, tokens: int) -> Past:
    """Oldest first. Each turn may take half of what the newer ones leave, so the newest is the fullest."""
    if generation.parent_id is None:
        return Past()
    versions = [ancestor.id for ancestor in islice(lineage(generation.project_id, generation.parent_id), MOST_TURNS)]
    asked = Q(source=Origin.ASK, parent__in=versions, run__status=Status.COMPLETED)
    earlier = Generation.objects.filter(Q(pk__in=versions) | asked).exclude(source=Origin.IMPORT)
    turns = list(earlier.select_related("run").order_by("-run__created_at")[:MOST_TURNS])
    told = []
    for turn in turns:
        if (share := tokens if turn is turns[-1] else tokens * 3 // 5) < LEAST_TOKENS:
            break
        told.append(describe(turn, share))
        tokens -= estimate_tokens(told[-1])
    last = next((turn for turn in turns if turn.source == Origin.ITERATE), None)
    return Past("\n\n".join(reversed(told)), tuple(_touched(last)[:MOST_FILES_OF_A_DIFF]) if last else ())


def redone(generation: Generation, tokens: int) -> str:
    """The changes that it is to make again, as they were made on their own branch."""
    if not (generation.merged_from and generation.parent):
        return ""
    turns = parted(generation.merged_from, generation.parent)[1][-MOST_TURNS:]
    return "\n\n".join(describe(turn, tokens // len(turns)) for turn in turns)


def not_redone(generation: Generation, parent: Snapshot, draft: Snapshot) -> list[str]:
    """A warning if the draft passes over files that the other branch changed: it will count as holding that branch."""
    if not ((source := generation.merged_from) and generation.parent):
        return []
    ids = parted(source, generation.parent)[0], source.pk
    base, theirs = (load_files(generation.project_id, pk).entries for pk in ids)
    paths = [
        path
        for path in sorted({*base, *theirs})
        if base.get(path) != theirs.get(path) != parent.entries.get(path) == draft.entries.get(path)
    ]
    listed = shorten(", ".join(paths), 200)
    return [f"Version {source.version} also changes {listed}, which this draft leaves untouched."] if paths else []


def describe(turn: Generation, tokens: int) -> str:
    if turn.source == Origin.ASK:
        question = shorten(turn.prompt, tokens // 3)
        return f"Question: {question}\nYour answer: {shorten(turn.answer, tokens - estimate_tokens(question) - 10)}"
    said = [f"{'Changed by hand' if turn.source == Origin.EDIT else 'Request'}: {turn.prompt or turn.run.title}"]
    for question, answer in turn.run.gates.filter(kind="question").order_by("pk").values_list("content", "text"):
        said += [f"You asked: {question['question']}", f"Answer: {answer}"]
    if turn.source == Origin.ITERATE:
        said += [f"Feedback: {feedback}" for feedback in turn.feedback]
    said += [f"You said: {turn.message}"] if turn.message else []
    words = "\n".join(shorten(line, max(tokens // (2 * len(said)), 20)) for line in said)
    if turn.parent_id is None:
        return words
    paths = _touched(turn)
    words += f"\nIt changed {shorten(', '.join(paths), tokens // 8)}"
    left = tokens - estimate_tokens(words) - 10
    diff = shorten(_diff(turn, paths[:MOST_FILES_OF_A_DIFF]), left) if left > LEAST_TOKENS else ""
    return f"{words}\n{fence_for(diff)}diff\n{diff.rstrip()}\n{fence_for(diff)}" if diff else words


def shorten(text: str, tokens: int) -> str:
    return text if estimate_tokens(text) <= tokens else f"{clip(text, tokens - 2)}[…]"


def _touched(turn: Generation) -> list[str]:
    changes = turn.changes or {}
    paths = [*changes["modified"], *changes["added"], *changes["removed"], *turn.renames, *turn.renames.values()]
    return sorted(paths, key=is_bulk)


def _diff(turn: Generation, paths: list[str]) -> str:
    """Of the files that a model may see, both before and after."""
    assert turn.parent_id
    sides: list[dict[str, File]] = []
    hidden = set()
    for generation_id in (turn.parent_id, turn.pk):
        files = load_files(turn.project_id, generation_id, only=paths)
        hidden |= {path for path, entry in files.entries.items() if entry.size > MAX_SOURCE_BYTES or is_bulk(path)}
        read = dict(files.read_many(path for path in files if path not in hidden))
        hidden |= {path for path, file in read.items() if study(path, file, closely=False).hidden}
        sides.append({path: File((file.text or "").encode()) for path, file in read.items()})
    # A file keeps its secrets under another name.
    hidden |= {path for move in turn.renames.items() if hidden.intersection(move) for path in move}
    before, after = (Snapshot.of({path: side[path] for path in side.keys() - hidden}) for side in sides)
    lines = clean(patch(before, after, turn.renames).decode()).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("diff --git ", "index ")))
