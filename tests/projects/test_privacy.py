"""What no model is shown unasked: the text of untracked files, and passwords."""

import re
from contextlib import nullcontext

import pytest

from loopwright.secrets import replace_passwords
from projects.context.veil import MASK, file_with_masks, named_among, veiled, without_masks
from projects.edits.apply import Edit
from projects.edits.operations import BadReply
from projects.files.snapshot import File, Snapshot
from projects.workflow.privacy import refuse_bare_passwords
from tests.projects.client import ask, create, edit_by_hand, iterate, read, report
from tests.projects.editing import change, whole

SETTINGS = (
    'URL = "postgres://app:Tr0ub4dor@db/shop"\nCACHE = "redis://:c4che-pw@db/0"\n\n\ndef url():\n    return URL\n'
)


def sent(model):
    return "\n".join(request.text for request in model.requests)


def masks(request):
    return re.findall(r"MASKED_\w+", request.text)


def with_untracked(api, tracked, untracked):
    project = api.post("/api/projects", {"name": "shop", "files": tracked | untracked, "untracked": list(untracked)})
    return api.get(f"/api/generations/{project['active_generation_id']}")


@pytest.mark.parametrize(
    "url",
    [
        "postgres://app:<pw>@db/shop",
        "redis://:<p%40ss>@db:6379/0",
        "mysql+pymysql://me@example.com:<p@ss!>@db/x?to=a@b",
        "amqp://a:<ab/c+d=>@[::1]/",
        "https://a:<$ecret1>@h, https://b:<pässword>@h",
        r'"https:\/\/a:<pw>@h"',
        "jdbc:postgresql://db/x?user=a&password=<pw>&ssl=true",
        "jdbc:sqlserver://db;user=a;Password=<pw>;",
        "${URL:-postgres://a:<pw>@db}",
        "postgres://a:${PASSWORD}@db postgres://a:{password}@db postgres://a:%s@db postgres://a:$DB_PW@db",
        "http://localhost:8080/@vite https://a.example/b:c@d git@host:a/b.git ssh://git@host:22/a",
        '"https://h?password=" + given',
    ],
)
def test_the_password_of_a_url_is_found(url):
    assert replace_passwords(re.sub("[<>]", "", url), lambda password: f"<{password}>") == url


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("database.yml", "db:\r\n  password: «sunshine»\r\n  user: sunshine\r\n  smtp_pass: '«a b c»' # old\r\n"),
        ("compose.yml", '- DB_PASSWORD=«p&ss»\n- "API_KEY=«k-1»"\n- name: DB_PASSWORD\n  value: "«123456»"\n'),
        ("config.json", '{"db": {"password":"«it\'s»", "clientSecret": "«supersecret»"}, "token": "«abc123def»"}'),
        ("app.properties", "spring.datasource.password=«secret»\nmail.password = «$ecret1»\n"),
        ("a.xml", '<password>«opal»</password><add key="SmtpPassword" value="«amber»"/>'),
        ("deploy.sh", "PGPASSWORD=«opal» psql --password=«amber» $OLDPWD\nPWD=/srv\n"),
        ("settings.py", 'SECRET_KEY = "«a#b(c»"\npassword: str = \'«opal»\'\nos.getenv("DB_PASS", "«amber»")\n'),
        ("a.go", 'password := "«opal»"\ndsn := "Server=db;Pwd=«amber»;"\n'),
        ("wp-config.php", "define( 'DB_PASSWORD', '«opal»' );\n$db['password'] = '«amber»';\n"),
        ("tests/database.yml", "password: «opal»\n"),
        ("a.yml", "password: ${PW}\npassword: <%= pw %>\nuse_password: true\nid-token: write\nmax_token: 4096\n"),
        ("a.py", 'f(password=given, token="NAME")\npassword: str\ninput("Password: "), a("b")\n["password", "email"]'),
        ("a.js", 'a = {password: "Password", bad_password: "Wrong password", b: "password=" + c + "&d"}'),
        ("tests/test_a.py", 'assert not is_valid(password="short")'),
        ("a.test.js", "[{password: 'wrongPassword1'}, {password: '12345678'}, {api_key: 'wrong-signing-key'}]"),
        ("tests/test_a.py", 'DB_PASSWORD = "«Tr0ub4dor&3»"\nlogin("ana", "«Tr0ub4dor&3»", secret="«opal-river»")'),
        ("a.py", 'password = "«postgres»"\nconnect("postgres")\ntoken = "«a1b2c3d4»"\nxa1b2c3d4 = 1'),
        ("tests/test_a.py", 'URLS = {"reset_password": "/account/reset-now", "set_password": "https://a.example/x"}'),
        ("locales/de.json", '{"password": "Passwort"}'),
    ],
)
def test_a_password_that_is_set_by_name_is_masked(path, text):
    assert MASK.sub("«»", file_with_masks(path, re.sub("[«»]", "", text))) == re.sub("«.*?»", "«»", text)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("Why is dump.sql so large?", {"dump.sql"}),
        ("See ./dump.sql, and database.yml.", {"dump.sql", "config/database.yml"}),
        ("看看dump.sql的内容", {"dump.sql"}),
        ("Fix my notes.txt and the Procfile", {"my notes.txt", "Procfile"}),
        ("Change app.py, and the dump of the database", set()),
        ("Change old/app.py and `diary`", {"old/app.py", "diary"}),
        ("Add a diary page, new_dump.sql, dump.sql.gz and test/database.yml", set()),
    ],
)
def test_which_untracked_files_a_request_names(words, named):
    untracked = ["dump.sql", "config/database.yml", "my notes.txt", "Procfile", "old/app.py", "diary"]
    assert named_among(untracked, words, ["app.py"]) == named


