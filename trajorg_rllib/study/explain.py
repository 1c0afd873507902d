"""Write settings out with the explanations from their declarations."""

import sys
from collections.abc import Iterator, Mapping
from io import StringIO
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from ruamel.yaml import YAML

from trajorg_analysis.settings.declare import section_of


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
            if name in values:
                yield indent + _yaml_line(name, values[name])
            else:
                yield f"{indent}# {name} is swept"


def _yaml_line(name: str, value: Any) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = True
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.width = sys.maxsize
    text = StringIO()
    writer.dump({name: value}, text)
    return text.getvalue().strip().removeprefix("{").removesuffix("}")


def source(field: FieldInfo) -> str:
    """Whose value the default is: the paper's, or ours."""
    extra = field.json_schema_extra
    return str(extra["source"]) if isinstance(extra, dict) else "ours"
