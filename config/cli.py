"""The `loopwright` command."""

import os
import sys


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Loopwright needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")

    from config.memory import collect_rarely

    collect_rarely()

    from loopwright import terminal

    if terminal.takes(sys.argv[1:]):
        sys.exit(terminal.main(sys.argv[1:]))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from config.unused import as_if_missing

    try:
        settings.INSTALLED_APPS  # noqa: B018  (Django would report a bad setting as an unknown command.)
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own.
        print(settings.SPECTACULAR_SETTINGS["VERSION"])
        return
    # Both are loaded by way of the API's views. They want these for test clients, and for PostgreSQL's own field types.
    with as_if_missing("requests", "jinja2", "django.contrib.postgres.fields"):
        import django.test.utils  # noqa: F401
        import rest_framework.compat  # noqa: F401
    execute_from_command_line(sys.argv)
