"""The API client without a server: requests go to Django in this process, inside the test's transaction."""

import httpx
from django.test import Client

from tests.support.client import Api


def in_process_api(token):
    api, django = Api("http://localhost", token), Client()

    def handle(request):
        path, content_type = request.url.raw_path.decode(), request.headers.get("Content-Type", "")
        answer = django.generic(request.method, path, request.read(), content_type, headers=dict(request.headers))
        return httpx.Response(answer.status_code, headers=dict(answer.headers), content=answer.getvalue())

    api.http = httpx.Client(base_url=api.url, headers=api.headers, transport=httpx.MockTransport(handle))
    return api
