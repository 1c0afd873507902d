"""The three indices of Li et al. (Note 1) for one sample, with what they rest on."""

from typing import NamedTuple

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.ground import coverage, overlap
from trajorg_analysis.indices.motion import Motion, Scales, mean_defined
from trajorg_analysis.indices.pairwise import spreading


class Indices(NamedTuple):
    """One sample's indices. One that is undefined in every episode is NaN."""

    coverage: float
    overlap: float
    spreading: float  # in L
    episodes: int
    duration: float  # mean time from an episode's first point to its last, in the unit of t
    points: int  # of all members
    outside: int  # points outside the region
    shared_times: int  # at which two or more members are present


def compute_indices(
    sample: Sample, region: Region, cell_size: float = 0.1, overlap_radius: float = 0.1
) -> Indices:
    """Coverage, overlap and spreading of one sample. `measure` gives any index, for a whole scene.

    Parameters
    ----------
    sample
        Each index is computed per episode, and then averaged.
    region
        Where it moves, unless it has a region of its own.
    cell_size, overlap_radius
        As shares of the region's length L.

    Examples
    --------
    >>> pair = sample_from_arrays("pair", [(0.05, 0.05)], [(0.05, 0.55)])
    >>> compute_indices(pair, Region.rectangle(0, 0, 1, 1))[:3]
    (0.02, 0.0, 0.5)
    """
    if not (cell_size > 0 and overlap_radius > 0):
        raise InputError("`cell_size` and `overlap_radius` must be above 0.")
    motion, scales = Motion(sample, sample.region or region), Scales(cell_size, overlap_radius)
    return Indices(
        coverage=mean_defined(coverage(motion, scales)),
        overlap=mean_defined(overlap(motion, scales)),
        spreading=mean_defined(spreading(motion, scales)),
        **count_points(motion),
    )


def count_points(motion: Motion) -> dict:
    """The last five fields of `Indices`."""
    return {
        "episodes": motion.episodes,
        "duration": mean_defined(motion.durations()),
        "points": len(motion.t),
        "outside": int((~motion.inside).sum()),
        "shared_times": int((motion.present > 1).sum()),
    }
