"""Runs and gates as the server last showed them. Each method that changes one gives the new state."""

import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any, Generic, Literal, Self, TypedDict, TypeVar
from urllib.parse import quote

from loopwright.connection import Connection
from loopwright.entries import FileEntry
from loopwright.errors import WrongUse

Status = Literal["queued", "running", "waiting", "paused", "completed", "rejected", "cancelled", "failed"]
Role = Literal["view", "decide", "edit"]
Event = dict[str, Any]  # `type`, with `seq` if it is stored, and the type's own fields.
R = TypeVar("R", bound="Run")

BUSY = ("queued", "running")
ALL_FILES = 50_000
LONGEST_WAIT = 30  # Of one request. Proxies cut longer ones.
LONGEST_UNREAD = 5  # Seconds. After more, a stream may have died with no word of it, as when the machine has slept.


class Budget(TypedDict, total=False):
    calls: int | None
    tokens: int | None
    cost: float | None


class Usage(TypedDict):
    calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: float | None


class Run:
    """`run["name"]` and `run.data` give every field that the API shows."""

    _route = ""

    def __init__(self, connection: Connection, data: dict[str, Any]) -> None:
        self._connection, self.data = connection, data
        self.id: str = data["id"]
        self.kind: str = data["kind"]
        self.title: str = data["title"]
        self.status: Status = data["status"]
        self.error: str | None = data["error"]
        self.usage: Usage = data["usage"]
        self.last_seq: int = data["last_seq"]
        self.parent_id: str | None = data["parent_id"]  # The run that started it.

    def __getitem__(self, field: str) -> Any:
        return self.data[field]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} {self.status}>"

    @property
    def gate(self) -> "Gate[Self] | None":
        return Gate(self, self.data["gate"]) if self.data["gate"] else None

    @property
    def is_busy(self) -> bool:
        """It works, or a question about it is being answered."""
        return self.status in BUSY or self.data.get("answering", False)

    @property
    def url(self) -> str:
        """Its page in the console."""
        return f"{self._connection.url}/runs/{self.id}"

    def refresh(self) -> Self:
        return self._after("GET", f"/api/runs/{self.id}")

    def wait(self, timeout: float | None = None) -> Self:
        """Until it ends, pauses or needs a person. If the time is up first, the run that it gives `is_busy`."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            seconds = max(min(deadline - time.monotonic(), LONGEST_WAIT), 0)
            run = self._after("GET", f"/api/runs/{self.id}", params={"wait": f"{seconds:.3f}"})
            if not run.is_busy or time.monotonic() >= deadline:
                return run

    def events(self, after: int = 0, *, forever: bool = False) -> Iterator[Event]:
        """Each stored event after that number, once and in order, with live `token` events between them.

        It ends when the run has ended, paused or needs a person, unless `forever`.
        """
        with closing(Feed(after)) as feed:
            yield from (event for _, event in feed.states(self.refresh(), forever=forever) if event)

    def step(self, log_id: str) -> dict[str, Any]:
        return self._connection.json("GET", f"/api/runs/{self.id}/steps/{log_id}")

    def steps(self) -> list[dict[str, Any]]:
        return list(self._connection.rows(f"/api/runs/{self.id}/steps"))

    def children(self) -> list["Run"]:
        """The runs that it started, newest first, with the fields that all kinds share."""
        return [Run(self._connection, row) for row in self._connection.rows("/api/runs", parent=self.id)]

    def say(self, text: str, interrupt: bool = False) -> Self:
        """Every later prompt holds it. `interrupt` aborts a model call in flight. An ApiError if the run has ended."""
        return self._after("POST", f"/api/runs/{self.id}/messages", json={"text": text, "interrupt": interrupt})

    def rename(self, title: str) -> Self:
        return self._after("PATCH", f"/api/runs/{self.id}", json={"title": title})

    def pause(self) -> Self:
        return self._control("pause")

    def resume(self, *, model: str | None = None, budget: Budget | None = None) -> Self:
        return self._control("resume", model=model, budget=budget)

    def retry(self, *, model: str | None = None, budget: Budget | None = None) -> Self:
        return self._control("retry", model=model, budget=budget)

    def update(self, *, model: str | None = None, budget: Budget | None = None) -> Self:
        return self._control("update", model=model, budget=budget)

    def cancel(self) -> Self:
        return self._control("cancel")

    def delete(self) -> None:
        self._connection.send("DELETE", f"/api/runs/{self.id}")

    def share(
        self, user: str | None = None, role: Role = "view", *, group: str | None = None, prompts: bool = False
    ) -> dict[str, Any]:
        """With a user or a group. `prompts` also shows them the exact prompts, and the memory that it drew on."""
        body = given(kind="run", id=self.id, user=user, group=group, role=role, prompts=prompts)
        return self._connection.json("POST", "/api/shares", json=body)

    def unshare(self, user: str | None = None, *, group: str | None = None) -> None:
        for share in list(self._connection.rows("/api/shares", kind="run", id=self.id)):
            if (share["user"], share["group"]) == (user, group):
                self._connection.send("DELETE", f"/api/shares/{share['id']}")
                return
        raise WrongUse(f'This run has no share with "{user or group}".')

    def _control(self, action: str, **fields: Any) -> Self:
        return self._after("POST", f"/api/runs/{self.id}/control", json=given(action=action, **fields))

    def _after(self, method: str, path: str, **options: Any) -> Self:
        return type(self)(self._connection, self._connection.json(method, path, **options))


class Feed:
    """One run's events after a number. Its stream stays open from one reading to the next."""

    def __init__(self, after: int) -> None:
        self._after = after
        self._stream: Generator[Event] | None = None
        self._left_at = 0.0  # By the wall's clock, which goes on during a sleep.

    def states(self, run: R, *, forever: bool = False) -> Iterator[tuple[R, Event | None]]:
        """As `Run.events` from this snapshot on, each with the newest one. That comes once more at the end, alone."""
        if time.time() - self._left_at > LONGEST_UNREAD:
            self.close()
        while forever or run.is_busy or self._after < run.last_seq:
            self._stream = self._stream or run._connection.stream(f"/api/runs/{run.id}/events", after=self._after)
            if event := next(self._stream, None):
                self._after = event.get("seq", self._after)
                yield run, event
                has_stopped = event["type"] in ("status", "child_changed") and event["status"] not in BUSY
                if has_stopped and self._after > run.last_seq:
                    run = run.refresh()
            else:
                self.close()
                time.sleep(0.2)
                run = run.refresh()
        self._left_at = time.time()
        yield run, None

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None


