"""Declare a setting once: its default, limits, help and source. Light to import."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator


class Settings(BaseModel):
    """A section of a config. Unknown keys, NaN and infinity are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        # pydantic would read YAML's `yes` and `true` as 1.
        if isinstance(value, bool) and "bool" not in str(
            cls.model_fields[str(info.field_name)].annotation
        ):
            raise ValueError("should not be true or false")
        return value


def setting(
    default: Any, about: str, source: Literal["paper", "ours"] = "ours", **limits: Any
) -> Any:
    """A field of `Settings`. `source` says whose value the default is; `limits` are pydantic's."""
    return Field(default, description=about, json_schema_extra={"source": source}, **limits)
