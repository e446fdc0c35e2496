"""Memory's text as one prompt shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from engine.text.tidy import one_line
from engine.text.tokens import estimate_tokens
from knowledge.passages import passages
from knowledge.search.own import relevant_pieces
from knowledge.search.shards import Piece
from knowledge.sentences import Span, sentences
from planning.excerpts import GAP, fit_together
from planning.memory.entries import Memory, notes_in, plans_in
from planning.memory.indexing import index_notes
from planning.models import Note, uncited

PASSAGES_OF_A_NOTE = 40
BEFORE_THE_OPENING = 4  # Of those passages. The opening says what the note is.
_BETWEEN = f"\n{GAP}\n"


@dataclass(frozen=True)
class Recalled:
    """Memory, fitted to a budget."""

    excerpts: list[str]
    entries: list[Memory]

    @property
    def omitted(self) -> list[str]:
        words = {"shortened": "part of", "left_out": "all of"}
        return [
            f'{words[entry["use"]]} the {entry["type"]} "{entry["title"]}"'
            for entry in self.entries
            if entry.get("use") in words
        ]


def recall(owner_id: UUID, entries: Sequence[Memory], budget: int, queries: Sequence[str] = ()) -> Recalled:
    """The entries' text as it is now, within so many tokens. Those that were deleted are skipped.

    Of a note that does not fit, it gives the passages that bear on the `queries`. That is slow.
    """
    if not entries:
        return Recalled([], [])
    notes = {str(note.pk): note for note in notes_in(owner_id, entries)}
    texts = {pk: _lead_in(note) + note.content for pk, note in notes.items()}
    for plan in plans_in(owner_id, entries).select_related("run", "current"):
        text = uncited(plan.current)
        texts[str(plan.pk)] = f'Earlier plan ({plan.run.status}) for "{one_line(plan.goal, 200)}":\n{text}'
    used = [entry.copy() for entry in entries if entry["id"] in texts]
    excerpts = fit_together([texts[entry["id"]] for entry in used], budget)
    for entry, excerpt in zip(used, excerpts, strict=True):
        entry["use"] = "whole" if excerpt == texts[entry["id"]] else "shortened" if excerpt else "left_out"
    # Not lessons, which begin with what matters most.
    long = {at: notes[e["id"]] for at, e in enumerate(used) if (e["type"], e["use"]) == ("note", "shortened")}
    if queries and (ids := [note.id for note in long.values()]):
        index_notes(owner_id, ids)
        found = relevant_pieces(ids, queries, PASSAGES_OF_A_NOTE * len(ids))
        for at, note in long.items():
            excerpts[at] = _excerpt(note, found[note.id], queries, estimate_tokens(excerpts[at])) or excerpts[at]
    return Recalled(list(filter(None, excerpts)), used)


def _lead_in(note: Note) -> str:
    if note.origin == Note.Origin.LEARNED:
        # Its title repeats the goal, which the lesson ends with.
        return "Lesson from an earlier plan: "
    return f"Note{f' ({note.title})' if note.title else ''}: "


def _excerpt(note: Note, pieces: Sequence[Piece], queries: Sequence[str], room: int) -> str:
    """The best of these passages, and as far as there is room the note's opening. Empty if none fits."""
    text = note.content
    # The note may have changed since it was read.
    found = [(piece.start, piece.end) for piece in pieces if text[piece.start : piece.end] == piece.text]
    opening = passages(text[: room * 4])[:-1]
    room -= estimate_tokens(_lead_in(note) + _BETWEEN)
    spans: list[Span] = []

    def take(start: int, end: int) -> bool:
        nonlocal room
        need = estimate_tokens(text[start:end] + _BETWEEN)
        if need > room or any(start < last and first < end for first, last in spans):
            return False
        room -= need
        spans.append((start, end))
        return True

    # No one passage takes all of a small room.
    best = found[:BEFORE_THE_OPENING]
    too_long = [span for span in best if estimate_tokens(text[slice(*span)]) > room // 2 or not take(*span)]
    for span in _best_sentences(text, too_long, queries) if too_long else ():
        take(*span)
    if not spans:
        return ""
    for span in [*opening[:1], *found, *opening]:
        take(*span)

    shown, at = "", 0
    for start, end in [*sorted(spans), (len(text), len(text))]:
        shown, at = shown + (_BETWEEN if text[at:start].strip() else text[at:start]) + text[start:end], end
    return _lead_in(note) + shown.strip()


def _best_sentences(text: str, within: Sequence[Span], queries: Sequence[str]) -> list[Span]:
    """By their words, or else the first."""
    from engine.text.search import Index

    spans = [(first + start, first + end) for first, last in within for start, end in sentences(text[first:last])]
    best = Index([text[start:end] for start, end in spans]).search("\n".join(queries), 2 * len(within))
    return [spans[at] for at, _ in best] or spans[:2]
