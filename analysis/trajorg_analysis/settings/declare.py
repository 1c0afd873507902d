"""Declare a setting once: its default, limits, help and source. Light to import."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.fields import FieldInfo


class Settings(BaseModel):
    """A section of a config. Unknown keys, NaN and infinity are refused.

    Examples
    --------
    >>> class Swimmers(Settings):
    ...     speed: float = setting(1.0, "Distance covered in unit time.", gt=0)
    >>> Swimmers(speed=2).speed
    2.0
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        ser_json_inf_nan="constants",  # an infinity among free options must not become null
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _accept_any_letter_case(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        return declared_name(value, _choices(cls.model_fields[str(info.field_name)].annotation))

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        # pydantic would read `true` as 1.
        if isinstance(value, bool):
            kind = str(cls.model_fields[str(info.field_name)].annotation)
            if "bool" not in kind and "Any" not in kind:
                raise ValueError("should not be true or false")
        return value


def setting(
    default: Any, about: str, source: Literal["paper", "ours"] = "ours", **limits: Any
) -> Any:
    """A field of `Settings`.

    Parameters
    ----------
    default
        The value when a config gives none.
    about
        A sentence on its meaning, which `trajorg configs` prints.
    source
        Whether the default is the source paper's or ours.
    **limits
        As for `pydantic.Field`: `gt`, `ge`, `lt`, `le`, `min_length`, `max_length`.
    """
    return Field(default, description=about, json_schema_extra={"source": source}, **limits)


def declarations(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting of `model` and its sections, by dotted key."""
    for name, field in model.model_fields.items():
        if section := section_of(field):
            yield from declarations(section, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def section_of(field: FieldInfo) -> type[BaseModel] | None:
    """The class of the section that `field` holds, or None if it is a setting."""
    kind = field.annotation
    return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


def declared_name(typed: str, names: Collection[str]) -> str:
    """The one of `names` that is `typed` but for letter case, or else `typed` itself."""
    if typed in names:
        return typed
    alike = [name for name in names if name.lower() == typed.lower()]
    return alike[0] if len(alike) == 1 else typed


def _choices(annotation: Any) -> list[str]:
    """The words among which a setting of that type is chosen."""
    if get_origin(annotation) is Literal:
        return [word for word in get_args(annotation) if isinstance(word, str)]
    return [word for part in get_args(annotation) for word in _choices(part)]
