"""Checks files of data: JSON, JSON Lines, XML, YAML, TOML and INI, known by name or by what they held before."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable
from typing import Any
from xml.parsers import expat

import yaml

from projects.code.problems import Doubt, Problem
from projects.code.templates import template_doubt
from projects.files.paths import name_of, suffix_of

MAX_NESTING = 200

Format = Callable[[str], Problem | None]

_JSON_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_WITH_COMMENTS = re.compile(
    r"\.jsonc$|(^|/)([jt]sconfig[^/]*|\.eslintrc|\.?devcontainer|tslint|deno|appsettings[^/]*|\.vscode/[^/]*)\.json$"
)
_NO_DIALECT = re.compile(r"(^|/)(package|package-lock|composer)\.json$|\.ipynb$|(?<!bun)\.lock$")
# Python's tools read these.
_STRICT_INI = ("setup.cfg", "tox.ini", "pytest.ini", "mypy.ini", "alembic.ini", ".flake8", ".pylintrc", ".coveragerc")
_INI_SUFFIXES = (".ini", ".cfg", ".conf", ".cnf", ".service", ".timer", ".socket", ".desktop", ".repo")
_TOML_TOKEN = re.compile(
    r"""(?s)"{3}(?:\\.?|[^\\])*?(?:"{3,5}|\Z)|"(?:\\.|[^"\\\n])*"?|'{3}.*?(?:'{3,5}|\Z)|'[^'\n]*'?|#[^\n]*|."""
)
# A file of these kinds may happen to be valid JSON or XML, and need not stay so.
_LOOSER = re.compile(
    r"(?i)\.(html?|vue|svelte|astro|mdx?|markdown|php|erb|ejs|hbs|mustache|twig|liquid|njk|j2|jinja2?|tm?pl|gotmpl"
    r"|cshtml|razor|jsp|heex|json5|hjson|jsonnet|libsonnet)$"
)


def format_of(path: str) -> Format | None:
    if _WITH_COMMENTS.search(path):
        return _json_with_comments
    path = re.sub(r"\.(dist|example|sample)$", "", path)
    return _ini if name_of(path) in _STRICT_INI else _BY_SUFFIX.get(suffix_of(path))


def format_held(path: str, text: str) -> Format | None:
    """The format that a text is valid in, where its name does not say."""
    name, start = name_of(path), re.sub(r"(?m)^[ \t]*(#|;|//).*", "", text[:10_000]).lstrip()
    if _LOOSER.search(name) or not start:
        return None
    json_like = [_json, _json_lines, _json_with_comments]
    candidates = [_xml] if start[0] == "<" else [*json_like] if start[0] in "{[/" else []
    # Most settings files pass as TOML or YAML by chance, so these two need a likely name as well.
    if re.search(r"\.lock$|\.toml\.|^Pipfile$", name):
        candidates.append(_toml)
    if re.match(r"(---\s+)?[\w-]+:\s", start) and re.search(r"\.(lock|cff)$|\.ya?ml\.|^\.[\w-]+$", name):
        candidates.append(_yaml)
    if suffix_of(path) in _INI_SUFFIXES or (not suffix_of(path) and start[0] == "["):
        candidates.append(_ini)
    return next((check for check in candidates if not _checked(check, text)), None)


def problem_in(path: str, text: str, check: Format) -> Problem | None:
    if not (problem := _checked(check, text)) or _NO_DIALECT.search(path):
        return problem
    if check is _toml and not _checked(check, _as_older_toml(text)):
        return problem._replace(doubt=Doubt.PARSER)
    if _is_dialect(path, text, check):
        return problem._replace(doubt=Doubt.DIALECT)
    return problem._replace(doubt=template_doubt(text, lambda filled: not _checked(check, filled)))


def kind_of(check: Format | None) -> str:
    return _KINDS.get(check, "")


def json_value(text: str) -> Any:
    """Comments and trailing commas pass."""
    return json.loads(_as_plain_json(text), parse_int=str)


