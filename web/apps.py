from django.apps import AppConfig
from django.db.models.signals import post_save
from django.utils.module_loading import autodiscover_modules


class WebConfig(AppConfig):
    name = "web"

    def ready(self) -> None:
        from engine.events import Observer, observers
        from engine.workflow import register_chore
        from web.accounts import lapses
        from web.live.webhooks import outbox, sender
        from web.schedules import firing

        observers.append(Observer(outbox.may_be_wanted, outbox.queue_deliveries))
        register_chore(sender.send_webhooks)
        register_chore(lapses.pause_lapsed_runs)
        autodiscover_modules("scheduled")
        register_chore(firing.keep_time)
        register_chore(firing.start_due_work)
        post_save.connect(lapses.on_user_saved, self.get_model("User"))
