"""One test episode of a run."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies.record_format import TRAJECTORIES
from trajorg_analysis.studies.store import Run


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


def read_episode(run: Run, number: int) -> Episode:
    table = run.table(TRAJECTORIES)
    episodes = table["episode"]
    if not (episodes == number).any():
        raise InputError(
            f"The run {run.name} has the episodes {episodes.min()} to {episodes.max()}, "
            f"not {number}."
        )
    return Episode.from_table(number, table[episodes == number])
