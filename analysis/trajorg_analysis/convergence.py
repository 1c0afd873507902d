"""The plateau rule: whether a run's training has settled."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.settings.analysis import AnalysisSettings

Floats = NDArray[np.float64]
STANDARD_ERRORS = 4
SWING_FACTOR = 1.5  # the furthest point of a settled curve strays more than its halves' means


def moving_average(rewards: Floats, window: int) -> Floats:
    """Of (episodes, agents), over each full window: (episodes − window + 1, agents)."""
    sums = np.vstack([np.zeros(rewards.shape[1]), rewards.cumsum(axis=0, dtype=float)])
    return (sums[window:] - sums[:-window]) / window


def reason_to_drop(
    rewards: ArrayLike, exit_rate: float | None = None, settings: AnalysisSettings | None = None
) -> str | None:
    """None if the run is kept. `rewards` is (training episodes,) or (training episodes, agents).

    A run that is too short to judge is kept.
    """
    settings = settings or AnalysisSettings()
    curve = np.asarray(rewards, dtype=float)
    if len(curve) < settings.plateau_min_episodes:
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
