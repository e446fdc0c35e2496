from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class EngineConfig(AppConfig):
    name = "engine"

    def ready(self) -> None:
        # Each kind of work registers itself from its app's workflow.py.
        autodiscover_modules("workflow")
