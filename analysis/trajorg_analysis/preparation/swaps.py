"""Give back their own points to members that took each other's places."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.samples import Track
from trajorg_analysis.preparation.clocks import GAP
from trajorg_analysis.preparation.steps import LONG, LongSteps, norms

SAVING = 0.5  # swapping back must shorten the two steps to this share of their length, or less
RESTLESS = 5  # long steps for each that fits a swap, from which a swap must fit twice as well
TOUCHING, NEAR = 0.05, 0.1  # distances between members, in L


class _AllSteps(NamedTuple):
    """The long steps of all members. The fields are (steps,), as in `LongSteps`."""

    member: Ints
    row: Ints
    episode: Ints
    start: Floats
    end: Floats
    origin: Floats  # (steps, dimensions)
    target: Floats  # (steps, dimensions)
    length: Floats
    reach: Floats
    excess: Floats
    in_burst: Bools
    size: Floats  # the length in L
    spans_gap: Bools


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
    all_steps = _in_order_of_time(tracks, steps)
    crossings = _crossings(all_steps)
    member = all_steps.member

    # Among members that often make long steps, some will cross by chance.
    long_steps = np.bincount(member[all_steps.excess > LONG], minlength=len(tracks))
    crossing = np.bincount([member[n] for _, *both in crossings for n in both], None, len(tracks))
    is_restless = long_steps > RESTLESS * (crossing + 2)
    taken: set[int] = set()
    between = defaultdict(list)  # the swaps of each two members in each episode
    for share, a, b in sorted(crossings):  # the best fits first
        by_chance = is_restless[member[a]] and is_restless[member[b]] and share > SAVING / 2
        if not by_chance and not taken & {a, b}:
            taken |= {a, b}
            between[all_steps.episode[a], frozenset(member[[a, b]])].append((a, b))

    # Where members touch, a jump may as well be the tracker setting itself right. So a swap there
    # counts only if another undoes it, and it never relabels the rest of the recording.
    swaps = []
    for own in between.values():
        close = [(a, b) for a, b in own if all_steps.size[[a, b]].max() < TOUCHING]
        if len(own) % 2 and close:
            own.remove(close[-1])
        swaps += own
    pairs = np.array(sorted(swaps), dtype=np.int64).reshape(-1, 2)
    return np.stack([member[pairs], all_steps.row[pairs]], axis=-1)


def _crossings(steps: _AllSteps) -> list[tuple[float, int, int]]:
    """Simultaneous steps that each end where the other began: their fit, and their numbers."""
    start, end, count = steps.start, steps.end, len(steps.row)
    found: list[tuple[float, int, int]] = []
    a, offset = np.arange(count), 0
    while len(a):  # each step meets the next, then the one after, for as long as they overlap
        offset += 1
        a = a[a + offset < count]
        a = a[(steps.episode[a + offset] == steps.episode[a]) & (start[a + offset] < end[a])]
        b = a + offset
        a_to_b = norms(steps.target[b] - steps.origin[a])
        b_to_a = norms(steps.target[a] - steps.origin[b])
        share = (a_to_b + b_to_a) / (steps.length[a] + steps.length[b])
        overlap = np.minimum(end[a], end[b]) - start[b]

        fits = (share < SAVING) & ~(steps.in_burst[a] & steps.in_burst[b])
        is_plain = (share < SAVING / 2) & (np.minimum(steps.size[a], steps.size[b]) > NEAR)
        longest = LONG * np.maximum(steps.reach[a], steps.reach[b])
        fits &= is_plain | (np.maximum(a_to_b, b_to_a) < longest)  # one may have darted just then
        fits &= np.maximum(steps.excess[a], steps.excess[b]) > LONG
        shorter = np.minimum(end[a] - start[a], end[b] - start[b])
        fits &= overlap > np.where(is_plain, 0.1, 0.5) * shorter
        for one, other in ((a, b), (b, a)):  # an unseen neighbour may have gone anywhere
            fits &= (steps.size[one] > NEAR) | ~steps.spans_gap[other]
        found += zip(share[fits], a[fits], b[fits], strict=True)
    return found


def _in_order_of_time(tracks: list[Track], steps: list[LongSteps | None]) -> _AllSteps:
    by_member = []
    for member, (track, own) in enumerate(zip(tracks, steps, strict=True)):
        if own is None:
            continue
        rows = own.rows
        start, end = track.t[rows], track.t[rows + 1]
        by_member.append(
            _AllSteps(
                member=np.full(len(rows), member),
                row=rows,
                episode=track.episode[rows],
                start=start,
                end=end,
                origin=track.positions[rows],
                target=track.positions[rows + 1],
                length=own.lengths,
                reach=own.reach(np.arange(len(rows)), end - start),
                excess=own.excess,
                in_burst=own.in_burst,
                size=own.lengths / own.region_length,
                spans_gap=end - start > GAP * own.interval,
            )
        )
    joined = _AllSteps._make(map(np.concatenate, zip(*by_member, strict=True)))
    order = np.lexsort((joined.start, joined.episode))
    return _AllSteps._make(each[order] for each in joined)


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
