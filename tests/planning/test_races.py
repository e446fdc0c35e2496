"""Every pair of writes on a plan, at once."""

import random
from itertools import combinations_with_replacement

import pytest

from tests.support.client import race
from tests.support.planning import at_checkpoint, start


def writes(plan, mark):
    path, checkpoint = f"/api/plan/{plan['id']}", {"session_id": plan["id"], "checkpoint": 1}
    return {
        "edit": ("POST", "/api/checkpoint-approval", checkpoint | {"decision": "finish", "text": mark}),
        "reject": ("POST", "/api/checkpoint-approval", checkpoint | {"decision": "reject", "feedback": mark}),
        "refine": ("POST", f"{path}/refine", {"feedback": mark}),
        "ask": ("POST", f"{path}/ask", {"question": mark}),
        "delete": ("DELETE", f"/api/runs/{plan['id']}", None),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("begin", "names"), [(at_checkpoint, ("edit", "reject", "ask", "delete")), (start, ("refine", "ask", "delete"))]
)
def test_each_write_is_refused_or_kept(api, begin, names):
    rng = random.Random(1)

    for pair in combinations_with_replacement(names, 2):
        plan, sent = begin(api, search_memory=False), list(zip(pair, ("One", "Two"), strict=True))
        statuses = [answer.status_code for answer in race(api, rng, *(writes(plan, mark)[name] for name, mark in sent))]
        assert min(statuses) < 300 and set(statuses) <= {200, 204, 404, 409}, (pair, statuses)
        if "delete" in pair:
            api.get(f"/api/plan/{plan['id']}", expect=404)
            continue
        plan = api.settle(plan)
        kept = [("ask", answer["question"]) for answer in plan["answers"] if answer["content"]]
        kept += [("refine", refinement["feedback"]) for refinement in plan["refinements"]]
        kept += [("reject", row["feedback"]) for row in plan["checkpoints"] if row["decision"] == "reject"]
        kept += [("edit", plan["plan_content"])] * plan["plan_metadata"]["edited"]
        assert sorted(kept) == sorted(write for write, status in zip(sent, statuses, strict=True) if status == 200), (
            pair
        )
        endings = (begin is start) + sum(name != "ask" for name, _ in kept)
        assert (len(api.events(plan, "lesson_learned")), len(plan["checkpoints"])) == (endings, begin is not start), (
            pair
        )
