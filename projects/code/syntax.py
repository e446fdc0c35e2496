"""Finds syntax errors in Python, JavaScript, TypeScript, Go, Java and Rust, and in files of data."""

import re
from collections import Counter

from tree_sitter import Node

from projects.code.formats import format_held, format_of, problem_in
from projects.code.grammars import Parsed, language_of, line_of, parse, text_of
from projects.code.problems import Doubt, Problem
from projects.code.python import python_error
from projects.files.paths import suffix_of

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
# What each language has gained since its grammar. Java's grammar is years behind, so most of its errors are in doubt.
_NEWER = {
    "javascript": r"\bimport[ .](defer|source)\b|\baccessor \w",
    "go": r"\bnew\(|^func \([^()]*\) \w+\[",
    "rust": r"\bsafe (fn|static)\b|\bgen (move )?\{|\bconst (trait|impl)\b|\bimpl const\b",
}
_INTERPRETER = re.compile(r"#!.*\b(python|node)[\d.]*\s")


def is_checked(path: str) -> bool:
    return language_of(path) is not None or format_of(path) is not None


def syntax_errors(path: str, text: str, source: Parsed | None = None) -> list[Problem]:
    if check := format_of(path):
        return [problem] if (problem := problem_in(path, text, check)) else []
    if not (source := source or parse(path, text)):
        return []
    if source.language == "python":
        return [problem] if (problem := python_error(text, source)) else []
    if not source.root.has_error:
        return []
    source = _parse_leniently(path, text) or source
    errors, lines = list(source.errors()), text.split("\n")

    def may_be_newer(error: Node) -> bool:
        if source.language == "java":
            return not slip
        line = lines[min(line_of(error), len(lines)) - 1]
        return bool(re.search(_NEWER[source.family], line)) or (source.family == "javascript" and "@flow" in text[:500])

    balanced = _is_balanced(source.root)
    slip = source.language == "java" and bool(errors) and _lacks_a_semicolon(lines, errors)
    return [
        Problem(
            line_of(node),
            f"missing {node.type}" if node.is_missing else f"cannot parse {text_of(node)[:40]!r}",
            Doubt.PARSER if balanced and may_be_newer(node) else None,
        )
        for node in errors
    ]


def new_syntax_error(path: str, before: str | None, after: str) -> Problem | None:
    """An error that a change brought in. A file that was broken before may stay as broken as it was."""
    if not suffix_of(path) and (script := _INTERPRETER.match(after)):
        path += ".py" if script[1] == "python" else ".js"
    if before and (not is_checked(path) or before.startswith("<?xml")) and (check := format_held(path, before)):
        return problem_in(path, after, check)
    if not (found := syntax_errors(path, after)):
        return None
    if before is None or not (known := syntax_errors(path, before)):
        return _surest(found)
    lines, old_lines = after.split("\n"), set(before.split("\n"))

    def on_new_line(problem: Problem) -> bool:
        return problem.line <= len(lines) and lines[problem.line - 1] not in old_lines

    if all(problem.doubt for problem in known) and not (surest := _surest(found)).doubt:
        return surest
    if language_of(path) not in (None, "python"):
        return _surest(list(filter(on_new_line, found)) or found) if len(found) > len(known) else None
    # The other checkers stop at the first error. The recovering parser sees past it.
    old_source, source = parse(path, before), parse(path, after)
    if old_source and source and len(broken := list(source.errors())) > len(list(old_source.errors())):
        problems = [Problem(line_of(node), "invalid syntax") for node in broken]
        return next(filter(on_new_line, problems), problems[-1])
    first = found[0]
    return first if not first.doubt and on_new_line(first) and first.message != known[0].message else None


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
