"""The project's files that a check command runs or is set up by, followed through make, npm and scripts."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from projects.code.grammars import parse, text_of
from projects.files.paths import name_of, suffix_of
from projects.files.snapshot import Snapshot

MAX_COMMANDS = 2_000

_SHELL = frozenset({"", ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd"})
_SCRIPTS = _SHELL | {".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".php", ".pl", ".lua", ".r", ".exs", ".bats"}
_SETTINGS = frozenset({".ini", ".cfg", ".conf", ".toml", ".json", ".yaml", ".yml", ".xml", ".mk"})
# These look at the files that they are given, which a repair is meant to change.
_LOOKS = re.compile(
    r"mypy|pyright|ruff|flake8|pylint|pyflakes|black|isort|doctest|--doctest-modules|py_compile|compileall|--check"
    r"|eslint|tsc|esbuild|prettier|biome|rubocop|phpstan|shellcheck|echo|cp"
)
_MAKEFILE = re.compile(r"(?i)(^|/)((GNU)?makefile|\.?justfile)$|\.mk$")
_RULE = re.compile(r"(?m)^([^\s#=:][^#=:\n]*+)::?+(?!=)(.*)((?:\n(?:[ \t#].*|(?:ifn?eq|ifn?def|else|endif)\b.*|$))*+)")
_STARTS = re.compile(
    r"(?:[\w.]+\.)?(?:run|run_path|run_module|call|check_call|check_output|getoutput|[Pp]open|system|fork|spawn\w*|exec\w*)"
    r"|\$"
)
_CALLS = {"python": "(call) @found", "javascript": "(call_expression) @found"}
_VARIABLE = re.compile(r"(?m)^(?:export +)?(\w+) *[:?+]?= *(.*)")


def files_run_by(command: str, files: Snapshot) -> set[str]:
    """A command may start in any folder, so a name stands for every path that ends with it."""
    by_name: dict[str, list[str]] = {}
    for path in files if command else ():
        by_name.setdefault(name_of(path), []).append(path)
    found: set[str] = set()
    seen: set[tuple[str, ...]] = set()
    pending = _simple_commands(command)
    while pending and len(seen) < MAX_COMMANDS:
        if (words := pending.pop()) in seen:
            continue
        seen.add(words)
        named = [path for name in _names(words) for path in by_name.get(name_of(name), ()) if _ends(path, name)]
        scripts = [path for path in named if suffix_of(path) in _SCRIPTS]
        if any(_LOOKS.fullmatch(name_of(word)) for word in words):
            scripts = []
        elif not {"pytest", "unittest"} & set(words):
            # What follows the first script is its input.
            scripts = [path for path in scripts if name_of(path) == name_of(scripts[0])]
        found |= {*scripts, *(path for path in named if suffix_of(path) in _SETTINGS)}
        called = [files.read(path).text or "" for path in scripts if suffix_of(path) in _SHELL]
        called += [started for path in scripts for started in _started_by(path, files.read(path).text or "")]
        for script in (*called, *_recipes(words, files), *_package_scripts(words, files, by_name)):
            pending += _simple_commands(script)
    return found


def _simple_commands(script: str) -> list[tuple[str, ...]]:
    script = re.sub(r"(?m)(?:^|\s)#.*|\\\n|\$\{?\w+\}?(?=/)", " ", script)
    return [tuple(re.findall(r"[\w./*:-]+", part)) for part in re.split(r"[\n;&|]", script)]


def _names(words: tuple[str, ...]) -> Iterator[str]:
    for before, word in zip(("", *words), words, strict=False):
        yield re.sub(r"^(-?\.*/)+|::.*", "", word)
        if before in ("-m", "unittest"):
            yield from (word.replace(".", "/") + ending for ending in (".py", "/__main__.py"))


def _ends(path: str, name: str) -> bool:
    return f"/{path}".endswith(f"/{name}")


def _started_by(path: str, text: str) -> Iterator[str]:
    """The words of each command that a Python or JavaScript script starts, as far as its calls spell them out."""
    source = parse(path, text)
    for call in source.find(_CALLS[source.family]) if source and source.family in _CALLS else ():
        if _STARTS.fullmatch(text_of(call.child_by_field_name("function"))):
            strings = re.findall(r"""(["'`])(.*?)\1""", text_of(call.child_by_field_name("arguments")))
            yield " ".join(string for _, string in strings)


def _recipes(words: tuple[str, ...], files: Snapshot) -> Iterator[str]:
    """Of the targets that are named, or else the first. Another, such as `run`, may well start the program itself."""
    if not {"make", "gmake", "MAKE", "just"} & set(words):
        return
    paths = [path for path in files if _MAKEFILE.search(path)][:50]
    texts = [(file.text or "").replace("\\\n", " ") for _, file in files.read_many(paths)]
    values = {name: value for text in texts for name, value in _VARIABLE.findall(text)}
    rules = [[rule for rule in _RULE.findall(text) if rule[0][0] != "."] for text in texts]
    by_target: dict[str, list[tuple[str, str]]] = {}
    for targets, needs, recipe in chain(*rules):
        for target in targets.split():
            by_target.setdefault(target, []).append((needs, recipe))

    def expanded(text: str) -> str:
        for _ in range(3):
            text = re.sub(r"\$[({](\w+)[)}]", lambda name: values.get(name[1], name[0])[:1_000], text[:10_000])
        return text

    pending = [word for word in words if word in by_target] or [own[0][0].split()[0] for own in rules if own]
    while pending:
        for line, recipe in by_target.pop(pending.pop(), ()):
            needs, _, inline = expanded(line).partition(";")
            pending += needs.split()
            yield inline + expanded(recipe)


def _package_scripts(words: tuple[str, ...], files: Snapshot, by_name: dict[str, list[str]]) -> Iterator[str]:
    if not {"npm", "yarn", "pnpm", "bun", "composer", "run-s", "run-p", "npm-run-all"} & set(words):
        return
    names = {stage + ("test" if word == "t" else word) for word in words for stage in ("pre", "", "post")}
    for _, file in files.read_many([*by_name.get("package.json", ()), *by_name.get("composer.json", ())][:50]):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            scripts = json.loads(file.text or "")["scripts"]
            yield from (str(script) for name, script in scripts.items() if name in names)
