import json
import time

from django.db import connection

from engine.process_log import JsonFormatter


def test_only_a_slow_query_is_logged_with_the_time_that_it_took(local_api, settings, caplog):
    def held_up(execute, *args):
        time.sleep(0.6)
        return execute(*args)

    settings.SLOW_QUERY_SECONDS = 0.5
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
        started = time.monotonic()
        with connection.execute_wrapper(held_up):
            cursor.execute("SELECT 2")
        at_most = (time.monotonic() - started) * 1000 + 1
    [entry] = [json.loads(JsonFormatter().format(record)) for record in caplog.records]
    assert entry["message"].endswith("SELECT 2") and 600 <= entry["duration_ms"] <= at_most
