"""`compare`: do the indices differ between conditions?"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb, erfc, exp, lgamma, sqrt
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.columns import NAMES, TRAINED_RUN, is_kept, is_number
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.catalogue import INDICES
from trajorg_analysis.inference.confounds import suspects
from trajorg_analysis.inference.intervals import LEVEL, holm, median_difference_interval
from trajorg_analysis.inference.paired import paired_effect, repeated_tests
from trajorg_analysis.settings.validation import unknown

PERMUTATIONS = 9999
MAX_PERMUTED = 300  # units; for more, the permutations' distribution is as good as normal
MAX_PAIRED_LEVELS = 5  # with more, each level is compared with all the others
OTHERS = "all others"
COLUMNS = [
    *("condition", "index", "first", "second", "n_first", "n_second"),
    *("median_first", "median_second", "difference", "low", "high", "effect", "effect_size"),
    *("p_raw", "p_value", "differs", "confounded_by", "note"),
]


def compare(
    table: pd.DataFrame,
    by: str | Sequence[str],
    columns: Sequence[str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare the indices between the levels of a condition.

    Dropped samples take no part, a sample that is given twice counts once, and samples that share
    members count as one. Between the changes of an evaluation, each trained run is compared with
    itself. The chance that any row `differs` falsely is at most 5%.

    Parameters
    ----------
    table
        From `measure`. For recordings of unlike length or sampling, measure with `equalise=True`.
    by
        A column, or several. A number with three or more values is tested for a trend.
    columns
        What is compared; by default the table's indices.
    seed
        Of the permutations and the bootstrap.

    Returns
    -------
    A row for each index and each two levels, `first` and `second`:

    - their sizes and medians, and the `difference` (second less first) from `low` to `high` (95%);
    - the `effect`, from −1 to 1: Cliff's delta or, for a trend, the rank correlation;
    - `p_raw` from permutations, and `p_value` after Holm's correction over all rows;
    - `differs`, which is missing where the data cannot tell, and then a `note` says why;
    - `confounded_by`: duration or sampling, if the levels differ in those as well.

    Examples
    --------
    >>> table = measure(scene, equalise=True)
    >>> compare(table, by="treatment")[["index", "difference", "effect", "p_value", "differs"]]
    """
    conditions = [by] if isinstance(by, str) else list(by)
    names = list(index_columns(table) if columns is None else columns)
    check_columns(table, conditions, "by")
    check_columns(table, names, "columns")
    if text := [name for name in names if not is_number(table[name])]:
        raise InputError(f"`columns`: {text[0]} does not hold numbers.")

    table = table[is_kept(table)].reset_index(drop=True)
    if named_by := [name for name in NAMES if name in table]:
        table = table.drop_duplicates([*named_by, *conditions, *names])
    rng = np.random.default_rng(seed)
    rows = [row for each in conditions for row in _compare_levels(table, each, names, rng)]
    return _judge(pd.DataFrame(rows, columns=[*COLUMNS, "least_p"]))


def check_columns(table: pd.DataFrame, names: Sequence[str], argument: str) -> None:
    for name in names:
        if name not in table:
            raise InputError(f"`{argument}`: {unknown('column', name, map(str, table))}")


def index_columns(table: pd.DataFrame) -> list[str]:
    """The indices that `measure` put in the table or, in any other table, those of our names."""
    names = [name for name in table.attrs.get("indices", INDICES) if name in table]
    if not names:
        raise InputError("The table has none of trajorg's indices. Name its columns in `columns`.")
    return names


def levels_of(values: pd.Series) -> pd.Series:
    """A condition's known values, as numbers or else as text."""
    known = values.dropna().infer_objects()
    if is_number(known):
        return known[np.isfinite(known.astype(float))]
    return known.astype(str)


