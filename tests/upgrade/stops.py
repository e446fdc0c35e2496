"""Runs that are stopped in the middle of their work: in a look-up, a repair, a tool call or a follow-up question."""

import sys
from threading import Event

from tests.projects import client as projects
from tests.projects.editing import change, whole
from tests.support import planning, research, stories, tools
from tests.support.client import eventually
from tests.support.model_server import Answer
from tests.support.servers import mcp_server
from tests.support.toy import children

APP = {"app.py": "X = 1\n"}
# Too large to be shown whole.
JOBS = {f"jobs/job{n}.py": "".join(f"def task_{n}_{m}():\n    return {m}\n" for m in range(200)) for n in range(30)}
LARGE = APP | JOBS | {"zoo/pens.py": "def pens():\n" + "    print('hay')\n" * 2000 + "    return 'an okapi'\n"}
CLIENT, SANDBOX = ({"command": "true", "runner": runner} for runner in ("client", "sandbox"))
WITH_TOOLS = "openai:scripted"
LENGTH = [{"step_id": 1, "goal": "Nile length"}]
SEARCH = ("search", {"query": "barges"})
CLAIM = {"claims": [{"text": "The Nile never floods.", "evidence": [1]}]}
REFUTED = {"verdicts": [{"claim": 1, "support": "unsupported", "reason": "The quote says otherwise."}]}


def needs(folder):
    """The settings for these runs. An approval holds for one command, so the MCP server's is the same everywhere."""
    env = {"PYTHON": sys.executable, "SERVER": mcp_server.__file__, "FOLDER": str(folder)}
    books = mcp_server.entry(
        folder, command="sh", args=["-c", 'exec "$PYTHON" -S "$SERVER" "$FOLDER"'], env=env, cwd="/"
    )
    return {"LOOPWRIGHT_MCP": tools.mcp_file(folder, books=books), "LOOPWRIGHT_SANDBOX": "bubblewrap"}


class Stops:
    def __init__(self, deployment, model, folder):
        self.api, self.model, self.folder = deployment.api(), model, folder
        self.runs = {}

    def make(self):
        """Gives each run and its steps, by name. Kill the server at once: the last run is in a short command."""
        self.model.script(stories.answer)
        self._questions()
        self._research()
        self._changes()
        self._changes_with_tools()
        self._flows()
        self._commands()
        return self.runs

    def _keep(self, name, run):
        steps = [step for each in (run, *children(self.api, run)) for step in self.api.steps(each)]
        self.runs[name] = {"run": self.api.run(run), "steps": steps}

    def _in_call(self, name, replies, start):
        """The call that follows these replies never ends."""
        calls = len(self.model.requests)
        self.model.reply(*replies, Answer("Never finished.", hold=Event()))
        run = start()
        self.model.wait_for(calls + len(replies) + 1, timeout=90)
        self._keep(name, run)

    def _change(self, files=APP, status=None, model=projects.PLAIN, **fields):
        parent = projects.create(self.api, files)
        return projects.iterate(self.api, parent, "Add a constant", status, model=model, **fields)

    def _dig(self, wait=None, **fields):
        return research.Research(self.api, self.model, plan=LENGTH, wait=wait, **fields).started

    def _questions(self):
        api = self.api

        def ask(kind, run):
            api.post(f"/api/{kind}/{run['id']}/ask", {"question": "How long is the Nile?"})
            return run

        ended, waiting = planning.start(api), planning.start(api, 2, 1)
        self._in_call("ended plan in a question", [], lambda: ask("plan", ended))
        self._in_call("waiting plan in a question", [], lambda: ask("plan", waiting))
        first, second = self._dig(60), self._dig(60)
        self._in_call("research in a question", [], lambda: ask("research", first))
        self._in_call("research in a question's look-up", [tools.calling(SEARCH)], lambda: ask("research", second))

    def _research(self):
        self._in_call("research after a look-up", [tools.calling(SEARCH)], self._dig)
        self._in_call("research in a check", [CLAIM], lambda: self._dig(verify=True))
        self._in_call("research in a mend", [CLAIM, REFUTED], lambda: self._dig(verify=True))
        calls, hold = len(self.model.requests), Event()
        self.model.reply(Answer("", tool_calls=[SEARCH], finish="tool_calls", hold=hold))
        run = self._dig()
        self.model.wait_for(calls + 1)
        self.api.control(run, "pause")
        hold.set()
        self._keep("research before a look-up", self.api.settle(run, "paused"))

    def _changes(self):
        api = self.api
        self._in_call("change after a READ", ["READ zoo/pens.py:1990-2002"], lambda: self._change(LARGE))
        question = {"parent_generation_id": projects.create(api, LARGE)["id"], "question": "What is X?"}
        question["model"] = projects.PLAIN
        self._in_call("answer after a GREP", ["GREP okapi"], lambda: api.post("/api/generations/ask", question))
        self._in_call(
            "change after an ASK",
            ["ASK Which colour?"],
            lambda: api.decide(self._change(status="waiting"), text="Vermilion.", wait=None),
        )
        self._in_call("change after a refused reply", [change("app.py", "NOWHERE = 0", "Y = 2")], self._change)
        self._in_call("change in a repair of syntax", [whole("broken.py", "def open_bracket(:\n")], self._change)

        def fail_the_tests():
            run = projects.report(api, self._change(status="waiting", checks=CLIENT), 0, "1 passed")
            return api.decide(run, result={"exit_code": 1, "output": "E  expected a walrus"}, wait=None)

        self._in_call("change in a repair of tests", [whole("drafted.py", "Y = 2\n")], fail_the_tests)

    def _changes_with_tools(self):
        write = tools.calling(("write", {"path": "drafted.py", "text": "Y = 2\n"}))
        read = tools.calling(("read", {"path": "zoo/pens.py", "first_line": 1990, "last_line": 2002}))
        self._in_call("change after a read call", [write, read], lambda: self._change(LARGE, model=WITH_TOOLS))

        def fail_the_tests():
            run = projects.report(self.api, self._change(status="waiting", model=WITH_TOOLS, checks=CLIENT), 0)
            return self.api.decide(run, result={"exit_code": 1, "output": "E  expected a walrus"}, wait=None)

        self._in_call("change with tools in a repair of tests", [write, "Done."], fail_the_tests)

    def _flows(self):
        api, calls = self.api, self.folder / "calls.txt"
        echo = ("books.echo", {"text": "ho", "times": 3})
        self._in_call(
            "flow after a tool call",
            [tools.calling(tools.append("done"))],
            lambda: api.decide(tools.clerk(api), "approve", wait=None),
        )
        self.model.reply(tools.calling(echo, tools.append("unapproved")))
        self._keep("flow at an unapproved tool call", tools.clerk(api))
        self.model.reply(tools.calling(tools.append("approved", sleep=600)))
        run = api.decide(tools.clerk(api), "approve", wait=None)
        eventually(lambda: mcp_server.lines(calls).count("append") == 2)
        self._keep("flow in an approved tool call", run)
        self.model.reply(tools.calling(tools.append("paused")))
        api.control(run := tools.clerk(api), "pause")
        self._keep("flow before an approved tool call", api.decide(run, "approve"))

    def _commands(self):
        self._in_call("change after a RUN", ["RUN echo sum-$((6 * 7))"], lambda: self._change(checks=SANDBOX))
        self.model.reply("RUN echo first-$((1 + 1))\nRUN sleep 3; echo second-$((2 + 2))")
        run = self._change(checks=SANDBOX)
        eventually(lambda: len(self.api.steps(run)) == 3)
        self._keep("change in a RUN", run)
