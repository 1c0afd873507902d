"""Give back their own points to members that took each other's places."""

from dataclasses import replace

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.data.samples import Track
from trajorg_analysis.preparation.steps import LONG, LongSteps, norms

SAVING = 0.5  # swapping back must shorten the two steps to this share of their length, or less
RESTLESS = 5  # long steps for each that fits a swap, from which a swap must fit twice as well


def swap_back(
    tracks: list[Track], steps: list[LongSteps | None]
) -> dict[int, tuple[Track, Floats]]:
    """By its place in `tracks`, each track that changes, and the points that it got back."""
    if sum(each is not None for each in steps) < 2:
        return {}
    swaps = _find_swaps(tracks, steps)
    if not len(swaps):
        return {}
    involved = np.unique(swaps[:, :, 0]).tolist()
    sizes = [len(tracks[member].t) for member in involved]
    first_row = dict(zip(involved, np.cumsum([0, *sizes]).tolist(), strict=False))
    episode = np.concatenate([tracks[member].episode for member in involved])
    t = np.concatenate([tracks[member].t for member in involved])
    positions = np.concatenate([tracks[member].positions for member in involved])
    labelled = np.repeat(involved, sizes)
    cuts = np.array([[first_row[member] + row for member, row in swap] for swap in swaps.tolist()])
    owner = _true_owners(labelled, episode, cuts)

    mended = {}
    for member in involved:
        rows = np.flatnonzero(owner == member)
        rows = rows[np.lexsort((t[rows], episode[rows]))]
        track = replace(tracks[member], episode=episode[rows], t=t[rows], positions=positions[rows])
        mended[member] = track, positions[rows[labelled[rows] != member]]
    return mended


def _find_swaps(tracks: list[Track], steps: list[LongSteps | None]) -> Ints:
    """(swaps, 2, 2), in the order of time: both steps, each as its member and its first row."""
    member, row, episode, start, end, origin, target, length, reach, excess, in_burst = (
        _in_order_of_time(tracks, steps)
    )
    found: list[tuple[float, int, int]] = []
    a, offset = np.arange(len(row)), 0
    while len(a):  # each step meets the next, then the one after, for as long as they overlap
        offset += 1
        a = a[a + offset < len(row)]
        a = a[(episode[a + offset] == episode[a]) & (start[a + offset] < end[a])]
        b = a + offset
        a_to_b, b_to_a = norms(target[b] - origin[a]), norms(target[a] - origin[b])
        share = (a_to_b + b_to_a) / (length[a] + length[b])
        is_swap = (share < SAVING) & ~(in_burst[a] & in_burst[b])
        is_swap &= np.maximum(a_to_b, b_to_a) < LONG * np.maximum(reach[a], reach[b])
        overlap = np.minimum(end[a], end[b]) - start[b]
        is_swap &= overlap > np.minimum(end[a] - start[a], end[b] - start[b]) / 2
        is_swap &= np.maximum(excess[a], excess[b]) > LONG
        found += zip(share[is_swap], a[is_swap], b[is_swap], strict=True)

    # Among members that often make long steps, some will cross by chance.
    long_steps = np.bincount(member[excess > LONG], minlength=len(tracks))
    fitting = np.bincount([member[n] for _, *both in found for n in both], minlength=len(tracks))
    is_restless = long_steps > RESTLESS * (fitting + 2)
    partner: dict[int, int] = {}
    for share, first, second in sorted(found):  # the best fits first
        if is_restless[member[first]] and is_restless[member[second]] and share > SAVING / 2:
            continue
        if first not in partner and second not in partner:
            partner[first], partner[second] = second, first
    pairs = np.array(sorted(pair for pair in partner.items() if pair[0] < pair[1]), dtype=np.int64)
    return np.stack([member[pairs], row[pairs]], axis=-1)


def _in_order_of_time(tracks: list[Track], steps: list[LongSteps | None]) -> list[np.ndarray]:
    """All members' long steps, as the arrays that `_find_swaps` names."""
    by_member = []
    for member, (track, own) in enumerate(zip(tracks, steps, strict=True)):
        if own is not None:
            rows = own.rows
            start, end = track.t[rows], track.t[rows + 1]
            when = np.full(len(rows), member), rows, track.episode[rows], start, end
            where = track.positions[rows], track.positions[rows + 1]
            reach = own.reach(np.arange(len(rows)), end - start)
            by_member.append((*when, *where, own.lengths, reach, own.excess, own.in_burst))
    arrays = [np.concatenate(each) for each in zip(*by_member, strict=True)]
    order = np.lexsort((arrays[3], arrays[2]))
    return [each[order] for each in arrays]


def _true_owners(labelled: Ints, episode: Ints, cuts: Ints) -> Ints:
    """(points,): whose each point is. `cuts` is (swaps, 2): the last rows before each swap."""
    from scipy.optimize import linear_sum_assignment

    begins = np.r_[True, (np.diff(labelled) != 0) | (np.diff(episode) != 0)]
    begins[cuts + 1] = True
    piece = begins.cumsum() - 1
    # A path runs through pieces of several tracks. It starts with the label of its first piece.
    path = labelled[begins]
    for first, second in piece[cuts].tolist():
        path[first + 1], path[second + 1] = path[second], path[first]
    owner = path[piece]
    # The first piece may be the swapped one, so a path takes the label that most of it has.
    for number in np.unique(episode[cuts]):
        rows = episode == number
        counts = pd.crosstab(owner[rows], labelled[rows])
        _, best = linear_sum_assignment(counts, maximize=True)
        owner[rows] = counts.columns.to_numpy()[best][counts.index.searchsorted(owner[rows])]
    return owner
