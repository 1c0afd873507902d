"""Check settings, and say in one line what is wrong with them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.declare import declarations
from trajorg_analysis.settings.overrides import flattened, with_changes

NEAR = 0.8  # the least share of letters that a misspelt name has in common with the right one
MAX_NAMES_SHOWN = 40


class SettingError(InputError):
    """A setting has a value that it cannot take. `key` is its dotted key."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


def validate[Model: BaseModel](model: type[Model], values: Any, prefix: str = "") -> Model:
    """`values` as a `model`, or an InputError that names the key (after `prefix`).

    Keys may be nested or dotted, and in any letter case.
    """
    if isinstance(values, Mapping):
        values = with_changes(model, {}, values)
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise worded(error, model, prefix) from None


def worded(error: ValidationError, model: type[BaseModel], prefix: str = "") -> SettingError:
    """pydantic's complaints about a `model` as one line, on the first setting at fault."""
    prefix = prefix.rstrip(".") + "." if prefix else ""
    keys = [prefix + key for key, _ in declarations(model)]

    def key_of(fault: Any) -> str:
        place = prefix + ".".join(map(str, fault["loc"]))
        return next((key for key in keys if place.startswith(key + ".")), place).rstrip(".")

    faults = error.errors()
    for fault in faults:
        if fault["type"] == "extra_forbidden":
            place = prefix + ".".join(map(str, fault["loc"]))
            first_key = next(iter(flattened({place: fault["input"]})))  # of a misspelt section
            return SettingError(unknown("setting", first_key, keys), first_key)

    # A setting with several forms has a fault for each. The form that got furthest was meant.
    key = key_of(faults[0])
    faults = [fault for fault in faults if key_of(fault) == key]
    deepest = max(faults, key=lambda fault: len(fault["loc"]))
    given = deepest["input"]
    causes = dict.fromkeys(_cause(fault) for fault in faults if fault["input"] is given)
    cause = ", or ".join(causes).replace(", or should be ", ", or ")
    between_settings = deepest["type"] == "value_error" and key not in keys
    if cause.startswith("should") and not between_settings:
        cause += f", but is {given!r}"
    return SettingError(f"{key}: {cause}" if key else cause, key)


def _cause(fault: Any) -> str:
    ours = {
        "model_type": "should be a section of settings",
        "missing": "is missing" if isinstance(fault["input"], Mapping) else "should be longer",
        "tuple_type": "should be a list",
        "list_type": "should be a list",
        "dict_type": "should be a dict such as {name: value}",
        "string_type": "should be text",
        "int_type": "should be a whole number",
        "int_parsing": "should be a whole number",
        "int_from_float": "should be a whole number",
        "float_parsing": "should be a valid number",
        "bool_parsing": "should be true or false",
    }
    if fault["type"] == "value_error":
        return fault["msg"].removeprefix("Value error, ")
    # pydantic begins with the kind of value, as in "Tuple should have at most 2 items".
    _, should, rest = fault["msg"].partition("should ")
    theirs = should + rest.partition(" after validation")[0] if should else fault["msg"]
    return ours.get(fault["type"], theirs)


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """A message for a misspelt `name`: with a valid one that is near, or else with the choices."""
    valid = list(valid)
    if nearest := _nearest(name, valid):
        return f"unknown {what} {name}; the nearest valid one is {nearest}"
    section = name.rpartition(".")[0]
    inside = [key.removeprefix(section + ".") for key in valid if key.startswith(section + ".")]
    choices = list(dict.fromkeys(inside or (key.partition(".")[0] for key in valid)))
    if not 0 < len(choices) <= MAX_NAMES_SHOWN:
        return f"unknown {what} {name}"
    opening = f"{section} has" if inside else "the choices are"
    return f"unknown {what} {name}; {opening} {', '.join(choices)}"


def _nearest(name: str, valid: list[str]) -> str | None:
    """Only the last part of a dotted key counts: a shared section makes any two look alike."""

    def last_part(key: str) -> str:
        return key.rpartition(".")[2].lower()

    typed = last_part(name)
    close = get_close_matches(typed, map(last_part, valid), n=1, cutoff=NEAR)
    candidates = [key for key in valid if last_part(key) in close]
    if not candidates:  # perhaps one word of a longer name, as `length` is of `episode_length`
        candidates = [
            key for key in valid if get_close_matches(typed, last_part(key).split("_"), cutoff=NEAR)
        ]
    return next(iter(get_close_matches(name, candidates, n=1, cutoff=0)), None)
