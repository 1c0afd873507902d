"""The data model of the pair analysis: tracks make a sample, and samples make a scene."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.region import Region


@dataclass(frozen=True)
class Track:
    """One member's finite points, sorted by episode and then time, with no time repeated."""

    episode: NDArray[np.int64]  # (points,), numbered alike for both members
    t: NDArray[np.float64]  # (points,)
    xy: NDArray[np.float64]  # (points, 2), in the scene's unit


@dataclass(frozen=True)
class Sample:
    """One pair, with one or more episodes."""

    name: str
    first: Track
    second: Track
    columns: dict[str, Any] = field(default_factory=dict)  # carried into runs.csv
    training_rewards: NDArray[np.floating] | None = None  # (training episodes, 2)
    emergence: pd.DataFrame | None = None  # see record_format.EMERGENCE


@dataclass(frozen=True)
class Scene:
    """Samples that share one region: a study, a room, a tank."""

    name: str
    region: Region
    samples: list[Sample]
    notes: list[str] = field(default_factory=list)  # how it was read, for the report
    left_out: dict[str, str] = field(default_factory=dict)  # name to reason
