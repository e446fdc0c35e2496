"""A POST repeated with the same Idempotency-Key has one effect and the same answer."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from engine.actions import finish_commands
from engine.errors import BadInput, Conflict, Outdated
from engine.text.clean import clean
from web.models import IdempotencyKey

KEPT_FOR = timedelta(days=7)
MAX_KEY = 255


class Once:
    def __init__(self, request: Request, key: str) -> None:
        if len(key) > MAX_KEY:
            raise BadInput(f"An Idempotency-Key can be at most {MAX_KEY} characters.", field="Idempotency-Key")
        self.identity: dict[str, Any] = {"user": request.user, "key": clean(key)}
        self.fingerprint = _fingerprint(request)

    def earlier_answer(self) -> Response | None:
        row = IdempotencyKey.objects.filter(**self.identity).first()
        return self._replay(row) if row else None

    def answer(self, handle: Callable[[], Response]) -> Response:
        """A refused request stores no answer, so it can be corrected and sent with the same key."""
        with transaction.atomic():
            try:
                return self._answer(handle)
            except Outdated as error:
                IdempotencyKey.objects.filter(**self.identity).delete()
                refusal = error
        raise refusal

    def _answer(self, handle: Callable[[], Response]) -> Response:
        # A twin request blocks on this row until the first one's transaction ends.
        row, created = IdempotencyKey.objects.get_or_create(**self.identity, defaults={"fingerprint": self.fingerprint})
        if not created:
            return self._replay(row)
        response = handle()
        row.status, row.body = response.status_code, JSONRenderer().render(response.data).decode()
        row.run_id = getattr(response, "run_id", None)
        row.save()
        IdempotencyKey.objects.filter(user=row.user_id, created_at__lt=timezone.now() - KEPT_FOR).delete()
        return response

    def _replay(self, row: IdempotencyKey) -> Response:
        if row.fingerprint != self.fingerprint:
            raise Conflict("This Idempotency-Key was already used for a different request.", code="idempotency_key")
        finish_commands()
        response = Response(json.loads(row.body or "null"), row.status, headers={"Idempotent-Replay": "true"})
        response.run_id = row.run_id  # type: ignore[attr-defined]
        return response


def _fingerprint(request: Request) -> str:
    def file_hash(upload: Any) -> str:
        digest = hashlib.sha256()
        for chunk in upload.chunks():
            digest.update(chunk)
        upload.seek(0)
        return digest.hexdigest()

    data = dict(request.data.lists()) if hasattr(request.data, "lists") else request.data
    return hashlib.sha256(json.dumps([request.path_info, data], sort_keys=True, default=file_hash).encode()).hexdigest()
