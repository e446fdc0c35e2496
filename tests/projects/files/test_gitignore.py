"""An import keeps the files that git would."""

import random
import subprocess

import pytest

from projects.files.archive import read_texts

NAMES = ["a", "b", "ab", "a.py", "b.txt", "build", "é", "a b", "#a", "!a", "[a]", "A", "a ", "1", "-"]
GLOBS = ["*", "*", "**", "**", "***", "?", "??", "*.py", "a*", "*b*", "*a*.*", "[ab]", "[!a]", "[^a-b]*", "[a", "[]a]"]
GLOBS += ["[[:digit:]]", "[[:upper:]-]", "[[:no:]]", "[b-a]", "\\#a", "\\!a", "\\[a]", "a\\ ", "a\\", "*.t?t", ""]


def random_project(rng):
    paths = {"/".join(rng.choices(NAMES, k=rng.randint(1, 4))) for _ in range(25)}
    files = {path: "" for path in sorted(paths) if not any(other.startswith(f"{path}/") for other in paths)}

    def rule():
        body = "/".join(rng.choice(rng.choice([NAMES, GLOBS])) for _ in range(rng.choice([1, 1, 1, 2, 2, 3])))
        return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + body + rng.choice(["", "", "/", "  ", "\r"])

    for folder in ["", *(path[: path.find("/") + 1] for path in rng.sample(list(files), 2))]:
        files[f"{folder}.gitignore"] = "\n".join(rule() for _ in range(rng.randint(1, 6)))
    return files


def assert_agreement(projects, root):
    files = {f"{number}/{path}": text for number, project in enumerate(projects) for path, text in project.items()}
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    command = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    tracked = set(subprocess.run(command, cwd=root, check=True, capture_output=True).stdout.decode().split("\0")[:-1])
    differing = sorted(set(read_texts(files).files) ^ tracked)
    assert not differing, (differing[0], projects[int(differing[0].partition("/")[0])])
    return len(tracked) / len(files)


def test_random_rules(tmp_path):
    rng = random.Random(1)
    assert 0.3 < assert_agreement([random_project(rng) for _ in range(150)], tmp_path) < 0.9


@pytest.mark.parametrize("rules", ["*\n!*/\n!*.py\n", "build/**\n!build/keep.txt\n", "build/\n!build/keep.txt\n"])
def test_usual_idioms(tmp_path, rules):
    paths = ["a.py", "a.txt", "src/deep/b.py", "src/c.txt", "build/keep.txt", "build/d/e.py"]
    assert assert_agreement([dict.fromkeys(paths, "") | {".gitignore": rules}], tmp_path) < 1


def test_two_stars_beside_a_letter_are_one():
    """As git's manual says, and git 2.56 does. Git 2.39 lets them cross folders."""
    paths = ["foobar", "foo/bar", "foo/x/bar", "foox/bar", "foox/y/bar"]
    kept = read_texts(dict.fromkeys(paths, "") | {".gitignore": "foo**/bar\n"}).files
    assert set(kept) == {".gitignore", "foobar", "foo/x/bar", "foox/y/bar"}
