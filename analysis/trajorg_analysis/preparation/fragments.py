"""Find the tracks that are one individual, whom the tracker lost and then gave a new id."""

from collections import defaultdict

import numpy as np

from trajorg_analysis.data.samples import Track
from trajorg_analysis.preparation.steps import JUMP, norms, quantile

LONGEST_BREAK = 0.1  # share of the recording
CLEARLY_NEARER = 0.5  # of two tracks that ended, the nearer must be within this share of the other


def chain_fragments(tracks: list[Track]) -> list[list[int]] | None:
    """The numbers of the tracks that make up each individual, in the order of time.

    None unless every late track plainly continues an earlier one, which leaves as many individuals
    as were ever present at once. People who come and go are therefore never joined.
    """
    if len({*(track.episode[0] for track in tracks), *(track.episode[-1] for track in tracks)}) > 1:
        return None
    starts, ends = (np.array([track.t[index] for track in tracks]) for index in (0, -1))
    present = np.sort(starts).searchsorted(starts, "right") - np.sort(ends).searchsorted(starts)
    if not 2 <= present.max() < len(tracks):
        return None
    interval = quantile(np.concatenate([np.diff(track.t) for track in tracks] + [[np.inf]]), 0.5)
    steps = np.concatenate([norms(np.diff(track.positions, axis=0)) for track in tracks])
    if not np.isfinite(interval):
        return None
    usual, longest_break = quantile(steps, 0.75), LONGEST_BREAK * (ends.max() - starts.min())

    chains: dict[int, list[int]] = defaultdict(list)
    for number in np.argsort(starts, kind="stable").tolist():
        fits = []
        for first, chain in chains.items():
            pause = starts[number] - ends[chain[-1]]
            if 0 < pause <= longest_break:
                distance = np.linalg.norm(
                    tracks[number].positions[0] - tracks[chain[-1]].positions[-1]
                )
                if distance <= JUMP * usual * pause / interval:
                    fits.append((distance, first))
        fits.sort()
        if len(fits) > 1 and fits[0][0] > CLEARLY_NEARER * fits[1][0]:
            return None
        chains[fits[0][1] if fits else number].append(number)
        if len(chains) > present.max():
            return None
    return [chains[first] for first in sorted(chains)]


def join(fragments: list[Track]) -> Track:
    """One track from fragments that follow each other, under the name of the first."""
    episode = np.concatenate([track.episode for track in fragments])
    t = np.concatenate([track.t for track in fragments])
    positions = np.concatenate([track.positions for track in fragments])
    return Track(episode, t, positions, name=fragments[0].name)
