"""Packages that have no wheel for some platforms, and what is lost without each. The installer imports this too."""

import platform
from importlib.util import find_spec

_GRAMMARS = ("c", "c-sharp", "cpp", "go", "java", "javascript", "php", "python", "ruby", "rust", "typescript")

LOSSES = {
    "duckdb": "models can read sheets, but cannot run queries on them",
    "mistralrs": "local: models cannot run. Set LOOPWRIGHT_MODELS to another model, such as ollama:NAME or openai:NAME",
    "onnxruntime": "search by meaning needs a provider. Set LOOPWRIGHT_EMBEDDINGS to its model, or to off",
    "psycopg-binary": "PostgreSQL works only if its client library, libpq, is installed",
    "sentencex": "a cited sentence may end early, at an abbreviation",
    **dict.fromkeys(
        ("tree-sitter", *(f"tree-sitter-{name}" for name in _GRAMMARS)),
        "code in those languages gets rougher outlines and fewer checks",
    ),
}


def this_platform() -> str:
    return f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"


def is_installed(package: str) -> bool:
    return find_spec(package.replace("-", "_")) is not None


def lacking(*packages: str) -> str:
    """Of packages that cost the same."""
    verb = "is" if len(packages) == 1 else "are"
    return f"{', '.join(packages)} {verb} not installed for {this_platform()}, so {LOSSES[packages[0]]}."


def notices() -> list[str]:
    """A sentence for each feature that this install lacks."""
    missing: dict[str, list[str]] = {}
    for package, loss in LOSSES.items():
        if not is_installed(package):
            missing.setdefault(loss, []).append(package)
    return [lacking(*packages) for packages in missing.values()]
