"""Behind a proxy that ends TLS."""

import httpx
import pytest

pytestmark = pytest.mark.once

PUBLIC = "https://loopwright.test:8443"


def test_the_deployment_checks_pass(deploy):
    server = deploy(start=False, LOOPWRIGHT_URL=PUBLIC, DJANGO_SETTINGS_MODULE="config.settings")
    done = server.run("check", "--deploy", "--fail-level", "WARNING")
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_only_the_health_check_is_served_over_plain_http(deploy):
    server = deploy(LOOPWRIGHT_URL=PUBLIC)
    with httpx.Client(base_url=server.url) as client:
        assert client.get("/healthz", headers={"Host": "10.1.2.3:8000"}).json() == {"status": "ok"}
        assert client.get("/sign-in?next=/x").headers["Location"] == f"{PUBLIC}/sign-in?next=/x"
        proxied = {"Host": "loopwright.test:8443", "X-Forwarded-Proto": "https"}
        page = client.get("/sign-in", headers=proxied)
        assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
        assert "Secure" in page.headers["Set-Cookie"]
        assert client.get("/sign-in", headers=proxied | {"Host": "other.test"}).status_code == 400
