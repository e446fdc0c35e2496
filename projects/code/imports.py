"""What a file imports, and which of the project's files that is."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from projects.code.grammars import Parsed, language_of, line_of, text_of
from projects.files.paths import folders_of, name_of, stem_of, suffix_of

if TYPE_CHECKING:
    from tree_sitter import Node

_QUERIES = {
    "python": "[(import_statement) (import_from_statement)] @found",
    "javascript": """
        (import_statement source: (string) @found) (export_statement source: (string) @found)
        (call_expression function: [(import) (identifier)] arguments: (arguments . (string) @found .))
    """,
    "go": "(import_spec path: (_) @found)",
    "java": "(import_declaration) @found",
    "rust": "(source_file (mod_item !body) @found)",
}
_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".json", ".vue", ".svelte")
_PYTHON_SUFFIXES = (".py", ".pyi", ".pyx", ".so", ".pyd")
# With one of these, a package can have names that its text does not show.
_ANY_NAME = (
    r"import \*|globals\(\)|sys\.modules|(?m:^(?:def |from .*)?__getattr__\b|^\s+def __getattr__\(\s*\w+[^,)]*\))"
)
# What a build makes is not in the project, and that is no fault.
_BUILT = re.compile(r"(^|/)(node_modules|dist|build|\.next|_*generated_*|\$types|\+types)(/|$)|_pb2|\b_version$")


class Import(NamedTuple):
    module: str
    line: int
    names: tuple[str, ...] = ()
    optional: bool = False  # Tried, with a fallback if it is not there.

    @property
    def last_names(self) -> tuple[str, ...]:
        """A file that it leads to is called by one of these."""
        return (*re.split("[./]", self.module)[-2:], *self.names)


class Resolved(NamedTuple):
    paths: list[str]
    missing: list[str]  # Modules that should be the project's own, and are not there.


def imports(source: Parsed) -> list[Import]:
    found = []
    for node in source.find(_QUERIES[source.family]) if source.family in _QUERIES else ():
        for module, names in _modules(source.family, node):
            found.append(Import(module, line_of(node), names, _is_tried(node)))
    return found


def _modules(family: str, node: Node) -> Iterator[tuple[str, tuple[str, ...]]]:
    if family == "python":
        names = [text_of(name.child_by_field_name("name") or name) for name in node.children_by_field_name("name")]
        if node.type == "import_statement":
            yield from ((name, ()) for name in names)
        else:
            yield text_of(node.child_by_field_name("module_name")), tuple(names)
    elif family == "java":
        yield re.sub(r"^import\s+(static\s+)?|[\s;]", "", text_of(node)), ()
    elif family == "rust":
        if not re.search(r"\bpath\b", text_of(node.prev_named_sibling)):
            yield text_of(node.child_by_field_name("name")).removeprefix("r#"), ()
    else:
        call = node.parent.parent if node.parent and node.parent.type == "arguments" else None
        if call is None or text_of(call.child_by_field_name("function")) in ("require", "import"):
            yield text_of(node)[1:-1], ()


def _is_tried(node: Node) -> bool:
    parent = node.parent
    while parent and parent.type != "try_statement":
        parent = parent.parent
    return parent is not None


def read_to_resolve(paths: Iterable[str]) -> list[str]:
    """The only files whose text a Resolver may read."""
    return [path for path in paths if path.endswith(("__init__.py", "go.mod")) or "requirements" in path]


class Resolver:
    """Resolves imports among a project's paths. `read` gives a file's text."""

    def __init__(self, paths: Collection[str], read: Callable[[str], str]) -> None:
        self._paths = paths
        self._read = read
        self._roots: dict[str, list[str]] = {}  # Where Python looks, from each folder.
        self._modules: dict[tuple[str, ...], Resolved] = {}  # Many files import the same.

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        """Each folder, with the files directly in it."""
        folders: dict[str, list[str]] = {}
        for path in self._paths:
            folders.setdefault(path.rpartition("/")[0], []).append(path)
        return {above: [] for folder in folders for above in folders_of(folder)} | folders

    def resolve(self, path: str, item: Import) -> Resolved:
        by_language = {"python": self._python, "go": self._go, "java": self._java, "rust": self._rust}
        resolved = by_language.get(language_of(path) or "", self._script)(path, item)
        return Resolved(resolved.paths, []) if item.optional or _BUILT.search(item.module) else resolved

    def _first(self, *candidates: str) -> list[str]:
        return [candidate for candidate in candidates if candidate in self._paths][:1]

    def _python(self, path: str, item: Import) -> Resolved:
        dotted = item.module.lstrip(".")
        top = dotted.partition(".")[0]
        if level := len(item.module) - len(dotted):
            root = posixpath.normpath(posixpath.join(posixpath.dirname(path), *[".."] * (level - 1)))
            if root.startswith(".."):
                return Resolved([], [])
            return self._python_module("" if root == "." else root, dotted, item)
        if top in sys.stdlib_module_names:
            return Resolved([], [])
        # Python looks beside a package, never inside one: there, `import redis` is not the sibling redis.py.
        if (roots := self._roots.get(folder := path.rpartition("/")[0])) is None:
            beside = [f for f in reversed(list(folders_of(path))) if f"{f}/__init__.py" not in self._paths]
            roots = self._roots[folder] = [*beside, "", "src"]
        results = [self._python_module(root, dotted, item) for root in roots if self._is_own(root, top, path)]
        return min(results, key=lambda result: len(result.missing), default=Resolved([], []))

    def _is_own(self, root: str, top: str, importer: str) -> bool:
        base = posixpath.join(root, top)
        if f"{base}/__init__.py" in self._paths:
            return True
        if f"{base}.py" in self._paths:
            return f"{base}.py" != importer
        # A plain folder named after a library, such as alembic/, hides nothing: the installed package wins.
        return base in self._python_folders and not re.search(rf"(?i)\b{re.escape(top)}\b", self._requirements)

    @cached_property
    def _python_folders(self) -> set[str]:
        folders = {folder for path in self._paths if path.endswith(".py") for folder in folders_of(path)}
        return {folder for folder in folders if name_of(folder) not in ("alembic", "docker", "google", "azure")}

    @cached_property
    def _requirements(self) -> str:
        lists = [path for path in self._paths if re.search(r"requirements[^/]*\.txt$", path)]
        return "\n".join(map(self._read, lists[:20]))

    def _python_module(self, root: str, dotted: str, item: Import) -> Resolved:
        if (key := (root, item.module, *item.names)) not in self._modules:
            self._modules[key] = self._find_module(root, dotted, item)
        return self._modules[key]

    def _find_module(self, root: str, dotted: str, item: Import) -> Resolved:
        base = posixpath.join(root, *dotted.split(".")).rstrip("/")
        if dotted and (module := self._first(*(base + suffix for suffix in _PYTHON_SUFFIXES))):
            return Resolved(module, [])
        if base and base not in self._folders:
            return Resolved([], [item.module])
        paths = self._first(posixpath.join(base, "__init__.py"))
        package = self._read(paths[0]) if paths and item.names else ""
        missing = []
        for name in item.names:
            inner = posixpath.join(base, name)
            if module := self._first(*(inner + suffix for suffix in _PYTHON_SUFFIXES), f"{inner}/__init__.py"):
                paths += module
            elif inner not in self._folders and not re.search(rf"\b{re.escape(name)}\b|{_ANY_NAME}", package):
                missing.append(f"{item.module}{'.' if dotted else ''}{name}")
        return Resolved(paths, [name for name in missing if not _BUILT.search(name) and not name.endswith("__")])

    def _script(self, path: str, item: Import) -> Resolved:
        module = item.module.partition("?")[0]
        relative = re.match(r"\.\.?(/|$)", module)
        if relative:
            base = posixpath.normpath(posixpath.join(posixpath.dirname(path), module))
        elif module.startswith(("@/", "~/")):
            base = f"src/{module[2:]}" if "src" in self._folders else module[2:]
        else:
            return Resolved([], [])
        # TypeScript imports a .ts file by the name of its output.
        stems = (base, re.sub(r"\.[mc]?jsx?$", "", base), posixpath.normpath(f"{base}/index"))
        found = self._first(base, *(stem + suffix for stem in stems for suffix in _SCRIPT_SUFFIXES))
        found = found or self._first(posixpath.normpath(f"{base}/package.json"))
        if not found and (served := f"/{base}".rpartition("/static/"))[1]:
            # A web framework serves the static folders of all its apps as one.
            found = self._first(*(f"{folder}/{served[2]}" for folder in self._static_folders))
        return Resolved(found, [item.module] if relative and not found and not base.startswith("..") else [])

    @cached_property
    def _static_folders(self) -> list[str]:
        return [folder for folder in self._folders if name_of(folder) == "static"]

    @cached_property
    def _go_modules(self) -> list[tuple[str, str]]:
        modules = [
            (found[1], posixpath.dirname(path))
            for path in self._paths
            if name_of(path) == "go.mod" and (found := re.search(r'(?m)^module\s+"?([^\s"]+)', self._read(path)))
        ]
        return sorted(modules, key=lambda module: -len(module[0]))

    def _go(self, path: str, item: Import) -> Resolved:
        for module, root in self._go_modules:
            if f"{item.module}/".startswith(f"{module}/"):
                folder = (root + item.module[len(module) :]).strip("/")
                found = [file for file in self._folders.get(folder, ()) if suffix_of(file) == ".go"]
                return Resolved(found, [] if found else [item.module])
        return Resolved([], [])

    @cached_property
    def _java_packages(self) -> dict[str, dict[str, str]]:
        packages: dict[str, dict[str, str]] = {}
        for path in self._paths:
            if suffix_of(path) in (".java", ".kt", ".scala", ".groovy"):
                folder = re.sub(r"^(.*?/)?(src/\w+/(java|kotlin|scala|groovy)|src)/", "", posixpath.dirname(path))
                packages.setdefault(folder.replace("/", "."), {})[stem_of(path)] = path
        return packages

    def _java(self, path: str, item: Import) -> Resolved:
        if not (found := re.match(r"((?:[a-z_]\w*\.)+)([A-Z]\w*)", item.module)):
            return Resolved([], [])
        package, name = found[1][:-1], found[2]
        if file := self._java_packages.get(package, {}).get(name):
            return Resolved([file], [])
        own = any(f"{package}.".startswith(f"{known}.") for known in self._java_packages if "." in known)
        return Resolved([], [item.module] if own and name not in ("R", "BuildConfig") else [])

    def _rust(self, path: str, item: Import) -> Resolved:
        # A crate's root and a mod.rs keep their modules beside them; any other file, in a folder of its name.
        bases = [posixpath.join(folder, item.module) for folder in (path[:-3], posixpath.dirname(path))]
        found = self._first(*(base + ending for base in bases for ending in (".rs", "/mod.rs")))
        return Resolved(found, [] if found else [item.module])
