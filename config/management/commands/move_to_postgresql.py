import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db import Error as DatabaseError
from django.db.migrations.executor import MigrationExecutor
from django.db.models.functions import Cast

from config.environment import SQLITE_FILE
from config.retired import moved_to, retire
from config.setup import NO_DEADLINES, lock_data_folder, prepare_database, reach_database
from engine.models import DatabaseCopy
from engine.ownership import MOVED, OURS
from engine.store.copies import current_mark, file_mark
from web.models import User

SOURCE = "sqlite"


class Command(BaseCommand):
    help = "Copy everything in the data folder's SQLite database into the empty PostgreSQL one that DATABASE_URL names."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        file = settings.HOME / SQLITE_FILE
        if connection.vendor != "postgresql":
            raise CommandError("Set DATABASE_URL to the PostgreSQL database that is to take the data.")
        import psycopg  # It loads only where PostgreSQL's client library is.

        if not file.exists():
            raise CommandError(f"There is no {file}. Set LOOPWRIGHT_HOME to the data folder that is to move.")
        # Held to the end, so that no server writes a step which the copy would miss.
        self.folder_lock = lock_data_folder("Stop it first.")
        source = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": str(file)}}
        connections.settings[SOURCE] = connections.configure_settings(source)[DEFAULT_DB_ALIAS]
        reach_database()
        _refuse_unless_utf8()
        _refuse_if_moved_elsewhere(file)
        prepare_database()
        try:
            _refuse_if_used()
            _upgrade_source()
            rows = self.copy_all(file)
        except (DatabaseError, psycopg.Error) as error:
            raise CommandError(f"Nothing was moved. {str(error)[:1000]}") from None
        self.stdout.write(
            f"Moved {rows:,} rows. Start the server with this DATABASE_URL, and its runs go on.\n"
            f"{file} stays as a backup, which Loopwright refuses to serve.\n"
            f"For the terminal to start a server on the new database, put DATABASE_URL in {settings.HOME / '.env'}."
        )

    @transaction.atomic
    def copy_all(self, file: Path) -> int:
        # The job queue holds only hints, and SQLite has none.
        wanted = [
            model
            for model in apps.get_models(include_auto_created=True)
            if model._meta.managed and not model._meta.proxy
        ]
        tables = [model._meta.db_table for model in wanted]
        known = {*tables, "django_migrations", OURS, MOVED}
        if unknown := set(connections[SOURCE].introspection.table_names()) - known:
            self.stderr.write(f"Left out, as they are not Loopwright's: {', '.join(sorted(unknown))}.")
        with connection.cursor() as cursor:
            cursor.execute(NO_DEADLINES)
            listed = ", ".join(map(connection.ops.quote_name, tables))
            cursor.execute(f"LOCK {listed}")
            _refuse_if_used()
            # Migrating makes some rows, such as permissions, under other ids than they have in the source.
            cursor.execute(f"TRUNCATE {listed}")
            rows = sum(_copy(model, cursor) for model in wanted)
            for statement in connection.ops.sequence_reset_sql(no_style(), wanted):
                cursor.execute(statement)
            cursor.execute(f"ANALYZE {listed}")
        # It is no copy, as the original will not go on. So approvals that are not used yet still hold.
        DatabaseCopy.objects.filter(mark=file_mark(file)).update(mark=current_mark())
        connection.check_constraints()
        # Before the commit, so that there are never two databases to serve. After a kill between, move again.
        retire(file)
        return rows


def _refuse_unless_utf8() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_encoding")
        if (encoding := cursor.fetchone()[0]) != "UTF8":
            raise CommandError(f"The database's encoding is {encoding}. Give DATABASE_URL one with ENCODING 'UTF8'.")


def _refuse_if_moved_elsewhere(file: Path) -> None:
    if (name := moved_to(file)) and name != connection.settings_dict["NAME"]:
        raise CommandError(f'{file} was already moved, to the database "{name}". To move that one, use pg_dump.')


def _refuse_if_used() -> None:
    if User.objects.exists():
        name = connection.settings_dict["NAME"]
        raise CommandError(f'The database "{name}" already has users. Give DATABASE_URL a new, empty database.')


def _upgrade_source() -> None:
    executor = MigrationExecutor(connections[SOURCE])
    if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise CommandError("A newer release wrote this data folder. Move it with that release.")
    ours = [node for node in executor.loader.graph.leaf_nodes() if node[0] != "procrastinate"]
    if not executor.migration_plan(ours):
        return
    connections[SOURCE].close()
    # Migrations work on the default database, which in this process is the other one.
    env = os.environ | {"DATABASE_URL": "", "REDIS_URL": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-m", "django", "migrate"], env=env, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(f"Nothing was moved, as the SQLite database could not be upgraded.\n{done.stderr[-1000:]}")


def _copy(model: type[models.Model], cursor: Any) -> int:
    fields, quote = model._meta.local_concrete_fields, connection.ops.quote_name
    # JSON goes as its text, so that JSON's null stays apart from SQL's.
    values = [Cast(f.attname, models.TextField()) if isinstance(f, models.JSONField) else f.attname for f in fields]
    source = model._base_manager.using(SOURCE).order_by()
    at_once = 1 if any(isinstance(field, models.BinaryField) for field in fields) else 100
    columns = ", ".join(quote(str(field.column)) for field in fields)
    with cursor.copy(f"COPY {quote(model._meta.db_table)} ({columns}) FROM STDIN") as copy:
        for row in source.values_list(*values).iterator(at_once):
            copy.write_row(row)
    if (copied := model._base_manager.count()) != (count := source.count()):
        raise CommandError(f"Nothing was moved: {model._meta.db_table} has {count} rows, and {copied} arrived.")
    return copied
