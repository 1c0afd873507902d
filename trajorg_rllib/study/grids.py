"""A config's sweep: grids, each of which gives some dotted keys a list of values."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.declare import declarations
from trajorg_analysis.settings.overrides import assignments, flattened
from trajorg_analysis.settings.validation import unknown

Grid = dict[str, list[Any]]  # dotted key to values


def read_grids(model: type[BaseModel], sweep: Any) -> list[Grid]:
    """The grids of a config's `sweep`, which is one grid, a list of them, or nothing."""
    listed = sweep if isinstance(sweep, list) and sweep else [sweep or {}]
    return [_read_grid(model, grid or {}) for grid in listed]


def _read_grid(model: type[BaseModel], written: Any) -> Grid:
    if not isinstance(written, Mapping):
        raise InputError(f"sweep: should map dotted keys to lists of values, but has {written!r}")
    grid = {}
    for setting_key, swept in assignments(model, written):
        for key, values in flattened({setting_key: swept}).items():  # entries of a dict
            if not isinstance(values, list | tuple) or not values:
                raise InputError(f"sweep.{key}: should be a list such as [1, 2], but is {values!r}")
            if key in grid:
                raise InputError(f"sweep.{key} is given twice")
            grid[key] = list(values)
    return grid


def narrowed(grid: Grid, key: str, value: Any) -> Grid:
    """`grid` once `key` is set to `value`. It stays swept, so runs keep their names and seeds."""
    result = {}
    for swept_key, values in grid.items():
        if swept_key == key:
            result[key] = [value]
        elif key.startswith(swept_key + "."):  # one entry of dicts that are swept whole
            entry = {key.removeprefix(swept_key + "."): value}
            result[swept_key] = [
                each | entry if isinstance(each, dict) else entry for each in values
            ]
        elif swept_key.startswith(key + ".") and isinstance(value, dict):  # the other way round
            name = swept_key.removeprefix(key + ".")
            result[swept_key] = [value[name]] if name in value else values
        else:
            result[swept_key] = values
    return result


def path_of(model: type[BaseModel], key: str) -> list[str]:
    """The names that lead to `key` in a `model`'s nested values. An entry's name may hold dots."""
    declared = [declared for declared, _ in declarations(model)]
    if key in declared:
        return key.split(".")
    for setting_key in declared:
        if key.startswith(setting_key + "."):
            return [*setting_key.split("."), key.removeprefix(setting_key + ".")]
    raise InputError(unknown("setting", key, declared))
