"""The design of a new project: what the model is asked for first, and how it is made safe to build from."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from pydantic import BaseModel, ConfigDict, Field

from projects.files.limits import BadFiles
from projects.files.paths import check_fit, clean_path, suffix_of

README = "README.md"
MAX_DESIGNED_FILES = 200
_BINARY = frozenset({".png", ".jpg", ".jpeg", ".gif", ".ico", ".webp", ".pdf", ".woff", ".woff2", ".jar", ".db"})
# This keeps a weak model that is held to a grammar from naming a file with a sentence. It is not checked: `tidy`
# judges the paths, and takes any that is safe.
_USUAL_PATH = (
    r"^(\.github/)?([a-z][a-z0-9_-]{0,19}/(\[\w{1,12}\]/)?){0,8}"
    r"(\w[\w-]{0,39}(\.[a-z]{1,9})?"
    r"\.(py|[mc]?[jt]sx?|go|mod|rs|java|kt|swift|rb|php|cs|csproj|c|h|cpp|dart|exs?|lua|sh|sql|tf|proto|gradle"
    r"|html|s?css|vue|svelte|json|ya?ml|toml|ini|xml|properties|txt|md)"
    r"|\.(gitignore|dockerignore|env\.example)|[A-Z][a-z]{1,8}file)$"
)


class Entity(BaseModel):
    name: str
    fields: list[str] = Field(default=[], description="Each as name: type.")


class PlannedFile(BaseModel):
    path: str = Field(description="Relative to the project's root.", json_schema_extra={"pattern": _USUAL_PATH})
    purpose: str = Field(default="", description="What it holds, with the names that other files use.")
    depends_on: list[str] = Field(default=[], description="The paths of the project's files that it imports.")


class Design(BaseModel):
    # Every part is asked for, and a design that has only its files is still used.
    model_config = ConfigDict(json_schema_extra={"required": ["summary", "tech_stack", "entities", "files"]})

    summary: str = ""
    tech_stack: str = ""
    entities: list[Entity] = []
    files: list[PlannedFile] = Field(min_length=1, max_length=MAX_DESIGNED_FILES)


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
    return design.model_copy(update={"files": files})


def _cycle(needs: dict[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return error.args[1]
    return []
