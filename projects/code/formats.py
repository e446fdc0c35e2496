"""Checks files of data: JSON, JSON Lines, XML, YAML and TOML, known by their names or by what they held before."""

import json
import re
import tomllib
from collections.abc import Callable
from xml.parsers import expat

import yaml

from projects.code.problems import Doubt, Problem
from projects.files.paths import name_of, suffix_of

MAX_NESTING = 200

Format = Callable[[str], Problem | None]

_JSON_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_WITH_COMMENTS = re.compile(
    r"\.jsonc$|(^|/)([jt]sconfig[^/]*|\.eslintrc|\.?devcontainer|tslint|deno|appsettings[^/]*|\.vscode/[^/]*)\.json$"
)
_NO_DIALECT = re.compile(r"(^|/)(package|package-lock|composer)\.json$|\.ipynb$|(?<!bun)\.lock$")
# Of Helm, Jinja, ERB and their like. GitHub's ${{ … }} is plain YAML.
_TAG = r"""(?:(?<!\$)\{\{(?!")(?:(?!\{\{).){1,500}?\}\}|\{%.{1,500}?%\}|\{#.{1,500}?#\}|<%.{1,500}?%>)"""
_TAG_LINE = re.compile(rf"(?ms)^[ \t]*+(?:(?>{_TAG})[ \t]*+)++$")
# A file of these kinds may happen to be valid JSON or XML, and need not stay so.
_LOOSER = re.compile(
    r"(?i)\.(html?|vue|svelte|astro|mdx?|markdown|php|erb|ejs|hbs|mustache|twig|liquid|njk|j2|jinja2?|tm?pl|gotmpl"
    r"|cshtml|razor|jsp|heex|json5|hjson|jsonnet|libsonnet)$"
)


def format_of(path: str) -> Format | None:
    return _BY_SUFFIX.get(suffix_of(re.sub(r"\.(dist|example|sample)$", "", path)))


def format_held(path: str, text: str) -> Format | None:
    """The format that a text is valid in, where its name does not say."""
    start, name = text.lstrip()[:1], name_of(path)
    if _LOOSER.search(name):
        return None
    by_start: dict[str, list[Format]] = {"{": [_json, _json_lines], "[": [_json], "<": [_xml]}
    candidates = by_start.get(start, [])
    # Most settings files pass as TOML or YAML by chance, so these two need a likely name as well.
    if start and (suffix_of(path) in (".lock", ".cff") or name in ("Pipfile", ".clang-format", ".yamllint")):
        candidates += [_toml, _yaml] if re.search(r"(?m)^[\w-]+:(?: |$)", text) else [_toml]
    return next((check for check in candidates if not _checked(check, text)), None)


def problem_in(path: str, text: str, check: Format) -> Problem | None:
    if check is _json and _WITH_COMMENTS.search(path):
        text = _without_trailing_commas(_without_comments(text))
    if not (problem := _checked(check, text)) or _NO_DIALECT.search(path):
        return problem
    return problem._replace(doubt=Doubt.DIALECT) if _is_dialect(path, text, check) else problem


def _is_dialect(path: str, text: str, check: Format) -> bool:
    if check is _json:
        bare = _without_comments(text)
        if bare != text and not _checked(check, _without_trailing_commas(bare)):
            return True
        if not format_of(path) and (not _json_lines(text) or bare.lstrip()[:1] not in "{["):
            return True  # It has become another format, as a .prettierrc may.
    if _TAG_LINE.search(text):
        return True  # What such a line puts in or leaves out cannot be known.
    filled, tags = re.subn(_TAG, "0", text)
    return bool(tags) and not _checked(check, filled)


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


def _without_comments(text: str) -> str:
    return re.sub(_JSON_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", _keep_strings, text)


def _without_trailing_commas(text: str) -> str:
    return re.sub(_JSON_STRING + r"|,(?=\s*[}\]])", _keep_strings, text)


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


_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys((".json", ".jsonc", ".ipynb", ".geojson", ".webmanifest"), _json),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    **dict.fromkeys((".xml", ".svg", ".xsd", ".xsl", ".xslt", ".xaml", ".csproj", ".resx"), _xml),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    ".toml": _toml,
}
