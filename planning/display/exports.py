"""A plan as a file."""

from engine.text.tidy import one_line
from knowledge.citations import Cited, with_references
from knowledge.models import Source
from planning.display.facts import metadata
from planning.models import Plan, Stage, cited
from planning.team.verdicts import list_issues


def as_markdown(plan: Plan) -> str:
    """The plan with its open issues, or the proposal if it has got no further."""
    run, facts = plan.run, metadata(plan)
    text = cited(plan.current or plan.proposal)
    parts = [text.text.strip()]
    if not plan.current:
        parts = [f"# {one_line(plan.goal, 200)}", "No plan has been written."]
        if plan.proposal:
            parts += ["## Proposal", text.text]
    if facts["cut"]:
        parts.append("*(Cut off at the model's output limit.)*")
    if facts["open_issues"]:
        parts += ["## Open issues", list_issues(facts["open_issues"])]
    if text.quotes:
        sources = Source.objects.filter(id__in={quote.source_id for quote in text.quotes.values()})
        urls = {str(pk): url for pk, url in sources.values_list("id", "url")}
        parts = [with_references(Cited("\n\n".join(parts), text.quotes), urls=urls, quotes=True).rstrip()]

    notes = [f"Goal: {one_line(plan.goal, 2000)}"]
    if plan.stage != Stage.ACCEPTED:
        notes.append(f"Status: {run.status}. This is not a final plan.")
    if facts["scores"]:
        notes.append(f"Iterations: {facts['iterations']}")
        notes.append(f"Verifier's score: {facts['scores'][-1]['score']:g} of 10")
        if not facts["verified"]:
            notes.append("The text has changed since the verifier gave its score and issues.")
    return "\n\n".join([*parts, "---", "\n".join(f"- {note}" for note in notes)]) + "\n"