def _is_dialect(path: str, text: str, check: Format) -> bool:
    if check is _ini:
        # Other readers take bare words, a key given twice, and keys above the first section.
        return name_of(path) not in _STRICT_INI and not re.search(r"(?m)^\[[^\]\n]*$", text)
    if check not in (_json, _json_with_comments):
        return False
    if (bare := _without_comments(text)) != text and not _checked(_json_with_comments, text):
        return True
    # It may have become another format, as a .prettierrc may, or have been JSON by chance, as "{}" is.
    is_json_like = re.match(r'\s*(\{\s*"|\[\s*([{\["]|-?[\d.]+\s*,))', bare)
    return not format_of(path) and not (is_json_like and _checked(_json_lines, text))


def _checked(check: Format, text: str) -> Problem | None:
    try:
        return check(text)
    except RecursionError:
        return Problem(1, "nested too deeply")


def _json(text: str) -> Problem | None:
    def refuse(constant: str) -> None:
        raise json.JSONDecodeError(f"{constant} is not JSON", text, text.find(constant))

    try:
        json.loads(text, parse_constant=refuse, parse_int=str)
    except json.JSONDecodeError as error:
        return Problem(error.lineno, error.msg)
    return None


def _json_lines(text: str) -> Problem | None:
    problems = ((number, _json(line)) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    return next((Problem(number, problem.message) for number, problem in problems if problem), None)


def _json_with_comments(text: str) -> Problem | None:
    return _json(_as_plain_json(text))


def _as_plain_json(text: str) -> str:
    return re.sub(_JSON_STRING + r"|,(?=\s*[}\]])", _keep_strings, _without_comments(text))


def _without_comments(text: str) -> str:
    return re.sub(_JSON_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", _keep_strings, text)


def _keep_strings(found: re.Match[str]) -> str:
    return found[1] or "\n" * found[0].count("\n")


def _xml(text: str) -> Problem | None:
    parser = expat.ParserCreate("utf-8")
    parser.DefaultHandler = lambda data: None  # With one, no entity is expanded.
    try:
        parser.Parse(text.encode(), True)
    except expat.ExpatError as error:
        return Problem(error.lineno, expat.ErrorString(error.code))
    return None


def _yaml(text: str) -> Problem | None:
    """Reads events only, so no alias is expanded and an application's own tags pass."""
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


def _as_older_toml(text: str) -> str:
    """TOML 1.1 has two more escapes, times without seconds, and inline tables over several lines."""
    depth, kept = 0, [""]
    for token in _TOML_TOKEN.findall(re.sub(r"(?<![\d:+-])(\d\d:\d\d)(?!:)", r"\1:00", text)):
        depth += (token == "{") - (token == "}")
        if token == "}" and kept[-1] == ",":
            kept.pop()
        if not (depth and (token.isspace() or token[0] == "#")):
            kept.append(re.sub(r"\\(\\|e|x[0-9a-fA-F]{2})", "_", token))
    return "".join(kept)


def _ini(text: str) -> Problem | None:
    try:
        configparser.RawConfigParser().read_string(text)
    except configparser.MissingSectionHeaderError as error:
        return Problem(error.lineno, "a [section] must come first")
    except configparser.ParsingError as error:
        return Problem(error.errors[0][0], "expected [section], key = value, or an indented line that continues one")
    except (configparser.DuplicateOptionError, configparser.DuplicateSectionError) as error:
        return Problem(error.lineno or 1, f"{getattr(error, 'option', error.section)} is given twice")
    return None


_KINDS: dict[Format | None, str] = {
    _json: "json",
    _json_with_comments: "json",
    _toml: "toml",
    _yaml: "yaml",
    _xml: "xml",
}
_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys((".json", ".ipynb", ".geojson", ".webmanifest"), _json),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    **dict.fromkeys((".xml", ".svg", ".xsd", ".xsl", ".xslt", ".xaml", ".csproj", ".resx"), _xml),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    ".toml": _toml,
}
