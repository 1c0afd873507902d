"""What an evaluation's changes do to each measure, beside its value as trained."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.data.columns import CHANGE, TRAINED_RUN
from trajorg_analysis.inference.conditions import LEVEL
from trajorg_analysis.inference.intervals import holm, mean_interval
from trajorg_analysis.inference.paired import least_signed_rank_p, signed_rank_p, without_rounding
from trajorg_analysis.measuring.table import measure_sources
from trajorg_analysis.sources.opening import Sources
from trajorg_analysis.sources.study_scenes import RunSamples, as_cell
from trajorg_analysis.studies.evaluations import Origin, as_trained, origin_of, settings_text
from trajorg_analysis.wording import counted, listed

POINT = "trained with"  # the column of the swept values in which the trained runs differ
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
        By `trained_run`: the same keys and measures as trained, and `trained with`.
    table
        As in changes.csv: a row for each change and measure.
    """

    keys: list[str]
    measures: list[str]
    tested: pd.DataFrame
    trained: pd.DataFrame
    table: pd.DataFrame

    @property
    def lines(self) -> list[str]:
        """A sentence for each change."""
        lines = [
            _sentence(str(name), rows) for name, rows in self.table.groupby(CHANGE, sort=False)
        ]
        if len(lines) > MAX_LINES:
            lines[MAX_LINES:] = [f"changes.csv has all {len(lines)} changes."]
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
    """Each run is compared with itself. The chance that any row `differs` falsely is at most 5%."""
    rows = []
    for change, own in tested.groupby(CHANGE, sort=False):
        for measure in measures:
            before = trained.loc[own[TRAINED_RUN], measure].to_numpy(float, na_value=np.nan)
            after = own[measure].to_numpy(float, na_value=np.nan)
            is_known = np.isfinite(before) & np.isfinite(after)
            if not is_known.any():
                continue
            before, after = before[is_known], after[is_known]
            difference, half_width = map(float, mean_interval(after - before))
            low, high = difference - half_width, difference + half_width
            p_raw = signed_rank_p(without_rounding(after - before, np.r_[before, after]))
            means = before.mean(), after.mean()
            rows.append((change, measure, len(after), *means, difference, low, high, p_raw))
    columns = [CHANGE, "measure", "runs", "trained", "tested", "difference", "low", "high", "p_raw"]
    table = pd.DataFrame(rows, columns=columns)
    table["p_value"] = holm(table["p_raw"])
    differs = table["p_value"] <= LEVEL
    too_few = ~differs & (table["runs"].map(least_signed_rank_p) * len(table) > LEVEL)
    return table.assign(differs=differs.astype("boolean").mask(too_few))


def _sentence(change: str, rows: pd.DataFrame) -> str:
    runs = counted(int(rows["runs"].max()), "run")
    if not rows[["difference", "low", "high"]].fillna(0).to_numpy().any():
        return f"With {change}, every measure is just as it was when trained."
    if rows["differs"].isna().all():
        return f"With {change}, {_moves(rows)} ({runs}, too few for a test)."
    if not rows["differs"].any():
        return f"With {change}, no measure is shown to differ from its trained value ({runs})."
    return f"With {change}, {_moves(rows[rows['differs'].fillna(False)])} ({runs})."


def _moves(rows: pd.DataFrame) -> str:
    moves = []
    for measure, trained, tested in rows[["measure", "trained", "tested"]].to_numpy():
        name, before, after = measure.replace("_", " "), f"{trained:.3g}", f"{tested:.3g}"
        move = f"stays at {after}" if before == after else f"goes from {before} to {after}"
        moves.append(f"{name} {move}")
    return listed(moves)