class Gate(Generic[R]):
    """A question that a run waits on. It takes one answer: a second raises an ApiError with status 409."""

    def __init__(self, run: R, data: dict[str, Any]) -> None:
        self.run = run
        self.run_id: str = data["run_id"]  # Of the run that asks, which may be a child of `run`.
        self.id: str = data["id"]
        self.kind: str = data["kind"]
        self.content: dict[str, Any] = data["content"]
        self.decisions: list[str] = data["decisions"]
        self.takes_text: bool = data["takes_text"]
        self.takes_result: bool = data["takes_result"]

    def __repr__(self) -> str:
        return f"<Gate {self.id} {self.kind}>"

    def approve(self, feedback: str | None = None, *, text: str | None = None) -> R:
        """At a plan's checkpoint, `text` replaces the plan."""
        return self.decide("approve", feedback=feedback, text=text)

    def adjust(self, feedback: str) -> R:
        return self.decide("adjust", feedback=feedback)

    def reject(self, feedback: str | None = None) -> R:
        return self.decide("reject", feedback=feedback)

    def finish(self, feedback: str | None = None) -> R:
        return self.decide("finish", feedback=feedback)

    def answer(self, text: str | None = None, *, result: Any = None) -> R:
        """Text for a `turn` or a `question`; `{exit_code, output}` as the result of a `check`."""
        return self.decide(None, text=text, result=result)

    def decide(self, decision: str | None, **fields: Any) -> R:
        path, body = f"/api/gates/{self.id}", given(decision=decision, **fields)
        if self.run_id == self.run.id:
            return self.run._after("POST", path, json=body)
        self.run._connection.send("POST", path, json=body)
        return self.run.refresh()


