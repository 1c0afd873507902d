"""Gather a flock study's runs into variants, and average each over its seeds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.inference.intervals import mean_interval
from trajorg_analysis.studies.merge import differing_settings
from trajorg_analysis.studies.stored import StoredRun
from trajorg_analysis.systems.flock import (
    BASELINES,
    MEASURES,
    TESTED,
    TIME_COURSE,
    as_courses,
    final_results,
)
from trajorg_analysis.wording import counted


@dataclass
class Variant:
    """One policy in one test arena. Its repeats are seeds, or the simulations of a lone seed."""

    name: str
    arena: str  # the test arena, in words
    baseline: bool
    runs: list[StoredRun] = field(default_factory=list, repr=False)
    _seed_means: list[Floats] = field(default_factory=list, repr=False)
    _first_simulations: Floats | None = field(default=None, repr=False)

    def add(self, run: StoredRun, simulations: Floats) -> None:
        self._first_simulations = None if self.runs else simulations
        self.runs.append(run)
        self._seed_means.append(mean_interval(simulations)[0])

    @property
    def courses(self) -> Floats:
        """(repeats, steps + 1, MEASURES)"""
        if self._first_simulations is not None:
            return self._first_simulations
        return np.stack(self._seed_means)


def gather_variants(runs: Sequence[StoredRun]) -> list[Variant]:
    """Test arena by test arena: the variants that can be compared, and then their baselines."""
    differing = differing_settings(runs)
    swept = {key for run in runs for key in run.swept}
    arenas: dict[str, dict[str, Variant]] = {}
    for number, run in enumerate(runs):
        arena = _describe_test(run.settings)
        variants = arenas.setdefault(arena, {})
        # In a union of grids, a run is named by its own swept keys alone.
        own = {key: each[number] for key, each in differing.items() if key not in swept}
        name = ", ".join(f"{key}={_as_typed(value)}" for key, value in (own | run.swept).items())
        names = {TESTED: name or f"{run.settings['test.policy']} policy"} | BASELINES
        for policy, rows in run.table(TIME_COURSE).groupby("policy", sort=False):
            name = names[str(policy)]
            variant = variants.setdefault(name, Variant(name, arena, baseline=policy != TESTED))
            variant.add(run, as_courses(rows))
    return [
        variant
        for variants in arenas.values()
        for variant in sorted(variants.values(), key=lambda variant: variant.baseline)
    ]


def variants_table(variants: Sequence[Variant]) -> pd.DataFrame:
    """A row per variant: each measure's mean, and the half-width of its 95% interval."""
    rows = []
    for variant in variants:
        results = final_results(variant.courses)
        across = counted(len(results), "seed" if len(variant.runs) > 1 else "test simulation")
        row = {"variant": variant.name, "baseline": variant.baseline, "across": across}
        for measure, mean, half_width in zip(MEASURES, *mean_interval(results), strict=True):
            row |= {measure: mean, f"{measure}_ci95": half_width}
        rows.append(row | {"test_arena": variant.arena})
    return pd.DataFrame(rows)


def _as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _describe_test(settings: dict[str, Any]) -> str:
    def tested(key: str) -> Any:
        own = settings.get(f"test.{key}")
        return settings.get(f"arena.{key}") if own is None else own

    box = "of random side" if tested("box") == "drawn" else f"of side {tested('box'):g}"
    noise = f", noise {tested('noise'):g}" if tested("noise") else ""
    return (
        f"{tested('agents')} agents for {tested('episode_length')} steps from a box {box}; "
        f"v0 = {tested('speed'):g}, Δv = {tested('speed_change'):g}, Δθ = {tested('turn'):g}, "
        f"{tested('sensors')} sensors, links under {tested('link'):g}{noise}"
    )
