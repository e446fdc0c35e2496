import json
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.management import BaseCommand, CommandError
from django.db import transaction

from config.setup import prepare_database
from loopwright.local import ADDRESS_FILE
from web.accounts.joining import invitation_path
from web.models import Invitation


class Command(BaseCommand):
    help = "Print a link with which one person can make an account, within a week."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--group", action="append", default=[], help="A group to put them in. May be repeated.")

    def handle(self, *args: Any, group: list[str], **options: Any) -> None:
        prepare_database()
        groups = Group.objects.in_bulk(group, field_name="name")
        if unknown := [name for name in group if name not in groups]:
            raise CommandError(f'There is no group called "{unknown[0]}". Make it in the admin first.')
        with transaction.atomic():
            invitation = Invitation.objects.create()
            invitation.groups.set(groups.values())
        self.stdout.write(_address() + invitation_path(invitation))


def _address() -> str:
    """The public one, or else the one that the server last started at."""
    announced = settings.HOME / ADDRESS_FILE
    last = json.loads(announced.read_text())["url"] if announced.exists() else "http://127.0.0.1:8000"
    return settings.PUBLIC_URL or last
