"""What a storm plays beside the four plain stories: commands, tools, children, tables, schedules and changes midway."""

import random
import re
import time
import zlib
from uuid import uuid4

from tests.crash.people import PATIENCE
from tests.projects import client as projects
from tests.projects.editing import whole
from tests.projects.workspace import calls, shell
from tests.support import flows, research, stories, tables, tools
from tests.support.client import eventually
from tests.support.servers.mcp_server import lines
from tests.support.toy import children

CHECKS = {"command": "sleep 0.2; grep mended state.txt", "runner": "sandbox"}
CLERK = [{"name": "a", "prompt": "You keep the books.", "tools": ["books", "search"]}]
CHAIR = [{"name": "a", "prompt": "You are the chair.", "tools": ["flow:Critic", "research"]}]
CRITIC = [{"speaker": "a"}, {"speaker": "b"}, {"speaker": "a"}]
MEND = ("edit", {"path": "state.txt", "old": "new", "new": "mended"})
# Each command adds to what it finds, so one that is kept twice, or starts from an older draft, shows in the file.
AT_THE_SHELL = [
    calls(shell("echo one >> diary.txt; sleep 0.2; cat diary.txt"), MEND),
    calls(shell("cat state.txt >> diary.txt; sleep 0.2; wc -l < diary.txt > count.txt"), ("test", {})),
]
AS_THE_CHAIR = [
    calls(("flow:Critic", {"topic": "Milk?"})),
    calls(("research", {"question": "How long?"})),
]


def answer(request):
    asked_before = sum(message["role"] == "assistant" for message in request.messages)
    if "Request: Change the state" in request.text:
        return whole("state.txt", "mended\n" if asked_before else "broken\n")
    if "You keep the books." in request.text:
        line = re.search(r"entry-\w+", request.text)[0]
        uses = [("search", {"query": "Nile"}), tools.append(line, sleep=0.3)]
        return tools.calling(uses[asked_before]) if asked_before < 2 else "Booked."
    for cue, replies in (("Request: Keep a diary", AT_THE_SHELL), ("You are the chair.", AS_THE_CHAIR)):
        if cue in request.text:
            return [*replies, f"Done {zlib.crc32(request.text.encode())}."][asked_before]
    if request.text.startswith("You listen."):
        return " ".join(["Heard", *re.findall(r"Word (\w+)", request.text)])
    if request.text.startswith(tables.OPENING):
        return tables.filler(request)
    return stories.answer(request)


def checked_change(person):
    """Its draft fails in the sandbox, and is repaired."""
    parent = person.follow(projects.create(person, {"state.txt": "new\n"}))
    run = projects.iterate(person, parent, "Change the state", status=None, checks=CHECKS)
    run = person.settle(run, "completed")
    assert (run["checks"]["status"], run["checks"]["rounds"]) == ("passed", 1)
    return [parent, run]


def shell_change(person):
    """Its model edits, and runs commands in the server's sandbox."""
    parent = person.follow(projects.create(person, {"state.txt": "new\n", "diary.txt": "zero\n"}))
    run = projects.iterate(person, parent, "Keep a diary", status=None, checks=CHECKS)
    run = person.settle(run, "completed")
    left = {"state.txt": "mended\n", "diary.txt": "zero\none\nmended\n", "count.txt": "3\n"}
    assert projects.files(person, run) == projects.encoded(left), "A command's changes were lost or doubled."
    return [parent, run]


def family(person):
    """A flow plays another and then has research done. A message and an answer reach the first child at its gate."""
    if not person.plays:
        roles = [flows.ROLES[0], {"name": "b", "human": True}]
        person.post("/api/flows", flows.flow_of(CRITIC, roles) | {"name": "Critic"})
    batch = research.new_batch(person)
    run = flows.start(person, [{"speaker": "a"}], roles=CHAIR, batch_id=batch["id"], autoplay=True)
    run = person.settle(run, "waiting")
    person.say(run, "Leave out the sugar.")
    person.decide(run, text="A drop.", wait=None)
    person.settle(run, "completed")
    made = [person.follow(child) for child in children(person, run)]
    assert [child["kind"] for child in made] == ["flow", "research"], "A child was lost or doubled."
    tokens = sum(step["input_tokens"] for each in (run, *made) for step in person.steps(each))
    assert person.run(run)["usage"]["input_tokens"] == tokens, "A child's calls were not counted once."
    return [run, *made]


