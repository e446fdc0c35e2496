"""Makes the tables of an empty database from the models. To go through all the migrations takes seconds."""

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

# A test holds that their migrations leave just these tables and rows. Any other app's may do more, and are run.
KNOWN_APPS = {
    *("engine", "web", "knowledge", "flows", "planning", "projects", "research", "tables"),
    *("admin", "auth", "axes", "contenttypes", "knox", "sessions"),
}


def is_empty() -> bool:
    return not connection.introspection.table_names()


def make_tables() -> None:
    """In one transaction, so a process that is killed leaves the database empty."""
    migrations = [key for key in MigrationLoader(None).graph.nodes if key[0] in KNOWN_APPS]
    models = [model for model in apps.get_models() if model._meta.app_label in KNOWN_APPS]
    with connection.schema_editor() as editor:
        connection.prepare_database()
        editor.create_model(MigrationRecorder.Migration)
        for model in models:
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        if connection.vendor == "postgresql":  # Django's model gives this key 32 bits, and its migration 64.
            editor.execute("ALTER TABLE auth_group_permissions ALTER id TYPE bigint")
        rows = [MigrationRecorder.Migration(app=app, name=name) for app, name in migrations]
        MigrationRecorder.Migration.objects.bulk_create(rows)
        emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
