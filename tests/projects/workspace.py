"""A model that calls tools, and a client that answers `command` gates in a real folder."""

import base64
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.projects.client import files
from tests.support.model_server import Answer


def calls(*made, text=""):
    return Answer(text, tool_calls=list(made), finish="tool_calls")


def edit(path, old, new, **more):
    return "edit", {"path": path, "old": old, "new": new, **more}


def shell(command, **more):
    return "shell", {"command": command, **more}


def changes_by(command, before):
    """Runs it on these files, and gives its gate's result."""
    with TemporaryDirectory() as folder:
        for path, data in before.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(data)
        ran = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
        after = {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    changed = {
        path: {"base64": base64.b64encode(data).decode()} for path, data in after.items() if before.get(path) != data
    }
    gone = dict.fromkeys(before.keys() - after.keys())
    return {"exit_code": ran.returncode, "output": ran.stdout + ran.stderr, "files": changed | gone}


def answer(api, run, **options):
    content = run["gate"]["content"]
    holder = {"id": content["generation_id"] if run["changes"] else content["parent_generation_id"]}
    return api.decide(run, result=changes_by(content["command"], files(api, holder)), **options)


def serve(api, run):
    """Until it ends, or waits for a person."""
    while run["gate"] and run["gate"]["kind"] in ("command", "check"):
        run = answer(api, run)
    return run
