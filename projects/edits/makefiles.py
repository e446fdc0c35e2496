"""Make needs a tab before each line of a recipe, and models often write spaces."""

import re
from collections.abc import Collection

from projects.edits.indents import indent_of

_NAME = re.compile(r"(?i)(^|/)((GNU|BSD)?makefile(\.(?!md$|txt$|pl$|toml$)\w+)?|debian/rules)$|\.(mk|mak|make)$")
_REFERENCE = re.compile(r"\$\((?:[^()]|\([^()]*+\))*+\)|\$\{[^{}]*+\}")
_RULE = re.compile(r"[^\s#=:][^#=:]*+::?+(?!=)(?![^;#]*=)")
_CONDITION = re.compile(r" *(ifn?eq|ifn?def|else|endif)\b(?! *[;\\])")
_DIRECTIVE = re.compile(r" *((export +|override +)?[\w.-]+( *[:+?!]=| += )|-?include )")


def with_recipe_tabs(path: str, lines: list[str], old: Collection[str] = ()) -> list[str]:
    """The `old` lines are the file's own, and stay as they are."""
    if not _NAME.search(path) or any(".RECIPEPREFIX" in line for line in lines):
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
