"""Do the members depend on each other?

Each sample is compared with rearrangements of itself that keep all but the coupling: a member
meets its partner's track from another episode or, in one long episode, from another time. So a
member never meets a partner from another sample or region.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.indices.motion import Motion
from trajorg_analysis.inference.intervals import LEVEL

COUPLINGS = ["spreading", "alignment"]
ARRANGEMENTS = 41  # of a sample at most, the real one included
MAX_PAIRS = 8  # of a larger group: its first and second member, its third and fourth, and so on
MAX_STEPS = 2000  # of a pair that are compared in one arrangement; more are thinned evenly
MIN_STEPS = 12  # of one long episode
DRAWS = 1999


@dataclass(frozen=True)
class Dependence:
    dependent: bool | None  # None: there is too little to rearrange
    p_value: float | None
    samples: int  # that were tested
    real: dict[str, float]  # the mean of each of COUPLINGS
    rearranged: dict[str, float]


def find_dependence(arrangements: Sequence[Floats], seed: int = 0) -> Dependence:
    """One test for all samples, from what `rearrange` gives for each.

    If the members are independent, any arrangement of a sample might as well be the real one. So
    the real ones together are ranked among random choices of an arrangement for each sample.
    """
    if sum(np.log(len(values)) for values in arrangements) < np.log(1 / LEVEL):
        return Dependence(None, None, len(arrangements), {}, {})
    rng = np.random.default_rng(seed)
    # The sum of the scores shows a common effect. That of their squares shows mixed effects.
    totals = np.zeros((1 + DRAWS, 2 * len(COUPLINGS)))
    for values in arrangements:
        chosen = np.r_[0, rng.integers(len(values), size=DRAWS)]
        scores = _standardised(values)[chosen]
        totals += np.hstack([scores, scores**2])
    extremity = _standardised(totals)
    extremity[:, : len(COUPLINGS)] = np.abs(extremity[:, : len(COUPLINGS)])
    extremity = extremity.max(axis=1).round(9)
    p_value = float(np.mean(extremity >= extremity[0]))

    real = np.mean([values[0] for values in arrangements], axis=0)
    rearranged = np.mean([values[1:].mean(axis=0) for values in arrangements], axis=0)
    return Dependence(
        p_value <= LEVEL,
        p_value,
        len(arrangements),
        dict(zip(COUPLINGS, real.tolist(), strict=True)),
        dict(zip(COUPLINGS, rearranged.tolist(), strict=True)),
    )


def _standardised(values: Floats) -> Floats:
    deviation = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(deviation > 1e-9, deviation, np.inf)


def rearrange(sample: Sample) -> Floats | None:
    """(arrangements, COUPLINGS), the real one first. None if the sample is too short."""
    assert sample.region is not None
    # About their common centre of mass, even independent members would mirror each other.
    region = replace(sample.region, comoving=False)
    found = []
    for first in range(0, min(len(sample.members) - 1, 2 * MAX_PAIRS), 2):
        motion = Motion(
            replace(sample, members=_thinned(*sample.members[first : first + 2])), region
        )
        both_present = motion.frame_edges[:-1][motion.present == 2]
        own, partner = motion.by_time[both_present], motion.by_time[both_present + 1]
        lengths = np.unique(motion.episode[own], return_counts=True)[1]
        if len(lengths) > 1 and not sample.windowed:
            steps, partner_steps = _from_other_episodes(lengths)
        elif len(own) >= MIN_STEPS:
            steps, partner_steps = _from_other_times(len(own))
        else:
            continue
        found.append(_measure(motion, own[steps], partner[partner_steps]))
    alike = [values for values in found if len(values) == len(found[0])]
    return np.mean(alike, axis=0) if alike else None


def _thinned(first: Track, second: Track) -> tuple[Track, Track]:
    """Of a very long pair, evenly spaced moments serve as well, and take less memory."""
    stride = len(first.t) // (10 * MAX_STEPS)
    if stride < 2:
        return first, second
    first = first.take(slice(None, None, stride))
    return first, second.take(np.isin(second.t, first.t))


def _from_other_episodes(lengths: Ints) -> tuple[Ints, Ints]:
    """The steps (n,) of a member, and its partner's (arrangements, n), as episodes are rotated."""
    # All are cut to one length, or the real pairs would be the longer. The shortest are left out.
    length = np.quantile(lengths, 0.25, method="lower")
    starts = (lengths.cumsum() - lengths)[lengths >= length][:ARRANGEMENTS]
    within = np.arange(0, length, 1 + length * len(starts) // MAX_STEPS)
    rotated = np.array([np.roll(starts, turn) for turn in range(len(starts))])
    steps = (rotated[:, :, None] + within).reshape(len(starts), -1)
    return steps[0], steps


def _from_other_times(length: int) -> tuple[Ints, Ints]:
    """The same, for the middle half of one episode, as the partner is shifted by up to a quarter.

    Nothing wraps around: members that are released together would then seem to keep together.
    """
    reach = length // 4
    steps = np.arange(reach, length - reach, 1 + length // (2 * MAX_STEPS))
    shifts = np.linspace(-reach, reach, min(ARRANGEMENTS, 2 * reach + 1)).round().astype(int)
    return steps, steps + np.roll(shifts, 1 + len(shifts) // 2)[:, None]


def _measure(motion: Motion, own: Ints, partner: Ints) -> Floats:
    """From the rows (n,) and (arrangements, n) of the two members."""
    squared_distances, cosines = np.zeros((2, *partner.shape))
    for axis in range(motion.region.dimensions):
        apart = np.abs(motion.xyz[axis, own] - motion.xyz[axis, partner])
        squared_distances += np.minimum(apart, motion.periods[axis] - apart) ** 2
        cosines += motion.directions[own, axis] * motion.directions[partner, axis]
    alignment = np.nansum(cosines, axis=1) / (~np.isnan(cosines)).sum(axis=1).clip(1)
    return np.column_stack([np.sqrt(squared_distances).mean(axis=1), alignment])
