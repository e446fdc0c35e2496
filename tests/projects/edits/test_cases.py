"""Each reply in cases/, played through a real server."""

import pytest

from tests.projects.client import active_id, create, encoded, files, iterate, versions
from tests.projects.editing import CASES, cases
from tests.support.model_server import Answer


@pytest.mark.parametrize(
    "case", CASES + cases("removals") + cases("formats") + cases("near_misses"), ids=lambda case: case["name"]
)
def test_case(api, model, case):
    model.script(lambda request: Answer(case["reply"], finish=case.get("finish_reason", "stop")))
    parent = create(api, case["files"])

    run = iterate(api, parent, case["request"], case.get("status", "completed"))

    assert files(api, parent) == encoded(case["files"])
    reminded = any(step["result_type"] in ("reminded", "unchanged") for step in api.steps(run))
    assert len(model.requests) == (4 if run["status"] == "failed" else 1 + reminded)
    if case["expect"] == "refused":
        assert [version["id"] for version in versions(api, parent)] == [active_id(api, parent)] == [parent["id"]]
    else:
        assert files(api, run) == encoded(case["expect"])
