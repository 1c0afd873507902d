"""What an evaluation's changes do to each measure, beside its value as trained."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.columns import CHANGE, TRAINED_RUN
from trajorg_analysis.inference.intervals import LEVEL, holm, mean_interval
from trajorg_analysis.inference.paired import mean_change_p, without_rounding
from trajorg_analysis.measuring.table import measure_sources
from trajorg_analysis.settings.analysis import PAPER_INDICES
from trajorg_analysis.sources.opening import Sources
from trajorg_analysis.sources.study_scenes import RunSamples, as_cell
from trajorg_analysis.studies.evaluations import Origin, as_trained, origin_of, settings_text
from trajorg_analysis.wording import counted, listed

POINT = "trained_with"  # the column of the swept values in which the trained runs differ
RESULTS = ["runs", "trained", "tested", "difference", "low", "high", "p_raw"]
MAX_LINES = 8


@dataclass(frozen=True, repr=False)
class Changes:
    """Trained runs under changes, beside their own tests.

    Attributes
    ----------
    keys
        The settings that were changed.
    measures
        The indices and results that are compared.
    tested
        A row for each run under each change: `trained_run`, `change`, the keys and the measures.
    trained
        By `trained_run`: the same keys and measures as trained, and `trained_with`.
    table
        As in changes.csv: a row for each change, way of training and measure.
    """

    keys: list[str]
    measures: list[str]
    tested: pd.DataFrame
    trained: pd.DataFrame
    table: pd.DataFrame

    @property
    def lines(self) -> list[str]:
        """A sentence for each change and each way of training. Of many, those that found most."""
        parts = [rows for _, rows in self.table.groupby([CHANGE, POINT], sort=False)]
        if len(parts) > MAX_LINES:
            parts.sort(key=lambda rows: -rows["differs"].sum())
        lines = [_sentence(rows) for rows in parts[:MAX_LINES]]
        if len(parts) > MAX_LINES:
            lines.append(f"changes.csv has these and {len(parts) - MAX_LINES:,} more.")
        return lines

    def __repr__(self) -> str:
        return f"<Changes of {', '.join(self.keys)}: runs={len(self.trained)}>"


def examine_changes(sources: Sources, kept: pd.DataFrame, measures: list[str]) -> Changes | None:
    """None unless some of the `kept` rows are of runs under a change."""
    origins: dict[int, Origin] = {}
    for row in kept.index if TRAINED_RUN in kept else ():
        if (run := sources.run(row)) and (origin := origin_of(run)) and origin.changes:
            origins[row] = origin
    if not origins:
        return None
    measures = list(dict.fromkeys(measures + _metrics(sources, kept.loc[list(origins)])))
    keys = list(dict.fromkeys(key for origin in origins.values() for key in origin.changes))
    trained_values: dict[str, dict[str, Any]] = {}  # two evaluations may change different keys
    for row, origin in origins.items():
        trained_values.setdefault(kept.at[row, TRAINED_RUN], {}).update(origin.trained)

    tested = kept.loc[list(origins), [TRAINED_RUN, CHANGE, *measures]]
    tested = tested.drop_duplicates([TRAINED_RUN, CHANGE])
    for key in keys:
        tested[key] = [
            as_cell(origins[row].changes.get(key, trained_values[name].get(key)))
            for row, name in tested[TRAINED_RUN].items()
        ]
    first_rows = tested[TRAINED_RUN].drop_duplicates()
    trained = _measure_as_trained(sources, first_rows.index).reindex(columns=measures)
    trained[POINT] = _point_names([origins[row].point for row in first_rows.index])
    trained.index = pd.Index(first_rows)
    for key in keys:
        trained[key] = [as_cell(trained_values[name].get(key)) for name in trained.index]
    measures = [name for name in measures if tested[name].notna().any()]
    return Changes(keys, measures, tested, trained, compare_changes(tested, trained, measures))


def _metrics(sources: Sources, rows: pd.DataFrame) -> list[str]:
    """All that the tests gave, but for the indices and the values of numbered agents."""
    names = dict.fromkeys(
        name for run in map(sources.run, rows.index) if run for name in run.metrics
    )
    of_all = [name for name in names if not name.rpartition("_")[2].isdecimal()]
    return [name for name in of_all if name in rows and name not in PAPER_INDICES]


def _measure_as_trained(sources: Sources, rows: pd.Index) -> pd.DataFrame:
    """By the analysis's own settings, and in the same scene, whose region may be inferred."""
    scenes = []
    for row in rows:
        run, (scene, _) = sources.run(row), sources.places[row]
        assert run is not None
        samples = RunSamples([as_trained(run)], [{}], [{}])
        scenes.append(replace(scene, samples=samples, left_out={}))
    table = measure_sources(replace(sources, scenes=scenes))
    return table.reindex(range(len(rows)))


