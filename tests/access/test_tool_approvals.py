"""A share lets a colleague decide. It does not lend them the owner's groups."""

import json

import pytest

from tests.support.client import Api
from tests.support.servers.mcp_server import entry, lines
from tests.support.tools import append, calling, clerk, mcp_file, statuses

PEOPLE = """
import json
from django.contrib.auth.models import Group
from tests.support.routes import sign_in
from web.accounts.actions import create_token, ensure_user
tester, insider, guest = map(ensure_user, ["tester", "insider", "guest"])
Group.objects.create(name="clerks").user_set.add(tester, insider)
print(json.dumps({user.username: [create_token(user=user), sign_in(user)] for user in (insider, guest)}))
"""


@pytest.mark.slow
def test_only_someone_who_may_use_the_server_approves_its_call(deploy, model, tmp_path):
    server = deploy(LOOPWRIGHT_MCP=mcp_file(tmp_path, books=entry(tmp_path, groups=["clerks"])))
    people = json.loads(server.run("shell", "--no-imports", "-c", PEOPLE).stdout)
    owner, insider, guest = server.api(), *(server.api(token) for token, _ in people.values())
    model.reply(calling(append("one")), calling(append("two")), "Done.")
    session = clerk(owner)
    for name, role in (("insider", "decide"), ("guest", "edit")):
        owner.post("/api/shares", {"kind": "run", "id": session["id"], "user": name, "role": role})
        page = Api(server.url, None).http.get(f"/sessions/{session['id']}", headers={"Cookie": people[name][1]}).text
        offered = ['value="approve"' in page, 'value="reject"' in page, "Only someone who may use" in page]
        assert offered == [name == "insider", True, name == "guest"]

    assert 'the tool server "books"' in guest.decide(session, "approve", expect=403)["error"]["message"]
    assert owner.run(session) == session
    session = insider.decide(guest.decide(session, "reject"), "approve")
    assert (statuses(owner, session), lines(tmp_path / "ledger.txt")) == (["rejected", "done"], ["two"])
