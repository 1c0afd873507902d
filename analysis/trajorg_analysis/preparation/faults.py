"""Mend the tracks of individuals that were recorded together, and keep a list of what was done."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.samples import Track
from trajorg_analysis.preparation import jumps
from trajorg_analysis.preparation.clocks import TimeGrid, grid_of
from trajorg_analysis.preparation.steps import LongSteps, find_long_steps
from trajorg_analysis.preparation.swaps import swap_back

LOST = "left out as a marker of lost points"
JUMPED = "left out as a jump"
UNTIMELY = "left out for a time far from all others"
SWAPPED = "swapped back"
ROUNDS = 3  # one fault can hide another beside it


@dataclass
class Mending:
    """One individual's track, and what has been done to it."""

    track: Track
    changes: dict[str, Floats] = field(default_factory=dict)  # what was done, to which positions
    jumps: list[float] = field(default_factory=list)  # the times of those left unexplained
    trusted: Track | None = None  # if there are some, each episode's longest stretch without

    @cached_property
    def grid(self) -> TimeGrid | None:
        """Of the finished track."""
        return grid_of(self.track)

    def record(self, what: str, positions: Floats) -> None:
        if len(positions):
            self.changes[what] = np.concatenate([self.changes.get(what, positions[:0]), positions])

    def leave_out(self, points: Bools | None, what: str) -> bool:
        """Whether there was any."""
        if points is None or not points.any():
            return False
        self.record(what, self.track.positions[points])
        self.track = self.track.take(~points)
        return True


def leave_out_misprints(individuals: list[Mending]) -> None:
    for each in individuals:
        each.leave_out(jumps.find_markers(each.track), LOST)
        each.leave_out(jumps.find_stray_times(each.track), UNTIMELY)
    tracks = [each.track for each in individuals]
    for each in individuals:
        if jumps.is_never_found(each.track, tracks):
            each.leave_out(np.ones(len(each.track.t), dtype=bool), LOST)


def mend_jumps(individuals: list[Mending], length: float, sides: Floats) -> int:
    """Swap back, and leave out excursions. `length` is about L.

    Gives the number of jumps that look like wraps in a periodic box with those `sides`.
    """
    steps = [find_long_steps(each.track, length) for each in individuals]
    if not any(steps):
        return 0

    def wild(number: int, own: LongSteps) -> Bools:
        near = range(max(number - jumps.WITNESSES, 0), min(number + jumps.WITNESSES, len(steps)))
        others = [(individuals[n].track, steps[n]) for n in near if n != number]
        return jumps.find_wild(individuals[number].track, own, others)

    wraps = 0
    for attempt in range(ROUNDS):
        swapped = swap_back([each.track for each in individuals], steps)
        for number, (track, regained) in swapped.items():
            individuals[number].track = track
            individuals[number].record(SWAPPED, regained)
            steps[number] = find_long_steps(track, length)
        changed = bool(swapped)
        for number, each in enumerate(individuals):
            if (own := steps[number]) is None:
                continue
            if attempt == 0:
                wraps += jumps.count_wraps(each.track, own, sides)
            if _leave_out_jumps(each, own, wild(number, own)):
                steps[number] = find_long_steps(each.track, length)
                changed = True
        if not changed:
            break
    for number, own in enumerate(steps):
        if own is not None:
            _note_unexplained(individuals[number], jumps.find_unexplained(own, wild(number, own)))
    return wraps


def _leave_out_jumps(individual: Mending, steps: LongSteps, wild: Bools) -> bool:
    track = individual.track
    return individual.leave_out(jumps.find_frozen(track, steps), LOST) or individual.leave_out(
        jumps.find_excursions(track, steps, wild), JUMPED
    )


def _note_unexplained(individual: Mending, rows: Ints) -> None:
    track = individual.track
    if not len(rows):
        return
    begins = np.r_[True, np.diff(track.episode) != 0]
    begins[rows + 1] = True
    stretch = begins.cumsum() - 1
    sizes, episodes = np.bincount(stretch), track.episode[begins]
    by_size = np.lexsort((-sizes, episodes))
    longest = by_size[np.unique(episodes[by_size], return_index=True)[1]]
    individual.jumps = track.t[rows].tolist()
    individual.trusted = track.take(np.isin(stretch, longest))
