"""A released database gains passages and vectors, and nothing that it held changes."""

import pytest

from tests.knowledge.embedder import serving_embedder
from tests.support import planning, stories
from tests.support.client import eventually
from tests.support.servers.databases import POSTGRES
from tests.upgrade import dumps
from tests.upgrade.checks import as_before

pytestmark = pytest.mark.slow


def test_released_research_reads_the_same_and_nothing_turns_stale(deploy, model):
    dump = dumps.read(dumps.FOLDER / f"1.0.0-{'postgresql' if POSTGRES else 'sqlite'}.json.gz")
    model.script(stories.answer)
    with serving_embedder() as embedder:
        deployment = deploy(start=False, empty=True, LOOPWRIGHT_EMBEDDINGS=embedder.setting)
        dumps.load(dump, deployment)
        assert deployment.run("migrate").returncode == 0
        api = deployment.start().api()
        eventually(lambda: all(batch["indexed"] for batch in api.all("/api/batches")))
        assert embedder.calls

        sessions = [run for run in dump["shown"]["/api/runs"] if run["kind"] == "research"]
        assert {run["status"] for run in sessions} == {"completed", "waiting"}
        for run in sessions:
            before, now = dump["shown"][f"/api/runs/{run['id']}"], api.run(run)
            assert as_before(now, before) == before
            assert not now["sources_changed"] and "stale" not in [step["status"] for step in now["steps"]]
            for citation in (now["report"] or {}).get("citations", ()):
                text = api.get(f"/api/sources/{citation['source_id']}")["text"]
                assert text[citation["start"] : citation["end"]] == citation["quote"]
            assert api.get(f"/api/batches/{now['batch_id']}/search?q=Nile")["results"]

        [rent] = api.all("/api/notes?origin=written")
        assert rent["id"] in [entry["id"] for entry in planning.start(api, goal="Cut the rent", wait=None)["memory"]]
