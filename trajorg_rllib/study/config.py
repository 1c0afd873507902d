"""Read a config, check it, and expand it into runs. Light to import."""

import json
import math
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from itertools import islice, product
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import Field

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.settings.declare import Settings, setting
from trajorg_analysis.settings.overrides import flattened, merged, parse_yaml, split_overrides
from trajorg_analysis.settings.validation import declarations, unknown, validate
from trajorg_rllib.study.plugins import checked_name
from trajorg_rllib.study.presets import preset_names, preset_text
from trajorg_rllib.study.system import BUILT_IN, System, find_system

MAX_RUNS = 20_000
MAX_CONFIG_BYTES = 2**20
SEED_RANGE = 10**6
Grid = dict[str, list[Any]]  # dotted key to values


class StudySettings(Settings):
    """The keys that every config has, beside its system's sections."""

    system: str = setting("capture", "capture, flock, morse, yukawa or your_package:SYSTEM.")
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
    values: dict[str, Any]  # every key, as JSON values; one that all grids sweep is left out
    runs: list[Run]  # index by index, so that an interrupted sweep covers the whole grid

    def fixed_settings(self) -> dict[str, Any]:
        """By dotted key, what all runs of one study must agree on."""
        shared = {"system", "seed", *self.system.settings.model_fields}
        return flattened({key: value for key, value in self.values.items() if key in shared})


@cache
def config_model(system: System) -> type[StudySettings]:
    return type("Config", (system.settings, StudySettings), {})


def load_config(source: str | Path | Mapping[str, Any], overrides: Iterable[str] = ()) -> Config:
    """`source` is a preset's name, a YAML file or a mapping; `overrides` are `KEY=VALUE`."""
    tree = dict(source) if isinstance(source, Mapping) else _read(str(source))
    grids = _grids(tree.pop("sweep", None))
    tree = merged({}, {key: value for key, value in tree.items() if value is not None})
    for key, value in split_overrides(overrides):
        if key == "sweep":
            grids = _grids(value)
        elif key.startswith("sweep."):
            grids = [grid | _grids({key.removeprefix("sweep."): value})[0] for grid in grids]
        else:  # a swept key is narrowed to this value, and its runs keep their names and seeds
            tree = merged(tree, {key: value})
            for leaf, given in flattened({key: value}).items():
                grids = [grid | {leaf: [given]} if leaf in grid else grid for grid in grids]
    name = str(tree.get("system", "capture"))
    try:
        tree["system"] = checked_name(name, BUILT_IN)
    except InputError as error:
        raise InputError(f"system: {error}, but is {name!r}") from None
    return _expand(find_system(tree["system"]), tree, grids)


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


def _grids(sweep: Any) -> list[Grid]:
    grids = []
    for grid in (sweep if isinstance(sweep, list) else [sweep]) or [None]:
        if not isinstance(grid, Mapping | None):
            raise InputError(f"sweep: should map dotted keys to lists of values, but has {grid!r}")
        grids.append(flattened(grid or {}))
        for key, values in grids[-1].items():
            if not isinstance(values, list) or not values:
                raise InputError(f"sweep.{key}: should be a list such as [1, 2], but is {values!r}")
    return grids


def _expand(system: System, tree: dict[str, Any], grids: list[Grid]) -> Config:
    sweepable = [key for key, _ in declarations(system.settings)]
    for key in (key for grid in grids for key in grid if key not in sweepable):
        if key in dict(declarations(StudySettings)):
            raise InputError(f"sweep: {key} cannot be swept; `seeds` sets the runs at each point")
        raise InputError(f"sweep: {unknown('setting', key, sweepable)}")
    always_swept = {key: grids[0][key][0] for key in grids[0] if all(key in grid for grid in grids)}
    study = validate(config_model(system), merged(tree, always_swept))
    for key in study.analysis.groups.keys() - sweepable:
        raise InputError(f"analysis.groups: {unknown('setting', key, sweepable)}")
    count = study.seeds * sum(math.prod(map(len, grid.values())) for grid in grids)
    if count > MAX_RUNS:
        raise InputError(f"seeds × sweep makes {count:,} runs; a study holds at most {MAX_RUNS:,}")

    values = study.model_dump(mode="json")
    sections = {key: values[key] for key in system.settings.model_fields}
    points: dict[str, list[Run]] = {}  # by label, so that a value listed twice counts once
    for grid in grids:
        for combination in product(*grid.values()):
            changes = dict(zip(grid, combination, strict=True))
            settings = validate(system.settings, merged(sections, changes))
            complete = settings.model_dump(mode="json")
            swept = {key: flattened(complete)[key] for key in grid}
            label, cores = _label(swept), getattr(settings, "cores", 1)
            points[label] = [
                Run(f"{label}run={index}", study.system, swept, index, seed, complete, cores)
                for index, seed in enumerate(islice(_seeds(study.seed, swept), study.seeds))
            ]
    for key in always_swept:
        *path, leaf = key.split(".")
        del reduce(getitem, path, values)[leaf]
    values["sweep"] = grids if len(grids) > 1 else grids[0]
    return Config(
        system, values, [run for runs in zip(*points.values(), strict=True) for run in runs]
    )


def _label(swept: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))

    return "".join(f"{key.removeprefix('arena.')}={text(swept[key])}," for key in sorted(swept))


def _seeds(master: int, swept: dict[str, Any]) -> Iterator[int]:
    """Uniform and without repeats. Python promises never to change `random()` for a text seed."""
    generator = random.Random(json.dumps([master, swept], sort_keys=True))
    seen = set()
    while True:
        if (seed := int(generator.random() * SEED_RANGE)) not in seen:
            seen.add(seed)
            yield seed