def test_an_edit_keeps_the_passwords_that_the_model_never_saw(api, model):
    first = create(api, {"settings.py": SETTINGS})
    model.reply(change("settings.py", "URL = nothing", "URL = 1"), "GREP postgres")
    model.script(lambda request: change("settings.py", *(f"://app:{masks(request)[0]}@{db}/" for db in ("db", "db2"))))
    second = iterate(api, first, "Move the shop to db2")
    assert read(api, second, "settings.py").decode() == SETTINGS.replace("db/shop", "db2/shop")

    def rewrite(request):
        shown = re.search(r"(?s)settings.py\n```\n(.*?)```", request.text)[1]
        return whole("settings.py", f"DEBUG = False\n{shown}")

    model.script(rewrite)
    third = iterate(api, second, "Add DEBUG")
    assert read(api, third, "settings.py") == b"DEBUG = False\n" + read(api, second, "settings.py")
    assert "+URL = " in model.requests[-1].text and not re.search("Tr0ub4dor|c4che-pw", sent(model))


def test_a_plain_password_reaches_no_prompt_and_outlasts_a_rewrite(api, model):
    text = "host: db\npassword: sunshine\n"
    first = edit_by_hand(api, create(api, {"database.yml": "password: moonlight\n"}), {"database.yml": text})
    model.reply(change("database.yml", "host: nothing", "host: db2"))
    replies = iter([whole("test_db.py", "password = '{}'\n"), whole("database.yml", "host: db2\npassword: {}\n")])
    model.script(lambda request: next(replies).format(masks(request)[0]))
    run = iterate(api, first, "Move to db2", "waiting", checks={"command": "test", "runner": "client"})
    run = report(api, report(api, run, 1, "Refused: {'password': 'sunshine'}"), 0)
    assert read(api, run, "database.yml").decode() == text.replace("db", "db2")
    assert all(
        shown in sent(model)
        for shown in ("-password: MASKED_", "really reads", "plain sight", "'password': '[secret]'")
    )
    assert not re.search("sunshine|moonlight", sent(model))


@pytest.mark.parametrize(
    "line", ['PW = "{}"', 'B = "a://b:MASKED_00000000@c"', 'B = "a://b:[secret]@c"', 'password = "[secret]"']
)
def test_no_mask_is_written(api, model, line):
    first = create(api, {"settings.py": SETTINGS})
    lines = iter([line, "PW = 1"])
    model.script(lambda request: whole("more.py", next(lines).format(masks(request)[0]) + "\n"))
    assert read(api, iterate(api, first, "Add more"), "more.py") == b"PW = 1\n"
    assert "only stands for a password" in model.requests[1].text


def test_a_password_that_one_file_marks_is_masked_in_all_and_a_test_with_it_is_still_fixed(api, model):
    test = 'def test_login():\n    assert login("ana", "Tr0ub4dor")\n'
    copies = {"db.py": 'def connect(pw="x9!Lq-77z"): ...\n', "NOTES.md": "Use Tr0ub4dor.\n", "tests/test_a.py": test}
    first = create(api, {"settings.py": SETTINGS, ".env": "DB_PASSWORD=x9!Lq-77z\n"} | copies)
    first = edit_by_hand(api, first, {"NOTES.md": "Always use Tr0ub4dor.\n"})

    def one_more(request):
        line = re.search(r"    assert login.*", request.text)[0]
        return change("tests/test_a.py", line, f"{line}\n{line.replace('ana', 'bo')}")

    model.reply("GREP connect|login")
    model.script(one_more)
    second = iterate(api, first, "Log bo in too, in tests/test_a.py")
    assert read(api, second, "tests/test_a.py").decode() == test + '    assert login("bo", "Tr0ub4dor")\n'
    assert "+Always use MASKED_" in sent(model) and 'pw="MASKED_' in sent(model)
    assert not re.search("Tr0ub4dor|Lq-77z", sent(model))


