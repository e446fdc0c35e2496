from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "web"

    def ready(self) -> None:
        from engine.events import observers
        from engine.workflow import register_chore
        from web.live.webhooks import outbox, sender

        observers.append(outbox.queue_deliveries)
        register_chore(sender.send_webhooks)
