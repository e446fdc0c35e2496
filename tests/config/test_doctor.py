"""What `doctor` says of models, tool servers and the sandbox."""

import json
import re
import sys
from io import StringIO

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command

from engine.llm import parse_models
from engine.tools import mcp
from projects.workflow.sandboxed import sandbox
from tests.support.deployment import ROOT
from tests.support.model_server import Refusal
from tests.support.servers.mcp_server import entry

pytestmark = pytest.mark.once


@pytest.fixture
def doctor(db, settings, model):
    """Gives each line, by the name of its check."""

    def run():
        printed = StringIO()
        sandbox.cache_clear()
        with pytest.raises(CommandError, match="failed"):
            call_command("doctor", stdout=printed)
        lines = printed.getvalue().replace("\n" + " " * 7, " ").splitlines()
        return {line[5:].partition(": ")[0]: line for line in lines}

    settings.MODELS = parse_models(f"openai:scripted?url={model.url}/v1")
    yield run
    sandbox.cache_clear()
    mcp.disconnect()


@pytest.mark.slow
def test_models(doctor, settings, model):
    settings.MODELS += parse_models(f"openai:scripted-lage?url={model.url}/v1,openai:big?url={model.url}/v1&as=vllm")
    too_long = "max_tokens=16384 cannot be greater than max_model_len=max_total_tokens=8192."
    answers = {"scripted": "OK", "scripted-lage": Refusal(404, "No such model"), "big": Refusal(400, too_long)}
    model.script(lambda request: answers[request.model])
    found = doctor()
    assert found["Model openai:scripted"].startswith("ok") and "?price=" in found["Model openai:scripted"]
    assert found["Model openai:scripted-lage"].endswith("It offers scripted-large, scripted.")
    assert found["Model vllm"].startswith("FAIL") and "?context=8192" in found["Model vllm"]
    assert found["Sandbox"].startswith("ok   Sandbox: off") and found["Embeddings"].startswith("ok")


def test_tool_servers(doctor, settings, tmp_path):
    Group.objects.create(name="ops")
    servers = {
        "good": entry(tmp_path, read_only=["read"], groups=["ops"]),
        "typo": entry(tmp_path, read_only=["raed"]),
        "closed": entry(tmp_path, groups=["opps"]),
        "dead": {"command": sys.executable, "args": ["-c", "exit('Set TRACKER_KEY')"]},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    settings.MCP_SERVERS = mcp.read_servers(str(tmp_path / "mcp.json"))
    (tmp_path / "tools.json").write_text(json.dumps({"odd": {"inputSchema": "none"}}))
    found = doctor()
    good, typo, closed, dead = (found[f"Tool server {name}"] for name in servers)
    assert good == (
        "ok   Tool server good: works. Read-only: read. Only with approval: append, echo, raw, process. "
        "The tool good.odd is left out: its inputSchema does not describe an object."
    )
    assert "raed, but its tools are append, read" in typo and "no group opps" in closed
    assert dead.endswith("Its log ends: Set TRACKER_KEY")
    assert all(line.startswith("FAIL") for line in (typo, closed, dead))


@pytest.mark.parametrize(
    ("setting", "says"), [("docker", "names no sandbox"), ("bubblewrap mount=/no/such/folder", "folder must exist")]
)
def test_a_sandbox_that_cannot_work(doctor, settings, setting, says):
    settings.SANDBOX = setting
    line = doctor()["Sandbox"]
    assert line.startswith("FAIL") and says in line


@pytest.mark.slow
def test_the_manuals_provider_is_loaded_before_the_models_are_read(deploy, tmp_path):
    (tmp_path / "shout.py").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/models.md").read_text("utf-8"), re.S)[1]
    )
    server = deploy(start=False, LOOPWRIGHT_PROVIDERS=tmp_path / "shout.py", LOOPWRIGHT_MODELS="shout:loud?price=0/0")
    assert "ok   Model shout:loud: works.\n" in server.run("doctor").stdout
