"""`find_clusters`: the groups among the rows of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.clusters.groups import MIN_SAMPLES, OUTLIER, find_groups
from trajorg_analysis.clusters.paper_cut import PaperCut, numbered
from trajorg_analysis.clusters.scaling import Saturation, find_saturated, least_step, natural_unit
from trajorg_analysis.data.columns import is_kept, is_number
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.conditions import check_columns, index_columns
from trajorg_analysis.inference.confounds import suspects
from trajorg_analysis.settings.analysis import PAPER_INDICES, AnalysisSettings, as_settings
from trajorg_analysis.wording import listed

MAX_SAMPLES = 20_000
LEFT_OUT = -1  # the label of a row that was dropped
GRAIN = 1.5  # in `min_scale`: points that are closer than this count as this far apart
WHOLE_SHARE = 0.9  # of a group must lie in one cluster for the cut not to slice it


@dataclass(frozen=True, repr=False)
class Clustering:
    """What `find_clusters` found. Each array has an entry for each row of the table.

    Attributes
    ----------
    labels
        The clusters, from 1 by falling spreading; 0 is an outlier, and −1 a dropped row. They are
        the groups that valleys part, or the paper's cut if `clusters` was set.
    k
        The number of clusters. It is 1 if no valley was found.
    clear
        Whether there are two or more, and valleys part them all.
    doubts
        Why they are not clear, in words.
    groups, p_values
        The labels by valleys alone, and the p-value of each valley.
    paper_labels, evidence
        The paper's cut, and its scores, stability and hulls.
    confounded_by
        Duration or sampling, if the groups of recordings may come from those.
    """

    columns: list[str]
    points: Floats  # (rows, columns), each in its natural unit; NaN for a dropped row
    groups: Ints
    p_values: list[float]
    evidence: PaperCut
    saturated: list[Saturation]  # these are left out of the paper's cut
    confounded_by: list[str]
    _rows: Ints  # those that are kept, in the order that `evidence` has them
    _ruled_out: bool = False  # the groups were found on a common footing

    @property
    def choice(self) -> Literal["set", "valleys", "too few"]:
        """Where the labels come from."""
        if self.evidence.is_set:
            return "set"
        return "valleys" if len(self._rows) >= MIN_SAMPLES else "too few"

    @property
    def labels(self) -> Ints:
        return self.paper_labels if self.choice == "set" else self.groups

    @property
    def paper_labels(self) -> Ints:
        labels = np.full(len(self.groups), LEFT_OUT)
        labels[self._rows] = self.evidence.labels
        return labels

    @property
    def k(self) -> int:
        return int(self.labels.max())

    @property
    def group_count(self) -> int:
        return int(self.groups.max())

    @property
    def is_confounded(self) -> bool:
        """Whether these groups may come from `confounded_by`, which has not been ruled out."""
        return bool(self.confounded_by) and not self._ruled_out

    @property
    def clear(self) -> bool:
        return not self.doubts

    @property
    def doubts(self) -> list[str]:
        if len(self._rows) < MIN_SAMPLES:
            return [f"it takes {MIN_SAMPLES} samples to look for groups"]
        if self.is_confounded:
            return [
                f"the groups differ in {listed(self.confounded_by)}, which may have made them: "
                "measure with equalise=True"
            ]
        if self.group_count == 1:
            return ["no valley parts the samples"]
        if self.k == 1:
            return ["one cluster was asked for"]
        if len(self.clear_clusters) < self.k:
            return [f"valleys part {self.group_count} groups, not these {self.k} clusters"]
        return []

    @property
    def clear_clusters(self) -> list[int]:
        """The clusters that are one or more whole groups, and so have valleys all round."""
        if self.group_count == 1 or self.k == 1 or self.is_confounded:
            return []
        grouped = self.groups > OUTLIER
        shares = pd.crosstab(self.labels[grouped], self.groups[grouped], normalize="columns")
        has_whole = (shares >= WHOLE_SHARE).any(axis="columns")
        has_slice = ((shares > 1 - WHOLE_SHARE) & (shares < WHOLE_SHARE)).any(axis="columns")
        return shares.index[has_whole & ~has_slice].tolist()

    def confirmed_by(self, equalised: Clustering) -> Clustering:
        """This, given the clustering of the same rows on a common footing.

        Groups that are still there are not confounded. Otherwise the others take their place.
        """
        from sklearn.metrics import adjusted_rand_score

        both = (self.groups > OUTLIER) & (equalised.groups > OUTLIER)
        agreement = adjusted_rand_score(self.groups[both], equalised.groups[both])
        if equalised.group_count > 1 and agreement >= 0.75:
            return replace(self, confounded_by=[])
        # A recording too short for that footing is in none of its groups.
        without_group = OUTLIER if equalised.group_count > 1 else 1
        groups = np.where(equalised.groups == LEFT_OUT, without_group, equalised.groups)
        groups[self.groups == LEFT_OUT] = LEFT_OUT
        return replace(self, groups=groups, p_values=equalised.p_values, _ruled_out=True)

    def __repr__(self) -> str:
        sizes = np.bincount(self.labels[self._rows]).tolist()
        return (
            f"<Clustering: k={self.k}, clear={self.clear}, sizes={sizes[1:]}, outliers={sizes[0]}>"
        )


def check_size(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(
            f"There are {samples:,} samples, and an analysis takes at most {MAX_SAMPLES:,}. "
            "Analyse a part of them."
        )


def find_clusters(
    table: pd.DataFrame | ArrayLike,
    settings: AnalysisSettings | Mapping[str, Any] | None = None,
    *,
    columns: Sequence[str] | None = None,
) -> Clustering:
    """Find the groups that valleys part, and make the paper's cut beside them.

    The order of the rows does not matter. An even cloud is called `clear` less than 5% of the time.

    Parameters
    ----------
    table
        From `measure`, or any DataFrame, or an array (samples, indices) of any width.
    settings
        Fields of `AnalysisSettings`. With `{"clusters": 4}` the labels are the paper's cut at 4.
    columns
        Which columns of a DataFrame are clustered; by default its indices. For an array, what its
        columns are; by default three are coverage, overlap and spreading.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> points = np.repeat([[0.2, 0.1, 0.5], [0.3, 0.8, 0.1]], 20, axis=0)
    >>> find_clusters(points + rng.normal(0, 0.02, points.shape))
    <Clustering: k=2, clear=True, sizes=[20, 20], outliers=0>
    """
    settings = as_settings(settings)
    table, columns = _as_table(table, columns, settings)
    kept = np.flatnonzero(is_kept(table))
    if "trained_run" in table and table["trained_run"].iloc[kept].dropna().duplicated().any():
        raise InputError(
            "`table` has a run under several changes, and those are not independent. "
            "Cluster one `change` at a time."
        )
    values = _checked(table[columns], kept)
    units = np.array([natural_unit(name, values[name].to_numpy()) for name in columns])
    values = (values / units).round(9) * units  # so that the unit of length cannot break a tie
    order = np.lexsort(values.to_numpy().T)
    rows, values = kept[order], values.iloc[order]

    steps = np.array([least_step(name, values[name].to_numpy(), table) for name in columns])
    points = np.full((len(table), len(columns)), np.nan)
    points[rows] = values / units
    # Spread over its step, a coarse index has no gaps between its values.
    blur = np.random.default_rng(settings.seed).uniform(-0.5, 0.5, values.shape) * steps / units
    grain = GRAIN * settings.min_scale
    found = find_groups(points[rows] + blur, grain, settings.null_draws, settings.seed)
    groups = np.full(len(table), LEFT_OUT)
    groups[rows] = numbered(values, found.labels)

    saturated = _saturated_everywhere(values, table.iloc[rows])
    divisors = _divisors(values, units, steps, settings)
    for each in saturated if len(saturated) < len(columns) else []:
        del divisors[each.index]
    in_groups = pd.Series(groups, table.index).where(groups > OUTLIER)
    return Clustering(
        columns,
        points,
        groups,
        found.p_values,
        PaperCut(values, divisors, settings),
        saturated,
        suspects(table, in_groups),
        rows,
    )


def _as_table(
    given: pd.DataFrame | ArrayLike, columns: Sequence[str] | None, settings: AnalysisSettings
) -> tuple[pd.DataFrame, list[str]]:
    if columns is None and settings.indices != PAPER_INDICES:
        columns = settings.index_names
    if isinstance(given, pd.DataFrame):
        names = index_columns(given) if columns is None else list(columns)
        check_columns(given, names, "columns")
        return given.reset_index(drop=True), names
    values = np.asarray(given, dtype=float)
    if values.ndim != 2 or not values.size:
        raise InputError(f"`table` has the shape {values.shape}, not (samples, indices).")
    width = values.shape[1]
    unnamed = PAPER_INDICES if width == 3 else [f"column {number}" for number in range(width)]
    names = list(unnamed if columns is None else columns)
    if len(names) != width:
        raise InputError(f"`columns` has {len(names)} names, but `table` has {width} columns.")
    return pd.DataFrame(values, columns=names), names


def _checked(values: pd.DataFrame, kept: Ints) -> pd.DataFrame:
    check_size(len(kept))
    if not len(kept) or values.columns.empty:
        raise InputError("`table` has no sample or no column to cluster.")
    if text := [name for name in values if not is_number(values[name])]:
        raise InputError(f"`columns`: {text[0]} does not hold numbers.")
    values = values.iloc[kept].astype(float)
    if len(faults := np.argwhere(~np.isfinite(values.to_numpy()))):
        row, column = faults[0]
        raise InputError(
            f"Row {kept[row]} of `table` has a missing or infinite {values.columns[column]}. "
            "Drop that row, or leave the column out of `columns`."
        )
    return values


def _saturated_everywhere(values: pd.DataFrame, table: pd.DataFrame) -> list[Saturation]:
    """An index that is saturated in only some scenes tells them from the others."""
    saturated = find_saturated(values)
    for _, own in values.groupby(table["scene"]) if "scene" in table else []:
        here = {(each.index, each.limit) for each in find_saturated(own)}
        saturated = [each for each in saturated if (each.index, each.limit) in here]
    return saturated


def _divisors(
    values: pd.DataFrame, units: Floats, steps: Floats, settings: AnalysisSettings
) -> dict[str, float]:
    """Of each index, for the paper's cut."""
    if settings.scaling == "none":
        return dict.fromkeys(values.columns, 1.0)
    spread = values.std(ddof=0) if settings.scaling == "zscore" else values.max() - values.min()
    # The default least divisor is two steps of coverage in a square; so it is in any region.
    divisors = np.max([spread, settings.min_scale * units, 2 * steps], axis=0)
    return dict(zip(values.columns, divisors.tolist(), strict=True))
