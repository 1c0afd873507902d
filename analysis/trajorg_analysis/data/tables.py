"""Make tracks and samples from arrays and tables, and tables from samples."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.errors import InputError

AXES = ("x", "y", "z")


def make_track(episode: ArrayLike, t: ArrayLike, positions: ArrayLike) -> Track:
    """From points in any order, less the missing ones: arrays (n,), (n,) and (n, 2 or 3)."""
    episode = np.asarray(episode, dtype=np.int64)
    t, positions = np.asarray(t, dtype=np.float64), np.asarray(positions, dtype=np.float64)
    finite = np.isfinite(t)
    for coordinate in positions.T:
        finite &= np.isfinite(coordinate)
    rows = np.flatnonzero(finite)
    rows = rows[np.lexsort((t[rows], episode[rows]))]
    track = Track(episode[rows], t[rows], positions[rows])
    repeated = (np.diff(track.episode) == 0) & (np.diff(track.t) == 0)
    if repeated.any():
        raise InputError(f"A member has two points at time {track.t[repeated.argmax()]:g}.")
    return track


def sample_from_arrays(name: str, *members: ArrayLike, **fields: Any) -> Sample:
    """Make a sample from each member's positions.

    Parameters
    ----------
    name
        What its row is called.
    *members
        Two or more arrays (times, 2) or (episodes, times, 2), or with 3 for x, y and z.
        Row i is time i, and NaN is a missing point.
    **fields
        Other fields of `Sample`, such as `columns={"light": "dark"}` or its own `region`.

    Examples
    --------
    >>> shoal = np.random.default_rng(0).random((5, 100, 3))
    >>> sample_from_arrays("shoal", *shoal)
    <Sample 'shoal': members=5, episodes=1>
    """
    members += tuple(fields.pop(which) for which in ("first", "second") if which in fields)
    if len(members) < 2:
        raise InputError(f"{name} needs two or more members, each as an argument of its own.")
    tracks = []
    for member in members:
        positions = np.asarray(member, dtype=np.float64)
        if positions.ndim not in (2, 3) or positions.shape[-1] not in (2, 3):
            raise InputError(
                f"A member of {name} has the shape {positions.shape}, "
                "not (times, 2 or 3) or (episodes, times, 2 or 3)."
            )
        if positions.ndim == 2:
            positions = positions[None]
        episode, t = np.indices(positions.shape[:2])
        points = positions.reshape(-1, positions.shape[-1])
        tracks.append(make_track(episode.ravel(), t.ravel(), points))
    if len({track.positions.shape[1] for track in tracks}) > 1:
        raise InputError(f"Some members of {name} have two coordinates, and some have three.")
    return Sample(name, tuple(tracks), **fields)


def sample_from_table(name: str, table: pd.DataFrame, **fields: Any) -> Sample:
    """Make a sample from a row per point.

    Parameters
    ----------
    name
        What its row is called.
    table
        Has the columns episode, id, t, x, y and, in three dimensions, z. Each id is a member.
    **fields
        Other fields of `Sample`.

    Examples
    --------
    >>> points = pd.DataFrame({"episode": 0, "id": ["a", "b"], "t": 0, "x": [0, 1], "y": 0})
    >>> sample_from_table("pair", points)
    <Sample 'pair': members=2, episodes=1>
    """
    if missing := [column for column in ("episode", "id", "t", "x", "y") if column not in table]:
        raise InputError(f"The trajectories of {name} lack the column {', '.join(missing)}.")
    member, ids = pd.factorize(table["id"], sort=True)
    if len(ids) < 2:
        raise InputError(f"{name} has {len(ids)} individual, and a sample needs two or more.")
    episode, t = pd.factorize(table["episode"], sort=True)[0], table["t"].to_numpy()
    positions = np.column_stack([table[axis] for axis in AXES if axis in table])
    by_member = np.argsort(member, kind="stable")
    starts = member[by_member].searchsorted(np.arange(len(ids)))
    own_rows = np.split(by_member, starts)[1:]
    tracks = (make_track(episode[rows], t[rows], positions[rows]) for rows in own_rows)
    return Sample(name, tuple(tracks), **fields)


def table_from_sample(sample: Sample) -> pd.DataFrame:
    """The inverse of `sample_from_table`, with ids from 0."""
    tracks = sample.members
    positions = np.concatenate([track.positions for track in tracks])
    columns = {
        "episode": np.concatenate([track.episode for track in tracks]),
        "id": np.repeat(np.arange(len(tracks)), [len(track.t) for track in tracks]),
        "t": np.concatenate([track.t for track in tracks]),
    }
    return pd.DataFrame(columns | dict(zip(AXES, positions.T, strict=False)))
