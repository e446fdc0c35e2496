import os
import re
import subprocess

from tests.projects.editing import change
from tests.support.deployment import ROOT


def test_the_worked_example(api, model, tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs" / "projects.md").read_text(), re.DOTALL)[1]
    model.reply(change("util.py", "text.lower()", "text.lower().replace(' ', '-')"))
    environment = {"PATH": os.environ["PATH"], "URL": api.url, "TOKEN": api.token}
    done = subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert '"version": 2' in done.stdout
    assert "+    return text.lower().replace(' ', '-')\n" in done.stdout
    assert [project["name"] for project in api.all("/api/projects")] == ["copy", "shop"]
