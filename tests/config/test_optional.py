"""A real server on a platform that has none of the optional packages."""

import pytest

from engine.optional import LOSSES
from tests.support.client import eventually
from tests.support.research import Research, new_batch, researcher

pytestmark = [pytest.mark.slow, pytest.mark.real_start]


@pytest.fixture
def bare(deploy, tmp_path):
    server = deploy(start=False, PYTHONPATH=tmp_path, LOOPWRIGHT_EMBEDDINGS="")
    hidden = [name.replace("-", "_") for name in LOSSES]
    if server.database_url:
        hidden.remove("psycopg_binary")
    server.env["PSYCOPG_IMPL"] = "binary"  # So it does not find this machine's libpq either.
    (tmp_path / "sitecustomize.py").write_text(
        f"import asyncio, sys; sys.modules.update(dict.fromkeys({hidden}))\n"
        "del asyncio.SelectorEventLoop.add_signal_handler  # As on Windows.\n"
    )
    return server


def test_work_gets_done_and_each_loss_is_named(bare, model):
    api = bare.start().api()
    assert all(f"{name} is not installed" in bare.output for name in ("mistralrs", "onnxruntime", "sentencex"))
    model.script(researcher)
    batch = new_batch(api)
    assert Research(api, model, batch=batch).settle()["status"] == "completed"
    search = f"/api/batches/{batch['id']}/search?q=Nile"
    eventually(lambda: "onnxruntime is not installed" in api.get(search)["notice"])
    assert api.get(search)["results"][0]["source_title"] == "Nile"
    processes = list(bare.processes)
    bare.stop()
    assert {process.returncode for process in processes} == {0} and "Traceback" not in bare.output


@pytest.mark.once
def test_postgresql_without_its_library_says_what_to_install(bare):
    bare.env["DATABASE_URL"] = "postgresql://127.0.0.1:1/none"
    [line] = bare.run("serve").stderr.splitlines()
    assert line.startswith("DATABASE_URL cannot be used: psycopg-binary is not installed") and "libpq" in line
