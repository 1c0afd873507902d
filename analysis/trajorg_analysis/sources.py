"""What an analysis reads: scenes whose samples are loaded one at a time, so that memory is flat."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.data.tables import sample_from_table
from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.store import Run, Study


@dataclass(frozen=True)
class Entry:
    """A sample that is not loaded yet."""

    name: str
    load: Callable[[], Sample]
    run: Run | None = None  # None for a pair from the user's own data


@dataclass(frozen=True)
class Source:
    """A scene, or those runs of a study that share a system and a region."""

    name: str
    region: Region | None  # None only if there is no entry
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # name to reason
    study: Study | None = None

    @property
    def noun(self) -> str:
        return "run" if self.study else "pair"


def source_from_scene(scene: Scene) -> Source:
    entries = [
        Entry(sample.name, partial(scene.samples.__getitem__, row))
        for row, sample in enumerate(scene.samples)
    ]
    return Source(scene.name, scene.region, entries, scene.notes, scene.left_out)


def sources_from_study(study: Study) -> list[Source]:
    problems = {run.name: run.problem for run in study.runs if run.problem}
    scenes: dict[tuple[str, str], list[Entry]] = {}
    for run in study.runs:
        if run.finished and names.REGION_TAG not in run.tags:
            problems[run.name] = "it has no region"
        elif run.finished:
            scene = run.params.get("system", "run"), run.tags[names.REGION_TAG]
            scenes.setdefault(scene, []).append(Entry(run.name, partial(_load, run), run))
    if not scenes:
        return [Source(study.name, None, [], left_out=problems, study=study)]
    return [
        Source(
            study.name if len(scenes) == 1 else f"{study.name}: {system} in {bounds}",
            Region.rectangle(*json.loads(bounds)),
            entries,
            left_out=problems if number == 0 else {},
            study=study,
        )
        for number, ((system, bounds), entries) in enumerate(scenes.items())
    ]


def run_columns(run: Run) -> dict[str, Any]:
    """What `runs.csv` says of a run before it is measured."""
    seed = run.params.get("seed", "")
    return {"seed": int(seed) if seed.isdecimal() else None} | run.swept | run.metrics


def _load(run: Run) -> Sample:
    fields: dict[str, Any] = {}
    if run.has(names.TRAINING_REWARDS):
        rewards = run.table(names.TRAINING_REWARDS).filter(like="reward_")
        if rewards.columns.empty:
            raise InputError(f"The training rewards of {run.name} have no reward column.")
        fields["training_rewards"] = rewards.to_numpy()
    if run.has(names.EMERGENCE):
        fields["emergence"] = run.table(names.EMERGENCE)
    return sample_from_table(run.name, run.table(names.TRAJECTORIES), **fields)
