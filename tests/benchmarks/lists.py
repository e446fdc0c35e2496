"""Times Home, search and every list, as a page and in the API, for a user with 200 runs and with 2,000.

    python -m tests.benchmarks.lists [--runs N…] [--only WORD]

One run of each kind is played on a real server, given texts of a usual length, and copied. Requests are then made to
Django in this process, so that their queries can be counted. It uses SQLite, or the PostgreSQL of TEST_DATABASE_URL.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from itertools import count

import django

from tests.support.client import Api
from tests.support.deployment import Deployment, settings_for
from tests.support.model_server import ModelServer
from tests.support.servers.databases import create_database, drop_database, new_database_url

REPEATS, TEXT_WORDS = 5, 500
WORDS = ["the", "plan", "should", "keep", "every", "finished", "step", "while", "reviewers", "argue", "über", "cost"]
SEARCHES = ("reviewers", "zebra", "ñandú", "finished+plan+zebra")
_numbers = count(10**6)


def play_one_of_each(api, model):
    """Gives the rows that all else of the user's hangs from."""
    from django.apps import apps
    from django.db.models import Value
    from django.db.models.functions import Concat

    from engine.models import Artifact, StepExecutionLog
    from tests.support import flows, planning
    from tests.support.routes import Belongings

    Belongings(api, model)
    flows.play(api, flows.straight(10))
    planning.start(api)
    more = Value(" " + " ".join(random.Random(0).choices(WORDS, k=TEXT_WORDS)))
    StepExecutionLog.objects.filter(kind="message").update(output=Concat("output", more))
    Artifact.objects.update(content=Concat("content", more))
    names = ("engine.Run", "projects.Project", "research.Batch", "flows.Flow", "planning.Note")
    return [apps.get_model(name).objects.filter(owner=api.user) for name in names]


def rows_under(tops):
    """By model, the rows that would be deleted with these."""
    found = {rows.model: {row.pk: row for row in rows} for rows in tops}
    waiting = list(found)
    while waiting:
        model = waiting.pop()
        for relation in model._meta.get_fields(include_hidden=True):
            below = relation.related_model
            if relation.concrete or not (relation.one_to_many or relation.one_to_one) or below._meta.app_label == "web":
                continue
            below, known = below._meta.concrete_model, found.get(below._meta.concrete_model, {})
            rows = below._base_manager.filter(**{f"{relation.field.attname}__in": found[model]}).exclude(pk__in=known)
            if new := {row.pk: row for row in rows}:
                found[below] = known | new
                waiting.append(below)
    return found


def copy(found, times):
    from django.db import transaction

    from engine.ids import new_id

    def origin(field):
        return origin(field.target_field) if field.is_relation else field.model._meta.concrete_model

    copies = {model: [] for model in found}
    for _ in range(times):
        ids = {
            (model, pk): next(_numbers) if isinstance(pk, int) else new_id()
            for model, rows in found.items()
            for pk in rows
            if origin(model._meta.pk) is model
        }
        for model, rows in found.items():
            fields = model._meta.concrete_fields
            keys = {field.attname: origin(field) for field in fields if field.is_relation or field.primary_key}
            for row in rows.values():
                values = {field.attname: getattr(row, field.attname) for field in fields}
                values |= {name: ids.get((of, values[name]), values[name]) for name, of in keys.items()}
                if "lineage" in values:
                    values["lineage"] = values["id"]
                copies[model].append(model(**values))
    with transaction.atomic():
        for model, rows in copies.items():
            model._base_manager.bulk_create(rows, batch_size=200)


def addresses():
    from tests.support.routes import routes

    left_out = ("/admin/", "/sign-", "/api/schema", "/api/docs", "/favicon")
    paths = [route.path for route in routes() if "GET" in route.methods and not route.parameters]
    paths = [path for path in paths if not path.startswith(left_out)]
    paths += ["/?page=5", "/?status=failed", "/api/runs?inbox=true", "/api/runs?limit=1000"]
    return paths + [f"{path}={words}" for path in ("/?q", "/api/runs?text") for words in SEARCHES]


def measure(browser, path):
    """Processor time in ms, wall time in ms, queries and KB. None if it is no page to read."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        answer = browser.get(path)
    if answer.status_code != 200:
        return None
    made, times = len(queries), []
    for _ in range(REPEATS):
        started = time.process_time(), time.perf_counter()
        browser.get(path)
        times.append((time.process_time() - started[0], time.perf_counter() - started[1]))
    cpu, wall = (statistics.median(each) * 1000 for each in zip(*times, strict=True))
    return f"{cpu:7.1f} {wall:7.1f} {made:7} {len(answer.content) / 1024:6.0f}"


def report(user, tops, options):
    from django.test import Client

    browser, lines = Client(SERVER_NAME="localhost"), {}
    browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    runs, found = user.runs.filter(parent=None), rows_under(tops)
    in_a_copy = runs.count()
    for size in options.runs:
        copy(found, (size - runs.count()) // in_a_copy)
        lines.setdefault("", []).append(f"{f'{runs.count():,} runs':>30}")
        lines.setdefault("Address", []).append(" CPU ms wall ms queries     KB")
        for path in addresses():
            if options.only in path and (figures := measure(browser, path)):
                lines.setdefault(path, []).append(figures)
    for path, columns in lines.items():
        print(f"{path:<38}", *columns)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--only", default="", help="Only the addresses that hold this.")
    options, database, model = parser.parse_args(), new_database_url(), ModelServer()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= settings_for(home, database)
        django.setup()
        from django.db import connection

        from web.accounts.actions import create_token, ensure_user

        create_database(database)
        model.start()
        deployment = Deployment(home, database, model.url)
        try:
            api = Api(deployment.start().url, create_token(user=(user := ensure_user("reader", admin=True))))
            api.user = user
            tops = play_one_of_each(api, model)
            deployment.kill()
            report(user, tops, options)
        finally:
            connection.close()
            deployment.kill()
            model.stop()
            drop_database(database)


if __name__ == "__main__":
    main()