class Exported(Run):
    """A run whose result is a file."""

    formats: tuple[str, ...] = ("md",)

    def export(self, format: str = "md") -> bytes:
        return self._connection.send("GET", f"{self._route}/{self.id}/export.{format}").content


class Written(Exported):
    """A run whose result is a document, and that can be asked about."""

    def ask(self, question: str) -> Self:
        """Once it has been waited for, the answer is the last of `run["answers"]`."""
        return self._after("POST", f"{self._route}/{self.id}/ask", json={"question": question})


class Session(Written):
    _route, formats = "/api/sessions", ("md", "json")

    @property
    def result(self) -> Any:
        """The last value of a step that has an `output` schema."""
        return self.data.get("result")

    def messages(self) -> list[dict[str, Any]]:
        return list(self._connection.rows(f"{self._route}/{self.id}/messages"))


class Plan(Written):
    _route, formats = "/api/plan", ("md", "html", "docx")

    @property
    def content(self) -> str | None:
        return self.data["plan_content"]

    def tasks(self) -> list[dict[str, Any]]:
        return list(self._connection.rows(f"{self._route}/{self.id}/tasks"))

    def change_task(self, number: int, **fields: str) -> dict[str, Any]:
        """Its `owner`, `due` or `status`."""
        return self._connection.json("PATCH", f"{self._route}/{self.id}/tasks/{number}", json=fields)

    def start_task(self, number: int, **place: str) -> Run:
        """With a `project_id` for a change, or a `batch_id` for research."""
        task = self._connection.json("POST", f"{self._route}/{self.id}/tasks/{number}/start", json=place)
        return Run(self._connection, self._connection.json("GET", f"/api/runs/{task['run_id']}"))

    def refine(self, feedback: str) -> Self:
        return self._after("POST", f"{self._route}/{self.id}/refine", json={"feedback": feedback})


class Research(Written):
    _route, formats = "/api/research", ("md", "html", "docx")

    @property
    def report(self) -> str | None:
        return self.data["report"] and self.data["report"]["content"]

    def edit_step(self, step_id: int, *, goal: str | None = None, findings: str | None = None) -> Self:
        """What depends on the step runs again. An ApiError if the research has changed since this was read."""
        body = given(revision=self.data["revision"], goal=goal, findings=findings)
        self._connection.send("PATCH", f"{self._route}/{self.id}/steps/{step_id}", json=body)
        return self.refresh()

    def take_in_sources(self) -> Self:
        """Its batch's new and replaced ones. Only steps that read changed text, or now would, run again."""
        self._connection.send("POST", f"{self._route}/{self.id}/refresh", json={})
        return self.refresh()


class Answer(Written):
    """To one question about documents. `run["coverage"]` says how much of each was read."""

    _route, formats = "/api/answers", ("md", "html", "docx")

    @property
    def content(self) -> str | None:
        return self.data["content"]

    def ask(self, question: str, **fields: Any) -> Self:
        """A new answer, which goes on from this one."""
        return self._after(
            "POST", f"/api/batches/{self._batch_id}/ask", json=given(question=question, after=self.id, **fields)
        )

    def research(self, **fields: Any) -> Research:
        """On the same question and sources."""
        return Research(
            self._connection, self._connection.json("POST", f"{self._route}/{self.id}/research", json=fields)
        )

    @property
    def _batch_id(self) -> str:
        if not self.data["batch_id"]:
            raise WrongUse("This answer is about a run. Ask that run again.")
        return self.data["batch_id"]


