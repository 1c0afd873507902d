"""Write settings out with the explanations from their declarations."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from trajorg_analysis.settings.validation import section_of


def explained_yaml(
    model: type[BaseModel], values: Mapping[str, Any], indent: str = ""
) -> Iterator[str]:
    """The lines of a config that gives `values`, each under a comment."""
    for name, field in model.model_fields.items():
        if section := section_of(field):
            yield f"\n{indent}{name}:"
            yield from explained_yaml(section, values[name], indent + "  ")
        else:
            yield f"{indent}# {field.description} [{source(field)}]"
            given = (
                f"{name}: {json.dumps(values[name])}" if name in values else f"# {name} is swept"
            )
            yield indent + given


def source(field: FieldInfo) -> str:
    """Whose value the default is: the paper's, or ours."""
    extra = field.json_schema_extra
    return str(extra["source"]) if isinstance(extra, dict) else "ours"
