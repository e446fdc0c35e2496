"""After any tool calls, kills and rewinds, a draft equals a plain replay of the steps that were kept."""

import base64
import itertools
import random
import time

import pytest

from tests.projects.client import create, encoded, files, iterate
from tests.projects.workspace import answer, calls, changes_by, edit, shell

START = {"a.txt": "one\ntwo\n", "b.txt": "three\n", "d/c.txt": "four\none\n"}
PATHS = [*START, "e.txt", "d/f.txt"]
WORDS = ["one", "two", "three", "four"]


def any_call(rng, numbers):
    path, other, mark = rng.choice(PATHS), rng.choice(PATHS), f"n{next(numbers)}"
    commands = [f"echo {mark} >> {path}", f"mv {path} {other}", f"rm {path}; exit 1", f"cp {path} {other}"]
    return rng.choice(
        [
            edit(path, word := rng.choice(WORDS), f"{word} {mark}", all=True),
            ("write", {"path": path, "text": f"{mark}\none\n"}),
            ("write", {"path": path, "original": True}),
            ("delete", {"path": path}),
            ("rename", {"path": path, "to": other}),
            shell(f"{rng.choice(commands)} # {mark}"),
        ]
    )


def replayed(steps):
    draft = encoded(START)
    for step in steps:
        if step["outcome"] != "succeeded" or step["labels"].get("status") != "done":
            continue
        match step["data"]["tool"], step["data"]["arguments"]:
            case "edit", {"path": path, "old": old, "new": new}:
                draft[path] = draft[path].replace(old.encode(), new.encode())
            case "write", {"path": path} as arguments:
                draft[path] = arguments.get("text", START.get(path)).encode()
            case "delete", {"path": path}:
                del draft[path]
            case "rename", {"path": path, "to": target}:
                draft[target] = draft.pop(path)
            case "shell", {"command": command}:
                changes = changes_by(command, draft)["files"]
                draft |= {path: file and base64.b64decode(file["base64"]) for path, file in changes.items()}
                draft = {path: data for path, data in draft.items() if data is not None}
    return draft


def walk(api, model, seed, rounds, restart=None):
    rng, own, numbers = random.Random(seed), random.Random(seed), itertools.count()

    def reply(request):
        # Each reply ends at a gate, where the draft stands still.
        return calls(*(any_call(own, numbers) for _ in range(own.randint(1, 4))), shell(f"echo {next(numbers)}"))

    model.script(reply)
    run = iterate(api, create(api, START), "Change things", "waiting", workspace={})
    for _ in range(rounds):
        move = rng.random()
        if move < 0.25:
            step = rng.choice(steps := api.steps(run))["number"]
            run = api.post(f"/api/generations/{run['id']}/rewind", {"step": step}, expect=201, wait=60)
            kept = [each["key"] for each in steps if each["number"] <= step and each["outcome"] == "succeeded"]
            assert [each["key"] for each in api.steps(run)[: len(kept)]] == kept
        elif move < 0.5 and restart:
            answer(api, run, wait=None)
            api = restart(rng.random() / 10)
            run = api.settle(run, "waiting")
        else:
            run = answer(api, run)
        assert run["gate"]["kind"] == "command", (run["status"], run["error"])
        draft = files(api, run) if run["changes"] else encoded(START)
        assert draft == replayed(api.steps(run))


@pytest.mark.parametrize("seed", [1, 2])
def test_calls_and_rewinds(api, model, seed):
    walk(api, model, seed, 12)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [3, 4])
def test_calls_kills_and_rewinds(deploy, model, seed):
    server = deploy()

    def restart(delay):
        time.sleep(delay)  # Only to vary where the kill lands.
        server.kill()
        return server.start().api()

    walk(server.api(), model, seed, 30, restart)
