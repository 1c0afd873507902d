"""Check settings, and say in one line what is wrong with them."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from trajorg_analysis.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], values: Any, prefix: str = "") -> Model:
    """`values` as a `model`, or an InputError that names the key (after `prefix`)."""
    try:
        return model.model_validate(values)
    except ValidationError as errors:
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    prefix = prefix.rstrip(".") + "." if prefix else ""
    keys = [prefix + key for key, _ in declarations(model)]
    key = prefix + ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        while isinstance(value := error["input"], Mapping) and value:  # a misspelt section
            inner, error["input"] = next(iter(value.items()))
            key += f".{inner}"
        raise InputError(unknown("setting", key, keys))
    key = next((known for known in keys if key.startswith(known + ".")), key).rstrip(".")
    cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == "model_type":
        cause = "should be a section of settings"
    if error["type"] == "value_error" and isinstance(error["input"], Mapping):
        raise InputError(f"{key}: {cause}" if key else cause)  # a rule between settings
    raise InputError(f"{key}: {cause}, but is {error['input']!r}")


def declarations(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting of `model` and its sections, by dotted key."""
    for name, field in model.model_fields.items():
        if section := section_of(field):
            yield from declarations(section, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def section_of(field: FieldInfo) -> type[BaseModel] | None:
    kind = field.annotation
    return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """A message for a misspelt `name`, with the nearest valid one."""
    valid = list(valid)
    misplaced = [key for key in valid if key.split(".")[-1] == name.split(".")[-1]]
    nearest = get_close_matches(name, misplaced or valid, n=1, cutoff=0)
    return f"unknown {what} {name}" + (
        f"; the nearest valid one is {nearest[0]}" if nearest else ""
    )
