"""Declare a setting once: its default, limits, help and source. Light to import."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.fields import FieldInfo


class Settings(BaseModel):
    """A section of a config. Unknown keys, NaN and infinity are refused.

    Example:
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

    Args:
        default: The value when a config gives none.
        about: A sentence on its meaning, which `trajorg configs` prints.
        source: Whether the default is the source paper's or ours.
        limits: As for `pydantic.Field`: `gt`, `ge`, `lt`, `le`, `min_length`, `max_length`.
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
