"""Read a config, check it, and expand it into runs. Light to import."""

import json
import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from itertools import islice, product
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from trajorg_analysis.errors import InputError
from trajorg_analysis.plugins import checked_name
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.settings.declare import Settings, setting
from trajorg_analysis.settings.overrides import (
    assignments,
    parse_yaml,
    split_overrides,
    with_changes,
    with_value,
)
from trajorg_analysis.settings.validation import SettingError, unknown, validate, worded
from trajorg_rllib.study.grids import Grid, narrowed, path_of, read_grids
from trajorg_rllib.study.presets import preset_names, preset_text
from trajorg_rllib.study.system import BUILT_IN, System, find_system

MAX_RUNS = 20_000
MAX_CONFIG_BYTES = 2**20
SEED_RANGE = 10**6


class StudySettings(Settings):
    """The keys that every config has, beside its system's sections."""

    system: str = setting(
        "capture", "capture, flock, morse, yukawa, pettingzoo or your_package:ArenaClass."
    )
    seed: int = setting(0, "The master seed, from which each run's seed follows.", ge=0)
    seeds: int = setting(1, "Runs at each point of the sweep.", ge=1)
    sweep: Any = setting({}, "Dotted key to a list of values; or a list of such grids.")
    checkpoint_seconds: float = setting(5.0, "Training time between two checkpoints.", ge=0)
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)


@dataclass(frozen=True)
class Run:
    """One run to make. Its name and seed depend on its swept values, index and master seed only."""

    name: str
    system: str
    swept: dict[str, Any]
    index: int
    seed: int
    settings: dict[str, Any]  # the system's sections, complete, as JSON values
    cores: int


@dataclass(frozen=True)
class Config:
    system: System
    values: dict[str, Any]  # every key, as JSON values, but for those in `always_swept`
    runs: list[Run]  # index by index, so that an interrupted sweep covers the whole grid
    always_swept: list[str]  # the dotted keys that every grid sweeps, in alphabetical order

    def fixed_settings(self) -> dict[str, Any]:
        """By declared key, what all runs of one study must agree on. A dict is one value."""
        shared = {"system", "seed", *self.system.settings.model_fields}
        values = {key: value for key, value in self.values.items() if key in shared}
        return dict(assignments(config_model(self.system), values))


@cache
def config_model(system: System) -> type[StudySettings]:
    return type("Config", (system.settings, StudySettings), {})


def load_config(source: str | Path | Mapping[str, Any], overrides: Iterable[str] = ()) -> Config:
    """`source` is a preset's name, a YAML file or a mapping; `overrides` are `KEY=VALUE`."""
    written = source if isinstance(source, Mapping) else _read(str(source))
    written = {key: value for key, value in written.items() if value is not None}
    changes = list(split_overrides(overrides))
    system_name = _system_name([*written.items(), *changes])
    system = find_system(system_name)
    model = config_model(system)

    for key, count in Counter(key for key, _ in assignments(model, written)).items():
        if count > 1:
            raise InputError(f"{key} is given twice")
    values = with_changes(model, {}, written)
    grids = read_grids(model, values.pop("sweep", None))
    for typed_key, typed_value in changes:
        for key, value in assignments(model, {typed_key: typed_value}):
            if key == "sweep":
                grids = read_grids(model, value)
            elif key.startswith("sweep."):
                [added] = read_grids(model, {key.removeprefix("sweep."): value})
                grids = [grid | added for grid in grids]
            else:
                values = with_value(model, values, key, value)
                grids = [narrowed(grid, key, value) for grid in grids]
    return _expand(system, values | {"system": system_name}, grids)


def _read(source: str) -> dict[str, Any]:
    path = Path(source)
    if path.is_file():
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{source} is over 1 MB, which is too large for a config")
        tree = parse_yaml(path.read_bytes(), source)
    elif source.lower() in preset_names():
        tree = parse_yaml(preset_text(source.lower()), source)
    else:
        raise InputError(
            f"{source} is not a file, and an {unknown('preset', source, preset_names())}"
        )
    if not isinstance(tree, dict):
        raise InputError(f"{source} should hold settings, as lines such as `seeds: 3`")
    return tree


def _system_name(changes: list[tuple[str, Any]]) -> str:
    """The last one given. It is read first, because it decides which other keys there are."""
    names = [str(value) for key, value in changes if str(key).lower() == "system"]
    name = names[-1] if names else StudySettings.model_fields["system"].default
    try:
        return checked_name(name, BUILT_IN)
    except InputError as error:
        given = f", but is {name!r}" if str(error).startswith("should") else ""
        raise InputError(f"system: {error}{given}") from error.__cause__


