"""What a model is shown of the sources, and what may then be said of them."""

import io
import random
import re
from functools import partial

import docx
import pytest

from knowledge.citations import Evidence
from knowledge.models import Source
from knowledge.reading import Shelf
from knowledge.reading.catalogue import NoSuchSource
from tests.support import planning
from tests.support.research import BULK, SOURCES, Research, add_text, asked, new_batch, researcher
from tests.support.routes import browser_of
from tests.support.tools import calling

WORDS = ["ash", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "willow"]
GAP = "The lease has no break clause, nor has Annex-7.2.pdf."


def sentences_of(name, count, rng):
    return [f"{name.title()}x{n} holds {' '.join(rng.choices(WORDS, k=rng.randint(2, 40)))}." for n in range(count)]


def written(sentences, rng):
    """With space of every width between them, and around them."""
    return "".join(rng.choice([" ", " ", "\n\n", "\n \n\n\n      "]) + sentence for sentence in sentences) + "\n" * 7


def wanderer(seed, names, finish, request):
    """Makes a few calls of the tools at random."""
    rng = random.Random(f"{seed} {request.text}")
    if not request.tools or request.body.get("tool_choice") == "none" or rng.random() < 0.25:
        return finish(request)
    calls = [
        ("search", {"query": rng.choice(WORDS)}),
        ("search", {"query": rng.choice(WORDS), "source": rng.choice(names)}),
        ("read_source", {"source": rng.choice(names)}),
        ("read_source", {"source": rng.choice(names), "start": rng.randrange(30_000)}),
    ]
    return calling(*rng.sample(calls, rng.randint(1, 3)))


def check_coverage_against_prompts(api, model, seed, kind, model_name=None):
    rng = random.Random(seed)
    sizes = [rng.choice([1, 8, 40, 300]) for _ in range(rng.randint(1, 6))] + [rng.choice([2, 700])]
    sources = {f"doc{letter}": sentences_of(f"doc{letter}", size, rng) for letter, size in zip("abcdefg", sizes)}  # noqa: B905
    texts = {name: written(sentences, rng) for name, sentences in sources.items()}
    batch, question = new_batch(api, texts), f"Where is {rng.choice(WORDS)}, {rng.choice([*sources, 'then'])}?"
    model.script(partial(wanderer, seed, list(sources), planning.team if kind == "plan" else researcher))
    if kind == "plan":
        run = planning.start(api, goal=question, batch_id=batch["id"], model=model_name)
    elif kind == "research":
        plan = [{"step_id": 1, "goal": question}, {"step_id": 2, "goal": "Oak", "depends_on": [1]}]
        run = Research(api, model, batch=batch, plan=plan, model=model_name).started
    else:
        run = api.post(f"/api/batches/{batch['id']}/ask", {"question": question, "model": model_name}, wait=60)
    assert run["status"] == "completed", run["error"]

    prompts = (api.get(f"/api/runs/{run['id']}/steps/{log['id']}")["prompt"] for log in api.steps(run) if log["model"])
    held = set(re.findall(r"^\[cite:\d+\] (.*\.)$", "\n".join(m["content"] for p in prompts for m in p), re.MULTILINE))
    assert [row["title"] for row in run["coverage"]] == list(sources)
    for row in run["coverage"]:
        sentences, text = sources[row["title"]], texts[row["title"]]
        shown = [sentence for sentence in sentences if sentence in held]
        assert (row["read"] == 0, row["read"] == 1) == (not shown, shown == sentences)
        # Only the space after a sentence that was shown, and before the first, can count beside it.
        least = sum(map(len, shown))
        assert least <= round(row["read"] * len(text)) <= least + 11 * len(shown) + 18


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(["answer", "research", "plan"])))
def test_coverage_equals_what_the_stored_prompts_hold(api, model, seed, kind):
    check_coverage_against_prompts(api, model, seed, kind)


