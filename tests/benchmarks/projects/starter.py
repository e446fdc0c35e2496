"""Generates and iterates a one-file project on the real starter model: `python -m tests.benchmarks.projects.starter`.

That model writes poorly, so any outcome will do but one: a file lost, or changed though the reply does not name it.
"""

import tempfile

from tests.projects.client import files, iterate, versions
from tests.support.deployment import Deployment


def finish(api, run):
    while (run := api.settle(run, wait=240))["status"] in ("queued", "running"):
        pass
    steps = ", ".join(f"{step['title']} ({step['outcome']})" for step in api.steps(run))
    print(f"{run['title']}: {run['status']}, {run['changes'] or run['error']}\n  {steps}", flush=True)
    return run


def main():
    with tempfile.TemporaryDirectory() as home:
        server = Deployment(home, "", "", LOOPWRIGHT_MODELS="")
        server.token = server.new_token("benchmark")
        api = server.start().api()
        try:
            first = finish(api, api.post("/api/generations", {"prompt": "A Python script, hello.py, that says hello"}))
            assert first["status"] == "completed"
            before = files(api, first)
            second = finish(api, iterate(api, first, "Add a file notes.txt with a greeting", None))
            assert files(api, first) == before
            if second["status"] == "completed":
                reply, after = api.steps(second)[-1]["output"], files(api, second)
                assert all(after.get(path) == data for path, data in before.items() if path not in reply)
                assert after.keys() >= before.keys()
            else:
                assert len(versions(api, first)) == 1
            print("Nothing was lost.")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
