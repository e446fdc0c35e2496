"""The five tools. None decides a gate."""

from typing import Annotated, Any, Literal
from uuid import UUID

from django.conf import settings
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import ToolAnnotations
from pydantic import Field

from web.mcp_endpoint import MOST_SECONDS, Asgi
from web.mcp_endpoint.rest import Rest

Batch = Annotated[str, Field(description="A batch's name or id.")]
Dollars = Annotated[float | None, Field(description="Pause the run once it has spent this many dollars.")]
READS = ToolAnnotations(read_only_hint=True)
STARTS = ToolAnnotations(destructive_hint=False)

server: MCPServer[Any] = MCPServer(
    "loopwright",
    version=str(settings.SPECTACULAR_SETTINGS["VERSION"]),
    instructions="Cited answers from batches of documents, and long work that a person approves in the console.",
)


@server.tool(annotations=READS)
async def list_batches(context: Context[Any, Any]) -> dict[str, Any]:
    """The batches of documents that you can search and ask about."""
    batches = await Rest(context).all("/api/batches")
    return {"batches": [_only(batch, "id", "name", "source_count") for batch in batches]}


@server.tool(annotations=READS)
async def search(batch: Batch, query: str, context: Context[Any, Any], limit: int = 10) -> dict[str, Any]:
    """The passages of a batch that best match the query, by their words and their meaning."""
    rest = Rest(context)
    found = await rest.call("GET", f"/api/batches/{await _batch_id(rest, batch)}/search", q=query, limit=limit)
    passages = [_only(passage, "source_title", "section", "page", "text") for passage in found["results"]]
    return {"passages": passages} | _only(found, "notice")


@server.tool(annotations=STARTS)
async def ask(
    batch: Batch,
    question: str,
    context: Context[Any, Any],
    after: Annotated[UUID | None, Field(description="The id of an earlier answer, to go on from.")] = None,
    budget: Dollars = None,
) -> dict[str, Any]:
    """An answer from a batch, with exact quotes and how much of each source was read.

    If its status is still `running`, call get_run.
    """
    rest = Rest(context)
    body = {"question": question} | ({"after": str(after)} if after else {}) | _terms(budget)
    run = await rest.call("POST", f"/api/batches/{await _batch_id(rest, batch)}/ask", body, wait=MOST_SECONDS)
    return await _shown(rest, run)


@server.tool(annotations=STARTS)
async def start(
    kind: Literal["research", "plan", "flow", "change"],
    text: Annotated[str, Field(description="The question, the goal, the topic or the change to make.")],
    context: Context[Any, Any],
    batch: Annotated[str | None, Field(description="A batch's name or id. Research needs one.")] = None,
    flow: Annotated[str | None, Field(description="For a flow: its name or id.")] = None,
    project: Annotated[str | None, Field(description="For a change: the project's name or id.")] = None,
    budget: Dollars = None,
) -> dict[str, Any]:
    """Start long work, and follow it with get_run. A person approves a research plan or a change at its `url`."""
    rest, body = Rest(context), _terms(budget)
    if batch or kind == "research":
        body["batch_id"] = await _batch_id(rest, batch)
    if kind == "research":
        path, body = "/api/research", body | {"question": text}
    elif kind == "plan":
        path, body = "/api/plan", body | {"goal": text}
    elif kind == "flow":
        flow_id = (await rest.find("flow", "/api/flows", flow))["id"]
        path, body = "/api/sessions", body | {"flow_id": flow_id, "topic": text, "autoplay": True}
    else:
        parent_id = (await rest.find("project", "/api/projects", project))["active_generation_id"]
        path = "/api/generations/iterate"
        body |= {"parent_generation_id": parent_id, "modification_prompt": text, "review": True}
    return await _shown(rest, await rest.call("POST", path, body, wait=0))


@server.tool(annotations=READS)
async def get_run(
    run_id: UUID,
    context: Context[Any, Any],
    wait: Annotated[float, Field(ge=0, le=MOST_SECONDS, description="Seconds to wait while it works.")] = 0,
) -> dict[str, Any]:
    """A run's status, what it waits for, and its result once it has completed."""
    rest = Rest(context)
    return await _shown(rest, await rest.call("GET", f"/api/runs/{run_id}", wait=wait))


async def _batch_id(rest: Rest, batch: str | None) -> str:
    return (await rest.find("batch", "/api/batches", batch))["id"]


def _terms(dollars: float | None) -> dict[str, Any]:
    return {} if dollars is None else {"budget": {"cost": dollars}}


def _only(row: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: row[name] for name in names if row.get(name) not in (None, "")}


async def _shown(rest: Rest, run: dict[str, Any]) -> dict[str, Any]:
    shown = _only(run, "id", "kind", "title", "status", "pause_reason", "error", "usage")
    shown["url"] = f"{rest.origin}/runs/{run['id']}"
    if run["gate"]:
        shown["waits_for"] = f"A person's answer to its {run['gate']['kind']} gate, at its url."
    if run["status"] == "completed":
        result = await rest.call("GET", f"/api/runs/{run['id']}/result")
        # `content` would only repeat the text.
        data = {name: value for name, value in (result["data"] or {}).items() if name != "content"}
        shown |= {"text": result["text"], "data": data} | _only(run, "coverage")
    return shown


def server_for(api: Asgi) -> Asgi:
    async def serve(scope: Any, receive: Any, send: Any) -> None:
        # Stateless, so that any web process can take any request, and a restart loses no session.
        manager = StreamableHTTPSessionManager(
            server._lowlevel_server, json_response=True, stateless=True, json_cancel_on_disconnect=True
        )
        async with manager.run():
            await manager.handle_request(scope | {"api": api}, receive, send)

    return serve
