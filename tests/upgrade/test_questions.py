"""Questions that had failed, cancelled or paused their runs in release 1.1.0, in the states that its dumps lack."""

import sqlite3
from contextlib import closing
from uuid import UUID

import psycopg
import pytest

from tests.support import planning, stories
from tests.support.servers.databases import POSTGRES
from tests.upgrade import dumps
from tests.upgrade.stops import needs

ENDED, WAITING, RESEARCH = "ended plan in a question", "waiting plan in a question", "research in a question"
SUGGESTING = "research in a question's look-up"
SELECTION = (
    '{"phase_key": "phase4", "selected_range": {"start": 2, "end": 8}, "selected_text": "Rivers", '
    '"revision": 0, "version": 1}'
)


def execute(deployment, *statements):
    url = deployment.database_url
    with closing(psycopg.connect(url) if url else sqlite3.connect(deployment.home / dumps.SQLITE_FILE)) as connection:
        for statement in statements:
            connection.execute(statement)
        connection.commit()


def refused(run_id, key):
    return [
        f"UPDATE engine_run SET status = 'failed', error = 'Bad key' WHERE id = '{run_id}'",
        "INSERT INTO engine_pendingstep"
        " (run_id, key, step_id, attempts, waits, repairs, last_error, bad_reply, problem)"
        f" VALUES ('{run_id}', '{key}', 'answer', 1, 0, 0, 'Bad key', '', '')",
    ]


@pytest.mark.slow
def test_each_run_is_where_it_was_before_the_question_which_goes_on_alone(deploy, model, tmp_path):
    dump = dumps.read(dumps.FOLDER / f"1.1.0-{'postgresql' if POSTGRES else 'sqlite'}-stopped.json.gz")
    deployment = deploy(start=False, empty=True, **needs(tmp_path))
    dumps.load(dump, deployment)
    runs = {name: dump["shown"][name]["run"] for name in (ENDED, WAITING, RESEARCH, SUGGESTING)}
    ids = {name: UUID(run["id"]).hex for name, run in runs.items()}
    others = ", ".join(f"'{run_id}'" for run_id in ids.values())
    execute(
        deployment,
        f"UPDATE engine_run SET status = 'cancelled', pause_reason = '' WHERE id NOT IN ({others})",
        f"UPDATE engine_run SET status = 'cancelled' WHERE id = '{ids[ENDED]}'",
        *refused(ids[WAITING], "answer.2"),
        *refused(ids[RESEARCH], "follow_up:1"),
        f"UPDATE research_followup SET kind = 'suggestion', selection = '{SELECTION}', is_dropped = true"
        f" WHERE session_id = '{ids[SUGGESTING]}'",
    )
    model.script(stories.answer)
    api = deployment.start().api()

    now = {name: api.settle(run, "waiting" if name == WAITING else "completed") for name, run in runs.items()}
    asked = [run["answers"][0] if run["answers"] else run["suggestions"][0] for run in now.values()]
    errors = ["It was cancelled.", "Bad key", "Bad key", "The run stopped before it was answered."]
    assert [row["error"] for row in asked] == errors and model.requests == []

    for row in asked:
        assert api.control(row, "retry", wait=60)["status"] == "completed"
    assert "<selection>Rivers</selection>" in model.requests[-1].text
    for name, run in now.items():
        after = api.settle(run, run["status"])
        assert after["gate"] == run["gate"] and (name == SUGGESTING or after["answers"][0]["content"])
        assert [event["seq"] for event in api.events(run)] == list(range(1, after["last_seq"] + 1))
    assert len(api.events(runs[ENDED], "lesson_learned")) == 1
    assert planning.approve(api, now[WAITING])["gate"]["content"]["number"] == 1


@pytest.mark.slow
def test_a_checkpoint_that_a_question_withdrew_keeps_its_number(deploy, model, tmp_path):
    dump = dumps.read(dumps.FOLDER / f"1.1.0-{'postgresql' if POSTGRES else 'sqlite'}.json.gz")
    deployment = deploy(start=False, empty=True, **needs(tmp_path))
    dumps.load(dump, deployment)
    plan = next(run for run in dump["shown"]["/api/runs"] if run["gate"] and run["gate"]["kind"] == "checkpoint")
    run_id = UUID(plan["id"]).hex
    execute(
        deployment,
        f"UPDATE engine_run SET status = 'queued' WHERE id = '{run_id}'",
        f"UPDATE engine_gate SET withdrawn = true, closed_at = opened_at WHERE id = '{UUID(plan['gate']['id']).hex}'",
        f"UPDATE planning_plan SET interrupted = true WHERE run_id = '{run_id}'",
        f"INSERT INTO planning_question (plan_id, text) VALUES ('{run_id}', 'Why?')",
    )
    model.script(stories.answer)
    now = deployment.start().api().settle(plan, "waiting")
    assert now["gate"]["content"]["number"] == plan["gate"]["content"]["number"] == len(now["checkpoints"])
    assert [(answer["question"], answer["status"]) for answer in now["answers"]] == [("Why?", "completed")]
