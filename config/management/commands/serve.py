import asyncio
import errno
import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.urls import get_resolver

from config.background import in_background
from config.memory import settle_memory
from config.setup import LAST_SECONDS, exit_within, lock_data_folder, prepare_database, warm_up
from config.staying import leave_when_unwanted
from engine import optional
from engine.llm import STARTER_NOTICE, close_clients
from engine.offered_models import offered_models
from engine.runtime.supervisor import Supervisor
from engine.store.doorbell import doorbell
from engine.store.line import DRIVERS, WEBS, line
from loopwright.local import STAYS_WITH, announce, awaits_token, is_used, keep_token
from projects.handover import facts_handed_over
from web.accounts.actions import create_token, ensure_admin, sign_in_path
from web.live.hub import hub

DRAIN_SECONDS = 3


class Command(BaseCommand):
    help = "Set up the data folder and serve the API, the console and the admin."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on (default: 127.0.0.1).")
        parser.add_argument("--port", type=int, default=8000, help="The port (default: 8000).")
        parser.add_argument("--example", action="store_true", help="Also play a bundled flow in the terminal.")

    def handle(self, *args: Any, host: str, port: int, example: bool, **options: Any) -> None:
        if not 0 <= port <= 65535:
            raise CommandError(f"--port must be between 0 and 65535, not {port}.")
        self.folder_lock = None if settings.SCALED else lock_data_folder()
        prepare_database()
        self.host, self.example, self.user = host, example, ensure_admin()
        if awaits_token(settings.HOME):
            keep_token(settings.HOME, create_token(user=self.user, name="Terminal"))
        connection.close()
        everywhere = host in ("0.0.0.0", "::")
        self.hostname = "127.0.0.1" if everywhere else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append("*" if everywhere and not settings.PUBLIC_URL else self.hostname)
        self.supervisor = None if settings.SCALED else Supervisor(settings.CONCURRENCY)

        from config.asgi import application
        from config.server import WebServer

        get_resolver().check()
        server = WebServer(application, host, port, self.started, self.stopping)
        settle_memory(is_awaited=lambda: bool(os.environ.get(STAYS_WITH)) and is_used(settings.HOME))
        with facts_handed_over(settings.HOME):
            server.run()
        if failure := server.listen_failure:
            if getattr(failure, "errno", None) == errno.EADDRINUSE:
                raise CommandError(f"Port {port} is in use. Stop what holds it, or pick another with --port.")
            raise CommandError(f"Cannot listen on {host}:{port}: {failure}. Check --host and --port.")

    async def started(self, port: int) -> None:
        listeners = {WEBS: hub.hear} | ({DRIVERS: doorbell.hear} if self.supervisor else {})
        self.tasks = [in_background(work) for work in (doorbell.serve(), hub.serve(), line.serve(listeners))]
        if self.supervisor:
            self.supervisor.start(alone=True)
        address = settings.PUBLIC_URL or f"http://{self.hostname}:{port}"
        self.address_lock = announce(settings.HOME, address)
        if os.environ.get(STAYS_WITH):
            self.tasks.append(in_background(leave_when_unwanted()))
        lines = [f"Loopwright is serving at {address}", f"Data folder: {settings.HOME}"]
        if self.user.is_superuser and not self.user.has_usable_password():
            lines.append(f"Sign in as {self.user} with this one-time link: {address}{sign_in_path(self.user)}")
        if offered_models()[0].is_starter and optional.is_installed("mistralrs"):
            lines.append(STARTER_NOTICE)
        lines += optional.notices()
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
        warm_up()
        if self.example:
            from config.example import play_example

            self.tasks.append(in_background(play_example(self.user, address)))

    async def stopping(self) -> None:
        exit_within(DRAIN_SECONDS + LAST_SECONDS)
        if self.supervisor:
            await self.supervisor.drain(DRAIN_SECONDS)
        for task in self.tasks:
            task.cancel()
        await asyncio.wait(self.tasks)
        await close_clients()