def _compare_levels(
    table: pd.DataFrame, condition: str, names: list[str], rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    levels = levels_of(table[condition])
    if levels.nunique() < 2:
        raise InputError(f"The column {condition} has fewer than two levels, so none to compare.")
    is_trend = is_number(levels) and levels.nunique() > 2
    for first, second, scores in _contrasts(levels, is_trend):
        own = table.loc[scores.index]
        confounds = ", ".join(suspects(own, scores, ordered=is_trend))
        for name in names:
            row = {"condition": condition, "index": name, "first": first, "second": second}
            values, ends = own[name].astype(float), (scores.min(), scores.max())
            if len(repeats := repeated_tests(own, scores, values)):
                yield row | paired_effect(repeats, is_trend, ends, rng) | {"confounded_by": ""}
                continue
            units, is_independent = _units(own, scores, values)
            row |= _effect(units, is_trend, ends, rng)
            if not is_independent:
                row |= {"p_raw": np.nan, "low": np.nan, "high": np.nan}
                row["note"] = "samples of different levels share members, so there is no test"
            yield row | {"confounded_by": confounds}


def _contrasts(levels: pd.Series, is_trend: bool) -> Iterator[tuple[Any, Any, pd.Series]]:
    """Two levels, and a score for each row that takes part, which is higher for the second."""
    distinct = sorted(levels.unique().tolist())
    distinct.sort(key=lambda level: str(level).lower() != "control")
    if is_trend:
        yield distinct[0], distinct[-1], levels.astype(float)
    elif len(distinct) <= MAX_PAIRED_LEVELS:
        for first, second in combinations(distinct, 2):
            yield first, second, (levels[levels.isin([first, second])] == second).astype(float)
    else:
        for level in distinct:
            yield OTHERS, level, (levels == level).astype(float)


def _units(table: pd.DataFrame, scores: pd.Series, values: pd.Series) -> tuple[pd.DataFrame, bool]:
    """The score and value of each independent unit, and whether there are such units."""
    samples = pd.DataFrame({"score": scores, "value": values}).dropna()
    if TRAINED_RUN not in table and "cohort" not in table:
        return samples, True
    # All tests of a trained run are one unit, as are all samples that share members.
    unit = table["cohort"] if "cohort" in table else table.index.to_series()
    if TRAINED_RUN in table:
        unit = table[TRAINED_RUN].fillna(unit.astype(str))
    cohorts = samples.groupby(unit)
    if (cohorts["score"].nunique() > 1).any():
        return samples, False
    return cohorts.median(), True


def _effect(
    units: pd.DataFrame, is_trend: bool, ends: tuple[float, float], rng: np.random.Generator
) -> dict[str, Any]:
    first, second = (units["value"][units["score"] == end].to_numpy() for end in ends)
    row: dict[str, Any] = {"n_first": len(first), "n_second": len(second)}
    row["effect_size"] = "rank correlation" if is_trend else "Cliff's delta"
    if len(first) and len(second):
        row |= {"median_first": np.median(first), "median_second": np.median(second)}
        row["difference"] = row["median_second"] - row["median_first"]
        row["low"], row["high"] = median_difference_interval(first, second, rng)
    if units["score"].nunique() < 2:
        return row | {"note": "it is undefined at a level"}

    # Values that differ by rounding alone are tied.
    largest = units["value"].abs().max() or 1.0
    ranks = units.assign(value=(units["value"] / largest).round(9)).rank()
    score_ranks, value_ranks = (ranks - ranks.mean()).to_numpy().T
    if not value_ranks.any():
        return row | {"effect": 0.0, "p_raw": 1.0}
    if is_trend:
        row["effect"] = np.corrcoef(score_ranks, value_ranks)[0, 1]
    else:
        row["effect"] = 2 * value_ranks[score_ranks > 0].sum() / (len(first) * len(second))
    row["least_p"] = _least_p(units["score"].value_counts().sort_index().tolist())
    return row | {"p_raw": _permutation_p(score_ranks, value_ranks, rng)}


def _least_p(counts: list[int]) -> float:
    """That of a perfect order, for levels of these sizes. Its reverse may be as extreme."""
    log_orders = lgamma(sum(counts) + 1) - sum(lgamma(count + 1) for count in counts)
    return (2 if counts == counts[::-1] else 1) * exp(-log_orders)


def _permutation_p(score_ranks: Floats, value_ranks: Floats, rng: np.random.Generator) -> float:
    """Two-sided, for the product of two sets of centred ranks."""
    observed, size = abs(score_ranks @ value_ranks), len(score_ranks)
    if size > MAX_PERMUTED:
        variance = (score_ranks @ score_ranks) * (value_ranks @ value_ranks) / (size - 1)
        return erfc(observed / sqrt(2 * variance))
    is_second = score_ranks > 0
    if len(np.unique(score_ranks)) == 2 and comb(size, is_second.sum()) <= PERMUTATIONS:
        # So few ways to choose one level's units can all be tried.
        smaller = min(value_ranks[is_second], value_ranks[~is_second], key=len)
        sums = np.array(list(combinations(value_ranks, len(smaller)))).sum(axis=1)
        return float(np.mean(np.abs(sums) >= abs(smaller.sum())))
    shuffled = rng.permuted(np.tile(score_ranks, (PERMUTATIONS, 1)), axis=1)
    return (1 + (np.abs(shuffled @ value_ranks) >= observed).sum()) / (1 + PERMUTATIONS)


def _judge(result: pd.DataFrame) -> pd.DataFrame:
    result["p_value"] = holm(result["p_raw"])
    is_significant = result["p_value"] <= LEVEL
    differs = is_significant.astype("boolean").mask(result["p_value"].isna())
    note = result["note"].astype(object).fillna("")

    too_few = ~is_significant & (result["least_p"] * result["p_raw"].count() > LEVEL)
    note = note.mask(too_few & (note == ""), "too few samples to tell")
    is_confounded = is_significant & (result["confounded_by"] != "")
    note = note.mask(is_confounded, "the recordings differ too: measure with equalise=True")
    return result[COLUMNS].assign(
        differs=differs.mask(too_few | is_confounded),
        confounded_by=result["confounded_by"].where(is_confounded, ""),
        note=note,
    )
