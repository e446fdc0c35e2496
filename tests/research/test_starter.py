from tests.knowledge.files import pdf
from tests.support.research import Research, assert_exact, new_batch


def test_the_starter_model_cites_a_pdf_exactly(deploy, model):
    api = deploy(LOOPWRIGHT_MODELS="").api()
    batch = new_batch(api, {})
    paper = pdf("The Nile is 6,650 km long.\nThe Nile floods every summer.", "The Nile ends in a wide delta.")
    api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("nile.pdf", paper)})
    plan = [{"step_id": 1, "goal": "How long is the Nile?"}]
    run = Research(api, model, batch=batch, question="How long is the Nile?", plan=plan, wait=250).started
    assert run["status"] == "completed", run["error"]
    assert run["usage"]["calls"] >= 1
    for cell in (run["report"], *run["steps"]):
        assert_exact(api, cell)
