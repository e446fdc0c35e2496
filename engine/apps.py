from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from engine.process_log import report_slow_queries


class EngineConfig(AppConfig):
    name = "engine"

    def ready(self) -> None:
        connection_created.connect(report_slow_queries)
        # Each kind of work registers itself from its app's workflow.py.
        autodiscover_modules("workflow")
