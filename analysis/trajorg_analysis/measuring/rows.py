"""One sample's row of the table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trajorg_analysis.data import columns
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.indices.catalogue import Index
from trajorg_analysis.indices.motion import Motion, Scales, mean_defined
from trajorg_analysis.indices.paper import count_points
from trajorg_analysis.inference.convergence import (
    has_test_rounds,
    is_judged,
    reason_to_drop,
    settled_at,
)
from trajorg_analysis.settings.analysis import PAPER_INDICES, AnalysisSettings
from trajorg_analysis.systems.known import traits_of

_RESERVED = {*columns.NAMES, "scene", *columns.COUNTS, *columns.CONTEXT, *columns.VERDICTS}


def measure_indices(motion: Motion, indices: Sequence[Index], scales: Scales) -> dict[str, float]:
    """Each is computed per episode, and then averaged."""
    return {index.name: mean_defined(index.function(motion, scales)) for index in indices}


def scales_of(settings: AnalysisSettings, own_distances: Mapping[str, float]) -> Scales:
    """`own_distances` are the system's, and serve where the settings give none."""
    lengths = {name: getattr(settings, name) or own_distances.get(name) for name in Scales._fields}
    return Scales(**lengths)  # type: ignore[arg-type]


def condition_names(sample: Sample, indices: Sequence[Index]) -> list[str]:
    """What the sample's own columns are called in its row."""
    taken = _RESERVED | sample.results.keys()
    taken |= {index.name + suffix for index in indices for suffix in ("", columns.RAW_SUFFIX)}
    return [name + columns.GIVEN_SUFFIX if name in taken else name for name in sample.columns]


def make_row(
    sample: Sample,
    scene: Scene,
    indices: Sequence[Index],
    scales: Scales,
    settings: AnalysisSettings,
) -> dict[str, Any]:
    """The sample must have its region."""
    row: dict[str, Any] = {"run" if scene.system else "pair": sample.name, "scene": scene.name}
    row |= dict.fromkeys((index.name for index in indices), np.nan)
    if sample.members:
        row |= _measure_tracks(sample, scene, indices, scales)
    row |= dict(zip(condition_names(sample, indices), sample.columns.values(), strict=True))
    # An index that a run stored is measured afresh. An arena's own `speed` is another thing.
    taken = _RESERVED | ({index.name for index in indices} - set(PAPER_INDICES))
    for name, value in sample.results.items():
        if name in taken:
            row[name + columns.GIVEN_SUFFIX] = value
        else:
            row.setdefault(name, value)
    if has_test_rounds(sample):
        row["settled_at"] = settled_at(sample.emergence)
    if sample.training_rewards is not None and len(sample.training_rewards):
        # A run that stops exiting in a changed arena has not failed its training.
        exit_rate = sample.results.get("trained_exit_rate", sample.results.get("exit_rate"))
        reason = reason_to_drop(sample.training_rewards, exit_rate, settings)
        row["converged"] = reason is None if is_judged(sample.training_rewards, settings) else None
        row["dropped"] = row.get("dropped") or reason
    return row


def _measure_tracks(
    sample: Sample, scene: Scene, indices: Sequence[Index], scales: Scales
) -> dict[str, Any]:
    assert sample.region is not None
    motion, length = Motion(sample, sample.region), sample.region.length
    row: dict[str, Any] = measure_indices(motion, indices, scales)
    row |= count_points(motion)
    row |= {"members": motion.members, "interval": motion.interval}
    row |= {"cells": int(sample.region.cells(scales.cell_size).sum()), "L": length}
    if sample.windowed:
        row["span"] = float(np.ptp(motion.t))
    if not scene.system:
        for index in indices:
            if index.unit in ("L", "L per unit of time"):
                row[index.name + columns.RAW_SUFFIX] = row[index.name] * length
    units = {"length_unit": scene.length_unit, "time_unit": scene.time_unit}
    row |= {name: unit for name, unit in units.items() if unit}

    traits = traits_of(scene.system)
    if traits.strategies:
        row["strategy"] = traits.name_strategy(motion, sample.results)
    if not row["shared_times"]:
        row["dropped"] = "its members are never present at the same time"
    elif row["outside"] == row["points"]:
        row["dropped"] = "all its points are outside the region"
    elif sample.dropped:
        row["dropped"] = sample.dropped
    return row
