"""The plateau rule: whether a run's training has settled."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.settings.analysis import PAPER_INDICES, AnalysisSettings

SETTLED_WITHIN = 0.1  # of the last test round, in the space of the paper's indices
STANDARD_ERRORS = 4
SWING_FACTOR = 1.5  # the furthest point of a settled curve strays more than its halves' means


def moving_average(rewards: Floats, window: int) -> Floats:
    """Of (episodes, agents), over each full window: (episodes − window + 1, agents)."""
    sums = np.vstack([np.zeros(rewards.shape[1]), rewards.cumsum(axis=0, dtype=float)])
    return (sums[window:] - sums[:-window]) / window


def distances_from_last(rounds: pd.DataFrame) -> Floats:
    """How far each of a run's test rounds during training lies from the last."""
    path = rounds.reindex(columns=PAPER_INDICES).fillna(0).to_numpy(dtype=float)
    return np.linalg.norm(path - path[-1], axis=1)


def settled_at(rounds: pd.DataFrame) -> int:
    """The training episodes after which a run stays near its last test round."""
    far = np.flatnonzero(distances_from_last(rounds) > SETTLED_WITHIN)
    return int(rounds["episodes"].iloc[far[-1] + 1 if len(far) else 0])


def is_judged(rewards: Floats, settings: AnalysisSettings) -> bool:
    return len(rewards) >= settings.plateau_min_episodes


def reason_to_drop(
    rewards: ArrayLike, exit_rate: float | None = None, settings: AnalysisSettings | None = None
) -> str | None:
    """Why a run's training has not settled, or None if it has or is too short to judge.

    Parameters
    ----------
    rewards
        (training episodes,) or (training episodes, agents).
    exit_rate
        In its test episodes, if its arena has an exit.
    settings
        Those that start with `plateau_`, and `min_exit_rate`.

    Examples
    --------
    >>> reason_to_drop(np.full(6000, -10.0), exit_rate=0.0)
    'it exits in only 0% of the test episodes'
    """
    settings = settings or AnalysisSettings()
    curve = np.asarray(rewards, dtype=float)
    if not is_judged(curve, settings):
        return None
    if not np.isfinite(curve).all():
        return "its reward is not a number"
    if exit_rate is not None and exit_rate < settings.min_exit_rate:
        return f"it exits in only {exit_rate:.0%} of the test episodes"
    last = curve.reshape(len(curve), -1)[-max(4, round(settings.plateau_share * len(curve))) :]
    half, window = len(last) // 2, min(settings.plateau_window, len(last))
    # From one episode to the next, so that a trend cannot widen its own allowance.
    noise = np.diff(last, axis=0).std(axis=0) / np.sqrt(2)

    drift = last[-half:].mean(axis=0) - last[:half].mean(axis=0)
    swing = np.abs(moving_average(last, window) - last.mean(axis=0)).max(axis=0)
    for verb, change, factor, error in [
        ("drifts", drift, 1, noise * np.sqrt(2 / half)),
        ("swings", swing, SWING_FACTOR, noise / np.sqrt(window)),
    ]:
        allowed = np.maximum(factor * settings.plateau_tolerance, STANDARD_ERRORS * error)
        agent = np.argmax(np.abs(change) / allowed)
        if abs(change[agent]) > allowed[agent]:
            return (
                f"no plateau: the reward of agent {agent} still {verb} by "
                f"{abs(change[agent]):.2f}, where {allowed[agent]:.2f} is allowed"
            )
    return None


def has_test_rounds(sample: Sample) -> bool:
    return sample.emergence is not None and len(sample.emergence) > 1
