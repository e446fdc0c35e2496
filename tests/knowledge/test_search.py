"""Stored passages, and their search by words and by meaning."""

import io
import random
import zipfile
from importlib import import_module

import numpy as np
import pytest
from django.apps import apps

from engine.models import SpendingCap
from engine.text.search import Index, Segment, pack, scores
from knowledge.models import SearchIndex, Shard, Source
from knowledge.search import embedding, kept
from knowledge.search.embedders import probe
from knowledge.search.stored import Search
from tests.knowledge.embedder import serving_embedder
from tests.knowledge.files import pdf
from tests.support import planning
from tests.support.client import eventually
from tests.support.research import add_text, new_batch
from web.finding import holds

TEXTS = {
    "Jobs": "Call cancel() on a hung task.",
    "Packing": "Use freeze_support() on Windows.",
    "Ovens": "Loaves rise.",
}


def search(api, batch, query):
    return api.get(f"/api/batches/{batch['id']}/search", params={"q": query})


def titles(api, batch, query):
    return [passage["source_title"] for passage in search(api, batch, query)["results"]]


def state(api, batch):
    return api.get(f"/api/batches/{batch['id']}")


def long_text(passages):
    return "\n\n".join(f"Clause {number}. " + "The harbour tugs wait for the tide. " * 11 for number in range(passages))


def embed(batch):
    """As the chore would, for this batch alone: other tests have left theirs in the database."""
    SearchIndex.objects.exclude(id=batch["id"]).delete()
    while embedding.embed_passages():
        pass


@pytest.fixture
def embedder(settings):
    with serving_embedder() as server:
        settings.EMBEDDINGS = server.setting
        yield server


def test_any_subset_of_any_segments_scores_as_an_index_of_its_own_would():
    rng = random.Random(1)
    words = ["river", "rivers", "delta", "barge", "长江", "the", "flood", "x1"]
    for _ in range(30):
        texts = [" ".join(rng.choices(words, k=rng.randrange(8))) for _ in range(rng.randrange(1, 30))]
        one, two = sorted(rng.choices(range(len(texts) + 1), k=2))
        segments = [Segment([pack(texts[:one]), pack(texts[one:two])]), Segment([pack(texts[two:])])]
        wanted, query = np.array([rng.random() < 0.7 for _ in texts]), " ".join(rng.choices(words, k=2))
        found, _ = scores(query, segments, wanted)
        alone = Index([text for text, is_wanted in zip(texts, wanted, strict=True) if is_wanted]).search(query, 99)
        assert not found[~wanted].any()
        assert {at: score for at, score in enumerate(found[wanted]) if score} == pytest.approx(dict(alone))


def test_a_passage_stays_in_its_section_and_is_found_by_its_heading(local_api):
    text = "# Manual\n\n## Refunds\n\n" + "\n\n".join(["Within thirty days. " * 20] * 2) + "\n\n## Repairs\n\nFree."
    batch = new_batch(local_api, {"Shop": text})
    found = search(local_api, batch, "refund")["results"]
    assert [passage["section"] for passage in found] == ["Refunds", "Refunds"]
    assert all(passage["text"] == text[passage["start"] : passage["end"]] for passage in found)
    assert [passage["text"] for passage in search(local_api, batch, "free")["results"]] == ["## Repairs\n\nFree."]


def test_with_no_embedder_search_goes_by_words_and_says_so(local_api):
    batch = new_batch(local_api, TEXTS)
    assert state(local_api, batch)["indexed"] and "words alone" in search(local_api, batch, "task")["notice"]
    assert (titles(local_api, batch, "task"), titles(local_api, batch, "frozen")) == (["Jobs"], [])


def test_a_source_of_the_release_is_indexed_when_it_is_first_searched(local_api):
    batch = new_batch(local_api, {})
    Source.objects.create(batch_id=batch["id"], title="Old", format="text", text="Barges pass.", characters=12)
    assert not state(local_api, batch)["indexed"]
    assert titles(local_api, batch, "barge") == ["Old"] and state(local_api, batch)["indexed"]