def _point_names(points: list[dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for point in points for key in point)
    varied = [key for key in keys if any(p.get(key) != points[0].get(key) for p in points)]
    return [settings_text({key: own[key] for key in varied if key in own}) for own in points]


def compare_changes(
    tested: pd.DataFrame, trained: pd.DataFrame, measures: list[str]
) -> pd.DataFrame:
    """Each run is compared with itself. The chance that any row `differs` falsely is at most 5%.

    Runs that were trained differently are kept apart, since a change may move only some of them.
    """
    rows = []
    points = tested[TRAINED_RUN].map(trained[POINT])
    for (change, point), own in tested.groupby([tested[CHANGE], points], sort=False):
        for measure in measures:
            before = trained.loc[own[TRAINED_RUN], measure].to_numpy(float, na_value=np.nan)
            after = own[measure].to_numpy(float, na_value=np.nan)
            is_known = np.isfinite(before) & np.isfinite(after)
            if is_known.any():
                names = {CHANGE: change, POINT: point, "measure": measure}
                rows.append(names | _compare_runs(before[is_known], after[is_known]))
    table = pd.DataFrame(rows, columns=[CHANGE, POINT, "measure", *RESULTS])
    table["p_value"] = holm(table["p_raw"])
    differs = (table["p_value"] <= LEVEL).astype("boolean")
    return table.assign(differs=differs.mask(table["p_value"].isna()))


def _compare_runs(before: Floats, after: Floats) -> dict[str, float]:
    """The RESULTS, from each run's value as trained and under the change."""
    difference, half_width = map(float, mean_interval(after - before))
    low, high = difference - half_width, difference + half_width
    p_raw = mean_change_p(without_rounding(after - before, np.r_[before, after]))
    values = len(after), before.mean(), after.mean(), difference, low, high, p_raw
    return dict(zip(RESULTS, values, strict=True))


def _sentence(rows: pd.DataFrame) -> str:
    change, point = rows[[CHANGE, POINT]].iloc[0]
    runs = counted(int(rows["runs"].max()), "run") + (f" trained with {point}" if point else "")
    differs = rows["differs"].fillna(False)
    # A shift that would count if it were the only one tested.
    may_differ = (rows["low"] > 0) | (rows["high"] < 0)
    if not rows[["difference", "low", "high"]].fillna(0).to_numpy().any():
        return f"With {change}, every measure is just as it was ({runs})."
    if rows["differs"].isna().all():
        moved = rows[rows["difference"] != 0]
        return f"With {change}, {_moves(moved)} ({runs}, too few for a test)."
    if differs.any():
        return f"With {change}, {_moves(rows[differs])} ({runs})."
    if may_differ.any():
        return f"With {change}, {_moves(rows[may_differ])}, but chance is not ruled out ({runs})."
    return f"With {change}, no measure is shown to differ from its trained value ({runs})."


def _moves(rows: pd.DataFrame) -> str:
    moves = []
    for measure, trained, tested in rows[["measure", "trained", "tested"]].to_numpy():
        name, before, after = measure.replace("_", " "), f"{trained:.3g}", f"{tested:.3g}"
        move = f"stayed near {after}" if before == after else f"went from {before} to {after}"
        moves.append(f"{name} {move}")
    return listed(moves)
