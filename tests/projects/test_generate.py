import re
import threading

import pytest

from projects.edits.new_file import text_of_file
from projects.edits.operations import BadReply
from projects.workflow.design import Design
from tests.projects.client import active_id, encoded, files, iterate, versions
from tests.projects.editing import change, whole
from tests.projects.notes import DESIGN, TEXTS, asked_for, generate, script
from tests.support.model_server import Answer, Refusal


def test_a_project_is_designed_written_in_order_and_checked(api, model):
    both = threading.Event()
    script(model, store=Answer(whole("store.py", TEXTS["store.py"]), hold=both))
    run = generate(api, None, name="Notes", domain="study", constraints={"python": 3.11})
    assert {asked_for(request) for request in model.wait_for(3)} == {None, "store.py", "style.css"}
    both.set()
    run = api.settle(run, "completed")

    assert files(api, run) == encoded(TEXTS)
    assert [step["step_id"] for step in api.steps(run)] == ["design", "file", "file", "file", "readme", "check"]
    assert (run["schema"], run["version"], run["quality_score"], active_id(api, run)) == (DESIGN, 1, 1, run["id"])
    app = model.requests[3].text
    assert "def save(note: str, *, tag: str = '') -> int:" in app
    assert "a long body" not in app
    assert all("Domain: study\nConstraints: python: 3.11" in request.text for request in model.requests)

    model.reply(whole("a.txt", "a\n"))
    child = iterate(api, run, "Add a note")
    assert (child["tech_stack"], child["domain"], child["schema"], child["file_count"]) == (
        "Python",
        "study",
        DESIGN,
        5,
    )
    assert len(model.requests) == 6


def test_findings_are_repaired(api, model):
    broken = "```\nfrom store import save\nfrom .missing import x\n\nsave('a'\n```"
    script(model, app=broken, repair=whole("app.py", TEXTS["app.py"]))
    run = generate(api)
    assert "app.py, line 4: Syntax error" in model.requests[-1].text
    assert (files(api, run), run["review_feedback"]) == (encoded(TEXTS), [])


@pytest.mark.parametrize("repair", ["No.", "DELETE app.py", change("style.css", "nothing", "x")])
def test_files_that_cannot_be_repaired_are_kept_with_their_findings(api, model, repair):
    script(model, app="```\nsave('a'\n```", repair=repair)
    run = generate(api)
    assert files(api, run) == encoded(TEXTS | {"app.py": "save('a'\n"})
    assert ([finding["path"] for finding in run["review_feedback"]], run["quality_score"]) == (["app.py"], 0.5)
    assert len(api.events(run, "edits_rejected")) == 3


@pytest.mark.parametrize("failure", [Refusal(401), Answer("```\nx = 1\n```", finish="length")])
def test_a_failed_file_keeps_the_others_and_a_retry_writes_only_the_rest(api, model, failure):
    script(model, app=failure)
    run = generate(api, "failed")
    assert (set(files(api, run)), versions(api, run)) == ({"store.py", "style.css"}, [])
    model.reset()
    script(model)
    assert files(api, api.control(run, "retry", wait=60)) == encoded(TEXTS)
    assert [asked_for(request) for request in model.requests] == ["app.py", "README.md"]


def test_a_design_is_tidied_or_sent_back(api, model):
    untidy = [
        {"path": "./store.py", "depends_on": ["app.py", "store.py", "flask"]},
        {"path": "app.py", "depends_on": ["./store.py"]},
        *({"path": path} for path in ("app.py", "readme.md", "static/", "logo.png")),
    ]
    model.reply({"files": [{"path": "../app.py"}]})
    script(model, design={"files": untidy})
    run = generate(api)
    assert "leads outside the project" in model.requests[1].messages[-1]["content"]
    assert {file["path"]: file["depends_on"] for file in run["schema"]["files"]} == {
        "store.py": [],
        "app.py": ["store.py"],
    }


def test_a_cut_readme_is_kept_and_marked(api, model):
    script(model, README=Answer("# Notes\n\nIt keeps", finish="length"))
    run = generate(api)
    assert files(api, run)["README.md"] == b"# Notes\n\nIt keeps\n"
    assert "README.md stops short" in api.events(run, "warning")[0]["message"]


def test_deleting_an_unfinished_first_run_takes_its_empty_project(api, model):
    model.reply(Refusal(401))
    api.delete(f"/api/runs/{generate(api, 'failed')['id']}", expect=204)
    assert api.all("/api/projects") == []


@pytest.mark.parametrize(
    ("path", "reply", "text"),
    [
        ("a.py", "x = 1", "x = 1\n"),
        ("a.py", "a.py\n```python\nx = 1\n```\nb.py\n```\ny = 2\n```", "x = 1\n"),
        ("src/a.py", "a.py\n```python\nx = 1\n```", "x = 1\n"),
        ("a.py", '{"files": {"a.py": "x = 1\\n"}}', "x = 1\n"),
        ("package.json", '{"name": "a", "files": ["lib"]}', '{"name": "a", "files": ["lib"]}\n'),
        ("__init__.py", "```python\n```", ""),
        ("run.sh", "```bash\nls\n```", "ls\n"),
        ("README.md", "```markdown\n# A\n\n```sh\nls\n```\n```", "# A\n\n```sh\nls\n```\n"),
        ("README.md", "README.md\n```\n# A\n```", "# A\n"),
        ("README.md", "# A\n```\nls\n```", "# A\n```\nls\n```\n"),
        ("requirements.txt", "Here it is:\n```txt\nflask\n```", "flask\n"),
    ],
)
def test_the_file_in_a_reply(path, reply, text):
    assert text_of_file(reply, path) == text


@pytest.mark.parametrize("reply", ["Sorry", "I cannot (do) that.", "```\nx = 1", "```\n# ... rest of the code\n```"])
def test_a_reply_that_is_not_the_file(reply):
    with pytest.raises(BadReply):
        text_of_file(reply, "a.py")


def test_the_designs_grammar_takes_usual_paths_and_no_sentence():
    pattern = Design.model_json_schema()["$defs"]["PlannedFile"]["properties"]["path"]["pattern"]
    paths = """.eslintrc.json __tests__/a.test.js .github/workflows/ci.yml app/(shop)/[id]/page.tsx routes/$id/+page.ts
        Dockerfile justfile gradlew bin/run .husky/pre-commit LICENSE-MIT analysis.R .Rprofile a.webmanifest"""
    assert [path for path in paths.split() if not re.fullmatch(pattern, path)] == []
    assert not any(re.fullmatch(pattern, path) for path in ("The main file.py", "main", "../a.py", "/a.py", "src/"))
    assert set(re.findall(r"\\(.)", pattern)) <= {"[", "]"}, "llama.cpp refuses other escapes in a class."
