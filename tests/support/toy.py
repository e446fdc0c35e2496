"""Short ways to play the workflow in tests/toy."""

import re


def start_toy(api, parts, *, wait=None, expect=201, **fields):
    """A part's goal is its name unless given."""
    parts = {name: {"goal": name} | part for name, part in parts.items()}
    return api.post("/api/toy", {"parts": parts, **fields}, wait=wait, expect=expect)


def errand(api, goal="work", *, wait=60, **fields):
    return api.post("/api/toy/errand", {"goal": goal, **fields}, wait=wait, expect=201)


def fan(api, count, *, wait=60, **fields):
    return api.post("/api/toy/fan", {"count": count, **fields}, wait=wait, expect=201)


def children(api, run):
    return api.all(f"/api/runs?parent={run['id']}")[::-1]


def edit_toy(api, run, **parts):
    return api.post(f"/api/toy/{run['id']}/edit", parts)


def by_goal(**answers):
    """A script that answers "GOAL done", except for the goals given."""

    def script(request):
        goal = re.search(r"Part \w+: (\w+)", request.text)[1]
        return answers.get(goal, f"{goal} done")

    return script


def results(api, run):
    return {a["name"]: a["content"] for a in api.artifacts(run) if a["name"] not in ("spec", "ending")}


def outcomes(api, run):
    return [step["outcome"] for step in api.steps(run)]