def test_meaning_finds_other_words_and_a_new_source_alone_is_embedded_and_charged(local_api, embedder):
    batch = new_batch(local_api, TEXTS)
    assert (state(local_api, batch)["indexed"], titles(local_api, batch, "task")) == (False, ["Jobs"])
    assert "being prepared" in search(local_api, batch, "task")["notice"] and embedder.calls == []

    embed(batch)
    assert state(local_api, batch)["usage"] == {"calls": 1, "input_tokens": 30, "cost": 0.03}
    assert (titles(local_api, batch, "frozen chore"), search(local_api, batch, "task")["notice"]) == (["Jobs"], None)

    shards = list(Shard.objects.values_list("id", "vectors"))
    add_text(local_api, batch, "Gears", "A stuck gear.")
    assert titles(local_api, batch, "gear")[0] == "Gears"
    embed(batch)
    assert embedder.calls[-1] == ["Gears\nA stuck gear."]
    assert set(shards) < set(Shard.objects.values_list("id", "vectors"))
    assert titles(local_api, batch, "frozen") == ["Jobs", "Gears"]


@pytest.mark.parametrize(
    ("cosines", "evidence"),
    [
        ({"Jobs": 0.19, "Packing": 0.1, "Ovens": 0.02}, ["Jobs", "Packing"]),
        ({"Jobs": 0.09, "Packing": 0.08, "Ovens": 0.02}, []),
    ],
    ids=["a paraphrase", "another subject"],
)
def test_a_faint_meaning_beats_a_word_shared_by_chance(local_api, embedder, monkeypatch, cosines, evidence):
    def vector_of(text):
        cosine = cosines.get(text.partition("\n")[0], 1)
        return [cosine, (1 - cosine**2) ** 0.5]

    monkeypatch.setattr("tests.knowledge.embedder.vector_of", vector_of)
    embed(batch := new_batch(local_api, TEXTS))
    found = Search(Source.objects.filter(batch_id=batch["id"])).relevant("Can Windows ditch a wedged errand?")
    assert [passage.source_title for passage in found] == evidence


def test_another_model_embeds_anew_and_never_meets_the_old_vectors(local_api, embedder, settings):
    embed(batch := new_batch(local_api, TEXTS))
    assert titles(local_api, batch, "bread") == ["Ovens"]
    settings.EMBEDDINGS = embedder.setting.replace("embedder", "other")
    assert (state(local_api, batch)["indexed"], titles(local_api, batch, "bread")) == (False, [])
    embed(batch)
    assert titles(local_api, batch, "bread") == ["Ovens"]


@pytest.mark.parametrize(
    ("fault", "said", "goes_on"),
    [
        ((503, {"error": "Busy"}), "unavailable", True),
        ((200, {"data": [{"embedding": [1]}]}), "a vector for each text", True),
        ((404, {"error": "No such model"}), "LOOPWRIGHT_EMBEDDINGS", False),
    ],
)
def test_a_failing_embedder_leaves_search_by_words_and_is_named(local_api, embedder, settings, fault, said, goes_on):
    settings.RETRY_SECONDS, embedder.fault = 60, fault
    embed(batch := new_batch(local_api, TEXTS))
    assert state(local_api, batch)["indexed"] is not goes_on
    assert titles(local_api, batch, "task") == ["Jobs"] and said in search(local_api, batch, "task")["notice"]


def test_a_query_that_gets_no_vector_goes_by_words(local_api, embedder):
    embed(batch := new_batch(local_api, TEXTS))
    embedder.fault = 500, {}
    assert titles(local_api, batch, "task") == ["Jobs"] and "words alone" in search(local_api, batch, "task")["notice"]

    embedder.fault, calls = None, len(embedder.calls)
    SpendingCap.objects.create(owner=local_api.user, dollars=0.01)
    add_text(local_api, batch, "Gears", "A stuck gear.")
    embed(batch)
    assert "spending cap" in search(local_api, batch, "task")["notice"] and len(embedder.calls) == calls


@pytest.mark.parametrize("setting", ["minilm", "anthropic:x", "nobody:x", "local:/no/such/folder", "openai:a,openai:b"])
def test_a_wrong_setting_is_named(settings, setting):
    settings.EMBEDDINGS = setting
    works, line = probe()
    assert not works and "LOOPWRIGHT_EMBEDDINGS" in line


def test_accents_make_no_difference_to_passages_or_to_lists(local_api):
    spellings = {"Łódź": "LODZ", "Tromsø": "tromso", "Café": "cafe", "Zurich": "Zürich", "Cre\u0300me": "crème"}
    batch = new_batch(local_api, {word: f"Of {word}." for word in spellings})
    for word, typed in spellings.items():
        assert titles(local_api, batch, typed) == [word]
        assert [source.title for source in Source.objects.filter(holds("title", typed), batch=batch["id"])] == [word]
    assert not Source.objects.filter(holds("title", "c.f[e"), batch=batch["id"]).exists()


