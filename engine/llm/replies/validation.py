"""Checks a JSON Schema that a person wrote, and values against it. Neither may reach outside, or run for long."""

import json
import time
from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache
from typing import Any

from engine.llm.errors import GiveUp
from engine.llm.types import Json

MAX_SECONDS = 2.0
MAX_PROBLEMS = 50
_LONGEST_PROBLEM = 300
# The first would match patterns with no deadline, and the others follow references with none.
_UNSUPPORTED = ("patternProperties", "$dynamicRef", "$recursiveRef", "unevaluatedItems", "unevaluatedProperties")

_deadline: ContextVar[float] = ContextVar("deadline")


def schema_problem(schema: Any) -> str | None:
    """Why the schema cannot be used, as the end of a sentence, or None."""
    from jsonschema import SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    if not isinstance(schema, dict):
        return "it must be a JSON object"
    try:
        if not _is_json(schema):
            return "it holds a value that JSON does not have"
        if not isinstance(schema.get("$schema", ""), str):
            return "its $schema must be an address"
        _draft(schema).check_schema(schema)
        validator, nodes = _validator(schema), list(_subschemas(schema))
        checked = {id(node) for node in nodes}
        resolver = Registry().resolver_with_root(_specification(schema).create_resource(schema))
        for node in nodes:
            banned = _UNSUPPORTED if node is schema else (*_UNSUPPORTED, "$id", "$schema")
            if keyword := next((keyword for keyword in banned if keyword in node), None):
                return f"{keyword} is not supported" + ("" if keyword in _UNSUPPORTED else " below the top")
            if "$ref" in node and not str(node["$ref"]).startswith("#"):
                return f"it refers to {node['$ref']}, and may refer to nothing outside itself"
            target = resolver.lookup(node["$ref"]).contents if "$ref" in node else True
            if not isinstance(target, bool) and id(target) not in checked:
                raise TypeError
        for reference in {node["$ref"] for node in nodes if "$ref" in node}:
            list(validator.descend(None, {"$ref": reference}))
    except SchemaError as error:
        return _describe(error, "the schema")
    except Unresolvable as error:
        return f"it refers to {error.ref}, which it does not have"
    except (AttributeError, TypeError, ValueError):
        return "it refers to a part of itself that is no schema"
    except (RecursionError, TimeoutError):
        return "it is nested too deeply, or refers to itself without end"
    return None


def value_problems(value: Any, schema: Json) -> list[str]:
    """How the value fails the schema, each as `place: problem`. The schema has passed `schema_problem`."""
    try:
        if not _is_json(value):
            return ["the value: NaN and Infinity are not JSON"]
        errors = zip(_validator(schema).iter_errors(value), range(MAX_PROBLEMS), strict=False)
        return [_describe(error, "the value") for error, _ in errors]
    except RecursionError:
        return ["the value: it is nested too deeply"]
    except TimeoutError:
        raise GiveUp(f"The schema takes over {MAX_SECONDS:g} s to check. Simplify its patterns.") from None


def _is_json(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (ValueError, TypeError):
        return False


def _describe(error: Any, whole: str) -> str:
    message = error.message
    if len(message) > _LONGEST_PROBLEM:  # It starts by quoting the value.
        message = f"{message[: _LONGEST_PROBLEM // 2]}…{message[-_LONGEST_PROBLEM // 2 :]}"
    return f"{'.'.join(map(str, error.absolute_path)) or whole}: {message}"


def _draft(schema: Json) -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, default=Draft202012Validator)


def _specification(schema: Json) -> Any:
    from referencing.jsonschema import specification_with

    draft = _draft(schema)
    return specification_with(draft.ID_OF(draft.META_SCHEMA))


def _subschemas(schema: Json) -> Iterator[Json]:
    specification, waiting = _specification(schema), [schema]
    while waiting:
        yield (node := waiting.pop())
        waiting += [child for child in specification.subresources_of(node) if isinstance(child, dict)]


def _validator(schema: Json) -> Any:
    """It starts this thread's deadline."""
    from referencing import Registry

    _deadline.set(time.monotonic() + MAX_SECONDS)
    # With $schema, a reference to the top would switch back to the stock validator. An empty registry fetches nothing.
    plain = {key: value for key, value in schema.items() if key != "$schema"}
    return _timed(_draft(schema))(plain, registry=Registry())


def _seconds_left() -> float:
    if (left := _deadline.get() - time.monotonic()) <= 0:
        raise TimeoutError
    return left


@cache  # Making the class costs far more than checking a value.
def _timed(draft: Any) -> Any:
    import regex
    from jsonschema import ValidationError, validators

    def pattern(validator: Any, expression: str, value: Any, node: Json) -> Iterator[ValidationError]:
        if isinstance(value, str) and not regex.search(expression, value, timeout=_seconds_left(), concurrent=True):
            yield ValidationError(f"{value!r} does not match {expression!r}")

    def multiple_of(validator: Any, step: float, value: Any, node: Json) -> Iterator[ValidationError]:
        # In decimal, as both were written: in binary, 19.99 is no multiple of 0.01.
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value!r} is not a multiple of {step!r}")

    def reference(*arguments: Any) -> Iterator[ValidationError]:
        _seconds_left()
        yield from draft.VALIDATORS["$ref"](*arguments)

    return validators.extend(draft, {"pattern": pattern, "multipleOf": multiple_of, "$ref": reference})
