"""One episode, as every member's position at every moment."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation.clocks import GAP, usual_intervals


class Episode(NamedTuple):
    number: int
    t: Floats  # (moments,)
    xy: Floats  # (moments, members, 2), as seen from above; NaN while a member is absent
    heading: Floats | None  # (moments, members), in radians
    names: tuple[str, ...] = ()  # of the members; by default they are numbered

    @classmethod
    def from_table(cls, number: int, table: pd.DataFrame, owner: str = "The table") -> Episode:
        """`table` is a run's trajectories."""
        episodes = table["episode"]
        if not (episodes == number).any():
            raise InputError(
                f"{owner} has the episodes {episodes.min()} to {episodes.max()}, not {number}."
            )
        rows = table[episodes == number]
        moment, t = pd.factorize(rows["t"], sort=True)
        member, ids = pd.factorize(rows["id"], sort=True)
        has_heading = "heading" in rows and rows["heading"].notna().all()
        columns = ["x", "y", "heading"] if has_heading else ["x", "y"]
        values = np.full((len(t), len(ids), len(columns)), np.nan)
        values[moment, member] = rows[columns].to_numpy(float)
        heading = values[..., 2] if has_heading else None
        names = () if pd.api.types.is_numeric_dtype(ids) else tuple(map(str, ids))
        return cls(number, t.to_numpy(float), values[..., :2], heading, names)

    @classmethod
    def from_sample(cls, number: int, sample: Sample) -> Episode:
        """`number` counts the sample's episodes from 0. A member stays put in a short gap."""
        episodes = np.unique(np.concatenate([track.episode for track in sample.members]))
        if not 0 <= number < len(episodes):
            raise InputError(
                f"{sample.name} has the episodes 0 to {len(episodes) - 1}, not {number}."
            )
        tracks = [track.take(track.episode == episodes[number]) for track in sample.members]
        t = np.unique(np.concatenate([track.t for track in tracks]))
        xy = np.full((len(t), len(tracks), 2), np.nan)
        for member, track in enumerate(tracks):
            if len(track.t):
                latest = (track.t.searchsorted(t, "right") - 1).clip(0)
                patience = GAP * np.append(usual_intervals(track.t), 0)[latest]
                seen = (t >= track.t[0]) & (t - track.t[latest] <= patience)
                xy[seen, member] = track.positions[latest[seen], :2]
        names = tuple(track.name.rpartition(":")[2] for track in tracks)
        return cls(number, t, xy, None, names if all(names) else ())