def corrected_table(person):
    """A cell is corrected while the table is filled. Then a source is replaced, and the cell's column asked again."""
    flow = person.post("/api/flows", flows.flow_of([{"speaker": "a"}]))
    echo, played = {"name": "Echo", "ask": "Law? ({Fee})"}, {"name": "View", "flow_id": flow["id"], "topic": "{Law}"}
    table = tables.Table(person, tables.LAW, tables.FEE, echo, played, wait=None)
    time.sleep(random.uniform(0, 0.5))
    table.pin(1, cells={"Fee": 99})
    table.settle()
    person.put(f"/api/sources/{table.rows()[1]['source_id']}", {"text": "Law: Peru.\n\nFee: 5 soles."})
    table.post("refresh", wait=None)
    table.post("rerun", columns=["Fee"], wait=None)
    table.settle()
    cells = table.column("Fee"), table.column("Echo")
    assert cells == ([99, 5, None], ["Spain (99)", "Peru (5)", None]), f"A cell or a correction was lost: {cells}"
    made = sorted(children(person, table.data), key=lambda child: child["title"])
    assert sorted(child["id"] for child in made) == sorted(table.column("View", "session_id")), "A cell played twice."
    return [table.data, *map(person.follow, made)]


def booking(person):
    """A search, and then a tool that writes. One that may have been sent is never sent again."""
    line, batch, doubted = f"entry-{uuid4().hex}", research.new_batch(person), False
    run = flows.start(person, [{"speaker": "a"}], roles=CLERK, topic=line, batch_id=batch["id"], autoplay=True)
    person.decide(person.settle(run, "waiting"), "approve", wait=None)
    if (run := person.settle(run))["gate"]:
        assert run["gate"]["kind"] == "tool_unknown"
        doubted = person.decide(run, "finish", wait=None)
    person.settle(run, "completed")
    assert lines(person.folder / "ledger.txt").count(line) in ((0, 1) if doubted else (1,))
    assert flows.contents(person, run) == ["Booked."]
    return [run]


def edits_under_way(person):
    body = {"batch_id": research.new_batch(person)["id"], "question": "Which is longer?", "plan": research.PLAN}
    run = person.post("/api/research", body)
    edits = {1: {"goal": "Nile floods"}, 2: {"findings": "I counted the barges."}}
    for step_id, edit in edits.items():

        def is_saved(step_id=step_id, edit=edit):
            now = person.run(run)
            if edit.items() <= now["steps"][step_id - 1].items():
                return True
            sent = person.http.patch(
                f"/api/research/{run['id']}/steps/{step_id}", json=edit | {"revision": now["revision"]}
            )
            assert sent.status_code in (200, 204, 409), sent.text
            return sent.status_code == 200

        time.sleep(random.uniform(0, 0.4))
        eventually(is_saved, timeout=PATIENCE)
    run = person.settle(run, "completed")
    first, second, _ = run["steps"]
    assert "On Nile floods" in first["findings"] and second["findings"] == "I counted the barges."
    assert "On Nile floods" in run["report"]["content"] and "Nile length" not in run["report"]["content"]
    return [run]


