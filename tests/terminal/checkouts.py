"""A small repository, and replies that change it."""

import os
import subprocess
import sys

from tests.projects.editing import change

SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": "TAX = 0.2\n\n\ndef total(prices):\n    return sum(prices)\n\n\ndef count(a):\n    return len(a)\n",
    "check.py": "from shop.cart import total\n\nassert total([1, 2]) == 3, f'The total is {total([1, 2])}'\n",
    "README.md": "Shop\n",
    ".gitignore": "*.log\n",
}
CHECK = f"{sys.executable} -B check.py"
BREAKS = change("shop/cart.py", "    return sum(prices)", "    return round(sum(prices) + 1, 2)")
REPAIRS = change("shop/cart.py", "sum(prices) + 1", "sum(prices)")
ROUNDS = change("shop/cart.py", "    return sum(prices)", "    return round(sum(prices), 2)")
ROUNDED = SHOP["shop/cart.py"].replace("sum(prices)", "round(sum(prices), 2)")
# No setting of the person who runs the tests reaches git.
GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
GIT |= {f"GIT_{who}_{what}": "tester" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def git(root, *arguments):
    done = subprocess.run(["git", *arguments], cwd=root, env=os.environ | GIT, capture_output=True, check=True)
    return done.stdout.decode()


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def repository(root, files=SHOP):
    write(root, files)
    git(root, "init", "--quiet", "--template=")
    git(root, "add", "--all")
    git(root, "-c", "gc.autoDetach=false", "commit", "--quiet", "--message=First")  # Git packs a large one now.
    return root


def contents(root, *, with_git=False):
    """Each file's bytes and mode, and each link's target."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if with_git or name != ".git"]
        for place in (root / folder / name for name in [*names, *folders]):
            if place.is_symlink():
                found[str(place.relative_to(root))] = os.readlink(place)
            elif place.is_file():
                found[str(place.relative_to(root))] = place.read_bytes(), place.stat().st_mode
    return found
