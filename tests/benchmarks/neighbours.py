"""What one user's heavy work costs another, and the memory that it leaves behind."""

import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from statistics import median

from tests.benchmarks.replies import make_replies
from tests.benchmarks.rig import model_process, status_of
from tests.knowledge.files import serving
from tests.projects import client as projects
from tests.support import flows, planning, research
from tests.support.client import eventually
from tests.support.model_server import ModelServer
from tests.support.stories import answer

SECONDS = 6
MB = 2**20
SIGN_IN = "from web.accounts import actions; print(actions.sign_in_path(actions.ensure_user('hog')))"


@contextmanager
def repeating(*calls):
    """Each in a thread, over and over."""
    over = threading.Event()

    def repeat(call):
        while not over.is_set():
            call()

    with ThreadPoolExecutor(len(calls)) as pool:
        repeats = [pool.submit(repeat, call) for call in calls]
        try:
            yield
        finally:
            over.set()
    for each in repeats:
        each.result()


def noise_zip(files, megabytes, seed=0):
    rng = random.Random(seed)
    return projects.zipped({f"{n}.bin": rng.randbytes(megabytes * MB // files) for n in range(files)})


def import_and_delete(api, archive):
    api.delete(f"/api/projects/{projects.upload(api, archive)['id']}")


@contextmanager
def slow_site(hog):
    """14 URL sources from a site that drips"""
    over, batch = threading.Event(), research.new_batch(hog, {})

    def drip():
        while not over.wait(0.5):
            yield b"More words. "

    with serving() as site, ThreadPoolExecutor(14) as pool:
        for number in range(14):
            site.pages[f"/{number}"] = 200, {"Content-Type": "text/plain"}, drip()
            pool.submit(hog.http.post, f"/api/batches/{batch['id']}/sources", json={"url": f"{site.url}/{number}"})
        eventually(lambda: site.requests)
        yield
        over.set()


@contextmanager
def large_batch(hog):
    """six research sessions on a 20 MB batch"""
    texts = make_replies(20_000)
    batch = research.new_batch(hog, {f"Part {n}": "\n\n".join(texts[n::10]) for n in range(10)})
    plan = [{"step_id": n, "goal": texts[n][:60]} for n in range(1, 5)]
    body = {"batch_id": batch["id"], "question": "What?", "plan": plan}
    with repeating(*[lambda: hog.settle(hog.post("/api/research", body), "completed", wait=250)] * 6):
        yield


@contextmanager
def event_streams(hog):
    """300 SSE clients"""
    head = f"Host: localhost\r\nAuthorization: Bearer {hog.token}\r\nAccept: text/event-stream"
    request = f"GET /api/runs/{flows.start(hog, flows.straight(1))['id']}/events HTTP/1.1\r\n{head}\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(300):
            stream = stack.enter_context(socket.create_connection(("127.0.0.1", hog.http.base_url.port)))
            stream.sendall(request.encode())
            assert stream.recv(100).startswith(b"HTTP/1.1 200")
        yield


def long_line(hog):
    """a model that sends 50 MB in one line"""
    return repeating(lambda: flows.play(hog, flows.straight(1), model="anthropic:scripted"))


def imports(hog):
    """40 MB zips, imported and deleted"""
    archive = noise_zip(40, 40)
    return repeating(lambda: import_and_delete(hog, archive))


def large_file(hog):
    """a 195 MB file, imported and deleted"""
    archive = noise_zip(1, 195)
    return repeating(lambda: import_and_delete(hog, archive))


def large_table(hog):
    """a 60 MB CSV"""
    # Long rows: with its column names in each, the text must still fit in a source.
    notes = [text[:178] for text in make_replies(1000)]
    rows = "".join(f"{n},Customer {n % 9973},{notes[n % 1000]}\n" for n in range(300_000))
    table = f"id,who,note\n{rows}".encode()

    def upload():
        path = f"/api/batches/{research.new_batch(hog, {})['id']}"
        hog.post(f"{path}/sources", files={"file": ("orders.csv", table)})
        hog.delete(path)

    return repeating(upload)


@contextmanager
def table_views(hog):
    """three views at once of a 560 KB Markdown table"""
    rows = "".join("|" + "".join(f" v{row * column % 9973:04} |" for column in range(8)) + "\n" for row in range(8500))

    def view():
        session = flows.start(hog, flows.straight(1), cast={"b": "human"}, autoplay=True, wait=60)
        # A text that was seen before would not be parsed again.
        hog.post(f"/api/gates/{session['gate']['id']}", {"text": f"|{session['id']}{'|a' * 7}|\n{'|-' * 8}|\n{rows}"})
        assert "<td>v0007</td>" in hog.http.get(f"/sessions/{session['id']}").text

    with repeating(view, view, view):
        yield


LOADS = [slow_site, large_batch, event_streams, long_line, imports, large_file, large_table, table_views]


def probe(api):
    """The times of one request, and of a plan's four calls, taken in turn."""
    requests, plans, until = [], [], time.monotonic() + SECONDS
    while time.monotonic() < until or len(plans) < 5:
        for _ in range(3):
            started = time.monotonic()
            api.get("/api/runs?limit=1")
            requests.append(time.monotonic() - started)
        started = time.monotonic()
        plan = planning.start(api, search_memory=False, wait=250)
        plans.append(time.monotonic() - started)
        assert (plan["status"], plan["usage"]["calls"]) == ("completed", 4), plan
    return requests, plans


def neighbours(rig, options):
    model = ModelServer(record=False).start()
    model.script(answer)
    with model_process(0, 1, size=50 * MB) as long_lines, rig.fresh(model.url) as server:
        server.env |= {"ANTHROPIC_BASE_URL": long_lines, "LOOPWRIGHT_FETCH_ALLOW": "127.0.0.1"}
        hog, other = server.api(server.new_token("hog")), server.start().api()
        hog.http.get(server.run("shell", "--no-imports", "-c", SIGN_IN).stdout.strip())
        planning.start(other)  # Loads the provider's SDK.
        idle = list(map(median, probe(other)))
        yield f"idle: a request {idle[0] * 1000:.0f} ms, a plan {idle[1] * 1000:.0f} ms"
        for load in LOADS:
            if options.loads and load.__name__ not in options.loads:
                continue
            with load(hog):
                times = probe(other)
            request, plan = (
                f"{median(seconds) / usual:.1f}× (at most {max(seconds):.2f} s)"
                for seconds, usual in zip(times, idle, strict=True)
            )
            peak = max(status_of(process, "VmHWM") for process in server.processes) / 1024
            yield f"beside {load.__doc__}: a request {request}, a plan {plan}; {peak:.0f} MB at the peak so far"
    model.stop()


def memory(rig, options):
    with rig.fresh() as server:
        api, held = server.start().api(), {}
        archive = noise_zip(40, 40)
        for number in range(1, 25):
            import_and_delete(api, archive)
            if number in (2, 24):
                held[number] = status_of(server.processes[0], "VmRSS") / 1024
        peak = status_of(server.processes[0], "VmHWM") / 1024
        yield f"{held[2]:.0f} MB after 2 imports of 40 MB, {held[24]:.0f} MB after 24, {peak:.0f} MB at the peak"
