"""Whether a repair makes the checks ask for less, in place of making the code do more."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from projects.code.outline import definitions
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
    | pom\.xml | [^/]+\.gradle(\.kts)? | \.npmrc | \.cargo/config(\.toml)? | \.pre-commit-config\.yaml
    )""",
    re.VERBOSE,
)
# In these, a repair may well add a dependency. Only the named parts say how the project is checked.
_MANIFESTS = {
    "package.json": ("scripts", "jest", "mocha", "ava", "c8", "nyc", "eslintConfig"),
    "composer.json": ("scripts",),
    "deno.json": ("tasks", "test", "lint", "exclude"),
    "pyproject.toml": ("tool",),
    "Cargo.toml": ("test", "lib", "profile", "lints", "workspace"),
}
_SKIP = re.compile(
    r"\b(?:skip(?:if|If|Unless|Test)?|SkipTest|xfail|importorskip|expectedFailure|x(?:it|test|describe)|f(?:it|describe)"
    r"|Skip(?:f|Now)?|markTestSkipped|assume(?:True|False)|load_tests|pytestmark|__test__|TestMain)\b"
    r"|\.(?:only|todo|failing)\b|@(?:Disabled|Ignore)|#\[(?:ignore|should_panic)|//go:build|\b_?[eE]xit\("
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


def weakenings(before: Snapshot, after: Snapshot, command: str) -> list[Loss]:
    """`before` failed the checks, and `after` is its repair. Empty if they still ask for all that they did."""
    scripts = files_run_by(command, before)
    found = []
    for path in sorted({*before, *after}):
        if before.entries.get(path) != after.entries.get(path):
            old, new = (_text(files, path) for files in (before, after))
            if how := next(_ways(path, old, new, scripts), None):
                found.append(Loss(path, "checks", [], f"The repair weakens the checks: it {how}."))
    return found


def _text(files: Snapshot, path: str) -> str | None:
    if path not in files:
        return None
    text = files.read(path).text
    return files.entries[path].sha256 if text is None else text


def _ways(path: str, old: str | None, new: str | None, scripts: set[str]) -> Iterator[str]:
    if _CONFIGURATION.fullmatch(path) or _settings(path, old) != _settings(path, new):
        yield f"changes their configuration in {path}"
    if is_test(path) or _OTHER_TEST.search(path):
        if new is None:
            yield f"removes {path}"
        if _has_more(_SKIP, old, new):
            yield f"adds a skip to {path}"
        if old is not None and not _only_adds_tests(path, old, new or ""):
            yield f"edits a test in {path}"
    elif path in scripts and name_of(path) not in _MANIFESTS:
        yield f"changes {path}, which the check command runs"
    elif old and _tests_within(path, old) not in _tests_within(path, new or ""):
        yield f"edits a test in {path}"
    if _has_more(_SILENCER, old, new):
        yield f"silences a checker in {path}"


def _has_more(pattern: re.Pattern[str], old: str | None, new: str | None) -> bool:
    return len(pattern.findall(new or "")) > len(pattern.findall(old or ""))


def _only_adds_tests(path: str, old: str, new: str) -> bool:
    """Even an added line can disarm a test, as an early `return` does, so only whole new definitions pass."""
    known = {item.name for item in definitions(path, old)}
    fresh = [
        item
        for item in definitions(path, new)
        if item.name not in known and item.short_name.lower().startswith("test") and not item.is_value
    ]
    numbers = {number for item in fresh for number in range(item.first_line, item.last_line + 1)}
    rest = [line for number, line in enumerate(new.split("\n"), 1) if number not in numbers and line.strip()]
    return rest == [line for line in old.split("\n") if line.strip()]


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
