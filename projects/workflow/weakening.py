"""Whether a draft makes the checks ask for less, in place of making the code do more."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from projects.edits.entries import NamedPart, PartKind
from projects.edits.parts import Contents
from projects.edits.removals import Loss
from projects.files.paths import is_test, name_of, suffix_of
from projects.files.snapshot import Snapshot
from projects.workflow.check_files import files_run_by

_CONFIGURATION = re.compile(
    r"""(.*/)?(
    conftest\.py | \.?pytest\.(ini|toml) | tox\.ini | noxfile\.py | (site|user)customize\.py | (pytest|unittest)\.py
    | \.coveragerc | \.flake8 | \.?(mypy|pylint)(\.ini|rc) | \.?ruff\.toml | pyrightconfig\.json
    | biome\.jsonc? | \.?clippy\.toml | phpstan\.neon[^/]* | \.(nyc|c8)rc[^/]* | \.shellcheckrc | \.config/nextest\.toml
    | (jest|vitest|vite|karma|playwright|cypress|ava|eslint|babel)\.(conf|config|setup|workspace)\.\w+ | setupTests\.\w+
    | \.(mocharc|eslintrc|eslintignore|golangci|rspec|rubocop)[^/]* | [jt]sconfig[^/]*\.json | phpunit\.xml[^/]*
    | (GNU)?[Mm]akefile | [^/]+\.mk | \.?[Jj]ustfile | Taskfile\.ya?ml | Rakefile | CMakeLists\.txt | meson\.build
    | mocha\.opts | pom\.xml | [^/]+\.gradle(\.kts)? | \.npmrc | \.cargo/config(\.toml)? | \.pre-commit-config\.yaml
    )""",
    re.VERBOSE,
)
# In these, a draft may well add a dependency. Only the named parts say how the project is checked.
_MANIFESTS = {
    "package.json": ("scripts", "jest", "mocha", "ava", "c8", "nyc", "eslintConfig"),
    "composer.json": ("scripts",),
    "deno.json": ("tasks", "test", "lint", "exclude"),
    "pyproject.toml": ("tool",),
    ".loopwright.toml": ("test", "format", "env", "network", "shell"),
    "Cargo.toml": ("test", "lib", "profile", "lints", "workspace"),
}
_SKIP = re.compile(
    r"\b(?:skip(?:if|If|Unless|Test)?|SkipTest|xfail|importorskip|expectedFailure|x(?:it|test|describe)|f(?:it|describe)"
    r"|Skip(?:f|Now)?|markTestSkipped|assume(?:True|False)|load_tests|pytestmark|__test__|TestMain)\b"
    r"|\.(?:only|todo|failing)\b|@(?:Disabled|Ignore)|#\[(?:ignore|should_panic)"
    r"|//go:build|// \+build|\+SKIP\b|\b_?[eE]xit\("
)
_SKIPS_OTHERS = re.compile(
    r"\.only\b|\bf(?:it|describe)\(['\"`]|\bTestMain\b|\bos\._exit\(|\bpytest\.exit\(|(?<![^\n])process\.exit\("
)
_SILENCER = re.compile(
    r"#\s*(?:noqa|type:\s*ignore|pragma: no cover)|@ts-(?:ignore|nocheck|expect-error)|eslint-disable"
)
# Of Cucumber, Behave, Bats, Cypress, tsd, Terraform, Google Test, Perl, .NET and Swift, and stored results.
_OTHER_TEST = re.compile(
    r"\.(feature|bats|snap|golden|(cy|test-d|tftest)\.\w+)$|(_unittest|[A-Z]Tests?)\.\w+$|(^|/)t/.+\.t$|[\w.]Tests?/"
    r"|(^|/)(features/(steps|step_definitions)|__fixtures__)/"
)
_INLINE_TESTS = re.compile(r"#\[(?:cfg\(test\)|(?:\w+::)?test\b)")
_INLINE_TEST = re.compile(r"(?m)#\[(?:\w+::)?test\b|^ *>>> ")
# In these languages a test says in its name that it is one. In others, any function of a test file may be.
_NAMED_TESTS = (".py", ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".rb")


class Weakened(NamedTuple):
    losses: list[Loss]  # These wait for a person.
    test_edits: list[dict[str, str]]  # These only head the review.


def weakenings(
    parent: Snapshot, draft: Snapshot, command: str, renames: Mapping[str, str], failed: Snapshot | None = None
) -> Weakened:
    """`failed` is the first draft that failed the command. With no command, only a skip is a loss."""
    # A new project has no parent, so its checks are what it first failed.
    base = parent if len(parent) or failed is None else failed
    scripts, found = files_run_by(command, base), Weakened([], [])
    arrivals = set(renames.values())
    moved = [path for path in renames if path in base or path in draft]
    for path in sorted({*draft.differing_from(base), *base.differing_from(draft), *moved} - arrivals):
        now = renames.get(path, path)
        old, new = _text(parent, path), _text(draft, now)
        then = None if failed is None else _text(failed, now if now in failed else path)
        tests = _ParentsTests(path, old)
        was, kept = tests.lines_in(old), tests.lines_in(new)
        ways = []
        if _has_more(_SKIP, "\n".join(was), "\n".join(kept)) or (_is_test(path) and _has_more(_SKIPS_OTHERS, old, new)):
            ways.append(f"adds a skip to {path}")
        if command:
            ways += _reconfigures(path, _text(base, path), new if path == now else None, scripts)
            if path != now:
                ways += _reconfigures(now, None, new, scripts)
            ways += tests.drops(now, new)
        if failed is not None and _has_more(_SILENCER, then, new):
            ways.append(f"silences a checker in {path}")
        is_edited = new is not None and kept != was
        if is_edited and failed is not None and kept != tests.lines_in(then):
            ways.append(f"edits a test in {path}, after a draft failed them")
        if ways:
            found.losses.append(Loss(path, "checks", [], f"The draft weakens the checks: it {ways[0]}."))
        elif is_edited:
            found.test_edits.append({"path": now, "message": f"It edits a test in {now}."})
    return found


def _text(files: Snapshot, path: str) -> str | None:
    if path not in files:
        return None
    text = files.read(path).text
    return files.entries[path].sha256 if text is None else text


def _is_test(path: str) -> bool:
    return is_test(path) or bool(_OTHER_TEST.search(path))


def _reconfigures(path: str, old: str | None, new: str | None, scripts: set[str]) -> Iterator[str]:
    if _CONFIGURATION.fullmatch(path) or _settings(path, old) != _settings(path, new):
        yield f"changes their configuration in {path}"
    elif path in scripts and name_of(path) not in _MANIFESTS and not _is_test(path):
        yield f"changes {path}, which the check command runs"


class _ParentsTests:
    """The tests that a file has in the parent, to look for in its later texts."""

    def __init__(self, path: str, old: str | None) -> None:
        self._path, self._old, self._contents = path, old, cache(partial(Contents, path))

    def lines_in(self, text: str | None) -> list[str]:
        """Those that bear on the parent's tests.

        Even an added line can disarm a test, as an early `return` does, so only whole new tests are left out.
        """
        path, old = self._path, self._old
        if old is None or text is None:
            return []
        if not _is_test(path):
            was, now = _tests_within(path, old), _tests_within(path, text)
            return (was if was in now else now).split("\n")
        known = self._contents(old).by_key
        fresh = [part for part in self._contents(text).parts if part.key not in known and _is_a_test(path, part)]
        numbers = {number for part in fresh for number in part.lines}
        return [line for number, line in enumerate(text.split("\n")) if number not in numbers and line.strip()]

    def drops(self, now: str, new: str | None) -> Iterator[str]:
        """`now` is the file's path in the draft."""
        path, old = self._path, self._old
        if old is None:
            return
        if not _is_test(path):
            if _has_more(_INLINE_TEST, _tests_within(path, new or ""), _tests_within(path, old)):
                yield f"drops a test from {path}"
        elif new is None:
            yield f"removes {path}"
        elif not _is_test(now) or (_is_test(name_of(path)) and not _is_test(name_of(now))):
            yield f"moves {path} out of the tests"
        elif any(_is_a_test(path, parts[0]) for _, parts in self._contents(old).beyond(self._contents(new))):
            yield f"drops a test from {path}"
        elif suffix_of(path) == ".py" and _hides_a_test(self._contents(old), self._contents(new)):
            yield f"drops a test from {path} by binding its name again"