def steering_under_way(person):
    """Some messages interrupt a call. The person's turn keeps the session open until all are sent."""
    roles = [{"name": "a", "prompt": "You listen."}, {"name": "b", "human": True}]
    run = flows.start(person, [{"speaker": speaker} for speaker in "aaaaba"], roles=roles, autoplay=True)
    words = ["one", "two", "three"]
    for word in words:
        time.sleep(random.uniform(0, 0.4))
        person.say(run, f"Word {word}.", interrupt=random.random() < 0.5)
    person.decide(person.settle(run, "waiting"), text="Go on.", wait=None)
    person.settle(run, "completed")
    stored = [step["output"] for step in person.steps(run) if step["kind"] == "steer"]
    assert stored == [f"Word {word}." for word in words], "A message was lost or doubled."
    *early, mine, last = flows.contents(person, run)
    heard = [turn.split()[1:] for turn in early]
    assert len(heard) == 4 and heard == sorted(heard, key=len), f"A later prompt lacked a message: {heard}"
    assert all(each == words[: len(each)] for each in heard), f"A prompt did not hold each message once: {heard}"
    assert (mine, last) == ("Go on.", "Heard one two three"), f"The last prompt did not hold each message once: {last}"
    return [run]


def schedules(person):
    """Flows and a table's refresh come due at one minute. Should the storm hold this up, so do they at the next."""
    table = tables.Table(person, tables.LAW, wait=None).settle()
    person.put(f"/api/sources/{table.rows()[0]['source_id']}", {"text": "Law: Italy."})
    flow = person.post("/api/flows", flows.flow_of([{"speaker": "a"}]))
    works = [{"refresh": table["id"]}, *({"flow_id": flow["id"], "topic": uuid4().hex} for _ in range(4))]
    made = [person.post("/api/schedules", {"cron": "* * * * *"} | work) for work in works]

    def is_idle(schedule):
        return not any(firing["outcome"] in ("due", "started") for firing in schedule["runs"])

    deadline, has_come = time.monotonic() + PATIENCE, False
    # Only the first play keeps a storm that is over waiting for its minute.
    while not (has_come or (person.plays and person.calm.is_set())):
        assert time.monotonic() < deadline, "A schedule did not fire, or its work did not end."
        time.sleep(2)
        has_come = all(schedule["runs"] and is_idle(schedule) for schedule in person.all("/api/schedules"))
    for schedule in made:
        person.patch(f"/api/schedules/{schedule['id']}", {"enabled": False})
    eventually(lambda: all(map(is_idle, person.all("/api/schedules"))), PATIENCE)
    sessions = []
    for schedule in made:
        firings = person.get(f"/api/schedules/{schedule['id']}")["runs"][::-1]
        times = [firing["due_at"] for firing in firings]
        assert len(times) == len(set(times)), "A time fired twice."
        if has_come:
            assert (times[0], firings[0]["outcome"]) == (schedule["next_at"], "completed"), firings
        if schedule["flow_id"]:
            started = person.all(f"/api/runs?q={schedule['topic']}")
            noted = [firing["run_id"] for firing in firings if firing["run_id"]]
            assert sorted(run["id"] for run in started) == sorted(noted), "A time started two sessions, or lost one."
            sessions += map(person.follow, started)
        person.delete(f"/api/schedules/{schedule['id']}")
        person.fired += len(firings)
    assert all(len(flows.contents(person, session)) == 1 for session in sessions)
    if has_come:
        assert table.column("Law") == ["Italy", "Peru", None] and len(person.events(table.data, "schedule_ran")) == 1
    return [table.data, *sessions]


def deletions_under_way(person):
    def start_table(person):
        flow = person.post("/api/flows", flows.flow_of([{"speaker": "a"}]))
        played = {"name": "View", "flow_id": flow["id"], "topic": "{title}"}
        return tables.Table(person, tables.LAW, played, wait=None).data

    for start in (stories.start_flow, stories.start_plan, stories.start_project, stories.start_research, start_table):
        run = start(person)
        time.sleep(random.uniform(0, 0.5))
        person.delete(f"/api/projects/{run['project_id']}" if "project_id" in run else f"/api/runs/{run['id']}")
        person.get(f"/api/runs/{run['id']}", expect=404)
        person.watchers.pop(run["id"]).done = True
        person.deleted += 1
    return []


# These end the same way whatever the faults. The rest depend on timing, and check themselves.
STEADY = [*stories.STORIES, checked_change, shell_change, family, corrected_table]
ALL = [*STEADY, booking, edits_under_way, steering_under_way, schedules, deletions_under_way]
