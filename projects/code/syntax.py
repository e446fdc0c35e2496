"""Finds syntax errors in Python, JavaScript, TypeScript, Go, Java, Rust, C#, Ruby and PHP, and in files of data."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING

from projects.code.brackets import unpaired_bracket
from projects.code.formats import format_held, format_of, problem_in
from projects.code.grammars import C_FAMILY, ROUGHLY_PARSED, Parsed, language_of, line_of, parse, text_of
from projects.code.problems import Doubt, Problem
from projects.code.python import python_error
from projects.code.templates import IN_CODE, template_doubt
from projects.files.paths import is_test, suffix_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_MENDED = 200_000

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
# What each language has gained since its grammar. Java's is years behind, so there a likely place is enough.
_NEWER = {
    "javascript": r"\bimport[ .](defer|source)\b|\baccessor \w",
    "java": r"\b(case|instanceof|import module|value (class|record))\b|\b(this|super) *\(|\.\.\.|\\\{",
    "go": r"\bnew\(|^func \([^()]*\) \w+\[",
    "rust": r"\bsafe (fn|static)\b|\bgen (move )?\{|\bconst (trait|impl)\b|\bimpl const\b",
}
_INTERPRETER = re.compile(r"#!.*?\b(python|uv run|node|ruby|php|bash|zsh|sh)[\d.]*(?!\S)")
_SUFFIXES = {"python": ".py", "uv run": ".py", "node": ".js", "ruby": ".rb", "php": ".php"}
_PYTHON_TOO = re.compile(r"(^|/)(SConstruct|SConscript|wscript|Tiltfile|BUILD|WORKSPACE)$|\.(wsgi|bzl|bazel|star|gyp)$")
_CONFLICT = re.compile(r"(?m)^<{7} .*\n((?:(?![<=|]{7}).*\n)*+)(?:(?![<>]{7}).*\n)*+>{7} .*\n?")
_SCRIPT = re.compile(r"""(?ms)^<script\b((?:"[^"]*+"|'[^']*+'|[^<>"']){0,200}+)(?<!/)>(.*?)(?:</script>|\Z)""")


@lru_cache(maxsize=2**16)  # Each step asks it of every file.
def is_checked(path: str) -> bool:
    return language_of(path) not in (None, *C_FAMILY) or format_of(path) is not None


def is_fixture(path: str) -> bool:
    """Data for tests, which may be broken on purpose."""
    if format_of(path) and (is_test(path) or re.search(r"(^|/)_*fixtures?_*/", path)):
        return True
    return bool(re.search(r"(^|/)(test[_-]?data|tests?/data)/", path))


def syntax_errors(path: str, text: str, source: Parsed | None = None) -> list[Problem]:
    if check := format_of(path):
        return [problem] if (problem := problem_in(path, text, check)) else []
    found = _errors_in_code(path, text, source)
    if found and IN_CODE.search(text) and (doubt := template_doubt(text, lambda it: not _errors_in_code(path, it))):
        return [found[0]._replace(doubt=doubt)]
    return found


def _errors_in_code(path: str, text: str, source: Parsed | None = None) -> list[Problem]:
    if not is_checked(path) or not (source := source or parse(path, text)):
        return []
    if source.language == "python":
        return [problem] if (problem := python_error(text, source)) else []
    if not source.root.has_error:
        return []
    if source.language in ROUGHLY_PARSED:
        doubt = None if len(text) <= MAX_MENDED and _is_a_slip(source, text) else Doubt.ROUGH
        return [_problem(node, doubt) for node in source.errors()]
    source = _parse_leniently(path, text) or source
    errors, lines = list(source.errors()), text.split("\n")

    def may_be_newer(error: Node) -> bool:
        if source.language == "java":
            around = "\n".join(lines[max(line_of(error) - 5, 0) : error.end_point[0] + 2])
            return not slip and bool(re.search(_NEWER["java"], around))
        line = lines[min(line_of(error), len(lines)) - 1]
        return bool(re.search(_NEWER[source.family], line)) or (source.family == "javascript" and "@flow" in text[:500])

    balanced = _is_balanced(source.root)
    slip = source.language == "java" and bool(errors) and _lacks_a_semicolon(lines, errors)
    return [_problem(node, Doubt.PARSER if balanced and may_be_newer(node) else None) for node in errors]


def _problem(error: Node, doubt: Doubt | None) -> Problem:
    message = f"missing {error.type}" if error.is_missing else f"cannot parse {text_of(error)[:40]!r}"
    return Problem(line_of(error), message, doubt)


def _is_a_slip(source: Parsed, text: str) -> bool:
    """Whether one closing mark, put in or taken out where a line ends, is all that the file needs to parse.

    Syntax that the grammar does not know is not mended so.
    """
    if source.language == "c_sharp" and re.search(r"(?m)^\s*#\s*if\b", text):
        return False  # Each branch may open the same bracket.
    lines, first = text.split("\n"), next(source.errors())
    marks = ("\nend", ")", "]", "}") if source.language == "ruby" else (";", "\n}", ");")
    places = {line_of(first) - 1, line_of(first), first.end_point[0] + 1, len(lines)}
    mended = ["\n".join(lines[:place]) + mark + "\n" + "\n".join(lines[place:]) for place in places for mark in marks]
    mended.append(text.rstrip().removesuffix("}"))
    return any(not Parsed(source.language, attempt).root.has_error for attempt in mended)


def new_syntax_error(path: str, before: str | None, after: str) -> Problem | None:
    """An error that a change brought in. A file that was broken before may stay as broken as it was."""
    if before and _CONFLICT.search(before) and not _CONFLICT.search(after):
        before = _CONFLICT.sub(r"\1", before)  # A conflict is no fault that its resolution may keep.
    if not is_checked(path):
        # Where the name or the first line only hints at a language, the file must have parsed as that.
        hinted = _suffix_for_script(after) or (".py" if _PYTHON_TOO.search(path) else "")
        if before and hinted in (".py", ".js") and not syntax_errors(path + hinted, before):
            path += hinted
        elif (as_code := code_in(path, after))[0] != path:
            return new_syntax_error(as_code[0], before and code_in(path, before)[1], as_code[1])
    if before and (not is_checked(path) or before.startswith("<?xml")) and (check := format_held(path, before)):
        return problem_in(path, after, check)
    if not (found := syntax_errors(path, after)):
        return unpaired_bracket(path, before or "", after)
    known = [] if before is None else syntax_errors(path, before)
    if before and known and format_of(path) and (check := format_held(path, before)):
        return problem_in(path, after, check)  # Its name is wrong, as for JSON Lines in a .json.
    if is_fixture(path) and (before is None or not all(problem.doubt for problem in known)):
        return found[0]._replace(doubt=found[0].doubt or Doubt.FIXTURE)
    if before is None or not known:
        return _surest(found)
    lines, old_lines = after.split("\n"), set(before.split("\n"))

    def on_new_line(problem: Problem) -> bool:
        return problem.line <= len(lines) and lines[problem.line - 1] not in old_lines

    if all(problem.doubt for problem in known) and not (surest := _surest(found)).doubt:
        return surest
    if found[0].doubt is Doubt.TEMPLATE:
        return found[0] if known[0].doubt is Doubt.DIALECT else None
    if language_of(path) not in (None, "python"):
        return _surest(list(filter(on_new_line, found)) or found) if len(found) > len(known) else None
    # The other checkers stop at the first error. The recovering parser sees past it.
    old_source, source = parse(path, before), parse(path, after)
    if old_source and source and len(broken := list(source.errors())) > len(list(old_source.errors())):
        problems = [Problem(line_of(node), "invalid syntax") for node in broken]
        return next(filter(on_new_line, problems), problems[-1])
    first = found[0]
    return first if not first.doubt and on_new_line(first) and first.message != known[0].message else None


def code_in(path: str, text: str) -> tuple[str, str]:
    """A path that tells the file's language, and the text to read as that."""
    if suffix_of(path) in (".vue", ".svelte"):
        suffix, code = _scripts_in(text)
        return path + suffix, code
    return path if suffix_of(path) else path + _suffix_for_script(text), text


def _suffix_for_script(text: str) -> str:
    return _SUFFIXES.get(found[1], ".sh") if (found := _INTERPRETER.match(text)) else ""


def _scripts_in(component: str) -> tuple[str, str]:
    """The suffix of their language, and their code with every line kept in its place."""
    component = re.sub(r"(?ms)^<!--.*?(?:-->|\Z)", lambda found: "\n" * found[0].count("\n"), component)
    suffix, parts, end = ".js", [], 0
    for found in _SCRIPT.finditer(component):
        language = re.search(r"""\b(?:lang|type)=["']?([\w/+-]+)""", found[1])
        if not language or language[1] in ("js", "jsx", "ts", "tsx", "module"):
            suffix = f".{language[1]}" if language and language[1].startswith("ts") else suffix
            parts += ["\n" * component.count("\n", end, found.start(2)), found[2]]
            end = found.end(2)
    return suffix, "".join(parts)


def _surest(problems: list[Problem]) -> Problem:
    return min(problems, key=lambda problem: problem.doubt is not None)


def _is_balanced(root: Node) -> bool:
    """No version of any of these languages leaves a bracket or a quote open."""
    counts: Counter[str] = Counter()
    pending = [root]
    while pending:
        node = pending.pop()
        if node.has_error and not node.is_missing:
            pending += node.children
        elif not node.is_missing and not node.is_named:
            counts[node.type[-1:]] += 1
    return all(counts[a] == counts[b] for a, b in ("()", "[]", "{}")) and not any(counts[q] % 2 for q in '"`')


def _lacks_a_semicolon(lines: list[str], errors: list[Node]) -> bool:
    if all(error.type == ";" for error in errors):
        return True
    at = min(line_of(errors[0]), len(lines))
    mended = ("\n".join([*lines[:end], ";", *lines[end:]]) for end in (at - 1, at))
    return any(len(list(Parsed("java", text).errors())) < len(errors) for text in mended)


def _parse_leniently(path: str, text: str) -> Parsed | None:
    """Valid code that the JavaScript grammars stumble over is first respelt, with every line kept in its place."""
    if language_of(path) in ("javascript", "typescript", "tsx"):
        for pattern, spelling in _RESPELLINGS:
            text = re.sub(pattern, spelling, text)
    return parse(path, text)
