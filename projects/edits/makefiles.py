"""Make needs a tab before each line of a recipe, and models often write spaces."""

import re
from collections.abc import Collection

_NAME = re.compile(r"(?i)(^|/)(GNU)?makefile(\.(?!md$|txt$|pl$|toml$)\w+)?$|\.mk$")
_RULE = re.compile(r"[^\s#=:][^#=:]*+::?+(?!=)(?![^;#]*=)")
_CONDITION = re.compile(r" *(ifn?eq|ifn?def|else|endif)\b(?! *[;\\])")
_ASSIGNMENT = re.compile(r" *(export +|override +)?[\w.-]+( *[:+?!]=| += )")


def with_recipe_tabs(path: str, lines: list[str], old: Collection[str] = ()) -> list[str]:
    """The `old` lines are the file's own, and stay as they are."""
    if not _NAME.search(path) or any(".RECIPEPREFIX" in line for line in lines):
        return lines
    result: list[str] = []
    in_rule = False
    for line in lines:
        if (result and result[-1].endswith("\\")) or _CONDITION.match(line) or line.lstrip()[:1] in ("", "#"):
            pass
        elif line[0] != " " or _ASSIGNMENT.match(line):
            in_rule = in_rule if line[0] == "\t" else bool(_RULE.match(line))
        elif in_rule and line not in old:
            line = "\t" + line.lstrip()
        result.append(line)
    return result
