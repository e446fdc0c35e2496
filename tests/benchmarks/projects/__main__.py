"""The installed django package as a project, through a real server: `python -m tests.benchmarks.projects`.

With `--limits`, also an archive of 20,000 files and 200 MB.
"""

import argparse
import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import django

from projects.code.facts import facts_of
from projects.context.selection import select_context
from tests.benchmarks.projects.requests import HELD_OUT, TUNING
from tests.projects.client import PLAIN, create, files, iterate, upload, zipped
from tests.projects.editing import change, snapshot, whole
from tests.support.deployment import Deployment
from tests.support.model_server import ModelServer

ROOM = 23_000  # About what a 32,000-token context leaves for files.


@contextmanager
def timed(label, server=None):
    """Processor time says what the wall clock cannot on a busy machine."""
    processor = (lambda: sum(map(int, proc(server, "stat").split()[13:15])) / 100) if server else time.process_time
    start, used = time.perf_counter(), processor()
    yield
    print(f"{label}: {time.perf_counter() - start:.1f} s ({processor() - used:.1f} s of processor time)")


def proc(server, name):
    return Path(f"/proc/{server.processes[0].pid}/{name}").read_text()


def django_files():
    root = Path(django.__file__).parent
    paths = [path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(root.parent).as_posix(): path.read_bytes() for path in paths}


def database_bytes(server):
    with closing(sqlite3.connect(server.home / "loopwright.sqlite3")) as database:
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def peak_megabytes(server):
    return int(proc(server, "status").partition("VmHWM:")[2].split()[0]) // 1024


def measure_storage(server, model, parent):
    api, sizes, times = server.api(), [], []
    for number, request in enumerate(list(TUNING)[:10], 1):
        model.reply(
            change(
                "django/__init__.py",
                "    from django.apps import apps",
                f"    from django.apps import apps  # {number}",
            )
        )
        before, start = database_bytes(server), time.perf_counter()
        iterate(api, parent, request)
        times.append(time.perf_counter() - start)
        sizes.append((database_bytes(server) - before) / 1024)
    print(f"A one-line iteration, 10 times: median {statistics.median(sizes):.0f} KB, most {max(sizes):.0f} KB")
    print(f"  from request to version, with an instant model: median {statistics.median(times):.2f} s")


def measure_ranking(api, model, parent, label, requests):
    missed = []
    for request, path in requests.items():
        model.reply(whole("note.txt", "x\n"))
        (context,) = api.events(iterate(api, parent, request, model=PLAIN), "context_selected")
        if f"django/{path}" not in context["whole"]:
            part = next((kind for kind in ("excerpted", "outlined") if f"django/{path}" in context[kind]), "absent")
            missed.append(f"{path} ({part})")
    print(f"Right file shown whole at 32k, {label}: {len(requests) - len(missed)} of {len(requests)}. Missed: {missed}")


def measure_selection(contents):
    project, times = snapshot(contents), []
    with timed("Indexing"):
        facts_of(project)
    for request in TUNING | HELD_OUT:
        start = time.perf_counter()
        select_context(project, request, ROOM)
        times.append(time.perf_counter() - start)
    print(f"Choosing context once indexed: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


def measure_limits(server):
    rng = random.Random(0)
    code = "".join(f"def f{n}(x):\n    return x + {n}\n\n" for n in range(40)).encode()
    contents = {f"src/p{n % 200}/m{n}.py": b"# %d\n%b" % (n, code) for n in range(10_000)}
    contents |= {f"assets/a{n % 200}/{n}.bin": b"\0" + rng.randbytes(19_800) for n in range(10_000)}
    archive = zipped(contents)
    with timed(f"Import of {len(contents):,} files, {sum(map(len, contents.values())) / 2**20:.0f} MB", server):
        project = upload(server.api(), archive)
    print(f"  the server's peak memory: {peak_megabytes(server)} MB")
    assert files(server.api(), {"id": project["active_generation_id"]}) == contents


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limits", action="store_true")
    options = parser.parse_args()
    contents, model = django_files(), ModelServer().start()
    print(f"Django {django.__version__}: {len(contents):,} files, {sum(map(len, contents.values())) / 2**20:.0f} MB")
    with tempfile.TemporaryDirectory() as home:
        server = Deployment(home, "", model.url)
        server.token = server.new_token("benchmark")
        api, archive = server.start().api(), zipped(contents)
        try:
            create(api, {"a.txt": ""})
            with timed("Import, with review and indexing", server):
                parent = {"id": upload(api, archive, keep_root="true")["active_generation_id"]}
            assert files(api, parent) == contents
            measure_storage(server, model, parent)
            measure_ranking(api, model, parent, "tuning", TUNING)
            measure_ranking(api, model, parent, "held out", HELD_OUT)
            print(f"The server's peak memory: {peak_megabytes(server)} MB")
            if options.limits:
                measure_limits(server)
        finally:
            server.kill()
            model.stop()
    measure_selection(contents)


if __name__ == "__main__":
    main()
