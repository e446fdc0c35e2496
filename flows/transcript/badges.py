"""Says where in its loops a turn stands. Pure."""

from typing import Any

from flows.loops import Route

EXTRA = "In reply"  # Of a turn after the flow's end, for a person's message.


def loop_badge(route: Route, order: int, labels: dict[str, Any], rounds_ended: int) -> str:
    """Such as "Loop 2/3", and for nested loops "Round 1/2 › Loop 2/3". `rounds_ended` is the count before the turn."""
    passes = [labels["loop_iteration"], *labels.get("outer", ())] if "loop_iteration" in labels else []
    parts = []
    # A message of release 1 has the innermost count alone.
    for loop, count in zip(route.loops_around(order), passes, strict=False):
        if loop.loop_mode == "iteration":
            parts.append(f"Loop {count}/{loop.passes}")
        else:
            # Its steps play once even if the session has had all its rounds.
            parts.append(f"Round {rounds_ended + 1}" + (f"/{loop.passes}" if rounds_ended < loop.passes else ""))
    return " › ".join(reversed(parts))


def badge_of(route: Route, order: int, labels: dict[str, Any]) -> str:
    """Of a message, from its log's labels."""
    if "extra" in labels:
        return EXTRA
    return loop_badge(route, order, labels, labels["round"] - route.steps[order].ends_round)
