import pytest

from loopwright.workspace.private import is_private, values_in


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("database.yml", "test:\r\n  password: opal-river  # Mine.\r\n"),
        ("local.py", "DATABASES = {'PASSWORD': 'opal-river'}"),
        ("local.php", "<?php return ['db_pass' => 'opal-river'];"),
        ("config.json", '{"apiKey": "opal-river"}'),
        ("start.sh", "export DB_PASSWORD=opal-river\n"),
        ("setup.ini", "secret_key = opal-river\n"),
        ("settings.xml", "<password>opal-river</password>"),
        ("run.log", "Connecting to postgres://shop:opal-river@db/shop"),
    ],
)
def test_local_settings_with_a_password_are_private(shop, name, text):
    (shop / name).write_bytes(text.encode())
    assert is_private(shop / name, name) and values_in(shop / name, name) == {"opal-river"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("client.ts", "interface User {\n  password: string\n}\nconst fields = {accessToken: 'accessToken'}\n"),
        ("parser.py", "token = self.following\n"),
        ("en.json", '{"password": "Password"}'),
        ("compose.yml", "password: ${DB_PASSWORD}\ntoken: '{{ token }}'\n"),
    ],
)
def test_generated_code_and_templates_are_not(shop, name, text):
    (shop / name).write_text(text)
    assert not is_private(shop / name, name)
