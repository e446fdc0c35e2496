"""Tests use a real database, real sockets and a real browser. Only the model is scripted.

`local_api` and `user` work in this process, in a transaction that is rolled back: use them where no run needs playing.
`api` is a new user on a server that all tests share, and `deploy()` starts one that a test may kill or configure. This
process is set up on the shared server's database, so a test can also read rows, or call an action to inject a fault.
"""

import hashlib
import os
import secrets
import shutil
import sys
import tempfile
import time
from pathlib import Path

import django.conf
import pytest
from filelock import FileLock
from hypothesis import settings as hypothesis_settings

from tests.knowledge.files import serving
from tests.support.client import Api
from tests.support.deployment import ROOT, Deployment, settings_for
from tests.support.model_server import ModelServer
from tests.support.servers.databases import create_database, drop_database, new_database_url

SCRATCH = Path(tempfile.mkdtemp(prefix="loopwright-tests-"))
SHARED_DATABASE = new_database_url()

# The tests start hundreds of processes, and each would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ |= settings_for(SCRATCH / "shared", SHARED_DATABASE)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright leaves an event loop running in the test's thread.
assert not django.conf.settings.configured, "Unset DJANGO_SETTINGS_MODULE: the tests would use its database."
django.setup()
# pytest-django would load it in xdist's workers before each has chosen its own database.
del os.environ["DJANGO_SETTINGS_MODULE"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        # It reaches no database, or spends its time in the real starter model or in drawing pages.
        if "template" not in item.fixturenames or "starter" in item.nodeid or "page" in item.fixturenames:
            item.add_marker("once")
        if item.nodeid.startswith("tests/browser/") or "starter" in item.nodeid or "storm" in item.nodeid:
            item.add_marker("slow")
    # The storms are the longest, and would otherwise be left to one process at the end.
    items.sort(key=lambda item: not item.nodeid.startswith("tests/crash/"))
    # A test whose file is named on the command line always runs.
    named = {Path(argument.partition("::")[0]).resolve() for argument in config.args}
    if not config.getoption("--all"):
        left_out = {item for item in items if item.get_closest_marker("slow") and item.path not in named}
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Tests spend part of their time waiting."""
    return (os.cpu_count() or 1) + 1


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Also storms, browsers, real models and the long walks.")
    parser.addoption("--storm-kills", type=int, default=10, help="How many processes each storm kills, at least.")
    parser.addoption("--storm-seed", type=int, default=1, help="Picks a storm's faults.")
    parser.addoption("--children", type=int, default=60, help="How many children a parent has while it is killed.")


def pytest_sessionfinish(session):
    shutil.rmtree(SCRATCH, ignore_errors=True)
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("TEST_FAIL_ON_SKIP") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared_model():
    model = ModelServer()
    model.start()
    yield model
    model.stop()


@pytest.fixture
def model(shared_model):
    shared_model.reset()
    yield shared_model
    shared_model.reset()


@pytest.fixture(scope="session")
def template(shared_model, pytestconfig):
    """A migrated database with one user, `tester`."""
    deployment = Deployment(SCRATCH / "template", new_database_url(), shared_model.url)
    create_database(deployment.database_url)
    if deployment.database_url:
        deployment.token = deployment.new_token("tester")
    else:
        deployment.token = _migrate_or_copy(deployment, pytestconfig.cache.mkdir("templates"))
    yield deployment
    drop_database(deployment.database_url)


def _migrate_or_copy(deployment, cache):
    """SQLite's template is kept for as long as no migration or pin changes. Gives its token."""
    inputs = [*sorted(ROOT.glob("*/migrations/0*.py")), ROOT / "requirements.txt"]
    kept = cache / hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:16]
    with FileLock(cache / "lock"):
        if not (kept / "token").exists():
            token = deployment.new_token("tester")
            shutil.copytree(deployment.home, kept, dirs_exist_ok=True)
            (kept / "token").write_text(token)
    shutil.copytree(kept, deployment.home, dirs_exist_ok=True)
    return (kept / "token").read_text()


@pytest.fixture(scope="session")
def shared(template, shared_model):
    """The deployment whose database this process uses, not yet started."""
    from django.conf import settings
    from django.db import connection

    deployment = Deployment(
        SCRATCH / "shared", SHARED_DATABASE, shared_model.url, LOOPWRIGHT_SECRET_KEY=settings.SECRET_KEY
    )
    deployment.copy_data(template)
    yield deployment
    connection.close()
    drop_database(SHARED_DATABASE)


@pytest.fixture(scope="session")
def django_db_setup(shared):
    """In place of pytest-django's own database, which it would migrate anew."""


@pytest.fixture(scope="session")
def server(shared, django_db_blocker):
    with django_db_blocker.unblock():
        yield shared.start()
    shared.kill()


@pytest.fixture
def new_local_api(db):
    """As `new_api`, in this process."""
    from tests.support.in_process import in_process_api
    from web.accounts.actions import create_token, ensure_user

    def make():
        user = ensure_user(f"user-{secrets.token_hex(4)}")
        api = in_process_api(create_token(user=user))
        api.user = user
        return api

    return make


@pytest.fixture
def local_api(new_local_api):
    return new_local_api()


@pytest.fixture
def user(local_api):
    return local_api.user


def cancel_what_is_at_work(server):
    """A run that went on would take the next test's scripted replies."""
    from engine.models import BUSY, Run
    from web.accounts.actions import create_token

    while run := Run.objects.filter(status__in=BUSY, owner__is_active=True).first():
        # A parent would go on from its child's end.
        while run.awaited and run.parent.status in (*BUSY, "waiting"):
            run = run.parent
        # The server drops the run's calls at once. Of a cancel made in this process it would hear a second later.
        with server.api(create_token(user=run.owner)).http as http:
            answer = http.post(f"/api/runs/{run.id}/control", json={"action": "cancel"})
        assert answer.status_code in (200, 404, 409), answer.text
        time.sleep(0.3)  # For a call that was on its way to the model.


@pytest.fixture
def new_api(server, model):
    """Makes a user and gives their client, with the user's row as `.user`."""
    from web.accounts.actions import create_token, ensure_user

    clients, logged = [], len(server.output)

    def make():
        user = ensure_user(f"user-{secrets.token_hex(4)}")
        clients.append(Api(server.url, create_token(user=user)))
        clients[-1].user = user
        return clients[-1]

    yield make
    cancel_what_is_at_work(server)
    for client in clients:
        client.http.close()
    print(server.output[logged:])


@pytest.fixture
def api(new_api):
    return new_api()


@pytest.fixture
def outsider(new_api):
    return new_api()


@pytest.fixture
def deploy(template, model, tmp_path, request):
    """`deploy(**variables)` starts a server of the test's own, whose `.api()` is the user `tester`.

    With `start=False` it is left for the test to start, and with `empty=True` it has no tables yet.
    """
    deployments = []

    def make(*, start=True, empty=False, **variables):
        # A scaled deployment waits out a dead worker's lease.
        variables = {"LOOPWRIGHT_LEASE_SECONDS": 4} | variables
        deployment = Deployment(tmp_path / f"home-{len(deployments)}", new_database_url(), model.url, **variables)
        deployment.forks = not request.node.get_closest_marker("real_start")
        deployments.append(deployment)
        if empty:
            create_database(deployment.database_url)
        else:
            deployment.copy_data(template)
        return deployment.start() if start else deployment

    yield make
    for deployment in deployments:
        deployment.kill()
        drop_database(deployment.database_url)
        print(deployment.output)


@pytest.fixture
def site():
    with serving() as site:
        yield site
