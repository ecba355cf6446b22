"""Turns pydantic's errors into problems with a line and the nearest valid key."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..core.problems import Problem, suggest
from ..core.tags import fold
from .definition import AttachmentDefinition
from .fragment import Fragment, fragment_types
from .toml_file import Location, line_of

_MAX_PER_FILE = 50
_TOML_WORDS = {
    "tuple_type": "expected a list, in [square brackets]",
    "model_type": "expected a table",
    "dict_type": "expected a table",
    "float_type": "expected a number",
    "string_type": "expected text, in quotes",
}


def explain(error: ValidationError, model: type[BaseModel], data: dict[str, Any], file: str) -> Iterator[Problem]:
    """A problem for each fault that pydantic found in a file's `data`."""
    for detail in error.errors(include_url=False)[:_MAX_PER_FILE]:
        location = (*detail["loc"], "type") if detail["type"] == "fragment_type" else detail["loc"]
        if inheritance := data.get("inheritance"):
            location = inheritance.in_file(location) or location
        yield Problem(_message(detail, model, data), file, line_of(file, location))


def _message(detail: ErrorDetails, model: type[BaseModel], data: dict[str, Any]) -> str:
    location, kind = detail["loc"], detail["type"]
    key = next((step for step in reversed(location) if isinstance(step, str)), "")[:100]
    if kind == "fragment_type":
        return detail["msg"]
    if kind == "extra_forbidden":
        return f'unknown key "{key}".' + suggest(key, _keys_at(model, data, location[:-1]), "Keys here")
    if kind == "missing":
        return f'the key "{key}" is missing.' if location[-1] == key else f"{key}: too few values."
    text = _TOML_WORDS.get(kind) or detail["msg"].removeprefix("Value error, ").rstrip(".")
    if kind != "value_error" and isinstance(detail["input"], str | int | float):
        text += f", not {repr(detail['input'])[:80]}"
    return f"{key}: {text}." if key else f"{text}."


def _keys_at(model: type[BaseModel], data: Any, location: Location) -> list[str]:
    """The keys that the table at `location` may have."""
    for step in location:
        if not isinstance(data, dict | list) or (isinstance(data, dict) and step not in data):
            continue  # a step that names a member of a union
        data = data[step]  # type: ignore[index]
        if isinstance(step, str) and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
        elif issubclass(model, Fragment) and isinstance(step, int):
            model = fragment_types()[fold(data["type"])]
    keys = [*model.model_fields, *(("kind", "extends") if issubclass(model, AttachmentDefinition) else ())]
    return [key for key in keys if key not in ("id", "source", "inheritance")]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
