"""The design of a new project: what the model is asked for first, and how it is made safe to build from."""

import re
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from pydantic import BaseModel, ConfigDict, Field

from projects.files.limits import BadFiles
from projects.files.paths import check_fit, clean_path, name_of, suffix_of
from projects.models import MAX_COMMAND

README = "README.md"
MAX_DESIGNED_FILES = 200
_BINARY = frozenset({".png", ".jpg", ".jpeg", ".gif", ".ico", ".webp", ".pdf", ".woff", ".woff2", ".jar", ".db"})
# This keeps a weak model that is held to a grammar from naming a file with a sentence. It is not checked: `tidy`
# judges the paths, and takes any that is safe. llama.cpp's grammars have no \w.
_FOLDER = r"[.@]?[A-Za-z0-9_$\[(][A-Za-z0-9_.\[\]()-]{0,29}/"
_FILE = (
    r"[A-Za-z0-9_$\[+][A-Za-z0-9_.\[\]+-]{0,49}[.][A-Za-z][A-Za-z0-9]{0,13}|[.][A-Za-z][A-Za-z0-9_.-]{1,29}"
    r"|[A-Za-z]{2,13}file|[A-Z][A-Z-]{3,15}|gradlew|mvnw"
)
_USUAL_PATH = f"^({_FOLDER}){{0,10}}({_FILE}|{_FOLDER}[A-Za-z0-9_-]{{1,30}})$"
_MARKS_A_PACKAGE = re.compile(r"\W*$|.*\b(empty|marker|(marks?|makes?) .{0,40}\bpackage)\b|package init\w*\W*$", re.I)


class Entity(BaseModel):
    name: str
    fields: list[str] = Field(default=[], description="Each as name: type.")


class PlannedFile(BaseModel):
    path: str = Field(description="Relative to the project's root.", json_schema_extra={"pattern": _USUAL_PATH})
    purpose: str = Field(default="", description="What it holds, with the names that other files use.")
    depends_on: list[str] = Field(default=[], description="The paths of the project's files that it imports.")

    @property
    def is_empty(self) -> bool:
        return (
            name_of(self.path) == "__init__.py" and not self.depends_on and bool(_MARKS_A_PACKAGE.match(self.purpose))
        )


class Design(BaseModel):
    # Every part is asked for, and a design that has only its files is still used.
    model_config = ConfigDict(
        json_schema_extra={"required": ["summary", "tech_stack", "entities", "files", "test_command"]}
    )

    summary: str = ""
    tech_stack: str = ""
    entities: list[Entity] = []
    files: list[PlannedFile] = Field(min_length=1, max_length=MAX_DESIGNED_FILES)
    test_command: str = Field(default="", description="The shell command that runs its tests. Empty if it has none.")


def tidy(design: Design) -> Design:
    """The design with clean paths, each once, and dependencies that can be met in some order. Or BadFiles."""
    planned: dict[str, PlannedFile] = {}
    for file in design.files:
        if not file.path.strip().endswith("/"):
            path = clean_path(file.path.strip())
            if path.lower() != README.lower() and suffix_of(path) not in _BINARY:
                planned.setdefault(path, file)
    if not planned:
        raise BadFiles("The design has no source file.")
    check_fit([*planned, README], ())

    needs = {
        path: [known for name in file.depends_on if (known := name.strip().removeprefix("./")) in planned]
        for path, file in planned.items()
    }
    position = {path: number for number, path in enumerate(planned)}
    while cycle := _cycle(needs):
        # In a cycle each path is needed by the next. The file that is listed first goes without.
        needed, needing = min(pairwise(cycle), key=lambda edge: position[edge[1]])
        needs[needing].remove(needed)
    files = [
        PlannedFile(path=path, purpose=file.purpose, depends_on=list(dict.fromkeys(needs[path])))
        for path, file in planned.items()
    ]
    return design.model_copy(update={"files": files, "test_command": design.test_command.strip()[:MAX_COMMAND]})


def _cycle(needs: dict[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return error.args[1]
    return []
