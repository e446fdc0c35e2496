"""Every pair of writes on a batch at once, and a write in the middle of a search."""

import random
import time
from functools import partial
from itertools import combinations_with_replacement, count

import pytest
from django.db import connection

from knowledge import actions
from knowledge.models import Batch, Shard
from knowledge.reading import Shelf
from knowledge.search.stored import search_batch
from tests.support.client import at_once
from tests.support.research import add_text, new_batch

WRITES = ("rename", "add", "add the same", "remove", "delete", "start a plan")


@pytest.mark.slow
def test_every_pair_of_writes_ends_as_one_after_the_other_would(api):
    rng = random.Random(1)

    def send(delay, name, mark):
        time.sleep(delay)
        method, url, body = {
            "rename": ("PATCH", path, {"name": mark}),
            "add": ("POST", f"{path}/sources", {"text": f"Rivers {mark}."}),
            "add the same": ("POST", f"{path}/sources", {"text": "Rivers again."}),
            "remove": ("DELETE", f"/api/sources/{first['id']}", None),
            "delete": ("DELETE", path, None),
            "start a plan": ("POST", "/api/plan", {"goal": "Sail", "batch_id": batch["id"], "budget": {"calls": 0}}),
        }[name]
        return api.http.request(method, url, json=body)

    for pair in combinations_with_replacement(WRITES, 2):
        batch = new_batch(api, {})
        path, first = f"/api/batches/{batch['id']}", add_text(api, batch, "First", "Rivers first.")
        answers = at_once(*(partial(send, rng.uniform(0, 0.005), *sent) for sent in zip(pair, "AB", strict=True)))
        done = [(name, answer) for name, answer in zip(pair, answers, strict=True) if answer.is_success]
        names = [name for name, _ in done]
        assert done and all(answer.status_code < 500 for answer in answers), pair
        assert len(done) == 2 or {"delete", "remove"} & set(pair), pair
        if "delete" in names:
            api.get(path, expect=404)
            assert "start a plan" not in names and not Shard.objects.filter(index_id=batch["id"]).exists(), pair
            continue
        expected = {answer.json()["id"] for name, answer in done if name.startswith("add")}
        expected |= set() if "remove" in names else {first["id"]}
        assert {source["id"] for source in api.get(path)["sources"]} == expected, pair
        found = [passage["source_id"] for passage in api.get(f"{path}/search?q=rivers")["results"]]
        assert sorted(found) == sorted(expected), pair
        assert (api.get(path)["name"] in "AB") == ("rename" in pair), pair


def quoted(found):
    return {quote.quote for passage in found.passages for quote in passage.quotes()}


# With too little room for the sources whole. Every job reads by one of these.
LOOKS = {
    "a step": lambda shelf, batch: quoted(shelf.for_goal("toll", 1)),
    "an answer": lambda shelf, batch: quoted(shelf.for_question(["toll"], [], 5, 1)),
    "a plan, a flow or a change": lambda shelf, batch: quoted(shelf.for_task(["toll"], 5, 1)),
    "search": lambda shelf, batch: quoted(shelf.look_up(["toll"], name="Tolls")),
    "read_source": lambda shelf, batch: quoted(shelf.read_on("Tolls", 0, 500)[0]),
    "a person": lambda shelf, batch: {passage.text for passage, _ in search_batch(batch, "toll", 1)[0]},
}


def with_write_before_query(number, write, look):
    """What the look gives, and whether it made so many queries."""
    made = count()

    def before(execute, *arguments):
        if next(made) == number:
            write()
        return execute(*arguments)

    with connection.execute_wrapper(before):
        return look(), next(made) > number


@pytest.mark.parametrize("look", LOOKS)
def test_a_source_that_is_replaced_at_any_point_of_a_search_is_found_in_one_version(local_api, user, look):
    batch = Batch.objects.get(id=new_batch(local_api, {"Tolls": "The toll is 0."})["id"])

    def replace():
        document = actions.read_text(f"The toll is {number + 1}.")
        actions.replace_source(source=batch.sources.get(), user=user, document=document)

    for number in count():
        found, was_replaced = with_write_before_query(
            number, replace, partial(LOOKS[look], Shelf(user.id, batch.id), batch)
        )
        assert found in ({f"The toll is {number}."}, {f"The toll is {number + 1}."})
        if not was_replaced:
            break


def test_a_source_that_is_deleted_at_any_point_of_a_search_hides_no_other(local_api, user):
    shown = new_batch(local_api, {"Old": "There was once a toll here, or so some of the bargemen say."})
    batch = Batch.objects.get(id=shown["id"])
    for number in count():
        best = batch.sources.get(id=add_text(local_api, shown, "Tolls", "Toll.")["id"])
        delete = partial(actions.delete_source, source=best, user=user)
        found, was_deleted = with_write_before_query(number, delete, partial(LOOKS["a person"], None, batch))
        assert len(found) == 1
        if not was_deleted:
            break
