"""The step-cost loop on LangGraph or DBOS: `python peers.py ENGINE DATABASE STEPS RUNS`, in the peers' own environment.

It needs: langgraph langgraph-checkpoint-sqlite langgraph-checkpoint-postgres dbos psycopg[binary]
Each step durably appends a 1 KB reply. Only the loop is timed. Prints milliseconds a step and the version, as JSON.
"""

import asyncio
import json
import os
import sys
import time
from functools import partial
from importlib.metadata import version
from typing import Annotated, TypedDict

from replies import make_replies


def timed(loop):
    started, cpu = time.perf_counter(), time.process_time()
    count = loop()
    return count, time.perf_counter() - started, time.process_time() - cpu


def on_langgraph(database, replies, runs):
    """Its fastest durable form: a channel that stores deltas, and a checkpoint written before each next step."""
    from langchain_core.messages import AIMessage
    from langgraph.channels.delta import DeltaChannel
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph
    from langgraph.graph.message import _messages_delta_reducer

    class Talk(TypedDict):
        messages: Annotated[list, DeltaChannel(_messages_delta_reducer)]

    def say(talk):
        number = len(talk["messages"])
        return {"messages": [AIMessage(replies[number], id=str(number))]}

    graph = StateGraph(Talk).add_node("a", say).add_node("b", say).add_edge(START, "a").add_edge("a", "b")
    graph.add_conditional_edges("b", lambda talk: "a" if len(talk["messages"]) < len(replies) else END)
    options = {"configurable": {"thread_id": "1"}, "recursion_limit": 2 * len(replies)}
    with (PostgresSaver if "://" in database else SqliteSaver).from_conn_string(database) as saver:
        saver.setup()
        app = graph.compile(checkpointer=saver)
        return timed(lambda: len(app.invoke({"messages": []}, options, durability="sync")["messages"]))


def on_dbos(database, replies, runs, on_the_loop=False):
    """Several runs each get a thread, or all share the event loop."""
    from dbos import DBOS

    url = database if "://" in database else f"sqlite:///{database}"
    DBOS(config={"name": "peer", "system_database_url": url, "enable_otlp": False, "log_level": "ERROR"})

    @DBOS.step()
    def say(number):
        return replies[number]

    @DBOS.workflow()
    def talk():
        return len([say(number) for number in range(len(replies))])

    @DBOS.step()
    async def say_async(number):
        return replies[number]

    @DBOS.workflow()
    async def talk_async():
        return len([await say_async(number) for number in range(len(replies))])

    def in_threads():
        return sum(handle.get_result() for handle in [DBOS.start_workflow(talk) for _ in range(runs)])

    async def together():
        return sum(await asyncio.gather(*(talk_async() for _ in range(runs))))

    DBOS.launch()
    try:
        if on_the_loop:
            return timed(lambda: asyncio.run(together()))
        return timed(talk if runs == 1 else in_threads)
    finally:
        DBOS.destroy()


if __name__ == "__main__":
    os.environ |= {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}
    engine, database, steps, runs = *sys.argv[1:3], *map(int, sys.argv[3:])
    engines = {"langgraph": on_langgraph, "dbos": on_dbos, "dbos-async": partial(on_dbos, on_the_loop=True)}
    count, seconds, cpu = engines[engine](database, make_replies(steps), runs)
    assert count == steps * runs
    package = engine.partition("-")[0]
    print(json.dumps({"ms": seconds * 1000 / count, "cpu_ms": cpu * 1000 / count, "version": version(package)}))