@pytest.mark.parametrize(
    ("path", "after", "is_refused"),
    [("a.py", 'f("{}")\n', True), ("a.py", 'password = "{0}"\nf("{0}")\n', False), ("test_a.py", 'f("{}")\n', False)],
)
def test_an_edit_may_not_take_away_a_passwords_last_mark(path, after, is_refused):
    files = Snapshot.of({path: File(b'password = "Tr0ub4dor"\n')})
    reply = after.format(MASK.search(veiled(files).read(path).text)[0])
    edit = Edit({path: File(without_masks(reply, files, "").encode())})
    assert edit.changes[path].text == after.format("Tr0ub4dor")
    with pytest.raises(BadReply, match="plain sight") if is_refused else nullcontext():
        refuse_bare_passwords(reply, files, edit)


@pytest.mark.parametrize("password", ["hunter2x9", "x#9!k$2@q"])
@pytest.mark.parametrize("line", ["mysqldump -uroot -p{} shop", r'send("ana\n{}\n")', "密码是{}吗"])
def test_a_repeated_password_is_masked_where_no_space_sets_it_off(line, password):
    texts = {"settings.py": f'PASSWORD = "{password}"', "notes.txt": line.format(password)}
    files = Snapshot.of({path: File(text.encode()) for path, text in texts.items()})
    shown = veiled(files).read("notes.txt").text
    assert MASK.sub("{}", shown) == line
    assert without_masks(shown, files, "") == texts["notes.txt"]


def test_a_failure_and_a_past_change_show_no_password(api, model):
    first = edit_by_hand(api, create(api, {"settings.py": SETTINGS}), {"settings.py": SETTINGS.replace("c4che", "n3w")})
    model.reply(whole("a.py", "A = 1\n"), "That is old.")
    run = iterate(api, first, "Add a", "waiting", checks={"command": "test", "runner": "client"})
    for _ in range(2):
        run = report(api, run, 1, "Refused: Tr0ub4dor, at mysql://root:0ther@db")
    assert "Refused: [secret], at mysql://root:MASKED_" in model.requests[1].text
    assert "-CACHE" in sent(model) and not re.search("Tr0ub4dor|c4che|n3w|0ther", sent(model))


@pytest.mark.parametrize("others", [0, 60])
def test_an_untracked_file_is_shown_only_if_it_is_named_or_read(api, model, others):
    tracked = {f"m{n}.py": f"def f{n}():\n" + f"    print('filler {n}')\n" * 300 for n in range(others)}
    untracked = {"local.py": "def find_customer():\n    return 'Ada'\n\n\ndef ada_only(): ...\n", "dump.sql": "Grace\n"}
    first = with_untracked(api, tracked | {"a.py": "A = 1\n"}, untracked)

    model.reply("GREP return", "Nobody.")
    ask(api, first, "Which customer does find_customer() give?")
    assert "local.py (untracked" in sent(model) and "only READ shows: local.py" in sent(model)

    model.reply(change("local.py", "nothing", "something"), change("a.py", "A = 1", "A = 2"), "That is old.")
    run = iterate(api, first, "Raise A", "waiting", checks={"command": "test", "runner": "client"})
    report(api, report(api, run, 1, 'File "local.py", line 2'), 1)
    assert "reply with READ local.py first" in sent(model) and not re.search("Ada|ada_only|Grace", sent(model))

    model.reply("READ local.py", change("local.py", "'Ada'", "'Ida'") + "\nRENAME dump.sql -> old/dump.sql")
    second = iterate(api, first, "Rename the customer")
    assert "'Ada'" in model.requests[-1].text and second["changes"]["renamed"]

    model.reply("Fine.", "Fine.")
    ask(api, second, "And now?")
    assert not re.search("Ada|Ida|Grace", model.requests[-1].text)
    ask(api, second, "What is in dump.sql?")
    assert "Grace" in model.requests[-1].text and "Ida" not in model.requests[-1].text


@pytest.mark.slow
def test_the_sandbox_prints_no_unread_file_and_stores_no_secret(deploy, model):
    api = deploy(LOOPWRIGHT_SANDBOX="bubblewrap").api()
    untracked = {"dump.sql": "Grace\n", "database.yml": "password: opal-river\n"}
    first = with_untracked(api, {"settings.py": SETTINGS, ".env": "KEY=hunter2\n"}, untracked)
    checks = {"command": "cat .env dump.sql *.yml", "runner": "sandbox"}
    model.reply("RUN grep -r . .", "RUN cat dump.sql", whole("a.py", "A = 1\n"))
    run = iterate(api, first, "Add a", checks=checks)
    assert "./settings.py:URL" in model.requests[1].text and not re.search("Grace|Tr0ub4dor", model.requests[1].text)
    assert "Grace" in model.requests[2].text
    assert run["checks"]["output"] == "KEY=[secret]\nGrace\npassword: [secret]\n"
