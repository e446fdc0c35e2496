"""Generations that are stopped at each of their gates, or at a call that failed. Release 1.0.0 had no checks."""

from functools import partial

from tests.projects import client
from tests.projects.client import PLAIN, create, edit_by_hand, report
from tests.projects.editing import SHOP, change, whole
from tests.projects.notes import generate, script
from tests.support.model_server import Refusal
from tests.upgrade.stops import CLIENT, LARGE, SANDBOX

STORE, DOWN = change("README.md", "Shop", "Store"), Refusal(401)
MOVE = "RENAME shop/cart.py -> shop/basket.py"
# These replies are in the text form.
iterate = partial(client.iterate, model=PLAIN)


def needs(folder):
    return {"LOOPWRIGHT_SANDBOX": "bubblewrap setup=network"}


def drafts(deployment, model):
    api = deployment.api()
    return {name: api.run(run) for stops in (without_checks, with_checks) for name, run in stops(api, model)}


def without_checks(api, model):
    model.reply("DELETE shop/cart.py")
    yield "removal", iterate(api, create(api, SHOP), "Tidy up", "waiting")
    model.reply(MOVE)
    yield "review", iterate(api, create(api, SHOP), "Move cart.py to basket.py", "waiting", review=True)
    model.reply("DELETE shop/cart.py", DOWN)
    run = iterate(api, create(api, SHOP), "Tidy up", "waiting")
    yield "adjusted draft", api.decide(run, "adjust", feedback="Keep the cart.")
    model.reply("READ jobs/job7.py:1-2", "READ zoo/pens.py:1990-2002", DOWN)
    yield "second look-up", iterate(api, create(api, LARGE), "Add a constant", "failed")
    script(model, app="```\nsave('a'\n```", repair=DOWN)
    run = generate(api, "failed", model=PLAIN)
    model.reply("I cannot.", "I still cannot.")
    yield "last repair of a new project", api.control(run, "retry", wait=60)


def with_checks(api, model):
    def failed(*replies):
        model.reply(STORE, *replies)
        run = iterate(api, create(api, SHOP), "Rename it", "waiting", checks=CLIENT, review=True)
        return report(api, report(api, run, 0), 1, "E  a walrus")

    def given_up():
        run = failed(*(whole(f"{number}.txt", "x\n") for number in range(3)))
        for _ in range(3):
            run = report(api, run, 1, "E  a walrus")
        return run

    model.reply("ASK Which colour?")
    yield "question", iterate(api, create(api, SHOP), "Paint it", "waiting")
    model.reply(STORE)
    yield "check", report(api, iterate(api, create(api, SHOP), "Rename it", "waiting", checks=CLIENT), 0)
    yield "checks_failed", given_up()
    run = given_up()
    model.reply(DOWN)
    yield "adjusted after a failure", api.decide(run, "adjust", feedback="Feed it.")
    yield "look-up in a repair", failed("GREP TAX", DOWN)
    yield "refused repair", failed(change("README.md", "Nowhere", "x"), DOWN)
    run = report(api, failed(whole("mended.txt", "x\n"), DOWN), 0)
    yield "adjusted after a repair", api.decide(run, "adjust", feedback="Call it a market.")

    part = whole("a.py", "def one():\n    return 11\n")
    model.reply(part, DOWN)
    two = create(api, {"a.py": "def one():\n    return 1\n\n\ndef two():\n    return 2\n"})
    yield "reminded", iterate(api, two, "Make one return 11", "failed")

    first = create(api, SHOP)
    edit_by_hand(api, first, {"a.txt": "a\n"})
    branch = edit_by_hand(api, first, {"b.txt": "b\n"})
    run = api.settle(api.post(f"/api/generations/{branch['id']}/merge", {"checks": CLIENT}, expect=201), "waiting")
    yield "merge", report(api, run, 1, "E  a walrus")

    checks = SANDBOX | {"command": "test ! -e broken.txt", "setup": "true"}
    model.reply(whole("requirements.txt", "walrus\n"))
    yield "dependencies", iterate(api, create(api, SHOP), "Add it", "waiting", checks=checks)
    model.reply(whole("requirements.txt", "walrus\n") + whole("broken.txt", "x\n"), DOWN)
    run = iterate(api, create(api, SHOP), "Add it", "waiting", checks=checks)
    yield "accepted dependencies", api.decide(run, "approve")
