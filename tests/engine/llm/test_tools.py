"""Native tool calls on each protocol, and what must be sent back."""

import json
from dataclasses import replace

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import llm
from engine.llm.protocols.tool_calls import wire_name
from tests.engine.llm.conftest import Caller
from tests.support.model_server import Answer, Refusal

PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOLS = (llm.Tool("files.read_file", "Read a file.", PATH), llm.Tool("now", "The time.", {"type": "object"}))
CALLS = [("files.read_file", {"path": "é/世界.txt", "lines": [1, 2.5]}), ("now", {})]
KINDS = {
    "chat": ("openai",),
    "responses": ("openai", "api=responses"),
    "deepseek": ("openai", "", "deepseek"),
    "anthropic": ("anthropic",),
    "gemini": ("gemini",),
    "ollama": ("ollama",),
}


class Conversation:
    def __init__(self, kind):
        self.model = Caller(*KINDS[kind]).model
        self.messages = [llm.ChatMessage("system", "Be brief."), llm.ChatMessage("user", "Look.")]

    async def ask(self, tools=TOOLS, **options):
        reply = await llm.complete(self.model, llm.Request(self.messages, 100, tools=tools, **options), print)
        stored = json.loads(json.dumps(reply.verbatim, sort_keys=True))
        self.messages += [llm.ChatMessage("assistant", reply.text, reply.tool_calls, stored)]
        self.messages += [llm.ChatMessage("tool", f"Of {call.name}", tool_call_id=call.id) for call in reply.tool_calls]
        return reply


