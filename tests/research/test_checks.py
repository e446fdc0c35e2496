import io

import docx
import pytest

from tests.support.research import asked, assert_exact, claims_of, new_batch, number_of, researcher, verdicts

LENGTH = [{"step_id": 1, "goal": "Nile length"}]
CONTRADICTION, CHANGED, TRUE = "The Nile never floods.", "The Nile is 6,750 km long.", "Its delta feeds Egypt."
QUOTES = {CONTRADICTION: "floods every summer", CHANGED: "6,650 km", TRUE: "delta feeds"}


def judge(text):
    """It overlooks the figure."""
    return ("unsupported", "The quote says that it floods.") if "never" in text else ("supported", "It says so.")


def liar(request, mends=(), report=None):
    what = asked(request)
    if what == "check":
        return verdicts(request, judge)
    if what == "mend":
        failed = claims_of(request).items()
        return {
            "mends": [
                {"claim": n, "text": text.replace(*mend)} for n, text in failed for mend in mends if mend[0] in text
            ]
        }
    claims = [{"text": text, "evidence": [number_of(request, words)]} for text, words in QUOTES.items()]
    if what == "report":
        return " ".join(f"{c['text']} [cite:{c['evidence'][0]}]" for c in claims if c["text"] in (report or QUOTES))
    return {"claims": claims}


def exports(api, research):
    markdown, html, word = (api.http.get(f"{research.path}/export.{kind}") for kind in ("md", "html", "docx"))
    return markdown.text, html.text, "\n".join(p.text for p in docx.Document(io.BytesIO(word.content)).paragraphs)


@pytest.mark.parametrize("report", [None, [TRUE]], ids=["repeated", "left out"])
def test_a_contradiction_and_a_changed_figure_are_marked_everywhere(api, start, model, report):
    model.script(lambda request: liar(request, report=report))
    research = start(plan=LENGTH, verify=True)
    run = research.get()
    reasons = {CONTRADICTION: "The quote says that it floods.", CHANGED: "6,750 is in none of its quotes"}
    for cell in (run["steps"][0], run["report"]):
        assert {claim["text"]: (claim["support"], claim["reason"]) for claim in cell["claims"]} == {
            TRUE: ("supported", "It says so."),
            **{text: ("unsupported", reason) for text, reason in reasons.items()},
        }
        assert_exact(api, cell)
    for text in (run["steps"][0]["findings"], run["report"]["content"], *exports(api, research)):
        for claim, reason in reasons.items():
            assert text.count(f"[unsupported: {reason}]") == 1 and text.index(claim) < text.index(reason)
    assert ("## Findings that did not pass the check" in run["report"]["content"]) == bool(report)


def test_a_check_sees_each_claim_with_only_its_quotes(start, model):
    model.script(liar)
    start(plan=LENGTH, verify=True)
    assert (
        model.requests[1]
        .messages[1]["content"]
        .startswith(
            f"Claim 1: {CONTRADICTION}\n- Source: Nile: “The Nile floods every summer.”\n\n"
            f"Claim 2: {CHANGED}\n- Source: Nile: “The Nile is 6,650 km long.”\n\n"
        )
    )


def test_advice_is_checked_with_the_question_and_the_sentence_before_it(start, model):
    report = "# Rivers\n\nIt is long. [cite:1] So take a boat. [cite:1] [judgement]\n\n## Age\n\nIt is old. [cite:1]"
    model.script(lambda request: report if asked(request) == "report" else researcher(request))
    start(plan=LENGTH, verify=True, question="Can we walk it in a week?")
    of_findings, of_report = (request.text for request in model.requests if asked(request) == "check")
    assert "in a week" not in of_findings and "The question: Can we walk it in a week?" in of_report
    assert "So take a boat. [judgement]\nText before it: It is long.\n" in of_report
    assert "It is old.\nText before it: ## Age\n" in of_report


