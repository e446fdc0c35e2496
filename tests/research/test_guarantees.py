import itertools
import random
import re
import zlib
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from engine.models import Run
from research import actions
from research.models import ResearchSession
from research.serializers import ResearchSerializer
from tests.support.model_server import Answer
from tests.support.research import SOURCES, Research, asked, claims_of, researcher, verdicts
from tests.support.tables import questions_in

WORDS = ["Nile", "Rhine", "delta", "barges", "floods", "Sourdough", "quasar"]


class Fault(Exception):
    pass


def failing_write(number):
    writes = itertools.count(1)

    def wrapper(execute, sql, *rest):
        if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")) and next(writes) == number:
            raise Fault
        return execute(sql, *rest)

    return connection.execute_wrapper(wrapper)


def test_a_fault_at_any_write_of_an_edit_leaves_everything_old(api, research):
    session = ResearchSession.objects.get(pk=research.started["id"])
    edits = [actions.StepEdit(1, goal="Nile floods"), actions.StepEdit(2, findings="Mine.")]

    def everything():
        return research.get(), api.get(f"{research.path}/documents/phase3"), api.artifacts(research.started)

    before = everything()
    for number in itertools.count(1):
        try:
            with failing_write(number):
                actions.edit_steps(session=session, user=api.user, revision=0, edits=edits)
            break
        except Fault:
            assert everything() == before
    assert number > 6
    steps = research.settle()["steps"]
    assert "On Nile floods" in steps[0]["findings"] and steps[1]["findings"] == "Mine."


@pytest.mark.slow
def test_a_kill_right_after_the_answer_still_ends_in_the_rerun(deploy, model):
    deployment = deploy()
    model.script(researcher)
    research = Research(deployment.api(), model)
    model.script(lambda request: Answer(researcher(request), delay=600))
    research.edit(1, goal="Nile floods", wait=0)
    deployment.kill()
    model.script(researcher)
    deployment.start()
    run = research.settle()
    assert [step["version"] for step in run["steps"]] == [2, 1, 2]
    assert "On Nile floods" in run["report"]["content"]


def random_columns(chance):
    return [{"name": word, "ask": f"{word}?"} for word in chance.sample(WORDS, chance.randint(1, 3))]


def random_step(chance, earlier):
    goal = " ".join(chance.sample(WORDS, chance.randint(1, 2)))
    if chance.random() < 0.25:
        return {"goal": goal, "depends_on": [], "columns": random_columns(chance)}
    return {"goal": goal, "depends_on": chance.sample(earlier, chance.randint(0, min(2, len(earlier)))), "columns": []}


def tabulating(script):
    """A cell quotes the first sentence with its word. Every other step that may query a table does so first."""

    def reply(request):
        if asked(request) == "row":
            document = request.text.partition("\nQuestions:\n")[0]
            found = (
                (n, re.search(rf"^\[cite:(\d+)\] (.*{word}.*)", document, re.M))
                for n, word, *_ in questions_in(request)
            )
            answers = (
                {"question": int(n), "cite": [int(it[1])] if it else [], "value": it and it[2]} for n, it in found
            )
            return {"answers": list(answers)}
        if (table := re.search(r"where it is (step_\d+)", request.text)) and len(asked(request).strip("!")) % 2:
            if not request.tool_results:
                return Answer(tool_calls=[("sql", {"query": f"SELECT count(COLUMNS(*)) FROM {table[1]}"})])
            number = int(re.search(r"\[cite:(\d+)\]", request.tool_results[0])[1])
            return {"claims": [{"text": "So many sources say it.", "evidence": [number]}]}
        return script(request)

    return reply


def reworded(chance, title):
    """The source with a sentence more or fewer, and as it never was before."""
    sentences = [*re.findall(r"\S[^.]*\.", SOURCES[title]), f"People talk of {chance.choice(WORDS)}."]
    kept = [sentence for sentence in sentences if chance.random() < 0.8]
    return " ".join([*kept, f"This is printing {chance.randrange(10**9)}."])


