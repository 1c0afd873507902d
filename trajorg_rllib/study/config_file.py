"""Keep a study's config.yaml true to all its runs, and keep the user's comments in it."""

import io
import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import write_whole
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.stored import StoredRun
from trajorg_rllib.study.config import Config
from trajorg_rllib.study.grids import Grid

SweepPoint = dict[str, Any]  # dotted key to one value


def save_config(folder: Path, config: Config, other_runs: list[StoredRun]) -> None:
    """Describe the config's runs together with `other_runs`, which the study has besides.

    Only the values that change are rewritten, so that the user's comments and layout stay.
    """
    path = folder / record_format.CONFIG_FILE
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 100
    yaml.representer.add_representer(type(None), _represent_null)
    try:
        written = (yaml.load(path.read_bytes()) if path.exists() else None) or CommentedMap()
    except YAMLError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} is broken; mend or delete it: {cause}") from error
    if not isinstance(written, Mapping):
        raise InputError(f"{path} holds no settings; mend or delete it")

    values = dict(config.values)
    values["seeds"] = max([values["seeds"], *(int(run.params["index"]) + 1 for run in other_runs)])
    planned = _distinct(run.swept for run in config.runs if run.index == 0)
    points = planned | _distinct(run.swept for run in other_runs)
    if _points_of(written.get("sweep")) == points.keys():
        values["sweep"] = written.get("sweep") or {}
    elif points.keys() != planned.keys():
        values["sweep"] = _sweep_of(list(points.values()))

    if _update(written, values):
        text = io.BytesIO()
        yaml.dump(written, text)
        write_whole(path, text.getvalue())


def _update(written: Any, values: Mapping[str, Any]) -> bool:
    """Make `written` equal `values`, in place. Says whether anything changed."""
    needless = [key for key in written if key not in values]
    for key in needless:
        del written[key]
    changed = bool(needless)
    for key, value in values.items():
        if isinstance(value, Mapping) and value and isinstance(written.get(key), Mapping):
            changed |= _update(written[key], value)
        elif key not in written or written[key] != value:
            written[key] = _styled(value)
            changed = True
    return changed


def _styled(value: Any) -> Any:
    """Lists of values go on one line."""
    if isinstance(value, Mapping):
        return CommentedMap((key, _styled(inner)) for key, inner in value.items())
    if not isinstance(value, list):
        return value
    items = CommentedSeq(map(_styled, value))
    if not any(isinstance(item, Mapping) for item in value):
        items.fa.set_flow_style()
    return items


def _represent_null(representer: Any, _: None) -> Any:
    return representer.represent_scalar("tag:yaml.org,2002:null", "null")


def _distinct(values: Iterable[Any]) -> dict[str, Any]:
    """By their JSON, since lists and dicts cannot be keys."""
    return {json.dumps(value, sort_keys=True): value for value in values}


def _points_of(sweep: Any) -> set[str]:
    """Empty for a sweep that has been edited into something else."""
    with suppress(AttributeError, TypeError):
        grids = sweep if isinstance(sweep, list) else [sweep or {}]
        points = (
            dict(zip(grid, values, strict=True))
            for grid in grids
            for values in product(*grid.values())
        )
        return set(_distinct(points))
    return set()


def _sweep_of(points: list[SweepPoint]) -> Grid | list[Grid]:
    """Grids that hold just these points: one for those of the same keys, if they fill it."""
    by_keys: dict[frozenset[str], list[SweepPoint]] = {}
    for point in points:
        by_keys.setdefault(frozenset(point), []).append(point)
    grids: list[Grid] = []
    for alike in by_keys.values():
        grid = {key: list(_distinct(point[key] for point in alike).values()) for key in alike[0]}
        if math.prod(map(len, grid.values())) == len(alike):
            grids.append(grid)
        else:
            grids += [{key: [value] for key, value in point.items()} for point in alike]
    return grids if len(grids) > 1 else grids[0]