def _hides_a_test(old: Contents, new: Contents) -> bool:
    """Python runs only what a name stands for in the end."""
    tests = {key: parts for key, parts in old.by_key.items() if _is_a_test(old.path, parts[0])}
    if not tests:
        return False
    names = "|".join(sorted({re.escape(key[-1]) for key in tests}))
    rebinding = re.compile(rf"(?m)^[ \t]*(?:del\b.*\b(?:{names})\b|[\w.]*\b(?:{names})[ \t]*=(?!=))")
    is_redefined = any(len(new.by_key.get(key, ())) > len(parts) for key, parts in tests.items())
    return is_redefined or _has_more(rebinding, old.text, new.text)


def _has_more(pattern: re.Pattern[str], old: str | None, new: str | None) -> bool:
    return len(pattern.findall(new or "")) > len(pattern.findall(old or ""))


def _is_a_test(path: str, part: NamedPart) -> bool:
    if suffix_of(path) not in _NAMED_TESTS:
        return part.is_code
    return part.is_code and bool(
        re.search("^[Tt]est|Tests?(Case)?$" if part.kind is PartKind.TYPE else "^[Tt]est", part.key[-1])
    )


def _tests_within(path: str, text: str) -> str:
    """Rust keeps tests at the end of the file that they test, and Python in its docstrings."""
    if suffix_of(path) == ".rs":
        return (
            text[found.start() :].rstrip().removesuffix("}").rstrip() if (found := _INLINE_TESTS.search(text)) else ""
        )
    return "\n".join(re.findall(r"""(?m)^ *>>> .*(?:\n *(?!"{3}|'{3})\S.*)*""", text))


def _settings(path: str, text: str | None) -> Any:
    if name_of(path) == "setup.cfg":
        return re.findall(r"(?ms)^\[(?!metadata|options).*?(?=^\[|\Z)", text or "")
    if not (keys := _MANIFESTS.get(name_of(path))):
        return None
    try:
        parsed = json.loads(text or "{}") if path.endswith(".json") else tomllib.loads(text or "")
        parts = {key: parsed.get(key) or {} for key in keys}
        packaging = ("poetry", "uv", "setuptools")
        return parts | {"tool": {name: part for name, part in parts.get("tool", {}).items() if name not in packaging}}
    except (ValueError, AttributeError, RecursionError):
        return text
