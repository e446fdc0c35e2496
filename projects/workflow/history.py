"""What led up to a request: the recent changes of its lineage, and the questions that were asked along it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from django.db.models import Q, QuerySet

from engine.models import Decision, Status
from engine.steering import remarks_to
from engine.text.clean import clean
from engine.text.tokens import clip, estimate_tokens
from loopwright.secrets import looks_real
from projects.code.study import study
from projects.context.ranking import is_bulk
from projects.context.veil import file_with_masks, with_masks
from projects.edits.markers import fence_for
from projects.files.diff import patch
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.merge import Merged
from projects.files.snapshot import File, Snapshot
from projects.models import Generation, Origin
from projects.versions import lineage, load_files

MOST_TURNS = 10
MOST_FILES_OF_A_DIFF = 12
LEAST_TOKENS = 40


@dataclass(frozen=True)
class Past:
    text: str = ""
    paths: tuple[str, ...] = ()  # What the last change touched.


def past_of(generation: Generation, files: Snapshot, passwords: Collection[str], tokens: int) -> Past:
    """Oldest first. Each turn may take half of what the newer ones leave, so the newest is the fullest."""
    if generation.parent_id is None:
        return Past()
    turns = list(_turns_before(generation).select_related("run", "parent").order_by("-run__created_at")[:MOST_TURNS])
    told = []
    for turn in turns:
        if (share := tokens if turn is turns[-1] else tokens * 3 // 5) < LEAST_TOKENS:
            break
        told.append(with_masks(describe(turn, files, passwords, share)))
        tokens -= estimate_tokens(told[-1])
    last = next((turn for turn in turns if turn.source == Origin.ITERATE and turn.version), None)
    return Past("\n\n".join(reversed(told)), tuple(touched(last)[:MOST_FILES_OF_A_DIFF]) if last else ())


def _turns_before(generation: Generation) -> QuerySet[Generation]:
    """Those of its conversation. With none, those of its lineage, and what was asked or rejected along that."""
    assert generation.parent_id
    versions = [ancestor.id for ancestor in islice(lineage(generation.project_id, generation.parent_id), MOST_TURNS)]
    turns = Generation.objects.filter(project=generation.project_id).exclude(source=Origin.IMPORT)
    answered = Q(source=Origin.ASK, run__status=Status.COMPLETED)
    rejected = Q(source=Origin.ITERATE, rejected=True)
    if not generation.conversation:
        beside = answered | (rejected & Q(git_branch=generation.git_branch))
        return turns.filter(Q(pk__in=versions) | (Q(parent__in=versions) & beside))
    own = Q(conversation=generation.conversation) & (answered | rejected | ~Q(version=None))
    began = turns.filter(own).order_by("run__created_at").values("run__created_at")[:1]
    by_hand = Q(pk__in=versions, source__in=(Origin.EDIT, Origin.REVERT), run__created_at__gt=began)
    return turns.filter(own | by_hand)


def unmade(merged: Merged, withheld: Collection[str], passwords: Collection[str], tokens: int) -> str:
    """The part of another branch's changes that does not merge, as it was made there."""
    if not merged.conflicts:
        return ""
    pairs = {path: pair for path, pair in merged.conflicts.items() if path not in withheld}
    sides = [Snapshot.of({path: file for path, pair in pairs.items() if (file := pair[n])}) for n in (0, 1)]
    diff = shorten(_diff(sides, {}, passwords), tokens * 7 // 8)
    return f"{shorten(', '.join(merged.conflicts), tokens // 8)}\n{fenced(diff, 'diff') if diff else ''}"


def describe(turn: Generation, files: Snapshot, passwords: Collection[str], tokens: int) -> str:
    messages = [f"Message: {remark.text}" for remark in remarks_to(turn.run)]
    if turn.source == Origin.ASK:
        question = "\n".join(
            shorten(line, max(tokens // 3 // (1 + len(messages)), 1)) for line in [turn.prompt, *messages]
        )
        return f"Question: {question}\nYour answer: {shorten(turn.answer, tokens - estimate_tokens(question) - 10)}"
    said = [f"{'Changed by hand' if turn.source == Origin.EDIT else 'Request'}: {turn.prompt or turn.run.title}"]
    for question, answer in answers_in(turn):
        said += [f"You asked: {question}", f"Answer: {answer}"]
    said += messages
    if turn.source == Origin.ITERATE:
        said += [f"Feedback: {feedback}" for feedback in turn.feedback]
    said += [f"You said: {turn.message}"] if turn.message else []
    if turn.rejected:
        reasons = turn.run.gates.filter(decision=Decision.REJECT).order_by("pk").values_list("feedback", flat=True)
        reason = f" Their reason: {reasons.last()}" if reasons.last() else ""
        said.append(f"The person rejected this, so none of it is in the files.{reason}")
    words = "\n".join(shorten(line, max(tokens // (2 * len(said)), 20)) for line in said)
    if turn.parent_id is None or turn.changes is None:
        return words
    paths = touched(turn)
    words += f"\nIt {'would have ' if turn.rejected else ''}changed {shorten(', '.join(paths), tokens // 8)}"
    left = tokens - estimate_tokens(words) - 10
    shown = [path for path in paths[:MOST_FILES_OF_A_DIFF] if not is_bulk(path) and _may_show(turn, path, files)]
    sides = (load_files(turn.project_id, pk, only=shown) for pk in (turn.parent_id, turn.pk))
    diff = shorten(_diff(sides, turn.renames, passwords), left) if left > LEAST_TOKENS else ""
    return f"{words}\n{fenced(diff, 'diff')}" if diff else words


def answers_in(generation: Generation) -> list[tuple[str, str]]:
    """The model's questions, each with the person's answer."""
    gates = generation.run.gates.filter(kind="question").exclude(text="").order_by("pk")
    return [(content["question"], text) for content, text in gates.values_list("content", "text")]


def _may_show(turn: Generation, path: str, files: Snapshot) -> bool:
    """Whether a model may see how this turn changed the file. `files` are the veiled ones of now."""
    before = turn.parent.untracked if turn.parent else None
    if path in files.withheld or path in (before or ()) or path in (turn.untracked or ()):
        return False
    if turn.from_checkout and turn.source == Origin.EDIT:
        # A file that is gone may be held back now. With no list, nobody knows which files were untracked.
        return path in files and before is not None
    return True


def fenced(text: str, language: str = "") -> str:
    return f"{fence_for(text)}{language}\n{text.rstrip()}\n{fence_for(text)}"


def shorten(text: str, tokens: int) -> str:
    return text if estimate_tokens(text) <= tokens else f"{clip(text, tokens - 2)}[…]"


def touched(turn: Generation) -> list[str]:
    changes = turn.changes or {}
    paths = [*changes["modified"], *changes["added"], *changes["removed"], *turn.renames, *turn.renames.values()]
    return sorted(paths, key=is_bulk)


def _diff(snapshots: Iterable[Snapshot], renames: dict[str, str], passwords: Collection[str]) -> str:
    """Of the files that a model may see, both before and after. `passwords` are masked wherever they stand."""
    texts: list[dict[str, str]] = []
    hidden, everywhere = set(), set(passwords)
    for files in snapshots:
        hidden |= {path for path, entry in files.entries.items() if entry.size > MAX_SOURCE_BYTES}
        texts.append({})
        for path, file in files.read_many([path for path in files if path not in hidden]):
            facts, texts[-1][path] = study(path, file, closely=False), file.text or ""
            hidden |= {path} if facts.hidden else set()
            everywhere.update(filter(looks_real, facts.passwords))
    # A file keeps its secrets under another name.
    hidden |= {path for move in renames.items() if hidden.intersection(move) for path in move}
    before, after = (
        Snapshot.of(
            {path: File(file_with_masks(path, side[path], everywhere).encode()) for path in side.keys() - hidden}
        )
        for side in texts
    )
    lines = clean(patch(before, after, renames).decode()).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("diff --git ", "index ")))
