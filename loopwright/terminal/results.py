"""Hands over what a completed run made, if that is a document."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from loopwright.checkout.tree import Tree
from loopwright.errors import WrongUse
from loopwright.runs import Exported, Generation
from loopwright.terminal.screen import Screen


def check_output(path: Path | None, formats: tuple[str, ...], sources: Iterable[Path] = ()) -> None:
    """Before the work is done, not after."""
    if path is None:
        return
    if _format_of(path) not in formats:
        raise WrongUse(f"Cannot save this as {path.name}. Use {' or '.join(f'.{name}' for name in formats)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise WrongUse(f"{path} is a folder." if path.is_dir() else f"There is no folder {path.parent}.")
    if path.exists() and any(source.exists() and source.samefile(path) for source in sources):
        raise WrongUse(f"{path} is one of the sources, and would be overwritten.")


def files_of(tree: Tree) -> Iterator[Path]:
    yield from (tree.root / path for path in [*tree.tracked(), *tree.untracked()])


def deliver_document(screen: Screen, run: Exported | Generation, path: Path | None) -> dict[str, Any]:
    format = _format_of(path) if path else "md"
    data = f"{run.answer}\n".encode() if isinstance(run, Generation) else run.export(format)
    if path:
        path.write_bytes(data)
        screen.result(f"Saved {path}.")
        return {"output": str(path)}
    if not screen.as_json:
        screen.markdown(data.decode(), result=True)
    return {}


def _format_of(path: Path) -> str:
    return {"": "md", "txt": "md", "markdown": "md", "htm": "html"}.get(suffix := path.suffix[1:].lower(), suffix)
