from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "web"

    def ready(self) -> None:
        from engine.events import Observer, observers
        from engine.workflow import register_chore
        from web.live.webhooks import outbox, sender

        observers.append(Observer(outbox.may_be_wanted, outbox.queue_deliveries))
        register_chore(sender.send_webhooks)