def test_an_upgrade_indexes_anew_the_passages_that_have_such_letters(local_api):
    batch = new_batch(local_api, {"Trip": "We went to Łódź."})
    Shard.objects.filter(index_id=batch["id"]).update(words=pack(["As an earlier release had it."]))
    import_module("knowledge.migrations.0005_plain_letters").index_anew(apps, None)
    assert titles(local_api, batch, "lodz") == ["Trip"]


def test_a_deleted_batch_leaves_memory_and_storage(local_api, django_capture_on_commit_callbacks):
    batch = new_batch(local_api, TEXTS)
    index_id = SearchIndex.objects.get(id=batch["id"]).id
    search(local_api, batch, "task")
    assert kept.kept(index_id)
    with django_capture_on_commit_callbacks(execute=True):
        local_api.delete(f"/api/batches/{batch['id']}")
    assert not kept.kept(index_id) and not Shard.objects.filter(index_id=index_id).exists()


def test_a_zip_adds_what_can_be_read_and_each_original_comes_back(local_api):
    batch, file = new_batch(local_api, {}), io.BytesIO()
    members = {"a/ice.pdf": pdf("Glaciers."), "b.html": b"<script>x</script><p>Rivers.</p>", "c.pdf": b"%PDF-broken"}
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    added = local_api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("all.zip", file.getvalue())})
    [refusal] = added["refused"]
    assert "c.pdf" in refusal and {source["author_name"] for source in added["sources"]} == {local_api.user.username}
    ice, page = (local_api.http.get(f"/api/sources/{source['id']}/original") for source in added["sources"])
    assert (ice.content, ice.headers["Content-Type"]) == (members["a/ice.pdf"], "application/pdf")
    assert (page.content, page.headers["Content-Disposition"]) == (members["b.html"], 'attachment; filename="b.html"')
    local_api.get(f"/api/sources/{add_text(local_api, batch, 'Pasted', 'Text.')['id']}/original", expect=404)


@pytest.mark.slow
def test_embedding_goes_on_after_a_kill_and_a_plan_waits_for_it(deploy, model):
    model.script(planning.team)
    with serving_embedder() as embedder:
        embedder.hold_after = 2
        server = deploy(LOOPWRIGHT_EMBEDDINGS=embedder.setting)
        api = server.api()
        batch = new_batch(api, {"Harbour": long_text(600) + "\n\nLoaves rise overnight."})
        plan = planning.start(api, goal="Sell bread", batch_id=batch["id"], wait=None)
        assert embedder.held.wait(60)
        assert 0 < state(api, batch)["search"]["progress"] < 1 and model.requests == []
        assert titles(api, batch, "Clause 599")
        server.kill()
        embedder.hold_after = None
        server.start()

        api.settle(plan, "completed")
        passages = [text for call in embedder.calls for text in call if text.startswith("Harbour\n")]
        assert len(passages) == len(set(passages)) == 601
        assert "Loaves rise overnight." in planning.asked(model, "planner")[0]
        assert [step["kind"] for step in api.steps(plan)] == ["search", *["message"] * 4]


@pytest.mark.slow
@pytest.mark.once
def test_the_built_in_model_finds_by_meaning_and_leaves_other_languages_to_words(deploy):
    api = deploy(LOOPWRIGHT_EMBEDDINGS="").api()
    texts = TEXTS | {
        "Jobs": "To stop a task that hangs, call cancel() on it.",
        "江": "长江是最长的河流。",
        "山": "泰山很高。",
    }
    batch = new_batch(api, texts)
    eventually(lambda: state(api, batch)["indexed"], timeout=200)
    for question in ("How can I put an end to a stuck helper?", "How do I pull the plug on a runaway job?"):
        assert titles(api, batch, question) == ["Jobs"]
    # The model takes "frozen" to be as near to freeze_support() as to a task that hangs.
    assert set(titles(api, batch, "How do I get rid of a frozen background chore?")) == {"Jobs", "Packing"}
    assert (titles(api, batch, "哪条河流最长"), titles(api, batch, "Who painted Guernica?")) == (["江"], [])
