"""A study as scenes whose samples are read one at a time, so that memory stays flat."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from trajorg_analysis.data.columns import CHANGE, TRAINED_RUN
from trajorg_analysis.data.region import Region, inferred_box
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.data.tables import AXES, sample_from_table
from trajorg_analysis.errors import InputError
from trajorg_analysis.studies.evaluations import (
    AS_TRAINED,
    ORIGIN_TAG,
    as_trained,
    changes_of,
    identity_of,
    origin_of,
    settings_text,
)
from trajorg_analysis.studies.merge import differing_settings
from trajorg_analysis.studies.record_format import EMERGENCE, TRAINING_REWARDS, TRAJECTORIES
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_analysis.systems.known import traits_of

UNIT_SQUARE = Region.rectangle(0, 0, 1, 1)


@dataclass(frozen=True, repr=False)
class RunSamples(Sequence[Sample]):
    runs: list[StoredRun]
    conditions: list[dict[str, Any]]  # each run's
    origins: list[dict[str, str]]  # each run's TRAINED_RUN and CHANGE, or nothing

    def __len__(self) -> int:
        return len(self.runs)

    @overload
    def __getitem__(self, number: int) -> Sample: ...
    @overload
    def __getitem__(self, number: slice) -> RunSamples: ...
    def __getitem__(self, number: int | slice) -> Sample | RunSamples:
        if isinstance(number, slice):
            return RunSamples(self.runs[number], self.conditions[number], self.origins[number])
        sample = sample_from_run(self.runs[number])
        columns = self.conditions[number] | sample.columns
        return replace(sample, columns=columns, results=self.origins[number] | sample.results)

    def __repr__(self) -> str:
        return f"<{len(self)} runs, each read when it is asked for>"


def sample_from_run(run: StoredRun) -> Sample:
    """A finished run's test episodes, in its own region. It has no members if it has no group.

    Examples
    --------
    >>> plot_tracks(sample_from_run(read_study("out/quickstart").runs[0]))
    """
    traits, sample = traits_of(_system_of(run)), tracks_of_run(run)
    results = traits.results(run, sample)
    columns = {name: results.pop(name) for name in traits.conditions if name in results}
    seed = run.params.get("seed", "")
    # Whether the training succeeded does not depend on what is changed afterwards.
    trained = as_trained(run)
    if trained is not run and "exit_rate" in trained.metrics:
        results["trained_exit_rate"] = trained.metrics["exit_rate"]
    return replace(
        sample,
        columns=columns,
        results={"seed": int(seed) if seed.isdecimal() else None} | results,
        training_rewards=_training_rewards(trained),
        emergence=run.table(EMERGENCE) if run.has(EMERGENCE) else None,
    )


def tracks_of_run(run: StoredRun) -> Sample:
    """Its members and its region alone, which are quicker to read than the whole sample."""
    region = traits_of(_system_of(run)).region(run)
    # A run with a region has made tracks, so their absence is then an error.
    if region or run.has(TRAJECTORIES):
        points = run.table(TRAJECTORIES)
        if "id" not in points or points["id"].nunique() > 1:
            return sample_from_table(run.name, points, region=region)
    return Sample(run.name, (), region=region)


def _training_rewards(run: StoredRun) -> Any:
    if not run.has(TRAINING_REWARDS):
        return None
    rewards = run.table(TRAINING_REWARDS).filter(like="reward_")
    if rewards.columns.empty:
        raise InputError(f"The training rewards of {run.name} have no reward column.")
    return rewards.to_numpy()


def scenes_from_studies(studies: Sequence[Study]) -> list[list[Scene]]:
    """For each study, a scene per system. Settings that differ between runs become conditions."""
    finished = [run for study in studies for run in study.runs if run.finished]
    conditions, origins = _conditions(finished), _origins(finished)
    return [_scenes(study, conditions, origins) for study in studies]


def _scenes(
    study: Study, conditions: dict[int, dict[str, Any]], origins: dict[int, dict[str, str]]
) -> list[Scene]:
    by_system = _by_system([run for run in study.runs if run.finished])
    problems = {run.name: run.problem for run in study.runs if run.problem}
    if not by_system:
        system = str(study.config.get("system", "unknown"))
        return [Scene(study.name, UNIT_SQUARE, [], study.notes, problems, system=system)]
    scenes = []
    for system, runs in by_system.items():
        name = study.name if len(by_system) == 1 else f"{study.name}: {system}"
        region = traits_of(system).region(runs[0]) or _box_around(runs)
        own_origins = [origins.get(id(run), {}) for run in runs]
        samples = RunSamples(runs, [conditions[id(run)] for run in runs], own_origins)
        scenes.append(Scene(name, region, samples, system=system))
    return [replace(scenes[0], notes=study.notes, left_out=problems), *scenes[1:]]


def _conditions(runs: list[StoredRun]) -> dict[int, dict[str, Any]]:
    """By the id() of each run. A setting is only compared between runs of one system."""
    conditions = {}
    for alike in _by_system(runs).values():
        differing = differing_settings(alike)
        for number, run in enumerate(alike):
            own = {key: values[number] for key, values in differing.items()}
            own = run.swept | own
            conditions[id(run)] = {key: as_cell(value) for key, value in own.items()}
    return conditions


def _origins(runs: list[StoredRun]) -> dict[int, dict[str, str]]:
    """By the id() of each run. Empty unless some are an evaluation's."""
    if not any(ORIGIN_TAG in run.tags for run in runs):
        return {}
    names: dict[str, str] = {}  # by the trained run's identity
    namesakes: Counter[str] = Counter()
    origins = {}
    for run in runs:
        origin, identity = origin_of(run), identity_of(run)
        if identity not in names:
            name = origin.run if origin else run.name
            namesakes[name] += 1
            names[identity] = name if namesakes[name] == 1 else f"{name} ({namesakes[name]})"
        change = settings_text(changes_of(run)) or AS_TRAINED
        origins[id(run)] = {TRAINED_RUN: names[identity], CHANGE: change}
    return origins


def as_cell(value: Any) -> Any:
    """A list or dict is one level of a condition, and so text."""
    is_nested = isinstance(value, list | tuple | dict)
    return json.dumps(value, separators=(",", ":"), default=str) if is_nested else value


def _by_system(runs: list[StoredRun]) -> dict[str, list[StoredRun]]:
    by_system: dict[str, list[StoredRun]] = {}
    for run in runs:
        by_system.setdefault(_system_of(run), []).append(run)
    return by_system


def _system_of(run: StoredRun) -> str:
    return run.params.get("system", "unknown")


def _box_around(runs: list[StoredRun]) -> Region:
    """For an env that does not say where its agents may go."""
    corners = []
    for run in runs:
        try:
            points = run.table(TRAJECTORIES).filter(AXES)
        except InputError:
            continue  # it has no tracks, or is left out with this error when it is measured
        corners += [points.min(), points.max()]
    if not corners:
        return UNIT_SQUARE
    return inferred_box(np.min(corners, axis=0), np.max(corners, axis=0))
