import os
import re
import subprocess

from tests.support.deployment import ROOT
from tests.support.research import researcher


def test_the_example_in_the_manual(api, model, tmp_path):
    model.script(researcher)
    script = re.search(r"```(?:ba)?sh\n(.*?)```", (ROOT / "docs/research.md").read_text("utf-8"), re.DOTALL)[1]
    environment = os.environ | {"URL": api.url, "TOKEN": api.token}
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"stale_steps":[1,3]' in done.stdout
    assert "On When does the Nile flood?" in done.stdout and "[1] nile.txt: “The Nile is 6,650 km long.”" in done.stdout
