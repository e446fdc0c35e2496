"""Finds syntax errors in Python, JavaScript, TypeScript, Go, Java, Rust, JSON, YAML and TOML."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import Callable
from typing import NamedTuple

import yaml

from projects.code.grammars import Parsed, language_of, line_of, parse, text_of
from projects.files.paths import suffix_of

MAX_NESTING = 200

# The compiler reports a file's bad escapes and the like as warnings under this name. They are not the server's.
_UNIT = "loopwright-project-file"
warnings.filterwarnings("ignore", module=_UNIT)

_LATER_PYTHON = """
    (type_alias_statement) @new (function_definition type_parameters: (_) @new)
    (class_definition type_parameters: (_) @new) (string (interpolation)) @new (except_clause "," @new)
"""
_RESPELLINGS = (
    ("&", "|"),  # Bare, in JSX text or an attribute. Wherever & is an operator, | is one too.
    (r"\bexport type(?= \*)", "export"),
    (r"""\bimport\((["'])[^"'\n]*\1\)""", "imported"),  # In a type.
    (r"""(?<=["']) (?:with|assert) \{ *type: *["']\w+["'] *\}""", ""),
    (r"(?<=\w)<[^`<>()]{1,500}>(?=`)", lambda found: "\n" * found[0].count("\n")),  # As in sql<Row>`...`.
    (r"(?<=[<,]) ?(?:in out|in|out) (?=[A-Z]\w*(?:[,>]| extends| =))", ""),
    (r"\babstract override\b", "abstract"),
    (r"""(?<=\s)(?:class|for|in)(?==["{])""", "name"),  # As JSX attributes.
)
_JSON_WITH_COMMENTS = re.compile(
    r"\.jsonc$|(^|/)([jt]sconfig[^/]*|\.eslintrc|\.?devcontainer|tslint|deno|appsettings[^/]*|\.vscode/[^/]*)\.json$"
)
_JSON_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_YAML_TEMPLATE = re.compile(r"^\s*\{[{%]|(?<!\$)\{\{-? *(\.|include |template |toYaml )|<%", re.MULTILINE)


class Problem(NamedTuple):
    line: int
    message: str


def is_checked(path: str) -> bool:
    return language_of(path) is not None or suffix_of(path) in _DATA_FORMATS


def syntax_errors(path: str, text: str, source: Parsed | None = None) -> list[Problem]:
    if check := _DATA_FORMATS.get(suffix_of(path)):
        try:
            problem = check(_without_comments(text) if _JSON_WITH_COMMENTS.search(path) else text)
        except RecursionError:
            problem = Problem(1, "nested too deeply")
        return [problem] if problem else []
    if not (source := source or parse(path, text)):
        return []
    if source.language == "python":
        return _python(text, source)
    if source.root.has_error:
        source = _parse_leniently(path, text) or source
    return [
        Problem(line_of(node), f"missing {node.type}" if node.is_missing else f"cannot parse {text_of(node)[:40]!r}")
        for node in source.errors()
    ]


def new_syntax_error(path: str, before: str | None, after: str) -> Problem | None:
    """An error that a change brought in. A file that was broken before may stay as broken as it was."""
    found = syntax_errors(path, after)
    if not found or before is None or not (known := syntax_errors(path, before)):
        return found[0] if found else None
    lines, old_lines = after.split("\n"), set(before.split("\n"))

    def on_new_line(problem: Problem) -> bool:
        return problem.line <= len(lines) and lines[problem.line - 1] not in old_lines

    # Most checkers stop at the first error. The recovering parser sees past it.
    old_source, source = _parse_leniently(path, before), _parse_leniently(path, after)
    if old_source and source and len(broken := list(source.errors())) > len(list(old_source.errors())):
        problems = [Problem(line_of(node), "invalid syntax") for node in broken]
        return next(filter(on_new_line, problems), problems[-1])
    if source and source.language != "python":
        return None
    return found[0] if on_new_line(found[0]) and found[0].message != known[0].message else None


def _parse_leniently(path: str, text: str) -> Parsed | None:
    """Valid code that the JavaScript grammars stumble over is first respelt, with every line kept in its place."""
    if language_of(path) in ("javascript", "typescript", "tsx"):
        for pattern, spelling in _RESPELLINGS:
            text = re.sub(pattern, spelling, text)
    return parse(path, text)


def _python(text: str, source: Parsed) -> list[Problem]:
    try:
        # Compiling runs nothing, and unlike parsing alone it notices a `return` outside any function.
        compile(text, _UNIT, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        line = error.lineno or 1
        # A project may be written for a later Python than the server's.
        later = any(line_of(node) <= line <= node.end_point[0] + 1 for node in source.find(_LATER_PYTHON))
        if later and not source.root.has_error and not isinstance(error, IndentationError) and _fails_to_parse(error):
            return []
        return [Problem(line, error.msg)]
    except (ValueError, RecursionError, MemoryError) as error:
        return [Problem(1, str(error) or "nested too deeply")]
    return []


def _fails_to_parse(error: SyntaxError) -> bool:
    return not re.search("outside|not properly in loop|duplicate argument|Missing parentheses", error.msg)


def _json(text: str) -> Problem | None:
    def refuse(constant: str) -> None:
        raise json.JSONDecodeError(f"{constant} is not JSON", text, text.find(constant))

    try:
        json.loads(text, parse_constant=refuse, parse_int=str)
    except json.JSONDecodeError as error:
        return Problem(error.lineno, error.msg)
    return None


def _without_comments(text: str) -> str:
    def keep_strings(found: re.Match[str]) -> str:
        return found[1] or "\n" * found[0].count("\n")

    text = re.sub(_JSON_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", keep_strings, text)
    return re.sub(_JSON_STRING + r"|,(?=\s*[}\]])", keep_strings, text)


def _yaml(text: str) -> Problem | None:
    """Reads events only, so no alias is expanded and an application's own tags pass."""
    if _YAML_TEMPLATE.search(text):
        return None
    depth = 0
    anchors = set()
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            line = event.start_mark.line + 1 if event.start_mark else 1
            if depth > MAX_NESTING:
                return Problem(line, "nested too deeply")
            if not isinstance(event, yaml.AliasEvent):
                anchors.add(getattr(event, "anchor", None))
            elif event.anchor not in anchors:
                return Problem(line, f"the alias *{event.anchor} has no anchor")
    except yaml.MarkedYAMLError as error:
        return Problem(error.problem_mark.line + 1 if error.problem_mark else 1, error.problem or "invalid YAML")
    except yaml.YAMLError as error:
        return Problem(1, str(error).split("\n")[0])
    return None


def _toml(text: str) -> Problem | None:
    try:
        tomllib.loads(text)
    except ValueError as error:
        message, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        return Problem(int(line[1]) if line else text.count("\n") or 1, message)
    return None


_DATA_FORMATS: dict[str, Callable[[str], Problem | None]] = {
    ".json": _json,
    ".jsonc": _json,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".toml": _toml,
}
