"""Real commits of a git repository, as a request and a model's reply."""

import re
import subprocess
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice

from tests.projects.editing import block

SOURCE = (".py", ".js", ".ts", ".go", ".rs", ".java")
MOST_FILES, MOST_LINES = 6, 200


class Repository:
    def __init__(self, path):
        self.path, self._blobs = path, {}

    def git(self, *arguments, **options):
        return subprocess.check_output(["git", "-C", self.path, *arguments], **options)

    def files(self, commit):
        rows = [row.split(maxsplit=3) for row in self.git("ls-tree", "-rz", commit).split(b"\0") if row]
        hashes = {path.decode(): sha for mode, _, sha, path in rows if mode.startswith(b"100")}
        new = list(set(hashes.values()) - self._blobs.keys())
        batch, at = self.git("cat-file", "--batch", input=b"".join(sha + b"\n" for sha in new)), 0
        for sha in new:
            start = batch.index(b"\n", at) + 1
            end = start + int(batch[at:start].split()[2])
            self._blobs[sha], at = batch[start:end], end + 1
        return {path: self._blobs[sha] for path, sha in hashes.items()}

    def commits(self, number, skip=0):
        """The newest that change a source file which was there, and are of a size that one reply could hold."""
        log = self.git("log", "--no-merges", "--no-renames", "--numstat", "-n2500", "--format=%x00%H%x01%B%x01")
        entries = (entry.split("\1") for entry in log.decode().split("\0")[1:])
        small = (Commit(self, sha, message.strip()) for sha, message, stat in entries if _is_small(stat))
        return list(islice((commit for commit in small if commit.sources), skip, skip + number))


def _is_source(path):
    return path.endswith(SOURCE) and not any(word in path.lower() for word in ("test", "spec"))


def _is_small(stat):
    rows = [line.split("\t") for line in stat.strip().splitlines()]
    if len(rows) > MOST_FILES or any(row[0] == "-" for row in rows) or not any(_is_source(row[2]) for row in rows):
        return False
    return sum(int(row[0]) + int(row[1]) for row in rows) <= MOST_LINES


@dataclass
class Commit:
    repository: Repository
    sha: str
    message: str

    @cached_property
    def before(self):
        return self.repository.files(f"{self.sha}^")

    @cached_property
    def after(self):
        return self.repository.files(self.sha)

    @cached_property
    def changed(self):
        return sorted(path for path in self.before | self.after if self.before.get(path) != self.after.get(path))

    @property
    def sources(self):
        return [path for path in self.changed if _is_source(path) and path in self.before and path in self.after]

    def _lines(self, path):
        return (files[path].decode().splitlines() for files in (self.before, self.after))

    def is_mapped_in(self, prompt):
        """Every source file that it changes is shown, or listed with its length."""
        for path in self.sources:
            folder, _, name = path.rpartition("/")
            listed = rf"(?m)^{re.escape(folder or '.')}/:.* {re.escape(name)} \d"
            if not (f"\n{path}\n" in prompt or re.search(listed, prompt)):
                return False
        return True

    def is_located_in(self, prompt):
        """Every change to its source is in lines that are shown, or in a range that is given as a likely place."""
        for path in self.sources:
            old, new = self._lines(path)
            leads = "".join(re.findall(rf"(?m)^{re.escape(path)}(?::| \(only lines)( .*)", prompt))
            spans = [(int(first), int(last)) for first, last in re.findall(r" (\d+)-(\d+)", leads)]
            spans += [(0, len(old))] if f"\n{path}\n```" in prompt else []
            for kind, start, stop, _, _ in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
                if kind != "equal" and not any(first - 1 <= start and stop <= last for first, last in spans):
                    return False
        return True

    @property
    def reply(self):
        parts = []
        for path in self.changed:
            if path not in self.after:
                parts.append(f"DELETE {path}\n")
            else:
                text = self._blocks(path) if self.before.get(path) else self.after[path].decode()
                parts.append(f"{path}\n`````\n{text}`````\n")
        return "\n".join(parts)

    def _blocks(self, path):
        """With as many lines around each change as make every SEARCH unique."""
        old, new = self._lines(path)
        matcher, text = SequenceMatcher(None, old, new, autojunk=False), "\n".join(old)
        for context in range(2, len(old) + 3):
            # The matcher's groups are trimmed in place.
            matcher.opcodes = None
            pairs = [
                ("\n".join(old[group[0][1] : group[-1][2]]), "\n".join(new[group[0][3] : group[-1][4]]))
                for group in matcher.get_grouped_opcodes(context)
            ]
            if all(text.count(search) == 1 for search, _ in pairs):
                return "".join(block(*pair) for pair in pairs)
        raise ValueError(f"No SEARCH is unique in {path}.")
