"""A plan as a file: its text with its open issues, or the proposal if it has got no further."""

from engine.errors import BadInput
from engine.models import Artifact
from engine.text.tidy import one_line
from knowledge.citations import Cited, escape_markdown, with_references
from knowledge.citations.exports import Export
from knowledge.models import Source
from knowledge.versions import replaced_notices
from knowledge.wording import ENGLISH
from planning.display.coverage import coverage_of
from planning.display.facts import metadata
from planning.models import Plan, Stage, cited
from planning.team.verdicts import list_issues


def as_markdown(plan: Plan, version: int | None = None) -> str:
    body, footer = _parts(plan, _earlier(plan, version))
    text = with_references(body, urls=_urls(body), quotes=True).rstrip() if body.quotes else body.text
    return f"{text}\n\n{footer}\n"


def as_document(plan: Plan, version: int | None = None) -> Export:
    body, footer = _parts(plan, _earlier(plan, version))
    return Export(plan.run.title, Cited(f"{body.text}\n\n{footer}", body.quotes), urls=_urls(body))


def _urls(text: Cited) -> dict[str, str]:
    sources = Source.objects.filter(id__in=text.source_ids)
    return {str(source_id): url for source_id, url in sources.values_list("id", "url")}


def _earlier(plan: Plan, version: int | None) -> Artifact | None:
    latest = plan.current.version if plan.current else 0
    if version is None or version == latest:
        return None
    if version > latest:
        raise BadInput(f"This plan has no version {version}. It has {latest}.", field="version")
    return plan.run.artifacts.get(name=plan.current.name, version=version)


def _parts(plan: Plan, earlier: Artifact | None) -> tuple[Cited, str]:
    text, facts = cited(earlier or plan.current or plan.proposal), metadata(plan, earlier)
    parts = [text.text.strip()]
    if not plan.current:
        parts = [f"# {one_line(plan.goal, 200)}", "No plan has been written."]
        if plan.proposal:
            parts += ["## Proposal", text.text]
    for notice in replaced_notices(text.source_ids):
        title, _, rest = parts[0].partition("\n")
        quoted = f"> {escape_markdown(notice)}"
        parts[:1] = filter(None, [title, quoted, rest.strip("\n")] if title.startswith("# ") else [quoted, parts[0]])
    if facts["cut"]:
        parts.append("*(Cut off at the model's output limit.)*")
    if facts["open_issues"]:
        parts += ["## Open issues", _without_markers(list_issues(facts["open_issues"]), text)]

    notes = [f"Goal: {_without_markers(one_line(plan.goal, 2000), text)}"]
    if earlier:
        notes.append(f"This is version {earlier.version}. The plan has a later one.")
    elif plan.stage != Stage.ACCEPTED:
        notes.append(f"Status: {plan.run.status}. This is not a final plan.")
    if not earlier:  # What was read is counted for the plan as it stands.
        notes += coverage_of(plan).statements(ENGLISH)
    if facts["scores"]:
        notes.append(f"Iterations: {facts['iterations']}")
        notes.append(f"Verifier's score: {facts['scores'][-1]['score']:g} of 10")
        if not facts["verified"]:
            notes.append("The text has changed since the verifier gave its score and issues.")
    return Cited("\n\n".join(parts), text.quotes), "---\n\n" + "\n".join(f"- {note}" for note in notes)


def _without_markers(other: str, text: Cited) -> str:
    """A number in brackets in a goal or an issue must not pass for one of the plan's citations."""
    return Cited(other, text.quotes).replace_markers(lambda marker: rf"\[{marker}\]")
