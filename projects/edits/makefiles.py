"""A Makefile's rules. Make needs a tab before each line of a recipe, and models often write spaces."""

import re
from collections.abc import Collection, Iterator

from projects.edits.indents import indent_of

_NAME = re.compile(r"(?i)(^|/)((GNU|BSD)?makefile(\.(?!md$|txt$|pl$|toml$)\w+)?|debian/rules)$|\.(mk|mak|make)$")
_REFERENCE = re.compile(r"\$\((?:[^()]|\([^()]*+\))*+\)|\$\{[^{}]*+\}")
_RULE = re.compile(r"[^\s#=:][^#=:]*+::?+(?!=)(?![^;#]*=)")
_CONDITION = re.compile(r" *(ifn?eq|ifn?def|else|endif)\b(?! *[;\\])")
_DIRECTIVE = re.compile(r" *((export +|override +)?[\w.-]+( *[:+?!]=| += )|-?include )")


def is_makefile(path: str) -> bool:
    return bool(_NAME.search(path))


def rules_in(text: str) -> Iterator[tuple[list[str], int, int]]:
    """The targets of each rule, with its first and last line."""
    lines, in_define = text.split("\n"), False
    for index, line in enumerate(lines):
        in_define = line.startswith("define ") or (in_define and not line.startswith("endef"))
        if in_define or (index and lines[index - 1].endswith("\\")) or _CONDITION.match(line):
            continue
        if _RULE.match(plain := _REFERENCE.sub("$", line)):
            last = index + 1
            while last < len(lines) and (lines[last].startswith("\t") or lines[last - 1].endswith("\\")):
                last += 1
            yield plain.partition(":")[0].split(), index + 1, last


def with_recipe_tabs(path: str, lines: list[str], old: Collection[str] = ()) -> list[str]:
    """The `old` lines are the file's own, and stay as they are."""
    if not is_makefile(path) or any(".RECIPEPREFIX" in line for line in lines):
        return lines
    result: list[str] = []
    in_rule, margin = False, ""
    for line in lines:
        above = result[-1] if result else ""
        if above.endswith("\\") or line.lstrip()[:1] in ("", "#"):
            pass
        elif condition := _CONDITION.match(line):
            # One that stands apart from the recipe is no part of it.
            in_rule = in_rule and bool(above.strip() or not condition[1].startswith("if"))
        elif not indent_of(line) or (line[0] != "\t" and _DIRECTIVE.match(line)):
            in_rule, margin = bool(_RULE.match(_REFERENCE.sub("x", line))), ""
        elif in_rule and line[0] != "\t" and line not in old:
            # A script under .ONESHELL needs its own nesting.
            margin = margin if margin and line.startswith(margin) else indent_of(line)
            line = "\t" + line.removeprefix(margin)
        result.append(line)
    return result
