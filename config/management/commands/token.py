from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from config.setup import prepare_database
from engine.errors import BadInput
from web.accounts.actions import create_token, ensure_admin, ensure_user
from web.models import Scope


class Command(BaseCommand):
    help = "Make the user if needed, and print a new API token."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="By default, the first administrator.")
        scopes = " ".join(f"{scope}: {label.lower()}." for scope, label in Scope.choices)
        parser.add_argument("--scope", choices=Scope.values, default=Scope.ALL, help=scopes)

    def handle(self, *args: Any, username: str | None, scope: Scope, **options: Any) -> None:
        prepare_database()
        try:
            if username is None:
                self.stdout.write(create_token(user=ensure_admin(), name="Terminal", scope=scope))
            else:
                self.stdout.write(create_token(user=ensure_user(username), scope=scope))
        except BadInput as error:
            raise CommandError(error.message) from None