@pytest.mark.slow
def test_coverage_equals_what_the_stored_prompts_hold_when_they_are_written_anew(deploy, model):
    api = deploy(LOOPWRIGHT_MODELS="openai:scripted?context=9000&max_output=1000").api()
    for seed in range(3, 18):
        check_coverage_against_prompts(api, model, seed, ["answer", "research", "plan"][seed % 3])
    assert any("Your earlier turns in this work are left out" in request.text for request in model.requests)


def test_a_source_is_read_through_and_only_then_said_to_lack_something(api, model, server):
    sentences = sentences_of("lease", 420, random.Random(0))
    batch = new_batch(api, {"Lease": " ".join(sentences)})

    def reads_through(request):
        if "The source ends here." in request.text:
            return f"{GAP} [not found in what was read]"
        start = [0, *re.findall(r'with "start": (\d+)', request.text)][-1]
        return calling(("read_source", {"source": "lease", "start": int(start)}))

    model.reply(f"{GAP} [gap in the sources]")
    model.script(reads_through)
    hasty, thorough = (api.post(f"/api/batches/{batch['id']}/ask", {"question": "Oak?"}, wait=60) for _ in range(2))
    assert hasty["content"] == f"{GAP} [not found in what was read]" and 0 < hasty["coverage"][0]["read"] < 1
    assert thorough["content"] == f"{GAP} [gap in the sources]" and thorough["coverage"][0]["read"] == 1
    parts = [log["data"]["parts"][0] for log in api.steps(thorough) if log["kind"] == "search" and log["data"]]
    assert len(parts) > 1 and re.findall(r"\] (Leasex.*)", "\n".join(parts)) == sentences
    assert re.search(r"“Lease”: [\d,]+ characters, \d+% shown\nSay that a source lacks", model.requests[0].text)
    assert re.search(r"Read in part: Lease \(\d+%\)", api.http.get(f"/api/answers/{hasty['id']}/export.md").text)
    assert "1 read in part" in browser_of(server.url, api.user).http.get(f"/answers/{hasty['id']}").text


def test_a_gap_in_one_named_source_needs_only_that_one_read_whole(api, model):
    batch = new_batch(api, {"my_lease.txt": "The rent is due monthly."} | BULK)
    model.reply(" ".join(f"{GAP} [gap in the sources{name}]" for name in (": my_lease.txt", ": Bulk", "")))
    answer = api.post(f"/api/batches/{batch['id']}/ask", {"question": "Can I end my_lease.txt?"}, wait=60)
    unfound = f" {GAP} [not found in what was read]"
    assert answer["content"].replace("\\", "") == f"{GAP} [gap in the sources: my_lease.txt]{unfound * 2}"


def lacks_a_clause(request):
    if asked(request) == "report":
        return "# Rivers\n\nThe Nile is long. [cite:1] Nothing is said of fish. [gap in the sources]"
    if "alone" in asked(request):
        return {"claims": [], "gaps": ["The Nile has no dam."]}
    return researcher(request) | {"gaps": [GAP]}


def test_what_steps_did_not_find_reaches_the_report_and_weakens_when_a_source_joins_unread(api, model, server):
    model.script(lacks_a_clause)
    research = Research(api, model, plan=[{"step_id": 1, "goal": "Nile"}, {"step_id": 2, "goal": "Nile alone"}])
    said = ["Nothing is said of fish.", GAP, "The Nile has no dam."]
    assert all(f"{text} [gap in the sources]" in research.started["report"]["content"] for text in said)
    assert "Not read" not in api.http.get(f"{research.path}/export.md").text

    add_text(api, research.batch, "Bulk [1] <b>", BULK["Bulk"])
    research.post("refresh")
    report = research.settle()["report"]["content"]
    assert all(f"{text} [not found in what was read]" in report for text in said) and "gap in the" not in report
    word = docx.Document(io.BytesIO(api.http.get(f"{research.path}/export.docx").content))
    assert "Not read: Bulk [1] <b>" in [paragraph.text for paragraph in word.paragraphs]
    assert "Not read: Bulk [1] &lt;b&gt;" in api.http.get(f"{research.path}/export.html").text
    assert "3 read whole, 1 not read" in browser_of(server.url, api.user).http.get(research.path[4:]).text