def test_a_claim_is_mended_once_and_keeps_its_words_if_that_fails_too(api, start, model):
    model.script(lambda request: liar(request, [("6,750", "6,650"), ("never floods", "never overflows")], [TRUE]))
    research = start(plan=LENGTH, verify=True)
    assert research.step(1)["findings"].splitlines()[:2] == [
        f"- {CONTRADICTION} [1] [unsupported: The quote says that it floods.]",
        "- The Nile is 6,650 km long. [2]",
    ]
    logs = [(log["step_id"], log["kind"]) for log in api.steps(research.started)[1:5]]
    assert logs == [("1", "message"), ("1:check", "check"), ("1:mend", "message"), ("1:check", "check")]
    assert research.edit(1, goal="Nile", dry_run=True)["metadata"]["estimated_calls"] == 8


def test_a_figure_is_flagged_with_no_model_and_in_a_persons_text_too(api, start, model):
    model.script(liar)
    research = start(plan=LENGTH)
    assert research.calls() == ["Nile length", "report"]
    assert [claim["support"] for claim in research.step(1)["claims"]] == [None, "unsupported", None]
    assert all("[unsupported: 6,750 is in none of its quotes]" in text for text in exports(api, research))

    mine = "It is 6,650 km long. [2] It floods 4 times. [1] I saw it in 1999."
    api.patch(f"{research.path}/report", {"revision": 0, "content": mine})
    report = research.get()["report"]
    assert report["content"] == mine
    assert [claim["reason"] for claim in report["claims"]] == [None, "4 is in none of its quotes", None]


def test_claims_that_a_check_passes_over_are_asked_about_again(start, model):
    model.script(lambda r: {"verdicts": verdicts(r)["verdicts"][:2]} if asked(r) == "check" else liar(r, report=[TRUE]))
    claims = start(plan=LENGTH, verify=True).step(1)["claims"]
    assert [claim["support"] for claim in claims] == ["supported", "unsupported", "supported"]


def test_a_judgement_a_gap_and_a_disagreement_are_shown_as_what_they_are(api, start, model):
    batch = new_batch(api, {"Atlas": "The Nile is 6,650 km long.", "Survey": "The Nile is 7,088 km long."})

    def script(request):
        numbers = {length: number_of(request, length) for length in ("6,650", "7,088")}
        if asked(request) == "report":
            return f"Use the atlas. [cite:{numbers['6,650']}] [judgement] Depth is open. [gap in the sources]"
        return {
            "claims": [{"text": f"It is {km} km.", "evidence": [n], "sources": "disagree"} for km, n in numbers.items()]
        }

    model.script(script)
    research = start(batch=batch, plan=LENGTH)
    report = research.get()["report"]
    assert [claim["kind"] for claim in report["claims"]] == ["judgement", "gap", "disputed", "disputed"]
    assert "unsupported" not in report["content"] and "It is 7,088 km. [2] [sources disagree]" in report["content"]
    assert all(f'"verdict {kind}"' in exports(api, research)[1] for kind in ("judgement", "gap", "disputed"))


def test_each_phase_plays_on_its_own_model(api, start, model):
    models = {"plan": "openai:small", "verify": "anthropic:scripted", "report": "openai:priced"}
    model.script(researcher)
    research = start(plan=None, auto_approve=True, verify=True, models=models)
    assert research.started["models"] == models | {"step": "openai:scripted"}
    played = {log["step_id"].strip("123:"): log["model"] for log in api.steps(research.started) if log["model"]}
    checker = models["verify"]
    assert played == {
        "plan": "openai:small",
        "": "openai:scripted",
        "check": checker,
        "report": "openai:priced",
        "report:check": checker,
    }

    body = {"batch_id": research.batch["id"], "question": "Why?"}
    for fields, cause in [
        ({"models": {"step": "openai:none"}}, "not offered"),
        ({"models": {"steps": "openai:small"}}, "The phases are"),
        ({"model": "openai:priced", "models": {"step": "openai:small"}, "budget": {"cost": 1}}, "openai:small"),
    ]:
        assert cause in api.post("/api/research", body | fields, expect=400)["error"]["message"]
