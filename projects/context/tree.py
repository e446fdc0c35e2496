"""A project's file tree as text, folded to fit."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from engine.text.tokens import estimate_tokens
from projects.code.facts import Facts
from projects.files.paths import folders_of, is_prose, is_test, name_of

_CHANGES = re.compile(r"(?i)(change(s|log)|history|news|release[-_]?notes)(\.(md|rst|txt))?")
BEST_FILES = 10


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


def is_change_log(path: str) -> bool:
    """A change often adds a line to it. It has the words of every request."""
    return path.count("/") <= 1 and bool(_CHANGES.fullmatch(name_of(path)))


def short_map(facts: Mapping[str, Facts], ranked: Sequence[str], tokens: int) -> str:
    """A line for each folder, with its files and their lengths. The rest are counted in the nearest one shown."""
    logs = [path for path in facts if is_change_log(path)]
    best = ranked[:BEST_FILES]
    near = {path.rpartition("/")[0] for path in best}
    code = [path for path in ranked if path.rpartition("/")[0] in near and facts[path].definitions]
    order = chain(
        best,
        logs[:2],
        (path for path, file in facts.items() if file.hidden in ("untracked", "secret")),
        (path for path in ranked if "/" not in path and not path.startswith(".") and not is_prose(path)),
        sorted(code, key=is_test),
        ranked,
        facts,
    )
    tops = Counter(path.partition("/")[0] for path in facts if "/" in path and not path.startswith("."))
    shown: dict[str, dict[str, str]] = {"": {}} | {top: {} for top, _ in tops.most_common(BEST_FILES)}
    for path in order:
        folder, _, name = path.rpartition("/")
        if path in shown.get(folder, ()):
            continue
        entry = _line(name, facts[path]) if facts[path].hidden else f"{name} {facts[path].lines}"
        if (tokens := tokens - estimate_tokens(entry if folder in shown else f"{folder}/: {entry}") - 1) < 0:
            break
        shown.setdefault(folder, {})[path] = entry
    rest = Counter({folder: -len(entries) for folder, entries in shown.items()})
    for folder, count in Counter(path.rpartition("/")[0] for path in facts).items():
        while folder not in shown:
            folder = folder.rpartition("/")[0]
        rest[folder] += count
    lines = []
    for folder, entries in sorted(shown.items()):
        more = [f"+{rest[folder]:,} files"] if rest[folder] else []
        if entries or more:
            lines.append(f"{folder or '.'}/: {', '.join([*sorted(entries.values()), *more])}")
    return "\n".join(lines)


def _line(path: str, facts: Facts) -> str:
    if facts.hidden == "untracked":
        return f"{path} (untracked: READ it only if the request needs it)"
    return f"{path} ({facts.hidden}: not shown)" if facts.hidden else path
