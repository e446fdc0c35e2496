"""Starts each kind of job, and finds runs."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from loopwright import documents as batches
from loopwright.connection import Connection
from loopwright.documents import Document
from loopwright.errors import ApiError, WrongUse
from loopwright.runs import KINDS, Answer, Budget, Generation, Plan, R, Research, Run, Session, Status, given
from loopwright.tables import Column, Table

logger = logging.getLogger("loopwright")


class Client:
    """Talks to `url`, or LOOPWRIGHT_URL. With neither, to the server on this machine's data folder, which it starts
    if there is none, until `close` or the program's end. With `stay`, it is left idle for a while, for the next.

    A request is repeated for up to `patience` seconds while the server is away. `tell` hears of that, and of each
    document that is sent. A method's `fields` are any others that its route takes.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        patience: float = 300,
        tell: Callable[[str], None] = logger.info,
        stay: bool = False,
    ) -> None:
        self.connection, self._tell = Connection(url, token, patience, tell, stay), tell

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def request(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """Any route of the API, such as `request("GET", "/api/notes")`."""
        return self.connection.json(method, path, json=body, params=params or None)

    def run(self, run_id: str) -> Run:
        """With the class of its kind."""
        data = self.request("GET", f"/api/runs/{run_id}")
        return KINDS.get(data["kind"], Run)(self.connection, data)

    def generation(self, generation_id: str) -> Generation:
        return Generation(self.connection, self.request("GET", f"/api/generations/{generation_id}"))

    def runs(self, *, kind: str | None = None, status: Status | None = None, text: str | None = None) -> Iterator[Run]:
        """Newest first, with the fields that all kinds share. `text` is words that the result holds."""
        rows = self.connection.rows("/api/runs", kind=kind, status=status, text=text)
        return (Run(self.connection, row) for row in rows)

    def schedule(self, cron: str, *, flow: str | None = None, **fields: Any) -> dict[str, Any]:
        """Give `refresh`, or a `flow` by its name or id and a `topic`, as for `POST /api/schedules`."""
        return self.connection.json("POST", "/api/schedules", json=self._with_flow_id(flow, cron=cron, **fields))

    def inbox(self) -> list[Run]:
        """The runs that you can let go on."""
        return [Run(self.connection, row) for row in self.connection.rows("/api/runs", inbox="true")]

    def add_documents(self, documents: Iterable[Document], name: str = "Documents") -> str:
        """Files, folders and URLs as a new batch. Gives its id, for `batch_id`."""
        return batches.send(self.connection, batches.find(documents), name, self._tell)

    def replace_document(self, source_id: str, document: Document) -> str:
        """A file or URL as a source's new version. Gives that version's id, which is the same if nothing differs."""
        return batches.replace(self.connection, source_id, document, self._tell)

    def play(
        self,
        flow: str | os.PathLike[str],
        topic: str,
        documents: Iterable[Document] = (),
        *,
        model: str | None = None,
        budget: Budget | None = None,
        **fields: Any,
    ) -> Session:
        """`flow` is the name or id of one of yours, or a YAML or JSON file, which is not kept among them."""
        from_file = Path(flow).suffix.lower() in (".yaml", ".yml", ".json") or not isinstance(flow, str)
        flow_id = self._flow_from(Path(flow)) if from_file else self._flow_named(str(flow))
        try:
            body = given(flow_id=flow_id, topic=topic, autoplay=True, model=model, budget=budget) | fields
            return self._start(Session, "/api/sessions", body | self._batch(documents, topic))
        finally:
            if from_file:
                self.request("DELETE", f"/api/flows/{flow_id}")

    def plan(
        self,
        goal: str,
        documents: Iterable[Document] = (),
        *,
        max_iterations: int | None = None,
        checkpoint_interval: int | None = None,
        model: str | None = None,
        budget: Budget | None = None,
        **fields: Any,
    ) -> Plan:
        body = given(goal=goal, max_iterations=max_iterations, checkpoint_interval=checkpoint_interval)
        body |= given(model=model, budget=budget, **fields)
        return self._start(Plan, "/api/plan", body | self._batch(documents, goal))

    def research(
        self,
        question: str,
        documents: Iterable[Document] = (),
        *,
        auto_approve: bool = False,
        model: str | None = None,
        budget: Budget | None = None,
        **fields: Any,
    ) -> Research:
        """Give `documents`, or the `batch_id` of earlier ones."""
        body = given(question=question, auto_approve=auto_approve, model=model, budget=budget, **fields)
        return self._start(Research, "/api/research", body | self._batch(documents, question))

    def ask(
        self,
        question: str,
        documents: Iterable[Document] = (),
        *,
        batch_id: str | None = None,
        model: str | None = None,
        budget: Budget | None = None,
        **fields: Any,
    ) -> Answer:
        """Give `documents`, or the `batch_id` of earlier ones."""
        if not (batch_id := self._batch(documents, question).get("batch_id", batch_id)):
            raise WrongUse("Give the documents to ask, or a batch_id.")
        body = given(question=question, model=model, budget=budget, **fields)
        return self._start(Answer, f"/api/batches/{batch_id}/ask", body)

    def table(
        self,
        columns: Sequence[Column],
        documents: Iterable[Document] = (),
        *,
        rows: Sequence[Mapping[str, Any]] | str | os.PathLike[str] | None = None,
        pilot: int | None = None,
        model: str | None = None,
        budget: Budget | None = None,
        **fields: Any,
    ) -> Table:
        """Give `documents`, a `batch_id`, or `rows`: objects, or a CSV or XLSX file. A column may name its `flow`."""
        columns = [self._with_flow_id(**column) for column in columns]
        body = given(columns=columns, pilot=pilot, model=model, budget=budget, **fields)
        if isinstance(rows, str | os.PathLike):
            form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in body.items()}
            upload = {"data": {"name": Path(rows).stem} | form, "files": {"rows": ("rows", Path(rows).read_bytes())}}
            return Table(self.connection, self.connection.json("POST", "/api/tables", **upload))
        if not (found := batches.find(documents)):
            return self._start(Table, "/api/tables", body | given(rows=rows))
        name = fields.get("name") or ", ".join(column["name"] for column in columns)
        batch_id = batches.send(self.connection, found, name, self._tell, index_ahead=False)
        try:
            return self._start(Table, "/api/tables", body | given(rows=rows, batch_id=batch_id))
        except ApiError:
            self.request("DELETE", f"/api/batches/{batch_id}")
            raise

    def _with_flow_id(self, flow: str | None = None, **fields: Any) -> dict[str, Any]:
        return fields | given(flow_id=flow and self._flow_named(flow))

    def generate(
        self, prompt: str, *, model: str | None = None, budget: Budget | None = None, **fields: Any
    ) -> Generation:
        """A new project."""
        return self._start(Generation, "/api/generations", given(prompt=prompt, model=model, budget=budget, **fields))

    def import_project(self, name: str, files: Mapping[str, str] | str | os.PathLike[str]) -> Generation:
        """From texts by path, or from a zip. Gives version 1, to `change` or `ask` about."""
        if isinstance(files, Mapping):
            project = self.request("POST", "/api/projects", {"name": name, "files": dict(files)})
        else:
            archive = {"archive": ("project.zip", Path(files).read_bytes())}
            project = self.connection.json("POST", "/api/projects", data={"name": name}, files=archive)
        return self.generation(project["active_generation_id"])

    def _start(self, kind: type[R], route: str, body: dict[str, Any]) -> R:
        return kind(self.connection, self.request("POST", route, body))

    def _batch(self, documents: Iterable[Document], name: str) -> dict[str, str]:
        found = batches.find(documents)
        return {"batch_id": batches.send_again(self.connection, found, name, self._tell)} if found else {}

    def _flow_from(self, path: Path) -> str:
        if not path.is_file():
            raise WrongUse(f"There is no file {path}.")
        headers = {"Content-Type": "application/json" if path.suffix.lower() == ".json" else "application/yaml"}
        return self.connection.json("POST", "/api/flows", content=path.read_bytes(), headers=headers)["id"]

    def _flow_named(self, name: str) -> str:
        def folded(text: str) -> str:
            return re.sub(r"[\s_-]+", " ", text).strip().casefold()

        flows = list(self.connection.rows("/api/flows"))
        found = [flow["id"] for flow in flows if name == flow["id"] or folded(name) == folded(flow["name"])]
        if len(found) > 1:
            raise WrongUse(f'Several flows are called "{name}". Give one of their ids: {", ".join(found)}.')
        if not found:
            raise WrongUse(f'There is no flow "{name}". You have: {", ".join(sorted(f["name"] for f in flows))}.')
        return found[0]
