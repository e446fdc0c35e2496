"""What the server adds to a report, since a model may gloss over it: tables, doubts, disagreements and gaps."""

from collections.abc import Iterable, Sequence

from knowledge.citations import Cited, Evidence, Quote, escape_markdown, labels, unmarked
from knowledge.citations.marks import numbers_in
from knowledge.claims.drafts import Draft
from knowledge.claims.splitting import listed, plain, tags_in
from knowledge.wording import Wording


def nothing_found(goal: str, searches: Sequence[str], wording: Wording, *, read_whole: bool) -> Cited:
    text = (wording.nothing_found if read_whole else wording.nothing_read).format(escape_markdown(goal))
    if searches:
        text += "\n" + wording.searched.format(", ".join(f"“{escape_markdown(query)}”" for query in searches))
    return Cited(text)


def complete_report(
    draft: Draft,
    findings: Sequence[Cited],
    gaps: Sequence[Cited],
    tables: Sequence[tuple[str, Cited]],
    citable: Iterable[Quote],
) -> None:
    wording, written, seen = draft.wording, draft.marked(), set(draft.shown.values())
    # Quotes that the writer was not shown get numbers that no mark of its own can have.
    draft.shown |= dict(enumerate((quote for quote in citable if quote not in seen), _unused_number(draft, written)))
    evidence = Evidence(draft.shown)
    for goal, table in tables:
        draft.after += f"\n\n## {escape_markdown(unmarked(goal))}\n\n{evidence.marked(table)}"
    lines = [line for cited in findings for line in evidence.marked(cited).splitlines()]
    if not draft.quotes_of(written) and draft.quotes_of("\n".join(lines)):
        # The model cited nothing, and the reader should still get the evidence.
        draft.after += f"\n\n## {wording.findings}\n\n" + "\n".join(lines)
    else:
        marked = {plain(claim.text) for claim in draft.claims if draft.verdict(claim).support in labels.DOUBTS}
        items = [line.removeprefix("- ") for line in dict.fromkeys(lines)]
        _add_list(draft, wording.doubts, [item for item in items if _failed(item) and plain(item) not in marked])
        if not _is_disputed(written):
            disputed = [item for item in items if _is_disputed(item) and not _failed(item)]
            _add_list(draft, _capital(wording.disputed), disputed)
        said = {plain(claim.text) for claim in draft.claims}
        _add_list(
            draft, _capital(wording.unfound), [item for item in items if _is_gap(item) and plain(item) not in said]
        )
    if gaps:
        if draft.marked():
            draft.after += "\n\n---\n\n"
        draft.after += "\n\n".join(map(evidence.marked, gaps))


def _unused_number(draft: Draft, written: str) -> int:
    return max([0, *draft.shown, *numbers_in(written)]) + 1


def _failed(item: str) -> bool:
    return any(tag["reason"] and tag[kind] for tag in tags_in(item) for kind in labels.DOUBTS)


def _is_disputed(text: str) -> bool:
    return any(tag["disputed"] for tag in tags_in(text))


def _is_gap(text: str) -> bool:
    return any(tag["gap"] for tag in tags_in(text))


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def _add_list(draft: Draft, heading: str, items: list[str]) -> None:
    if claims := listed(items):
        claims[0].before, draft.after = f"{draft.after}\n\n## {heading}\n\n- ", ""
        draft.claims += claims
