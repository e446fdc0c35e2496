from tests.support.planning import start


def test_a_plan_completes_on_the_starter_model(deploy):
    api = deploy(LOOPWRIGHT_MODELS="").api()
    api.post("/api/notes", {"content": "The bakery has 40,000 euros to spend."})
    plan = start(api, wait=270)

    assert (plan["status"], plan["error"]) == ("completed", None)
    assert plan["model"].startswith("local:") and plan["plan_content"].strip()
    assert 0 <= plan["plan_metadata"]["scores"][0]["score"] <= 10
    assert [entry["use"] for entry in plan["memory"]] == ["whole"]
