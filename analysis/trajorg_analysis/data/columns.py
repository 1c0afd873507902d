"""The columns of the table that `measure` gives, and that the later steps read."""

import numpy as np
import pandas as pd

NAMES = ["run", "pair"]  # a run of a study has the first, and a recorded pair or group the second
COUNTS = ["members", "episodes", "duration", "points", "outside", "shared_times"]
CONTEXT = ["interval", "span", "cells", "L", "length_unit", "time_unit", "cohort"]
VERDICTS = [
    *("converged", "dropped", "settled_at", "analysis"),
    *("cluster", "outlier", "paper_cluster", "strategy", "clear"),
]
# With an evaluation among the sources: whose policy a row tests, and what was changed for it.
TRAINED_RUN, CHANGE = "trained_run", "change"
RAW_SUFFIX = "_raw"  # ends the name of a length or speed in the recording's own unit
GIVEN_SUFFIX = " (given)"  # ends the name of a user's column that is called like one of ours


def sample_names(table: pd.DataFrame) -> pd.Series:
    """Each row's name, whether it is a run or a recording."""
    names = table.reindex(columns=NAMES).astype(object)
    return names["run"].where(names["run"].notna(), names["pair"])


def is_recording(table: pd.DataFrame) -> pd.Series:
    return table.reindex(columns=["pair"])["pair"].notna()


def is_kept(table: pd.DataFrame) -> pd.Series:
    """Which rows take part in the verdicts."""
    return table.reindex(columns=["dropped"])["dropped"].isna()


def is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def noun_of(table: pd.DataFrame) -> str:
    """What the rows are called in a sentence."""
    recorded = is_recording(table)
    if not recorded.any():
        return "run" if "run" in table else "sample"
    if not recorded.all():
        return "sample"
    return "pair" if np.all(table.get("members", 2) == 2) else "sample"
