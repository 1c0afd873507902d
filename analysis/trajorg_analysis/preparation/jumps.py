"""Points that a tracker got wrong: markers of lost points, and points that leave and return."""

import numpy as np

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.samples import Track
from trajorg_analysis.preparation.steps import (
    FEWEST_STEPS,
    JUMP,
    LONG,
    WILD,
    LongSteps,
    norms,
    quantile,
)

MARKERS = (0, -1, -999, -9999)  # the commonest values of x and y for a lost point
BRIEF = 3  # points
MANY = 50  # points
LONGEST_ABSENCE = 0.15  # share of a track's points that one excursion may have
LOOK_AHEAD = 8  # long steps, among which an excursion's way back is looked for
SHORTCUT = 0.5  # skipping an excursion must shorten its ways out and back to this share, or less
ON_THE_SPOT = 0.15  # share of a jump's length, within which it ends at another's place
FAR = 0.25  # in L: an unexplained jump this long puts the track in doubt
MOST_CUTS = 200  # jumps of a member, and
WITNESSES = 4  # members to either side in the list, that are looked at to tell cuts in the film
HABIT = 3  # this many jumps that are no faults show that the member really moves so,
HEADROOM = 1.5  # and that a jump up to this many times as long is to be expected


def find_markers(track: Track) -> Bools | None:
    """Points such as 0, 0 or −999, −999, which stand for "lost" if only jumps lead to them."""
    x, y = track.positions[:, 0], track.positions[:, 1]
    on_diagonal = x == y
    if not on_diagonal.any():
        return None
    values = np.unique(x[on_diagonal])
    values = values[((values <= 0) | (values >= 999)) & (values == values.round())]
    found = np.zeros(len(x), dtype=bool)
    lengths = norms(np.diff(track.positions, axis=0))
    suspect = on_diagonal & np.isin(x, values)
    others = lengths[~suspect[1:] & ~suspect[:-1]]
    others = others[others > 0]
    if len(others) < FEWEST_STEPS:
        return None
    for value in values if len(values) <= BRIEF else []:  # more is a path along the diagonal
        there = on_diagonal & (x == value)
        to_and_from = lengths[(there[1:] != there[:-1]) & (np.diff(track.episode) == 0)]
        if len(to_and_from) and quantile(to_and_from, 0.25) > JUMP * quantile(others, 0.75):
            found |= there
    return found


def is_never_found(track: Track, others: list[Track]) -> bool:
    """Whether it lies at a marker such as 0, 0 throughout, far from where all the others are."""
    if not len(track.t) or track.positions[0, 0] not in MARKERS:
        return False
    marker = track.positions[0, 0]
    seen = [other.positions for other in others if other is not track]
    if (track.positions[:, :2] != marker).any() or sum(map(len, seen)) < MANY:
        return False
    points = np.concatenate(seen)[:, :2]
    return bool(norms(points - marker).min() > np.ptp(points, axis=0).max() > 0)


def find_stray_times(track: Track) -> Bools | None:
    """A first or last point that is far off in time from all the others, as by a typing error."""
    t = track.t
    if len(t) < MANY or track.episode[0] != track.episode[-1]:
        return None
    span = t[-2] - t[1]
    if t[-1] - t[0] < 3 * span:
        return None
    return (t < t[1] - 2 * span) | (t > t[-2] + 2 * span)


def find_frozen(track: Track, steps: LongSteps) -> Bools:
    """Points at any other position that is hit exactly, again and again, and only by jumps."""
    found = np.zeros(len(track.t), dtype=bool)
    rows = steps.rows[(steps.excess > JUMP) & ~steps.in_burst]
    ends = track.positions[np.r_[rows, rows + 1]]
    places, jumps = np.unique(ends, axis=0, return_counts=True)
    for number in np.argsort(-jumps)[:LOOK_AHEAD]:
        there = (track.positions == places[number]).all(axis=1)
        to_and_from = (there[1:] != there[:-1]).sum()
        # A member that rests is at one position too, but for most of the time, or it walks there.
        if jumps[number] >= max(2, 0.75 * to_and_from) and BRIEF <= there.sum() < len(there) / 2:
            moves = np.diff(track.positions[~there], axis=0).any(axis=1)
            found |= there & (moves.mean() > 0.5)
    return found


def find_wild(
    track: Track, steps: LongSteps, others: list[tuple[Track, LongSteps | None]]
) -> Bools:
    """(long steps,): the jumps that the member cannot have made.

    Where most others jump or vanish at the same moment, and it takes nobody's place, the film was
    cut, and all points are true.
    """
    wild = (steps.excess > WILD) & (steps.lengths > FAR * steps.region_length) & ~steps.in_burst
    for step in np.flatnonzero(wild)[:MOST_CUTS]:
        row, breaks, takes_a_place = steps.rows[step], [], False
        for other, own_steps in others:
            first, stop = other.episode.searchsorted(track.episode[row] + np.arange(2))
            at = first + other.t[first:stop].searchsorted(track.t[row : row + 2].mean()) - 1
            if first <= at < stop - 1:
                starts_or_ends = np.abs(other.t[at : at + 2] - track.t[row : row + 2]).min()
                is_gap = other.t[at + 1] - other.t[at] > JUMP * steps.interval
                is_long = own_steps is not None and at in own_steps.rows
                breaks.append((is_gap or is_long) and starts_or_ends < BRIEF * steps.interval)
                exchanges = track.positions[[row + 1, row]] - other.positions[at : at + 2]
                takes_a_place |= norms(exchanges).min() < ON_THE_SPOT * steps.lengths[step]
        wild[step] = takes_a_place or 2 * sum(breaks) <= len(breaks)
    return wild


