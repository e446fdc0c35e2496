"""Generations that earlier releases left."""

from importlib import import_module

from django.apps import apps
from django.db import connection

from tests.projects.client import ask, edit_by_hand, files, iterate, zipped
from tests.projects.editing import SHOP, whole


def test_a_checkout_that_was_last_sent_by_an_earlier_release(api, model):
    project = api.post("/api/projects", {"name": "shop", "files": SHOP, "checkout": "key"})
    sent = {"dump.sql": "hunter2\n", "gone.txt": "Gone\n"}
    version = edit_by_hand(api, {"id": project["active_generation_id"]}, sent, message="Changes made in the checkout")
    model.reply(whole("taken_back.py", "A = 1\n"), "Fine.")
    version = api.decide(iterate(api, version, "Add a file", "waiting", review=True), "approve")
    version = edit_by_hand(api, version, {"console.txt": "Kept\n"})
    import_module("projects.migrations.0007_checkout_state").mark_the_terminals(apps, connection.schema_editor())

    fields = {"remove": '["gone.txt", "taken_back.py", "console.txt"]', "untracked": '["dump.sql"]'}
    synced = api.post(f"/api/generations/{version['id']}/checkout", data=fields, files={"archive": zipped({})})

    assert files(api, synced["generation"]).keys() == {*SHOP, "dump.sql", "console.txt"}
    ask(api, synced["generation"], "What is this?")
    assert "hunter2" not in model.requests[-1].text
