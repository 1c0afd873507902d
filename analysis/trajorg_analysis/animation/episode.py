"""Find the run that the user means, and read one of its test episodes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.errors import InputError
from trajorg_analysis.record_format import STUDY_FILE, TRAJECTORIES
from trajorg_analysis.store import Run, read_study

NAMES_SHOWN = 4


class Episode(NamedTuple):
    number: int
    t: NDArray[np.float64]  # (moments,)
    xy: NDArray[np.float64]  # (moments, members, 2)
    heading: NDArray[np.float64] | None  # (moments, members), in radians

    @classmethod
    def from_table(cls, number: int, rows: pd.DataFrame) -> "Episode":
        """`rows` are that episode's in a record_format.TRAJECTORIES table."""
        rows = rows.sort_values(["t", "id"])
        t = rows["t"].unique().astype(float)
        shape = len(t), rows["id"].nunique()
        columns = [name for name in ("x", "y", "heading") if name in rows]
        values = rows[columns].to_numpy(float)
        if len(rows) != shape[0] * shape[1] or not np.isfinite(values).all():
            raise InputError(f"Episode {number} lacks a position for some member at some time.")
        values = values.reshape(*shape, -1)
        return cls(number, t, values[..., :2], values[..., 2] if "heading" in rows else None)


def find_run(source: Path, name: str | None) -> Run:
    """`source` is a study folder or FOLDER/NAME. A name is a run's, or its MLflow id."""
    source = source.resolve()
    folder = next((f for f in (source, *source.parents) if (f / STUDY_FILE).is_file()), source)
    if folder != source:
        if name is not None:
            raise InputError(f"{source} is not a study folder, which --run needs; {folder} is.")
        name = source.relative_to(folder).as_posix()
    runs = read_study(folder).runs
    if not runs:
        raise InputError(f"{folder} has no runs yet.")
    matches = [run for run in runs if name in (None, run.name, run.id)]
    if len(matches) != 1:
        cause = f"has {len(runs)} runs" if name is None else f"has no run named {name}"
        names = [run.name for run in sorted(runs, key=lambda run: not run.finished)]
        shown = "  ".join(names[:NAMES_SHOWN]) + ("  ..." if len(names) > NAMES_SHOWN else "")
        raise InputError(
            f"{folder} {cause}. Choose one with --run, by its MLflow id or its name in runs.csv:"
            f"\n{shown}"
        )
    if matches[0].problem:
        raise InputError(f"The run {matches[0].name} has no episodes ({matches[0].problem}).")
    return matches[0]


def read_episode(run: Run, number: int) -> Episode:
    table = run.table(TRAJECTORIES)
    episodes = table["episode"]
    if not (episodes == number).any():
        raise InputError(
            f"The run {run.name} has the episodes {episodes.min()} to {episodes.max()}, "
            f"not {number}."
        )
    return Episode.from_table(number, table[episodes == number])
