"""`review` shows the model what the branch has changed, and nothing that should stay on the machine."""

from tests.projects.test_review import finding, found
from tests.terminal.checkouts import git, repository, write
from tests.terminal.test_sending import KEY


def test_a_branch_is_reviewed_from_where_it_parted(command, model, here):
    repository(here, {"a.py": "A = 1\n", "b.py": "B = 1\n", "gone.py": "GONE = 1\n", "key.txt": KEY})
    git(here, "branch", "-M", "main")
    assert command("review", "--json").json == {"findings": []}
    git(here, "branch", "feature")
    write(here, {"b.py": "B = 'only on main'\n"})
    git(here, "commit", "-am", "Move on")
    git(here, "switch", "feature")
    git(here, "rm", "gone.py", "key.txt")
    git(here, "commit", "-m", "Tidy")
    write(here, {"a.py": "import gone\nA = 1\n", "diary.txt": "Dear diary\n"})

    model.reply(found(finding("a.py", 1, "import gone")))
    done = command("review", "--focus", "Imports")
    (prompt,) = (request.text for request in model.requests)
    assert "+1|import gone" in prompt and "=== gone.py (removed)\n-|GONE = 1" in prompt and "Imports" in prompt
    assert not any(text in prompt for text in ("only on main", "PRIVATE KEY", "Dear diary"))
    assert "a.py:1" in done.out and "`diary.txt` (untracked)" in done.out and "key.txt" in done.err
    model.reply("Put it back.")
    command("ask", "How do I mend the first?")
    assert "It breaks." in model.requests[-1].text
    assert "no branch or commit" in command("review", "nowhere", status=2).err
