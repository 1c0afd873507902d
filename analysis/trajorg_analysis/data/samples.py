"""Tracks make a sample, and samples make a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.region import Region


@dataclass(frozen=True, repr=False)
class Track:
    """One member's finite points, sorted by episode and then time, with no time repeated.

    Members are at the same moment where their `episode` and `t` are exactly equal.
    """

    episode: Ints  # (points,), numbered alike for all members
    t: Floats  # (points,)
    positions: Floats  # (points, 2 or 3), in the scene's unit
    weights: Floats | None = None  # (points,): the time that each stands for; None if all equal
    name: str = ""  # if given, tracks of this name in a scene are one individual

    def take(self, rows: Ints | Bools | slice) -> Track:
        """The same member, at those of its points."""
        weights = None if self.weights is None else self.weights[rows]
        return Track(self.episode[rows], self.t[rows], self.positions[rows], weights, self.name)

    def __repr__(self) -> str:
        return f"<Track {self.name!r}: {len(self.t)} points in {self.positions.shape[1]}-D>"


@dataclass(frozen=True)
class Repair:
    """Points of one member that were changed or left out before measuring."""

    member: int  # its place in the sample's members
    what: str  # in a few plain words, as in "left out as a jump"
    count: int  # of the points
    positions: Floats = field(repr=False)  # (up to `count`, 2 or 3): where they were recorded


@dataclass(frozen=True, repr=False)
class Sample:
    """A pair or a larger group, with one or more episodes. It becomes one row of a table.

    `sample_from_arrays` and `sample_from_table` make one, and take these fields as keywords.

    Attributes
    ----------
    members
        Each one's track.
    columns
        Its conditions, such as a treatment. They are carried into its row, and compared.
    results
        Other values for its row, such as a test reward.
    region
        Its own arena; None is the scene's.
    windowed
        Its episodes are successive windows of one recording, on one clock.
    repairs, dropped
        What was changed before measuring, and why it takes no part in the verdicts.
    training_rewards, emergence
        For a trained run: (training episodes, agents), and its test rounds during training.
    """

    name: str
    members: tuple[Track, ...]
    columns: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    region: Region | None = None
    windowed: bool = False
    repairs: tuple[Repair, ...] = ()
    dropped: str | None = None
    training_rewards: Floats | None = None
    emergence: pd.DataFrame | None = None

    def __repr__(self) -> str:
        episodes = len({number for track in self.members for number in np.unique(track.episode)})
        return f"<Sample {self.name!r}: members={len(self.members)}, episodes={episodes}>"


@dataclass(frozen=True, repr=False)
class Scene:
    """Samples that are looked at together: a study, a room, the dishes of an experiment.

    Parameters
    ----------
    name
        What the report calls it.
    region
        The arena of each sample that has none of its own.
    samples
        A list or, for a study, a sequence that reads each run when it is asked for.
    notes
        Sentences on how it was read, for the report.
    left_out
        The names of would-be samples, each with the reason why it is none.
    length_unit, time_unit
        Such as "cm", and "s" or "frames"; empty if unknown.
    system
        What was trained or simulated; None for recordings.

    Examples
    --------
    >>> pair = sample_from_arrays("pair", [(0, 0), (1, 0)], [(0, 1), (1, 1)])
    >>> Scene("room", Region.rectangle(0, 0, 2, 1), [pair])
    <Scene 'room': samples=1, region=Region.rectangle(0, 0, 2, 1)>
    """

    name: str
    region: Region
    samples: Sequence[Sample]
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    length_unit: str = ""
    time_unit: str = ""
    system: str | None = None

    def placed(self, number: int) -> Sample:
        """That sample, with its `region` filled in."""
        sample = self.samples[number]
        return sample if sample.region else replace(sample, region=self.region)

    def __repr__(self) -> str:
        return f"<Scene {self.name!r}: samples={len(self.samples)}, region={self.region!r}>"
