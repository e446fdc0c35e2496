"""Every pair of writes on a batch, at once."""

import random
import time
from functools import partial
from itertools import combinations_with_replacement

import pytest

from knowledge.models import Shard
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
