"""The capture arena's own measures, and the names of its strategies. The limits are ours."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.indices.ground import overlap
from trajorg_analysis.indices.motion import Motion, Scales, mean_defined
from trajorg_analysis.indices.pairwise import spreading
from trajorg_analysis.studies.record_format import TARGETS
from trajorg_analysis.studies.stored import StoredRun
from trajorg_analysis.systems.traits import Traits

STRAIGHT = 1.05  # a way to the exit that is at most this many times the shortest
FEW_TARGETS = 0.5  # in an episode: with fewer captured, there is no work to divide
UNEVEN = 0.4  # of the total captures: one agent takes 70% or more


class CaptureTraits(Traits):
    compared = ("targets", "exit_rate")
    strategies: ClassVar[Mapping[str, str]] = {
        "Territorial Division": "each agent keeps to its own part of the arena, and both collect",
        "Task Division": "the agents go separate ways, and one does most of the collecting",
        "Following": "both agents take the same detour through the targets",
        "Race": "both agents head straight for the exit",
    }

    def results(self, run: StoredRun, sample: Sample) -> dict[str, Any]:
        results = dict(run.metrics)
        if run.has(TARGETS):
            captors = run.table(TARGETS)["captor"].to_numpy()
            first, second = (captors == 0).sum(), (captors == 1).sum()
            results["total_asymmetry"] = capture_asymmetry(first, second)
        if exit := run.settings.get("arena.exit"):
            results["detour"] = max(_detour(track, exit) for track in sample.members)
        return results

    def name_strategy(self, motion: Motion, results: Mapping[str, Any]) -> str | None:
        # The limits are for the paper's overlap radius, whichever the analysis uses.
        shared_ground = mean_defined(overlap(motion, Scales()))
        return name_strategy(shared_ground, mean_defined(spreading(motion, Scales())), results)


def name_strategy(overlap: float, spreading: float, results: Mapping[str, Any]) -> str | None:
    """`results` has exit_rate, detour, targets and total_asymmetry."""
    if not results.keys() >= {"exit_rate", "detour", "targets", "total_asymmetry"}:
        return None
    if results["exit_rate"] < 0.5:
        return None
    if results["detour"] <= STRAIGHT:
        return "Race"
    if results["targets"] < FEW_TARGETS:
        return None
    if overlap < 0.4 and results["total_asymmetry"] >= UNEVEN:
        return "Task Division"
    if overlap < 0.4 and spreading >= 0.2:
        return "Territorial Division"
    if overlap >= 0.5 and spreading < 0.25:
        return "Following"
    return None


def _detour(track: Track, exit: list[float]) -> float:
    """The way that an agent went, and still had to go, over the straight line to the exit."""
    is_last = np.diff(track.episode, append=np.nan) != 0
    is_first = np.roll(is_last, 1)
    went = np.linalg.norm(np.diff(track.positions, axis=0), axis=1)[~is_last[:-1]].sum()
    to_exit = np.linalg.norm(track.positions - np.array(exit), axis=1)
    return float((went + to_exit[is_last].sum()) / max(to_exit[is_first].sum(), 1e-9))


def capture_asymmetry(first: ArrayLike, second: ArrayLike) -> float:
    """The mean of |Na − Nb| / (Na + Nb) over episodes (Li et al., S22).

    Parameters
    ----------
    first, second
        Each member's captures, (episodes,).

    Examples
    --------
    >>> round(capture_asymmetry([10, 5], [0, 5]), 3)
    0.5
    """
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return float(np.mean(np.abs(a - b) / (a + b + 1e-8)))
