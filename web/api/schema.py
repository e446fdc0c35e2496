"""What the OpenAPI schema says of every operation. Regenerate docs/openapi.yaml after a change to any API view."""

import json
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter
from rest_framework.permissions import IsAdminUser

from web.api.event_schemas import event_schemas, reference
from web.api.idempotency import MAX_KEY

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "maxLength": MAX_KEY},
    OpenApiParameter.HEADER,
    description="The same request with the same key has one effect and the same answer.",
)

ERRORS = {
    400: ("BadInput", "The request is not valid. `fields` names each field at fault."),
    401: ("NotAuthenticated", "The token is missing, wrong or revoked."),
    403: ("Forbidden", "Your share or groups do not allow this, or a request with the cookie lacks its CSRF token."),
    404: ("NotFound", "An id names something that does not exist, or is another user's."),
    409: ("Conflict", "The state does not allow this, the revision is stale, or the Idempotency-Key is in use."),
    413: ("TooLarge", "The request is past a limit."),
    415: ("UnsupportedMediaType", "This route does not take that Content-Type."),
    503: ("Unavailable", "The database is not answering, or the server is busy with your earlier requests."),
    507: ("DiskFull", "The server's disk is full, and nothing was saved."),
}

ERROR = {
    "type": "object",
    "required": ["code", "message"],
    "properties": {
        "code": {"type": "string", "description": "For programs."},
        "message": {"type": "string", "description": "For people."},
        "fields": {
            "type": "object",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
            "description": "Problems by the path of their field, such as `steps.2.speaker`.",
        },
    },
}


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """Made from the path and the method, so it is as lasting as they are."""
        return super().get_operation_id().replace(".", "_")

    def get_tags(self) -> list[str]:
        app = type(self.view).__module__.partition(".")[0]
        return ["runs" if app == "web" else app]

    def get_override_parameters(self) -> list[Any]:
        return [IDEMPOTENCY_KEY] if self.method == "POST" else []

    def resolve_serializer(self, serializer: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        # A PATCH with a serializer of its own has required fields, such as `revision`.
        if getattr(serializer, "partial", False) and not getattr(self.view, "serializer_class", None):
            serializer.partial = False
        return super().resolve_serializer(serializer, direction, bypass_extensions)

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            statuses = {400, 401, 503}
            if "{" in self.path:
                statuses |= {404, 409}
            if any(parameter["schema"].get("format") == "uuid" for parameter in operation.get("parameters", ())):
                statuses.add(404)
            if IsAdminUser in self.view.permission_classes:
                statuses.add(403)
            if self.method != "GET":
                statuses |= ERRORS.keys()
            for status in sorted(statuses):
                operation["responses"][str(status)] = {"$ref": f"#/components/responses/{ERRORS[status][0]}"}
        return operation


def add_components(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """A post-processing hook: the errors and the events, which no serializer describes."""
    schemas = result["components"]["schemas"]
    added = event_schemas() | {"Error": {"type": "object", "required": ["error"], "properties": {"error": ERROR}}}
    if taken := schemas.keys() & added.keys():
        raise ValueError(f"Two schemas are named {min(taken)}.")
    for schema in schemas.values():
        _describe_defaults(schema)
        _allow_any_json(schema)
    content = {"application/json": {"schema": reference("Error")}}
    result["components"] |= {
        "schemas": dict(sorted((schemas | added).items())),
        "responses": {name: {"description": meaning, "content": content} for name, meaning in ERRORS.values()},
    }
    return result


def _describe_defaults(schema: dict[str, Any]) -> None:
    """openapi-typescript makes a field that has a `default` required, so a default is given in words."""
    for field in schema.get("properties", {}).values():
        if (default := field.pop("default", None)) not in (None, ""):
            field["description"] = f"{field.get('description', '')} Default: {json.dumps(default)}.".strip()


def _allow_any_json(schema: dict[str, Any]) -> None:
    """A nullable JSON field comes as "one of anything and null", which null fails by matching both."""
    for field in schema.get("properties", {}).values():
        if {} in field.get("oneOf", ()):
            del field["oneOf"]