def _expand(system: System, given: dict[str, Any], grids: list[Grid]) -> Config:
    paths = {key: _swept_path(system, key) for grid in grids for key in grid}
    always_swept = sorted(key for key in paths if all(key in grid for grid in grids))
    first_point = {key: grids[0][key][0] for key in always_swept}
    study = _validate_point(config_model(system), given, first_point, grids[0])
    count = study.seeds * sum(math.prod(map(len, grid.values())) for grid in grids)
    if count > MAX_RUNS:
        raise InputError(f"seeds × sweep makes {count:,} runs; a study holds at most {MAX_RUNS:,}")

    values = study.model_dump(mode="json")
    values["analysis"]["groups"] = _groups_by_declared_key(system, values["analysis"]["groups"])
    _refuse_constant_conditions(study.analysis.compare, grids)
    sections = {key: values[key] for key in system.settings.model_fields}
    points: dict[str, list[Run]] = {}  # by label, so that a value listed twice counts once
    for grid in grids:
        for combination in product(*grid.values()):
            point = dict(zip(grid, combination, strict=True))
            settings = _validate_point(system.settings, sections, point, grid)
            complete = settings.model_dump(mode="json")
            swept = {key: reduce(getitem, paths[key], complete) for key in grid}
            label, cores = point_label(swept), getattr(settings, "cores", 1)
            points[label] = [
                Run(f"{label}run={index}", study.system, swept, index, seed, complete, cores)
                for index, seed in enumerate(islice(point_seeds(study.seed, swept), study.seeds))
            ]
    for key in reversed(always_swept):  # a dict's entries come before the dict itself
        *parents, name = paths[key]
        del reduce(getitem, parents, values)[name]
    values["sweep"] = grids if len(grids) > 1 else grids[0]
    runs = [run for of_index in zip(*points.values(), strict=True) for run in of_index]
    return Config(system, values, runs, always_swept)


def _swept_path(system: System, key: str) -> list[str]:
    if key.partition(".")[0] in StudySettings.model_fields:
        raise InputError(f"sweep: {key} cannot be swept; `seeds` sets the runs at each point")
    try:
        return path_of(system.settings, key)
    except InputError as error:
        raise InputError(f"sweep: {error}") from None


def _groups_by_declared_key(system: System, groups: dict[str, Any]) -> dict[str, Any]:
    """In a study, runs are grouped by their settings."""
    declared = dict(assignments(system.settings, groups))
    for key in declared:
        try:
            path_of(system.settings, key)
        except InputError as error:
            raise InputError(f"analysis.groups: {error}") from None
    return declared


def _refuse_constant_conditions(compared: list[str], grids: list[Grid]) -> None:
    """Now, or the analysis would refuse them after all the training."""
    for name in compared:
        swept = [grid[key] for grid in grids for key in grid if key.lower() == name.lower()]
        if not swept or (len(grids) == 1 and len(set(map(repr, swept[0]))) == 1):
            raise InputError(
                f"analysis.compare: {name} is not a key that this config sweeps over two or more"
                " values. For another column, use `trajorg analyse --compare`"
            )


def _validate_point[Model: BaseModel](
    model: type[Model], values: dict[str, Any], point: dict[str, Any], grid: Grid
) -> Model:
    """The settings at one `point` of `grid`. A list at the wrong depth gets advice."""
    for key, value in point.items():
        values = with_value(model, values, key, value)
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = worded(error, model)
    key = fault.key

    def accepts(value: Any) -> bool:
        try:
            validate(model, with_value(model, values, key, value))
        except SettingError as other_fault:
            return other_fault.key != key
        return True

    if key in point and not isinstance(point[key], list) and accepts(grid[key]):
        raise InputError(
            f"sweep.{key}: each value of {key} is itself a list. To try just this one, write "
            f"{_text([grid[key]])}; to try several, list them in the outer brackets"
        )
    value = dict(assignments(model, values)).get(key)
    could_be_swept = key not in point and key.partition(".")[0] not in StudySettings.model_fields
    if could_be_swept and isinstance(value, list) and value and accepts(value[0]):
        raise InputError(
            f"{key} takes one value. To try each, write 'sweep.{key}={_text(value)}', "
            "or list them under `sweep` in the config"
        )
    raise fault


def point_label(swept: dict[str, Any]) -> str:
    """How the names of the runs at a point of the sweep begin."""
    return "".join(f"{key.removeprefix('arena.')}={_text(swept[key])}," for key in sorted(swept))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), sort_keys=True, default=str)


def point_seeds(master: int, swept: dict[str, Any]) -> Iterator[int]:
    """Uniform and without repeats. Python promises never to change `random()` for a text seed."""
    generator = random.Random(json.dumps([master, swept], sort_keys=True))
    seen = set()
    while True:
        if (seed := int(generator.random() * SEED_RANGE)) not in seen:
            seen.add(seed)
            yield seed
