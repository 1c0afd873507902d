"""One pass over a source: each sample's row of `runs.csv`, and what the figures need of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.convergence import moving_average, reason_to_drop
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices import INDEX_NAMES, Episodes, Floats, Indices, mean_defined
from trajorg_analysis.partners import Steps, shuffle_episodes, swap_partner
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.sources import Entry, Source, run_columns

FACTORS = (0.5, 1.0, 2.0)  # of the cell size and the overlap radius, to see how far labels hold
CURVE_POINTS = 200
SETTLED_WITHIN = 0.1  # of the last test round, in index space
RESULT_COLUMNS = ["converged", "dropped", "settled_at", "analysis", "cluster", "strategy", "clear"]
_OURS = {"run", "pair", "scene", *Indices._fields, *RESULT_COLUMNS}


@dataclass(eq=False)
class Measured:
    """A sample, less its tracks."""

    entry: Entry
    source: Source
    row: dict[str, Any]
    conditions: list[str]  # the row's columns that describe the set-up, not the outcome
    steps: tuple[float, float, float]  # the least change in each index of an episode
    coverages: list[float] = field(default_factory=list)  # at FACTORS times the cell size
    overlaps: list[float] = field(default_factory=list)  # at FACTORS times the radius
    partners: dict[str, float] = field(default_factory=dict)  # see partners.COLUMNS
    curve: Floats | None = None  # (points, 3): episode, and each agent's average reward
    path: pd.DataFrame | None = None  # through index space: episodes, the indices, distance
    too_short: bool = False  # for the plateau rule

    @property
    def dropped(self) -> str | None:
        return self.row.get("dropped")


def measure(
    source: Source, settings: AnalysisSettings, vary_scales: bool
) -> tuple[list[Measured], dict[str, str]]:
    """The samples in their order, and the causes of those that could not be read."""
    rng = np.random.default_rng(settings.seed)
    measured: dict[int, Measured] = {}
    unreadable = {}
    # A pair with one episode borrows the partner of the one before it, so the order is random.
    # The first, which has none before it, borrows from the last.
    lone: list[tuple[Measured, Steps]] = []
    for number in rng.permutation(len(source.entries)):
        entry = source.entries[number]
        try:
            sample = entry.load()
        except InputError as error:
            unreadable[entry.name] = str(error)
            continue
        assert source.region is not None
        pair = Episodes(sample.first, sample.second, source.region)
        found = measured[number] = _measure(entry, source, sample, pair, settings)
        if found.dropped:
            continue
        if vary_scales:
            _vary_scales(found, pair, settings)
        steps = Steps.of(pair)
        if len(steps.starts) > 1:
            found.partners = shuffle_episodes(steps, settings.overlap_radius, rng)
        else:
            if lone:
                found.partners = swap_partner(steps, lone[-1][1], settings.overlap_radius)
            lone[1:] = [(found, steps)]
    if len(lone) == 2:
        lone[0][0].partners = swap_partner(lone[0][1], lone[1][1], settings.overlap_radius)
    return [measured[number] for number in sorted(measured)], dict(sorted(unreadable.items()))


def _measure(
    entry: Entry, source: Source, sample: Sample, pair: Episodes, settings: AnalysisSettings
) -> Measured:
    if entry.run:
        columns = run_columns(entry.run)
        conditions = [*entry.run.swept, *({"strength"} & set(columns))]
    else:
        columns = {
            f"{name} (given)" if name in _OURS else name: value
            for name, value in sample.columns.items()
        }
        conditions = [name for name in columns if name != "missing_share"]
    indices = pair.indices(settings.cell_size, settings.overlap_radius)
    row = {source.noun: entry.name, "scene": source.name} | columns | indices._asdict()
    cells = int(pair.region.cells(settings.cell_size).sum())
    steps = 1 / cells, 1 / max(indices.points, 1), 0.0
    found = Measured(entry, source, row, conditions, steps)

    if sample.training_rewards is not None and len(sample.training_rewards):
        _judge_training(found, sample.training_rewards, settings)
    if sample.emergence is not None and len(sample.emergence) > 1:
        _trace_emergence(found, sample.emergence)
    if not indices.shared_times:
        row["dropped"] = "its members are never present at the same time"
    elif indices.outside == indices.points:
        row["dropped"] = "all its points are outside the region"
    return found


def _vary_scales(found: Measured, pair: Episodes, settings: AnalysisSettings) -> None:
    for factor in FACTORS:
        coverage, overlap = found.row["coverage"], found.row["overlap"]
        if factor != 1:
            coverage = mean_defined(pair.coverage(settings.cell_size * factor))
            overlap = mean_defined(pair.overlap(settings.overlap_radius * factor))
        found.coverages.append(coverage)
        found.overlaps.append(overlap)


def _judge_training(found: Measured, rewards: Any, settings: AnalysisSettings) -> None:
    reason = reason_to_drop(rewards, found.row.get("exit_rate"), settings)
    found.row |= {"converged": reason is None, "dropped": reason}
    found.too_short = len(rewards) < settings.plateau_min_episodes
    window = min(settings.plateau_window, max(1, len(rewards) // 5))
    average = moving_average(rewards.reshape(len(rewards), -1), window)
    rows = np.unique(np.linspace(0, len(average) - 1, CURVE_POINTS).astype(int))
    found.curve = np.column_stack([rows + window, average[rows]])


def _trace_emergence(found: Measured, rounds: pd.DataFrame) -> None:
    path = rounds[["episodes", *INDEX_NAMES]].to_numpy(dtype=float)
    distance = np.linalg.norm(path[:, 1:] - path[-1, 1:], axis=1)
    far = np.flatnonzero(distance > SETTLED_WITHIN)
    found.row["settled_at"] = int(path[far[-1] + 1 if len(far) else 0, 0])
    found.path = pd.DataFrame(
        np.column_stack([path, distance]), columns=["episodes", *INDEX_NAMES, "distance"]
    )
