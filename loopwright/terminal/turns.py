"""Each git branch of a checkout has a conversation, whose turns are its changes and questions."""

import secrets
from typing import NamedTuple

from loopwright.checkout.git import branch_of
from loopwright.checkout.kept import recall, remember
from loopwright.checkout.sync import project_of
from loopwright.checkout.tree import Tree
from loopwright.client import Client
from loopwright.errors import WrongUse
from loopwright.runs import Generation


class Branch:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.name = branch_of(tree.root)[:1000] if tree.is_git else ""

    @property
    def conversation(self) -> str:
        """Its key on the server. No branch has a colon in its name."""
        return f"{self.name}:{recall(self._tree, f'conversation:{self.name}') or 'first'}"

    def start_afresh(self) -> None:
        remember(self._tree, f"conversation:{self.name}", secrets.token_hex(8))
        self.unfinished = None

    @property
    def unfinished(self) -> str | None:
        """The id of the last run that was started here, until it has been seen to its end."""
        return recall(self._tree, f"unfinished:{self.name}")

    @unfinished.setter
    def unfinished(self, run_id: str | None) -> None:
        remember(self._tree, f"unfinished:{self.name}", run_id)


class Change(NamedTuple):
    version: Generation
    is_undone: bool

    @property
    def title(self) -> str:
        return " ".join((self.version["prompt"] or self.version.title).strip().partition("\n")[0].split())


def changes_on(client: Client, tree: Tree) -> list[Change]:
    """What was asked for on this branch and approved, and each undo of that, newest first."""
    if not (project := project_of(client, tree)):
        return []
    branch, rows = Branch(tree).name, client.connection.rows(f"/api/projects/{project['id']}/versions")
    changes, undone, merged = [], set(), set()
    for row in reversed(list(rows)):
        # One that was tested again on newer files lives on in its merge.
        is_own = row["origin"] in ("generate", "iterate", "merge", "revert") and row["id"] not in merged
        merged.add(row["merged_from_generation_id"])
        if row["id"] not in undone:
            undone.add(row["reverts_generation_id"])
        if is_own and (row["git_branch"] or branch) == branch:
            changes.append(Change(Generation(client.connection, row), row["id"] in undone))
    return changes


def numbered(changes: list[Change], number: int) -> Change:
    if not changes:
        raise WrongUse("No change has been made on this branch yet.")
    if number > len(changes):
        raise WrongUse(f"`loopwright log` lists changes 1 to {len(changes)}, and none is number {number}.")
    return changes[number - 1]
