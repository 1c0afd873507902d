"""Do the members depend on each other? Compare each with a partner from another episode.

Episodes are lined up step by step from their starts. The real and the shuffled pair are cut to
the same length, since a longer walk overlaps more.
"""

from dataclasses import dataclass

import numpy as np

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Track
from trajorg_analysis.indices import Episodes, Floats, Ints

MAX_STEPS = 500  # longer episodes are thinned evenly
COLUMNS = ["overlap_real", "overlap_shuffled", "spreading_real", "spreading_shuffled"]
UNIT_SQUARE = Region.rectangle(0, 0, 1, 1)


@dataclass(frozen=True)
class Steps:
    """The members' positions, in L, at the times that they share."""

    first: Floats  # (steps, 2)
    second: Floats  # (steps, 2)
    starts: Ints  # (episodes,): rows. An episode with no shared time is left out.
    lengths: Ints  # (episodes,)

    @classmethod
    def of(cls, pair: Episodes) -> "Steps":
        first, second, lengths = pair.shared_points
        lengths = lengths[lengths > 0]
        return cls(first, second, lengths.cumsum() - lengths, lengths)


def shuffle_episodes(steps: Steps, radius: float, rng: np.random.Generator) -> dict[str, float]:
    """Each episode's first member meets the second member of another episode."""
    own = rng.permutation(len(steps.starts))
    return _compare(steps, own, steps, np.roll(own, 1), radius)


def swap_partner(steps: Steps, stranger: Steps, radius: float) -> dict[str, float]:
    """The first member meets the second member of another pair, in their first episodes."""
    first = np.zeros(1, dtype=np.int64)
    return _compare(steps, first, stranger, first, radius)


def _compare(
    steps: Steps, own: Ints, stranger: Steps, other: Ints, radius: float
) -> dict[str, float]:
    lengths = np.minimum(steps.lengths[own], stranger.lengths[other])
    stride = -(-lengths // MAX_STEPS)
    counts = lengths // stride
    episode = np.repeat(np.arange(len(own)), counts)
    step = (np.arange(counts.sum()) - (counts.cumsum() - counts)[episode]) * stride[episode]
    own_rows, other_rows = steps.starts[own][episode] + step, stranger.starts[other][episode] + step
    first = Track(episode, step.astype(float), steps.first[own_rows])
    found = {}
    for name, xy in [("real", steps.second[own_rows]), ("shuffled", stranger.second[other_rows])]:
        pair = Episodes(first, Track(episode, first.t, xy), UNIT_SQUARE)
        found[f"overlap_{name}"] = float(pair.overlap(radius).mean())
        found[f"spreading_{name}"] = float(pair.spreading().mean())
    return found
