from uuid import UUID

from django.contrib.auth import login
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from web.models import User


@require_GET
@transaction.atomic
def sign_in_link(request: HttpRequest, user_id: UUID, token: str) -> HttpResponse:
    user = User.objects.select_for_update(no_key=True).filter(id=user_id, is_active=True).first()
    if user is None or not default_token_generator.check_token(user, token):
        return HttpResponseForbidden("This link was already used, or has expired.", content_type="text/plain")
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    return redirect("/")