def stream(*deltas, finish="tool_calls"):
    events = [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": [{"finish_reason": finish}]}]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return Refusal(200, body.encode(), {"content-type": "text/event-stream"})


def piece(arguments, name=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


@pytest.mark.parametrize("reasoning", ["", "Which file?"])
@pytest.mark.parametrize("kind", KINDS)
async def test_calls_and_results_make_a_round_trip(server, kind, reasoning):
    server.reply(Answer(tool_calls=CALLS, reasoning=reasoning), Answer("Once more.", tool_calls=CALLS[:1]), "Done.")
    talk = Conversation(kind)
    first, second, last = await talk.ask(), await talk.ask(), await talk.ask()

    assert [(call.name, call.arguments) for call in first.tool_calls] == CALLS
    assert (first.text, first.reasoning, second.text) == ("", reasoning, "Once more.")
    assert (first.verbatim["provider"], first.verbatim["model"]) == (talk.model.provider, talk.model.name)
    assert (last.text, last.tool_calls, last.verbatim, last.warnings) == ("Done.", (), None, ())
    assert len(server.requests) == 3 and not server.refused
    assert server.requests[0].tools == ["files.read_file", "now"]
    assert server.requests[2].tool_results == ["Of files.read_file", "Of now", "Of files.read_file"]
    sent = server.requests[2].messages
    if kind == "responses":
        # Its reasoning goes back encrypted, and the summary that was shown does not.
        signed = [wire.signed for _, wire in server._rules.issued.values()][-2:]
        assert [item for item in sent if item.get("type") == "reasoning"] == signed
        assert len({item["encrypted_content"] for item in signed}) == 2
    else:
        assert json.dumps(sent).count("Which file?") == (1 if reasoning else 0)
    assert "skip_thought" not in json.dumps(server.requests[2].body)
    assert json.dumps(server.requests[2].messages).startswith(json.dumps(server.requests[1].messages)[:-1])


@pytest.mark.parametrize("second", KINDS)
@pytest.mark.parametrize("first", ["anthropic", "responses", "gemini"])
async def test_another_model_can_take_over_in_the_middle_of_a_turn(server, first, second):
    server.reply(Answer("Let me look.", tool_calls=CALLS, reasoning="Private"), "Done.")
    talk = Conversation(first)
    await talk.ask()
    talk.model = Conversation(second).model
    assert (await talk.ask()).text == "Done."
    sent = json.dumps(server.requests[-1].messages)
    assert "Let me look." in sent and "files__read_file" in sent and "Private" not in sent
    assert len(server.refused) == (second == "deepseek")


async def test_signed_reasoning_is_left_out_when_the_history_before_it_has_changed(server):
    server.reply(Answer(tool_calls=CALLS), Answer(tool_calls=CALLS))
    talk = Conversation("anthropic")
    await talk.ask()
    talk.messages[1] = llm.ChatMessage("user", "Look again.")
    [warning] = (await talk.ask()).warnings
    assert "refused its own earlier reasoning" in warning
    assert ["signature" in reason for reason in server.refused] == [True]


@pytest.mark.parametrize(
    ("kind", "spoil", "says"),
    [
        ("anthropic", lambda sent: sent[1]["content"].pop(0), "cannot be modified"),
        ("anthropic", lambda sent: sent[1]["content"].pop(1), "cannot be modified"),
        ("anthropic", lambda sent: sent[1]["content"][0].pop("signature"), "cannot be modified"),
        ("anthropic", lambda sent: sent[0].update(content="Edited"), "have changed"),
        ("anthropic", lambda sent: sent.pop(1), "No tool call"),
        ("anthropic", lambda sent: sent[2]["content"].pop(), "followed by its result"),
        ("gemini", lambda sent: sent[2]["tool_calls"][0].pop("extra_content"), "missing a thought_signature"),
        ("deepseek", lambda sent: sent[2].pop("reasoning_content"), "must be passed back"),
        ("responses", lambda sent: sent.pop(2), "required 'reasoning' item"),
        ("responses", lambda sent: sent[2].pop("encrypted_content"), "not persisted"),
        ("responses", lambda sent: sent.pop(3), "No tool call"),
        ("chat", lambda sent: sent.pop(2), "No tool call"),
        ("chat", lambda sent: sent.insert(3, {"role": "user", "content": "Hm"}), "followed by its result"),
    ],
)
async def test_the_scripted_server_refuses_what_real_ones_document_refusing(server, kind, spoil, says):
    server.reply(Answer(tool_calls=CALLS))
    talk = Conversation(kind)
    await talk.ask()
    await talk.ask()
    sent = server.requests[1]
    spoil(sent.body.get("messages") or sent.body["input"])
    response = httpx.post(server.url + sent.path, json=sent.body, trust_env=False, verify=False)
    assert response.status_code == 400 and says in response.json()["error"]["message"]


@pytest.mark.parametrize("arguments", ['{"path": "a', "[1]", '{"n": NaN}', '{"n": 1e999}', '{"path": "a\\u0000"}'])
@pytest.mark.parametrize("kind", ["chat", "responses", "anthropic"])
async def test_unreadable_arguments_are_never_guessed_and_the_talk_goes_on(server, kind, arguments):
    server.reply(Answer(tool_calls=[("files.read_file", arguments), ("made_up", "")]), "Sorry.")
    talk = Conversation(kind)
    bad, other = (await talk.ask()).tool_calls
    assert bad.arguments == {} and "one JSON object" in bad.problem
    assert (other.name, other.arguments, other.problem) == ("made_up", {}, "")
    assert (await talk.ask()).text == "Sorry."


@pytest.mark.parametrize("kind", ["chat", "responses", "anthropic"])
async def test_a_call_that_the_output_limit_cut_is_not_taken_for_one_without_arguments(server, kind):
    server.reply(Answer(tool_calls=[CALLS[0], ("now", "")], finish="length"))
    whole, cut = (await Conversation(kind).ask()).tool_calls
    assert not whole.problem and "cut off" in cut.problem


async def test_calls_that_failed_their_schema_are_discarded(server):
    server.reply(Answer(tool_calls=CALLS, finish="schema_enforcement_failed"))
    with pytest.raises(llm.TryAgain, match="schema_enforcement_failed"):
        await Conversation("anthropic").ask()


@pytest.mark.parametrize(
    "deltas",
    [
        [
            piece('{"n":', "now", index=0, id="a"),
            piece('{"n":', "now", index=1, id="b"),
            piece("1}", index=0),
            piece("2}", index=1),
        ],
        [piece('{"n":', "now", id="a"), piece('{"n":', "now", id="b"), piece("1}", id="a"), piece("2}", id="b")],
        [piece('{"n":', "now", id="a"), piece("1}"), piece('{"n":', "now", id="b"), piece("2}")],
        [piece('{"n":1}', "now", index=0, id="a"), piece('{"n":2}', "now", index=0, id="b")],
        [piece('{"n":1}', "now", index=0, id="a"), piece('{"n":2}', "now", index=1, id="a")],
        [piece('{"n":', "now", index=0, id="a"), piece("1}", "now", index=0, id="a"), piece({"n": 2}, "now", index=1)],
        [piece('{"n":1}', "now", id=""), piece('{"n":2}', "now", id="")],
    ],
    ids=["interleaved", "by-id", "no-index", "one-index", "one-id", "name-repeated", "neither"],
)
async def test_calls_are_gathered_however_a_server_labels_their_pieces(server, deltas):
    server.reply(stream(*deltas), stream(*deltas, finish="stop"), "Done.")
    talk = Conversation("chat")
    calls = (await talk.ask()).tool_calls + (await talk.ask()).tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("now", {"n": 1}), ("now", {"n": 2})] * 2
    assert len({call.id for call in calls} - {""}) == 4
    assert (await talk.ask()).text == "Done."


async def test_an_id_that_another_provider_would_refuse_is_replaced_in_call_and_result(server):
    server.reply(stream(piece("{}", "now", index=0, id="functions.now:0")), "Mine.", "Theirs.")
    talk = Conversation("chat")
    await talk.ask()
    await talk.ask()
    assert server.requests[1].messages[3]["tool_call_id"] == "functions.now:0"
    talk.model, talk.messages = Conversation("anthropic").model, talk.messages[:-1]
    assert (await talk.ask()).text == "Theirs."


async def test_openrouters_signed_reasoning_goes_back_whole(server):
    pieces = [{"text": "Wh"}, {"text": "ich?"}, {"text": "", "signature": "s"}]
    details = [{"reasoning_details": [{"type": "reasoning.text", "index": 0, **part}]} for part in pieces]
    server.reply(stream(*details, piece("{}", "now", index=0, id="a")))
    talk = Conversation("chat")
    await talk.ask()
    await talk.ask()
    whole = {"type": "reasoning.text", "index": 0, "text": "Which?", "signature": "s"}
    assert server.requests[1].messages[2]["reasoning_details"] == [whole]


@pytest.mark.parametrize("kind", KINDS)
async def test_a_schema_holds_the_reply_only_once_no_tool_may_be_called(server, kind):
    talk = Conversation(kind)
    schema = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
    await talk.ask(schema=schema)
    await talk.ask(schema=schema, must_answer=True)
    free, held = server.requests
    assert ("verdict" in json.dumps(free.body), "verdict" in json.dumps(held.body)) == (False, True)
    assert "tool_choice" not in free.body
    assert held.body.get("tool_choice") in ("none", {"type": "none"}) or not held.tools


@pytest.mark.parametrize(
    ("kind", "mark"), [("anthropic", '"is_error": true'), ("chat", "Error: "), ("responses", "Error: ")]
)
async def test_a_failed_result_is_marked(server, kind, mark):
    server.reply(Answer(tool_calls=CALLS[:1]))
    talk = Conversation(kind)
    await talk.ask()
    talk.messages[-1] = replace(talk.messages[-1], is_error=True)
    await talk.ask()
    assert mark in json.dumps(server.requests[1].messages[-1])


async def test_a_model_that_takes_tools_only_through_responses_says_so(server, caller):
    with pytest.raises(llm.GiveUp, match=r"Add \?api=responses"):
        await caller("openai", name="gpt-5.4")(tools=TOOLS)


@settings(max_examples=200, derandomize=True)
@given(st.sets(st.text("a._- é1", min_size=1, max_size=5) | st.text("ab", max_size=3).map(lambda end: "a" * 63 + end)))
def test_names_on_the_wire_are_legal_and_distinct(names):
    sent = set(map(wire_name, names))
    assert len(sent) == len(names)
    assert all(name.isascii() and name.replace("-", "_").isidentifier() and len(name) <= 64 for name in sent)
