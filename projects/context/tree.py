"""A project's file tree as text, folded to fit."""

from collections import Counter
from collections.abc import Mapping, Sequence

from engine.text.tokens import estimate_tokens
from projects.code.facts import Facts
from projects.files.paths import folders_of


def file_tree(facts: Mapping[str, Facts], ranked: Sequence[str], tokens: int) -> str:
    """One path per line. If that is too long, the best-ranked files' folders stay open and the rest are counted."""
    lines = {path: _line(path, item) for path, item in facts.items()}
    if estimate_tokens(whole := "\n".join(lines.values())) <= tokens:
        return whole

    counts = Counter(folder for path in facts for folder in folders_of(path))
    children: dict[str, dict[str, str]] = {}
    for path, line in lines.items():
        children.setdefault(path.rpartition("/")[0], {})[path] = line
    for folder, count in counts.items():
        children.setdefault(folder.rpartition("/")[0], {})[folder] = f"{folder}/ ({count} files)"

    shown: dict[str, str] = {}
    opened: set[str] = set()
    for folder in dict.fromkeys(folder for path in [*ranked[:50], ""] for folder in ["", *folders_of(path)]):
        cost = estimate_tokens("\n".join(children[folder].values())) + 1
        if cost <= tokens and (not folder or folder in shown):
            tokens -= cost
            shown.update(children[folder])
            opened.add(folder)
    listed = [line for path, line in sorted(shown.items()) if path not in opened]
    if listed:
        return "\n".join(listed)
    # Even the top folder is too long to list.
    for path in ranked:
        if (tokens := tokens - estimate_tokens(path) - 1) < 10:
            break
        listed.append(path)
    return "\n".join([*sorted(listed), f"(and {len(facts) - len(listed)} more files)"])


def _line(path: str, facts: Facts) -> str:
    if facts.hidden == "untracked":
        return f"{path} (untracked: READ it only if the request needs it)"
    return f"{path} ({facts.hidden}: not shown)" if facts.hidden else path