def random_edit(chance, research):
    """Some of these are refused, as cycles or as steps that others need."""
    run, http = research.get(), research.api.http
    step = chance.choice(run["steps"])
    path, fresh = f"{research.path}/steps/{step['step_id']}", random_step(chance, [s["step_id"] for s in run["steps"]])
    changes = [{"goal": fresh["goal"]}, {"goal": step["goal"] + "!"}, {"depends_on": fresh["depends_on"]}, fresh]
    changes += [{"columns": random_columns(chance)}] * (2 if step["columns"] else 0)
    source = chance.choice(research.api.all(f"/api/batches/{research.batch['id']}/sources"))
    response = chance.choice(
        [
            *[lambda: http.patch(path, json={"revision": run["revision"], **chance.choice(changes)})] * 4,
            lambda: http.post(f"{research.path}/steps", json=fresh),
            lambda: http.delete(path),
            lambda: http.post(f"{path}/rerun"),
            *[lambda: http.put(f"/api/sources/{source['id']}", json={"text": reworded(chance, source["title"])})] * 3,
            lambda: http.post(f"{research.path}/refresh"),
            lambda: http.request(chance.choice(["DELETE", "POST"]), f"{research.path}/sources/{source['id']}"),
        ]
    )()
    assert response.status_code in (200, 400, 409), response.text


def contents(run):
    steps = [
        [step[name] for name in ("step_id", "status", "findings", "citations", "claims", "searches")]
        for step in run["steps"]
    ]
    return steps, [run["report"][name] for name in ("content", "citations", "claims", "stale")], run["unused_sources"]


def delayed(reply, seconds):
    return replace(reply if isinstance(reply, Answer) else Answer(reply), delay=seconds)


def digger(request):
    """By the prompt alone, it looks things up, fails claims, and mends some of them."""

    def dice(text):
        return zlib.crc32(text.replace("!", "").encode())

    what, roll = asked(request), dice(request.text)
    if what == "check":
        return verdicts(request, lambda text: (("supported", "partial", "unsupported")[dice(text) % 3], "So it reads."))
    if what == "mend":
        mends = [{"claim": n, "text": f"Mended: {text}"} for n, text in claims_of(request).items() if dice(text) % 2]
        return {"mends": mends}
    if what != "report" and roll % 2 and len(request.tool_results) < 3:
        return Answer(tool_calls=[("search", {"query": WORDS[roll % 7]})])
    return researcher(request)


@pytest.mark.parametrize(("seed", "verify"), [(seed, seed % 2 == 1) for seed in range(10)])
@pytest.mark.slow
def test_random_edits_end_where_a_fresh_run_of_the_final_plan_does(start, model, seed, verify):
    chance, script = random.Random(seed), tabulating(digger if verify else researcher)
    # Calls take a moment, so that edits also meet steps in flight.
    model.script(lambda request: delayed(script(request), request.number % 4 * 0.02))
    plan = [{"step_id": n, **random_step(chance, range(1, n))} for n in range(1, chance.randint(3, 7))]
    plan[0] |= {"columns": random_columns(chance)}
    research = start(plan=plan, verify=verify, wait=chance.choice([0, 60]))
    for _ in range(12):
        random_edit(chance, research)
        if chance.random() < 0.3:
            research.settle()
    for source in research.settle()["removed_sources"]:
        research.post(f"sources/{source['id']}")
    research.post("refresh")
    edited = research.settle()
    assert not (edited["sources_changed"] or edited["replaced_sources"])
    final = [{name: step[name] for name in ("step_id", "goal", "depends_on", "columns")} for step in edited["steps"]]
    assert contents(edited) == contents(start(batch=research.batch, plan=final, verify=verify).settle())

    # A step that an edit does not reach makes no call, and no search or check either.
    last = max(step["step_id"] for step in final)
    logged = len(research.api.steps(edited))
    research.post("steps", goal="Rhine floods", depends_on=[last])
    assert {log["step_id"].partition(":")[0] for log in research.api.steps(edited)[logged:]} == {
        str(last + 1),
        "report",
    }


def test_showing_a_session_takes_the_same_queries_for_any_plan(start):
    for size in (1, 12):
        research = start(plan=[{"step_id": n, "goal": f"Nile {n}"} for n in range(size)])
        run = Run.objects.get(id=research.started["id"])
        with CaptureQueriesContext(connection) as queries:
            assert len(ResearchSerializer(run).data["steps"]) == size
        assert len(queries) == 10
