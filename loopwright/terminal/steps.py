"""Shows a run's steps as they happen."""

from collections.abc import Sequence

from loopwright.runs import Event, Generation, Run
from loopwright.terminal.amounts import amounts
from loopwright.terminal.screen import Screen

MAX_DIFF_LINES = 16
MAX_OUTPUT_LINES = 6
MAX_TITLE = 300


def show_step(screen: Screen, run: Run, event: Event, *, in_full: bool) -> None:
    """In full, with what it changed and the end of what a command printed. That is asked of the server."""
    if event["kind"] == "tool_request":
        if event["output"].strip():
            screen.markdown(event["output"])
        if in_full:
            screen.spent = spent([run.refresh()])
        return
    outcome = (event["kind"] == "check" and event["result_type"]) or event["labels"].get("status") or "done"
    is_fine = outcome in ("done", "passed")
    screen.say(f"{event['title'][:MAX_TITLE]}: {outcome.replace('_', ' ')}", "dim" if is_fine else "yellow")
    if not (in_full and isinstance(run, Generation)):
        return
    step = run.step(event["log_id"])
    data = step["data"] or {}
    if "exit_code" in data or not is_fine:
        _show_end(screen, event["output"])
    if changed := data.get("changed"):
        _show_start(screen, run.diff(step["number"]).decode(errors="replace"), len(changed))
    if step["input_tokens"]:
        screen.spent = spent([run.refresh()])


def spent(runs: Sequence[Run]) -> str:
    usages = [run.usage for run in runs]
    calls, dollars = sum(usage["calls"] for usage in usages), sum(usage["cost"] or 0 for usage in usages)
    tokens = sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages)
    return amounts(calls, tokens, dollars or None)


def _show_end(screen: Screen, output: str) -> None:
    lines = output.rstrip().splitlines()
    shown = [f"… {len(lines) - MAX_OUTPUT_LINES:,} lines before"] if len(lines) > MAX_OUTPUT_LINES else []
    if shown := [*shown, *lines[-MAX_OUTPUT_LINES:]]:
        screen.note("\n".join(f"  {line[:MAX_TITLE]}" for line in shown))


def _show_start(screen: Screen, patch: str, files: int) -> None:
    lines = [line[:MAX_TITLE] for line in patch.splitlines() if not line.startswith(("index ", "--- a/", "+++ b/"))]
    screen.diff("\n".join(lines[:MAX_DIFF_LINES]))
    if len(lines) > MAX_DIFF_LINES:
        screen.note(f"  … {len(lines) - MAX_DIFF_LINES:,} more lines, in {files:,} file{'' if files == 1 else 's'}")
