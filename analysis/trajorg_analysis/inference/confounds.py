"""Coverage and overlap grow with a recording's length and its sampling rate.

So a difference between unlike recordings counts only if it is still there on a common footing.
For trained agents the length of an episode is behaviour, and is left alone.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Bools
from trajorg_analysis.data.columns import is_recording
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.inference.intervals import LEVEL

ALIKE = 1.05  # lengths or intervals within this ratio count as the same
EXTREME_SHARE = 0.05  # the shortest and the coarsest recordings do not set the footing for all


@dataclass(frozen=True)
class Footing:
    interval: float  # between two points, in the unit of t
    length: float  # of each episode or, for windows, of all together
    is_windowed: bool = False
    unit: str = ""

    def fits(self, table: pd.DataFrame) -> Bools:
        """Which recordings are long and fine enough to be brought to it."""
        nuisances = _nuisances(table)
        is_long = nuisances["duration"] * ALIKE >= self.length
        return (is_long & (nuisances["sampling"] <= self.interval * ALIKE)).to_numpy()

    def __str__(self) -> str:
        unit = self.unit or "units of time"
        return (
            f"over the first {self.length:.4g} {unit}, at intervals of {self.interval:.4g} {unit}"
        )


def _nuisances(table: pd.DataFrame) -> pd.DataFrame:
    """Each recording's duration and sampling interval. They are NaN for other rows."""
    known = table.reindex(columns=["span", "duration", "interval"]).astype(float)
    known = known.where(is_recording(table), axis=0)
    # The last point stands for an interval too, or coarse recordings would seem shorter.
    duration = known["span"].fillna(known["duration"]) + known["interval"]
    return pd.DataFrame({"duration": duration, "sampling": known["interval"]})


def _vary(values: pd.Series) -> bool:
    return bool(values.max() > ALIKE * values.min())


def common_footings(table: pd.DataFrame) -> list[tuple[Footing, pd.Index]]:
    """Each footing and its rows. Recordings that are alike need none, and clocks are not mixed."""
    nuisances = _nuisances(table).dropna()
    kinds = table.reindex(index=nuisances.index, columns=["time_unit", "span"])
    footings = []
    for (unit, is_windowed), own in nuisances.groupby(
        [kinds["time_unit"].astype(object).fillna(""), kinds["span"].notna()]
    ):
        if _vary(own["duration"]) or _vary(own["sampling"]):
            interval = own["sampling"].quantile(1 - EXTREME_SHARE, "higher")
            length = own["duration"].quantile(EXTREME_SHARE, "lower")
            footings.append((Footing(interval, length, bool(is_windowed), unit), own.index))
    return footings


def equalised(sample: Sample, footing: Footing) -> Sample:
    """The sample's first stretch, thinned. Its members keep the same moments."""
    episode = np.concatenate([track.episode for track in sample.members])
    t = np.concatenate([track.t for track in sample.members])
    points = pd.Series(t)
    start = t.min() if sample.windowed else points.groupby(episode).transform("min").to_numpy()
    # A point that comes a little early belongs to the tick that it was meant for.
    tick = np.floor((t - start) / footing.interval + 0.01)
    is_first_of_tick = t == points.groupby([episode, tick]).transform("min").to_numpy()
    keep = is_first_of_tick & (tick < footing.length / footing.interval - 0.01)

    sizes = np.cumsum([len(track.t) for track in sample.members])
    tracks = []
    for track, own in zip(sample.members, np.split(keep, sizes[:-1]), strict=True):
        track = track.take(own)
        if track.weights is not None:
            track = replace(track, weights=track.weights.clip(min=footing.interval))
        tracks.append(track)
    return replace(sample, members=tuple(tracks))


def suspects(table: pd.DataFrame, labels: pd.Series, ordered: bool = False) -> list[str]:
    """Which of duration and sampling go with the labels, by a rank test.

    `labels` are groups or levels or, if `ordered`, the values of a number.
    """
    found = []
    for name, values in _nuisances(table).items():
        known = values.notna() & labels.notna()
        values, own = values[known], labels[known]
        if own.nunique() < 2 or not _vary(values):
            continue
        from scipy import stats

        if ordered:
            p_value = stats.spearmanr(own, values).pvalue
        else:
            p_value = stats.kruskal(*(each for _, each in values.groupby(own))).pvalue
        if p_value <= LEVEL:
            found.append(str(name))
    return found
