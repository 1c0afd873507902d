"""Compare the conditions of an analysis: those that were asked for, and then the others."""

from collections.abc import Sequence

import pandas as pd

from trajorg_analysis.data.columns import GIVEN_SUFFIX, VERDICTS, is_kept
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.conditions import COLUMNS, check_columns, compare, levels_of
from trajorg_analysis.inference.intervals import LEVEL
from trajorg_analysis.inference.phases import tells_apart


def find_columns(
    table: pd.DataFrame, wanted: Sequence[str], argument: str = "compare"
) -> list[str]:
    """The user's columns, which may be typed in any letter case."""
    by_lower_case = {str(name).lower(): name for name in table}
    found = []
    for name in wanted:
        if name + GIVEN_SUFFIX in table:
            name += GIVEN_SUFFIX
        elif name in VERDICTS:
            raise InputError(
                f"`{argument}`: {name} follows from the indices, so they would differ by "
                "construction. Name a condition."
            )
        found.append(name if name in table else by_lower_case.get(name.lower(), name))
    check_columns(table, found, argument)
    return found


def compare_conditions(
    table: pd.DataFrame,
    equalised: pd.DataFrame,
    asked: list[str],
    conditions: list[str],
    measures: list[str],
    seed: int,
) -> pd.DataFrame:
    """The rows of `compare`, with `asked` added.

    The columns that were asked for are one family of tests, and all the others are a second.
    """
    others = [name for name in conditions if name not in asked]
    others = [name for name in others if tells_apart(levels_of(table[name]))]
    parts = [
        _compare_fairly(table, equalised, family, measures, seed).assign(asked=family is asked)
        for family in (asked, others)
        if family and measures and len(table)
    ]
    if not parts:
        return pd.DataFrame(columns=[*COLUMNS, "asked"])
    return pd.concat(parts, ignore_index=True)


def _compare_fairly(
    table: pd.DataFrame, equalised: pd.DataFrame, by: list[str], measures: list[str], seed: int
) -> pd.DataFrame:
    """On the common footing. A difference that is only there as recorded has its cause named."""
    as_recorded = compare(table, by, measures, seed)
    if equalised.equals(table):
        return as_recorded
    # A recording that is too short keeps its place without a value, so that no level vanishes.
    values = equalised[measures].where(is_kept(equalised), axis=0)
    clocks = equalised.filter(["duration", "span", "interval"]).where(is_kept(equalised), axis=0)
    fair = compare(equalised.assign(**values, **clocks, dropped=None), by, measures, seed)
    is_gone = (as_recorded["confounded_by"] != "") & (fair["p_value"] > LEVEL)
    return fair.assign(
        confounded_by=as_recorded["confounded_by"].where(is_gone, fair["confounded_by"]),
        note=fair["note"].mask(is_gone, "it differs as recorded, but not on a common footing"),
    )
