"""The commands of docs/backup.md, run as they are written, against a server that is at work."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.deployment import ROOT, Deployment
from tests.support.servers.databases import create_database, new_database_url
from tests.support.servers.services import Postgres, Redis, program
from tests.upgrade.checks import assert_whole_and_finish
from tests.upgrade.contents import fill, offers, show_everything

pytestmark = [pytest.mark.once, pytest.mark.timeout(600)]


def commands(heading):
    section = (ROOT / "docs" / "backup.md").read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


@pytest.mark.parametrize("heading", ["Embedded", "Scaled"])
@pytest.mark.slow
def test_a_backup_of_a_live_server_restores_whole_and_its_runs_go_on(heading, model, tmp_path):
    back_up, restore = commands(heading)
    programs, postgres, redis = [Path(sys.executable).parent], "", ""

    def deployment(name):
        made = Deployment(tmp_path / name, new_database_url(postgres), model.url, REDIS_URL=redis, **offers(tmp_path))
        create_database(made.database_url)
        stack.callback(made.kill)
        return made

    def run(script, deployment):
        env = deployment.env | {"PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]])}
        subprocess.run(["sh", "-eu", "-c", script], env=env, cwd=tmp_path, check=True)

    with ExitStack() as stack:
        if heading == "Scaled":
            postgres, redis = (stack.enter_context(service()).url for service in (Postgres, Redis))
            programs.append(Path(program("pg_dump")).parent)
        live, restored = deployment("live"), deployment("restored")
        live.token = restored.token = live.new_token("tester")
        fill(live.start(), model)
        run(back_up, live)
        shown = show_everything(live.api())
        live.kill()

        restored.home.rmdir()
        run(restore, restored)
        restored.home.mkdir(exist_ok=True)
        assert_whole_and_finish(restored, model, shown)
