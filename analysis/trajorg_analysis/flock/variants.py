"""Gather a study's runs into variants, and average each over its seeds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.files import read_json
from trajorg_analysis.studies.record_format import SETTINGS_FILE
from trajorg_analysis.studies.store import Run
from trajorg_analysis.systems.flock import BASELINES, MEASURES, TESTED, TIME_COURSE

Courses = NDArray[np.float64]  # (repeats, steps + 1, MEASURES)


@dataclass
class Variant:
    """One policy in one test arena. Its repeats are seeds, or the simulations of a lone seed."""

    name: str
    runs: list[Run] = field(default_factory=list)
    baseline: bool = False
    _means: list[Courses] = field(default_factory=list)
    _lone: Courses | None = None

    def add(self, run: Run, simulations: Courses) -> None:
        self._lone = None if self.runs else simulations
        self.runs.append(run)
        self._means.append(simulations.mean(axis=0))

    @property
    def courses(self) -> Courses:
        return np.stack(self._means) if self._lone is None else self._lone


def gather_variants(runs: Iterable[Run]) -> dict[str, list[Variant]]:
    """The variants that can be compared, then their baselines, by their test arena in words."""
    arenas: dict[str, dict[str, Variant]] = {}
    for run in runs:
        settings = read_json(run.artifact(SETTINGS_FILE))
        variants = arenas.setdefault(_describe_test(settings), {})
        name = ", ".join(f"{key}={_plain(value)}" for key, value in run.swept.items())
        names = {TESTED: name or f"{settings['test']['policy']} policy"} | BASELINES
        for policy, rows in run.table(TIME_COURSE).groupby("policy", sort=False):
            name = names[str(policy)]
            variant = variants.setdefault(name, Variant(name, baseline=policy != TESTED))
            variant.add(run, _as_courses(rows))
    return {
        arena: sorted(variants.values(), key=lambda variant: variant.baseline)
        for arena, variants in arenas.items()
    }


def _plain(value: Any) -> str:
    return (
        str(value).lower() if isinstance(value, bool) else "null" if value is None else str(value)
    )


def _as_courses(rows: pd.DataFrame) -> Courses:
    values = rows.sort_values(["simulation", "t"])[list(MEASURES)].to_numpy(float)
    return values.reshape(rows["simulation"].nunique(), -1, len(MEASURES))


def _describe_test(settings: dict[str, Any]) -> str:
    arena = settings["arena"] | {k: v for k, v in settings["test"].items() if v is not None}
    box = "a box of random side" if arena["box"] == "drawn" else f"a box of side {arena['box']:g}"
    return (
        "{agents} agents for {episode_length} steps from {start}; v0 = {speed:g}, "
        "Δv = {speed_change:g}, Δθ = {turn:g}, {sensors} sensors, links under {link:g}"
    ).format(**arena, start=box)