def test_a_gap_in_one_named_source_reaches_the_report_as_it_is(api, model):
    gap = "Nothing is said of a break. [gap in the sources: {}]"

    def script(request):
        if asked(request) == "report":
            return f"The Nile is long. [cite:1] {gap.format('Lease-2.1')} {gap.format('Bulk')}"
        return researcher(request) | {
            "gaps": [gap.format("Lease-2.1"), "Lease-2.1 has no date. [gap in the sources: Bulk]"]
        }

    model.script(script)
    batch = new_batch(api, {"Lease-2.1": "The rent is due monthly."} | SOURCES | BULK)
    run = Research(api, model, batch=batch, plan=[{"step_id": 1, "goal": "Nile rent"}]).started
    for text in (run["steps"][0]["findings"], run["report"]["content"]):
        assert text.count("[gap in") == 1 and gap.format("Lease-2.1") in text.replace("\\", "")
        assert "Lease-2.1 has no date. [not found in what was read]" in text and "unsupported" not in text


def test_a_plan_names_what_its_agents_did_not_read(api, model, server):
    model.script(planning.team)
    plan = planning.start(api, goal="Sail the Nile", batch_id=new_batch(api, SOURCES | BULK)["id"])
    assert "- Not read: Rhine; Bread; Bulk; Slip u" in planning.export(api, plan)
    assert "1 read whole, 9 not read" in browser_of(server.url, api.user).http.get(f"/plans/{plan['id']}").text


@pytest.fixture
def shelf(local_api):
    names = ["Q3 report.txt", "report.txt", "GPL-3.0.txt", "LGPL-3.0.txt", "租赁合同.txt", "a.txt", "Résumé.txt"]
    batch = new_batch(local_api, {name: f"Wording number {number}." for number, name in enumerate(names)} | BULK)
    add_text(local_api, batch, "a.txt", "Another of that name.")
    Source.objects.filter(batch=batch["id"], title="Slip u").update(filename="scans/IMG_20.pdf")
    return Shelf(local_api.user.id, batch["id"])


def test_a_goal_that_names_a_file_gets_it(shelf):
    goals = {
        "Summarise q3_report.": ["Q3 report.txt"],
        "Is REPORT.TXT like lgpl-3.0?": ["LGPL-3.0.txt", "report.txt"],
        "租赁合同何时到期？": ["租赁合同.txt"],
        "What is in img_20.pdf?": ["Slip u (scans/IMG_20.pdf)"],
        "Read resume.txt": ["Résumé.txt"],
        "Is a reporter named?": [],
    }
    assert {goal: sorted(entry.name for entry in shelf.catalogue().named_in(goal)) for goal in goals} == goals
    # One that is too long to show whole takes most of the room.
    quotes = [quote for passage in shelf.for_goal("Summarise Bulk", 4000).passages for quote in passage.quotes()]
    assert 0 in [quote.start for quote in quotes] and sum(len(quote.quote) for quote in quotes) > 10_000


def test_a_source_that_is_shown_whole_has_no_mark_of_text_left_out(local_api):
    rng = random.Random(0)
    batch = new_batch(local_api, {"Lease": written(sentences_of("lease", 80, rng), rng)})
    shelf = Shelf(local_api.user.id, batch["id"])
    for found in (shelf.for_goal("Oak", 9000), shelf.read_on("Lease", 0, 9000)[0]):
        text = shelf.show(Evidence(), found.passages, 9000).text
        assert text.endswith("shown whole") and "[…]" not in text


def test_a_model_names_a_source_as_it_is_listed_or_is_told_how(shelf):
    catalogue = shelf.catalogue()
    assert [catalogue.called(entry.name) for entry in catalogue.entries] == catalogue.entries
    assert catalogue.called("gpl-3.0").name == "GPL-3.0.txt"
    for name, problem in (("slip", "Several sources"), ("Q4 report.txt", "such as:\nQ3 report.txt")):
        with pytest.raises(NoSuchSource, match=problem):
            catalogue.called(name)
    found = shelf.look_up(["wording"], name="report")
    assert [passage.quotes()[0].source_title for passage in found.passages] == ["report.txt"]