class Generation(Run):
    """A version of a project, work toward one, or a question about one."""

    def __init__(self, connection: Connection, data: dict[str, Any]) -> None:
        super().__init__(connection, data)
        self.project_id: str = data["project_id"]
        self.parent_id = data["parent_generation_id"]  # The version that it builds on.
        self.version: int | None = data["version"]
        self.message: str | None = data["message"]
        self.answer: str | None = data["answer"]

    def files(self) -> dict[str, FileEntry]:
        return _entries(self._connection.rows(f"/api/generations/{self.id}/files", limit=ALL_FILES))

    def changed_files(self) -> dict[str, FileEntry | None]:
        """Those that differ from the parent's. None: it is removed."""
        changes = self._connection.json("GET", f"/api/generations/{self.id}/changes")
        return {**dict.fromkeys(changes["removed"]), **_entries(changes["files"])}

    def read(self, path: str) -> bytes:
        return self._connection.send("GET", f"/api/generations/{self.id}/files/{quote(path)}").content

    def diff(self, step: int | None = None) -> bytes:
        """Against the parent, for `git apply`. Or what the step with that `number` changed."""
        return self._connection.send("GET", f"/api/generations/{self.id}/diff", params=given(step=step)).content

    def check_with(self, checks: dict[str, Any] | None) -> "Generation":
        """Has a waiting draft tested again, with these."""
        return self._after("PATCH", f"/api/generations/{self.id}", json={"checks": checks})

    def download(self) -> bytes:
        """A zip."""
        return self._connection.send("GET", f"/api/generations/{self.id}/download").content

    def change(
        self, request: str, *, review: bool = False, may_remove: list[str] | None = None, **fields: Any
    ) -> "Generation":
        """`fields` are others of the route's, such as `checks` and `model`."""
        body = given(modification_prompt=request, review=review, may_remove=may_remove) | fields
        return self._after("POST", "/api/generations/iterate", json=body | {"parent_generation_id": self.id})

    def ask(self, question: str, **fields: Any) -> "Generation":
        body = given(parent_generation_id=self.id, question=question, **fields)
        return self._after("POST", "/api/generations/ask", json=body)

    def edit(self, files: Mapping[str, str | None], message: str = "") -> "Generation":
        """Your own changes as a child version. None removes a file."""
        return self._after("POST", f"/api/generations/{self.id}/files", json={"files": files, "message": message})

    def merge(self, *, onto: "Generation | None" = None, redo: bool = False, **fields: Any) -> "Generation":
        body = given(onto=onto and onto.id, redo=redo) | fields
        return self._after("POST", f"/api/generations/{self.id}/merge", json=body)

    def preview_merge(self, *, onto: "Generation | None" = None) -> dict[str, Any]:
        """What `merge` would do: the versions that it `brings`, its `conflicts` and its `diff`."""
        body = given(onto=onto and onto.id, dry_run=True)
        return self._connection.json("POST", f"/api/generations/{self.id}/merge", json=body)

    def review(self, *, against: "Generation | None" = None, **fields: Any) -> "Generation":
        """Of its changes since that version, or else its parent. Once waited for, `run["findings"]` has the result."""
        body = given(against=against and against.id, **fields)
        return self._after("POST", f"/api/generations/{self.id}/review", json=body)

    def revert(self, *, onto: "Generation | None" = None, **fields: Any) -> "Generation":
        """A child of `onto`, or else of the active version, without this one's changes and with all later ones."""
        return self._after("POST", f"/api/generations/{self.id}/revert", json=given(onto=onto and onto.id) | fields)


KINDS: dict[str, type[Run]] = {
    "flow": Session,
    "plan": Plan,
    "research": Research,
    "answer": Answer,
    "generation": Generation,
}


def _entries(rows: Iterable[dict[str, Any]]) -> dict[str, FileEntry]:
    return {row["path"]: FileEntry(row["sha256"], row["size"], row["executable"]) for row in rows}


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