def find_excursions(track: Track, steps: LongSteps, wild: Bools) -> Bools:
    """Points that a jump leads to and another back from, or that a jump cuts off at an end."""
    out, back = _ways_out_and_back(track, steps, wild)
    paired = np.zeros(len(steps.rows), dtype=bool)
    paired[out] = paired[back] = True
    unusual = steps.lengths > _habit(steps, ~paired, wild)
    ever_darts = ((steps.excess > JUMP) & ~wild & (steps.in_burst | ~paired)).any()

    found = np.zeros(len(track.t), dtype=bool)
    used = np.zeros(len(steps.rows), dtype=bool)
    for first, last in zip(out.tolist(), back.tolist(), strict=True):
        start, stop = steps.rows[first] + 1, steps.rows[last] + 1
        is_spike = stop - start == 1 and steps.excess[[first, last]].max() > WILD
        is_fault = is_spike or (unusual[first] and unusual[last])
        if ever_darts and stop - start > 1:  # two darts may cancel by chance
            is_fault &= wild[first] or wild[last]
        if is_fault and not used[first] and not used[last]:
            found[start:stop] = used[first] = used[last] = True

    # Beside an end or a gap, only one of the two jumps can be seen.
    breaks = (np.diff(track.episode) != 0) | (np.diff(track.t) > JUMP * steps.interval)
    edges = np.r_[-1, np.flatnonzero(breaks), len(track.t) - 1]
    lone = ~used & unusual & ~steps.in_burst & (steps.excess > JUMP)
    lone &= steps.lengths > FAR / 2 * steps.region_length
    for row in steps.rows[lone].tolist():
        before, after = edges[edges.searchsorted(row) - 1], edges[edges.searchsorted(row, "right")]
        if row - before <= BRIEF < after - row:
            found[before + 1 : row + 1] = True
        elif after - row <= BRIEF < row - before:
            found[row + 1 : after + 1] = True
    return found


def find_unexplained(steps: LongSteps, wild: Bools) -> Ints:
    """The rows from which a mended track still makes a jump that it cannot have made."""
    return steps.rows[wild & (steps.lengths > _habit(steps, np.ones_like(wild), wild))]


def count_wraps(track: Track, steps: LongSteps, sides: Floats) -> int:
    """Jumps that would be ordinary steps if a box with those sides were periodic."""
    vectors = track.positions[steps.rows + 1] - track.positions[steps.rows]
    nearest_image = vectors - sides * np.round(vectors / sides)
    wraps = (steps.excess > 2 * JUMP) & (norms(nearest_image) < LONG * steps.usual)
    rows = steps.rows[wraps]
    is_spike = np.isin(rows + 1, rows) | np.isin(rows - 1, rows)
    return int((~is_spike).sum())


def _habit(steps: LongSteps, among: Bools, wild: Bools) -> float:
    """The longest step to expect of a member that really darts; 0 for one that does not."""
    darts = steps.lengths[among & ~wild & (steps.excess > JUMP)]
    if len(darts) < HABIT:
        return 0.0
    longest = darts.max()
    for length in np.sort(steps.lengths[among & wild]):  # its darts may come in every size
        if length < HEADROOM * longest:
            longest = max(longest, length)
    return HEADROOM * float(longest)


def _ways_out_and_back(track: Track, steps: LongSteps, wild: Bools) -> tuple[Ints, Ints]:
    """Pairs of long steps that cancel, as their numbers. Those with least between come first."""
    numbers = np.arange(len(steps.rows))
    out = np.concatenate([numbers[:-ahead] for ahead in range(1, LOOK_AHEAD + 1)])
    back = np.concatenate([numbers[ahead:] for ahead in range(1, LOOK_AHEAD + 1)])
    before, after = steps.rows[out], steps.rows[back] + 1  # the points on either side
    points = after - before - 1
    shortcut = norms(track.positions[after] - track.positions[before])

    fits = track.episode[before] == track.episode[after]
    fits &= points <= max(BRIEF, LONGEST_ABSENCE * len(track.t))
    fits &= np.maximum(steps.excess[out], steps.excess[back]) > JUMP
    fits &= shortcut < JUMP * steps.reach(out, track.t[after] - track.t[before])
    cancel = shortcut < SHORTCUT * np.minimum(steps.lengths[out], steps.lengths[back])
    fits &= cancel | (wild[out] & wild[back])
    bursts = steps.in_burst[out].astype(int) + steps.in_burst[back]
    both_jump = np.minimum(steps.excess[out], steps.excess[back]) > JUMP
    fits &= np.where(points <= BRIEF, bursts < 2, (bursts == 0) & both_jump)
    fits &= (points > 1) | (bursts == 0)  # a dart that meets a wall turns back at one point
    order = np.lexsort((out[fits], points[fits]))
    return out[fits][order], back[fits][order]
