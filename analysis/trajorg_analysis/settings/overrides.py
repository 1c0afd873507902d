"""Settings as people type them: YAML, `KEY=VALUE`, dotted keys and any letter case.

A dotted key names sections and then a setting, as in `ppo.lr`. What follows a setting names one
entry of its dict, as in `arena.options.N`. Entries are the user's names, and stay as typed.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.declare import declared_name, section_of


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """YAML 1.2, in which 3e-4 is a number and `no` is a word. Errors name `origin`."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    try:
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{origin}{line}: broken YAML: {error.problem}") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{origin}: cannot be read as YAML in UTF-8 or UTF-16: {cause}") from None


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    """`["a.b=1"]` as `{"a.b": 1}`, which `validate` and `with_changes` take."""
    return dict(split_overrides(overrides))


def split_overrides(overrides: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """The key and the value of each `KEY=VALUE`."""
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{override!r} is not of the form KEY=VALUE, such as seeds=3")
        yield key.strip(), parse_yaml(value, key)


def assignments(model: type[BaseModel], changes: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Nested or dotted `changes` as dotted keys, spelt as `model` declares them, and values."""
    fields = model.model_fields
    for key, value in changes.items():
        first, dot, rest = str(key).partition(".")
        name = declared_name(first, fields)
        section = section_of(fields[name]) if name in fields else None
        below = {rest: value} if dot else value
        if section and isinstance(below, Mapping):
            for inner_key, inner_value in assignments(section, below):
                yield f"{name}.{inner_key}", inner_value
        else:
            yield name + dot + rest, value


def with_changes(
    model: type[BaseModel], values: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """The nested `values` of a `model` after `changes`, which are as people type them.

    A section changes key by key. A setting is replaced whole, even if it is a dict.
    """
    result = dict(values)
    for key, value in assignments(model, changes):
        result = with_value(model, result, key, value)
    return result


def with_value(
    model: type[BaseModel], values: Mapping[str, Any], key: str, value: Any
) -> dict[str, Any]:
    """A copy of the nested `values` in which one dotted `key`, spelt as declared, has `value`."""
    name, dot, rest = key.partition(".")
    field = model.model_fields.get(name)
    if not dot or field is None:
        return {**values, key: value}
    if section := section_of(field):
        return {**values, name: with_value(section, _as_dict(values.get(name)), rest, value)}
    entries = values[name] if name in values else field.get_default(call_default_factory=True)
    return {**values, name: _as_dict(entries) | {rest: value}}


def _as_dict(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping | BaseModel) else {}


def flattened(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The leaves of nested mappings, by dotted key. An empty mapping is a leaf."""
    leaves = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            leaves.update(flattened(value, f"{prefix}{key}."))
        else:
            leaves[f"{prefix}{key}"] = value
    return leaves
