from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from engine.models import Run
from web.api.errors import error_body


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """For load balancers. Only the database counts: without the channel layer, events are late and nothing is lost."""
    try:
        Run.objects.exists()
    except DatabaseError:
        return JsonResponse(error_body("unavailable", "The database is not answering."), status=503)
    return JsonResponse({"status": "ok"})
