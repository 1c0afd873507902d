"""Make tracks and samples from arrays and tables, and tables from samples."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trajorg_analysis.errors import InputError
from trajorg_analysis.samples import Sample, Track


def make_track(episode: ArrayLike, t: ArrayLike, xy: ArrayLike) -> Track:
    """Points in any order: `episode` and `t` are (n,), `xy` is (n, 2). Missing ones are dropped."""
    episode = np.asarray(episode, dtype=np.int64)
    t, xy = np.asarray(t, dtype=np.float64), np.asarray(xy, dtype=np.float64)
    rows = np.flatnonzero(np.isfinite(t) & np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1]))
    rows = rows[np.lexsort((t[rows], episode[rows]))]
    track = Track(episode[rows], t[rows], xy[rows])
    repeated = (np.diff(track.episode) == 0) & (np.diff(track.t) == 0)
    if repeated.any():
        raise InputError(f"A member has two points at time {track.t[repeated.argmax()]:g}.")
    return track


def sample_from_arrays(name: str, first: ArrayLike, second: ArrayLike, **fields: Any) -> Sample:
    """Each member is (times, 2) or (episodes, times, 2). Row i is time i; NaN is missing."""
    tracks = []
    for member in (first, second):
        xy = np.asarray(member, dtype=np.float64)
        if xy.ndim not in (2, 3) or xy.shape[-1] != 2:
            raise InputError(
                f"A member of {name} has the shape {xy.shape}, "
                "not (times, 2) or (episodes, times, 2)."
            )
        episode, t = np.indices(xy.shape[:2] if xy.ndim == 3 else (1, len(xy)))
        tracks.append(make_track(episode.ravel(), t.ravel(), xy.reshape(-1, 2)))
    return Sample(name, tracks[0], tracks[1], **fields)


def sample_from_table(name: str, table: pd.DataFrame, **fields: Any) -> Sample:
    """`table` has the columns episode, id, t, x, y, and two ids. `fields` are those of `Sample`."""
    if missing := [column for column in ("episode", "id", "t", "x", "y") if column not in table]:
        raise InputError(f"The trajectories of {name} lack the column {', '.join(missing)}.")
    member, ids = pd.factorize(table["id"], sort=True)
    if len(ids) != 2:
        raise InputError(f"{name} has {len(ids)} individuals, not two.")
    episode, t = pd.factorize(table["episode"], sort=True)[0], table["t"].to_numpy()
    xy = np.column_stack([table["x"], table["y"]])
    first, second = (
        make_track(episode[own], t[own], xy[own]) for own in (member == 0, member == 1)
    )
    return Sample(name, first, second, **fields)


def table_from_sample(sample: Sample) -> pd.DataFrame:
    """The inverse of `sample_from_table`, with the ids 0 and 1."""
    first, second = sample.first, sample.second
    xy = np.concatenate([first.xy, second.xy])
    return pd.DataFrame(
        {
            "episode": np.concatenate([first.episode, second.episode]),
            "id": np.repeat(np.arange(2, dtype=np.int8), [len(first.t), len(second.t)]),
            "t": np.concatenate([first.t, second.t]),
            "x": xy[:, 0],
            "y": xy[:, 1],
        }
    )
