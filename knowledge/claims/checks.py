"""The check of a draft's claims against their quotes, and the one chance to mend those that fail."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from engine.llm.errors import NeedsRepair
from engine.prompts import Flexible, Prompt, Shared, render_prompt
from engine.text.tidy import one_line
from engine.text.tokens import clip, estimate_tokens
from engine.workflow import Call, Result
from knowledge.citations import Evidence, unmarked
from knowledge.citations.evidence import as_listed, heading_of
from knowledge.claims import replies
from knowledge.claims.drafts import UNSUPPORTED, Draft
from knowledge.claims.figures import figures_in, without_figures
from knowledge.claims.links import without_invented_links
from knowledge.claims.splitting import Claim, plain, tags_in, without_marks

CLAIMS_PER_CHECK = 40
ROOM_PER_VERDICT = 150  # A model with little room to read has little room to answer.
REASON_CHARACTERS = 300
MEND_TOKENS = 6_000
NEIGHBOURS = 3


def stage_due(draft: Draft) -> str:
    """What the draft needs next: "check", "mend", or nothing."""
    return "check" if draft.unchecked() else "mend" if draft.to_mend() else ""


def check_call(draft: Draft, model: str) -> Call:
    """Its value is for `take_verdicts`."""

    def parse(result: Result) -> dict[int, replies.Judged]:
        assert result.prompt
        return read_verdicts(result.value.verdicts, result.prompt.notes)

    return Call(partial(check_prompt, draft), model, schema=replies.Verdicts, parse=parse, only_judges=True)


def mend_call(draft: Draft, model: str) -> Call:
    """Its value is for `take_mends`."""
    prompt = partial(mend_prompt, draft)
    return Call(prompt, model, schema=replies.Mends, parse=lambda result: result.value.mends, only_judges=True)


def check_prompt(draft: Draft, room: int) -> Prompt:
    """As many of the unchecked claims as fit, each with only its own quotes. `notes` is how many."""

    def describe(number: int, claim: Claim) -> str:
        text = claim.mended or claim.text
        lines = [f"Claim {number}: {' '.join(without_marks(text).split())}"]
        if claim.context:
            lines.append(f"Text before it: {claim.context}")
        lines += [f"- {heading_of(quote)}: “{as_listed(quote)}”" for quote in draft.quotes_of(text)]
        return "\n".join(lines)

    claims = draft.unchecked()
    # Advice is judged by what the person said of their case.
    advises = any(tag["judgement"] for claim in claims for tag in tags_in(claim.mended or claim.text))
    context = {"wording": draft.wording, "question": clip(unmarked(draft.question), room // 8) if advises else ""}
    left = room - render_prompt("knowledge/check", context | {"claims": ""}, room).tokens
    blocks = _fitting(claims, describe, left)
    return render_prompt("knowledge/check", context | {"claims": _joined(blocks)}, room, notes=len(blocks))


def read_verdicts(judged: Sequence[replies.Judged], count: int) -> dict[int, replies.Judged]:
    """By place among the unchecked claims. One that was passed over is asked about again."""
    if verdicts := {verdict.claim - 1: verdict for verdict in judged if 1 <= verdict.claim <= count}:
        return verdicts
    raise NeedsRepair(f"Give a verdict for each claim, by its number from 1 to {count}.")


def take_verdicts(draft: Draft, verdicts: dict[int, replies.Judged]) -> None:
    """A mended text takes the claim's place only if it passes."""
    for place, claim in enumerate(draft.unchecked()):
        if not (verdict := verdicts.get(place)):
            continue
        mended, claim.mended = claim.mended, ""
        if not mended or verdict.support != UNSUPPORTED:
            reason = plain(without_invented_links(verdict.reason, []))
            if mended and plain(mended) != plain(claim.text):
                claim.was = plain(claim.text)
            claim.text, claim.support = mended or claim.text, verdict.support
            claim.frames = False
            claim.reason = one_line(unmarked(reason), REASON_CHARACTERS)


def mend_prompt(draft: Draft, room: int) -> Prompt:
    """The failed claims, and the sentences that they cite, those near them, and others while there is room."""

    def describe(number: int, claim: Claim) -> str:
        return f"Claim {number}: {claim.text}\nWhy it failed: {draft.verdict(claim).reason}"

    failed = draft.to_mend()
    context: dict[str, Any] = {"claims": "", "evidence": ""}
    left = room - render_prompt("knowledge/mend", context, room).tokens
    blocks = _fitting(failed, describe, left // 2)
    context["claims"] = _joined(blocks)
    evidence = Evidence(draft.shown, listed=False)
    cited = [evidence.number(quote) for claim in failed for quote in draft.quotes_of(claim.text)]
    near = [number + step for step in range(-NEIGHBOURS, NEIGHBOURS + 1) for number in cited]
    quotes = [draft.shown[number] for number in dict.fromkeys([*cited, *near, *draft.shown]) if number in draft.shown]
    listing = evidence.show_quotes(quotes, min(left // 2, MEND_TOKENS))
    prompt = render_prompt("knowledge/mend", context | {"evidence": Shared(listing.text)}, room)
    unmended = [f"{len(failed) - len(blocks)} of the {len(failed)} failed claims"] if len(blocks) < len(failed) else []
    return replace(prompt, omitted=[*prompt.omitted, *unmended, *listing.omitted])


def take_mends(draft: Draft, mends: Sequence[replies.Mend]) -> None:
    given = [claim.text for claim in draft.claims]
    texts = {mend.claim: replies.with_marks(mend.text, mend.evidence, draft.shown, *given) for mend in mends}
    for number, claim in enumerate(draft.to_mend(), 1):
        text = texts.get(number, "")
        if claim.text.startswith("|"):
            # A row is a claim without its last bar, and must keep its columns.
            text = "".join(text.rsplit("|", 1)) if text.count("|") == claim.text.count("|") + 1 else text
            text = text.strip() if text.count("|") == claim.text.count("|") else ""
        is_new = plain(text) and text != claim.text and draft.quotes_of(text)
        if (
            is_new
            and not _drops_a_figure(claim.text, text)
            and not draft.fault(replace(claim, text=text, frames=False)).support
        ):
            claim.mended = text
    draft.was_mended = True


def _drops_a_figure(claim: str, mended: str) -> bool:
    """A right sum that no quote holds would be lost that way. A figure may be corrected where it stands."""
    claim, mended = plain(claim), plain(mended)
    return without_figures(claim) != without_figures(mended) and not {*figures_in(claim)} <= {*figures_in(mended)}


def _fitting(claims: Sequence[Claim], describe: Callable[[int, Claim], str], room: int) -> list[str]:
    """At least one."""
    blocks: list[str] = []
    for claim in claims[: min(CLAIMS_PER_CHECK, max(room // ROOM_PER_VERDICT, 1))]:
        block = describe(len(blocks) + 1, claim)
        room -= estimate_tokens(block) + 1
        if room < 0 and blocks:
            break
        blocks.append(block)
    return blocks


def _joined(blocks: list[str]) -> Flexible:
    return Flexible("\n\n".join(blocks), "a claim and its quotes")
