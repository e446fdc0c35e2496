"""Shows what a gate asks, and takes the person's answer."""

import json
from contextlib import suppress
from typing import Any

from loopwright.runs import Gate
from loopwright.tables import Table
from loopwright.terminal.amounts import amounts
from loopwright.terminal.screen import Screen
from loopwright.terminal.tables import show_pilot

# What --yes approves.
PLAIN = ("review", "proposal", "checkpoint", "research_plan", "pilot")
OF_A_DRAFT = ("review", "removal", "checks_failed")
MAX_OUTPUT_LINES = 40

_HEADINGS = {
    "review": "The change",
    "removal": "The change takes away what you did not ask to lose",
    "checks_failed": "The tests still fail",
    "dependencies": "The change would install other packages",
    "question": "The model asks",
    "proposal": "The proposed approach",
    "checkpoint": "The plan so far",
    "research_plan": "The proposed steps",
    "pilot": "The first rows",
    "turn": "Your turn",
    "tool": "A tool that is not read-only would be called",
    "tool_unknown": "This call may have taken effect. Approve sends it again; finish says that it happened",
}
_KEYS = {"approve": "y", "adjust": "a", "finish": "f", "reject": "n"}


def show(screen: Screen, gate: Gate[Any]) -> None:
    content = gate.content
    if not content.get("no_change"):  # That question has a heading of its own.
        screen.say(f"\n{_HEADINGS.get(gate.kind, gate.kind)}:", "bold")
    match gate.kind:
        case "review" | "removal" | "checks_failed":
            _show_change(screen, gate)
        case "question":
            screen.markdown(content["question"])
        case "turn":
            screen.say(f"As {content['speaker']}: {content['instruction']}")
            if content.get("output"):
                screen.note(f"Answer in JSON that fits {json.dumps(content['output'], ensure_ascii=False)}")
        case "proposal":
            screen.markdown(content["approach"])
            screen.note(f"About {amounts(content['calls'], content['estimated_tokens'], content['estimated_cost'])}.")
        case "checkpoint":
            screen.markdown(content["plan"])
            screen.say(f"\nIteration {content['iteration']} of {content['max_iterations']}. {content['summary']}")
            for issue in content["open_issues"]:
                screen.warn(f"Open ({issue['severity']}): {issue['problem']}")
        case "research_plan":
            for step in content["steps"]:
                after = f" (after {', '.join(map(str, step['depends_on']))})" if step["depends_on"] else ""
                screen.say(f"{step['step_id']}. {step['goal']}{after}")
                for column in step.get("columns", ()):
                    screen.say(f"   Of each source, {column['name']} ({column['type']}): {column['ask']}")
        case "pilot" if isinstance(gate.run, Table):
            show_pilot(screen, gate.run, content)
        case "tool" | "tool_unknown":
            screen.say(f"{content['server']}.{content['tool']}")
            screen.say(json.dumps(content["arguments"], indent=2, ensure_ascii=False))
        case _:
            screen.say(json.dumps(content, indent=2, ensure_ascii=False))


def _show_change(screen: Screen, gate: Gate[Any]) -> None:
    content = gate.content
    for edit in content.get("test_edits", ()):
        screen.warn(edit["message"])
    screen.diff(gate.run.diff().decode(errors="replace") if content["diff_truncated"] else content["diff"])
    if content.get("message"):
        screen.markdown(content["message"])
    if gate.kind == "checks_failed":
        screen.say("\n".join(content["output"].rstrip().split("\n")[-MAX_OUTPUT_LINES:]))
        if content["checks"]["failed_before"]:
            screen.warn("They failed before this change too.")
        elif content["checks"].get("parent_failed"):
            screen.warn("Tests failed before this change too, but not in the same way.")
    for loss in content["losses"]:
        screen.say(loss["message"], "red")
    touched = {*content["changes"]["added"], *content["changes"]["modified"]}
    for finding in content["review_feedback"]:
        if finding["path"] in touched:
            screen.warn(f"{finding['path']}:{finding['line']}: {finding['message']}")


def ask(screen: Screen, gate: Gate[Any], *, can_test: bool) -> dict[str, Any] | None:
    """The fields of the answer, or in `test` a command to test the draft with. None leaves the gate open."""
    screen.forget_typing()
    with suppress(EOFError):
        if "approve" not in gate.decisions and gate.takes_text:
            return _words(screen, gate)
        offered = {_KEYS[decision]: decision for decision in gate.decisions if decision in _KEYS}
        offered |= {"t": "test otherwise"} if can_test and gate.kind == "checks_failed" else {}
        choices = ", ".join(f"[{key}] {decision}" for key, decision in offered.items())
        while (typed := screen.ask(f"{choices}, [l] later:").lower()) not in ("l", "later"):
            decision = offered.get({"yes": "y", "no": "n"}.get(typed, typed), typed)
            if decision == "adjust" and decision in gate.decisions:
                if feedback := screen.ask("What should be different?"):
                    return {"decision": decision, "feedback": feedback}
            elif decision == offered.get("t"):
                if test := screen.ask("The test command:"):
                    return {"test": test}
            elif decision == "reject" and gate.kind in OF_A_DRAFT:
                return {"decision": decision, "feedback": _reason(screen)}
            elif decision in gate.decisions:
                return {"decision": decision}
    return None


def _reason(screen: Screen) -> str | None:
    with suppress(EOFError):
        return screen.ask("Why? The model is told in later turns. Enter skips this:") or None
    return None


def _words(screen: Screen, gate: Gate[Any]) -> dict[str, Any] | None:
    commands: dict[str, dict[str, Any] | None] = {f"/{name}": {"decision": name} for name in gate.decisions}
    if gate.content.get("accept_flag"):
        commands["/accept"] = {"decision": None, "text": json.dumps({"accept": True})}
    commands["/later"] = None
    screen.note(f"End a line with \\ to write another. Or type {', '.join(commands)}.")
    text = ""
    while not text or text.endswith("\\"):
        text = (f"{text[:-1].rstrip()}\n" if text else "") + screen.ask(">")
    return commands.get(text, {"decision": None, "text": text})
