"""An index of the user's own: a function from the frames of one episode to a number."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.motion import Motion, Scales
from trajorg_analysis.plugins import with_file_and_line


@dataclass(frozen=True)
class Frames:
    """One episode of a sample, as an index of your own gets it. What is absent is NaN.

    Attributes
    ----------
    t
        (times,)
    positions
        (times, members, 2 or 3) in L, from the region's lower corner.
    velocities
        The same shape, in L per unit of time, over the step to each member's next point.
    region
        Its `length` is L in the recording's own unit.

    Examples
    --------
    >>> def height(frames: Frames) -> float:
    ...     return np.nanmean(frames.positions[..., 1])
    >>> table = measure(scene, indices=["spreading", height])
    """

    t: Floats = field(repr=False)
    positions: Floats = field(repr=False)
    velocities: Floats = field(repr=False)
    region: Region


def frames_of(motion: Motion, episode: int) -> Frames:
    first, stop = motion.first_frames[episode : episode + 2]
    rows = motion.by_time[motion.frame_edges[first] : motion.frame_edges[stop]]
    frame, member = motion.frame[rows] - first, motion.member[rows]
    dimensions = motion.region.dimensions
    positions, velocities = np.full((2, stop - first, motion.members, dimensions), np.nan)
    positions[frame, member] = motion.xyz[:dimensions, rows].T
    velocities[frame, member] = motion.velocities[rows, :dimensions]
    t = motion.t[motion.by_time[motion.frame_edges[first:stop]]]
    return Frames(t, positions, velocities, motion.region)


def measure_with(function: Callable[[Frames], float], motion: Motion, scales: Scales) -> Floats:
    """(episodes,)"""
    values = np.empty(motion.episodes)
    for episode in range(motion.episodes):
        frames = frames_of(motion, episode)
        try:
            values[episode] = float(function(frames))
        except Exception as error:
            name = getattr(function, "__name__", "function")
            raise InputError(
                f"The index {name} must take one episode's Frames and give one number, but: "
                f"{with_file_and_line(error)}"
            ) from error
    return np.where(np.isfinite(values), values, np.nan)
