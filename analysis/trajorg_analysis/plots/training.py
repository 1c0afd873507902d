"""Runs during training: their rewards, and their paths through the space of the indices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.convergence import (
    SETTLED_WITHIN,
    distances_from_last,
    has_test_rounds,
    moving_average,
)
from trajorg_analysis.plots.marks import check_numbers
from trajorg_analysis.plots.space import frame_axis
from trajorg_analysis.plots.style import (
    axes_or_new,
    cluster_colour,
    cluster_marker,
    evenly,
    ink,
    legend_above,
    use_log_scale,
)

CURVE_POINTS = 120


def plot_rewards(
    samples: Sequence[Sample],
    ax: Axes | None = None,
    *,
    labels: Sequence[int] | None = None,
    window: int = 1000,
    last: float = 1.0,
    noun: str = "cluster",
) -> Axes:
    """Draw the moving average of each run's training reward.

    A line is solid for the first agent, and dotted for the mean of the others.

    Parameters
    ----------
    samples
        Runs, from `sample_from_run`. Those that were not trained are skipped.
    ax
        By default new axes.
    labels, noun
        Each one's cluster, which gives its colour, and what the legend calls a cluster.
    window
        Episodes in the average. It is at most a fifth of the training.
    last
        Only this last share of the training is drawn.

    Examples
    --------
    >>> ax = plot_rewards([sample_from_run(run) for run in read_study("out/quickstart").runs])
    """
    lines, colours, dashes, shown = [], [], [], []
    for sample, label in _labelled(samples, labels):
        if (curve := reward_curve(sample, window, last)) is None:
            continue
        for agents, style in zip(curve.columns[1:], "-:", strict=False):
            lines.append(curve[["episodes", agents]].to_numpy())
            colours.append(cluster_colour(label))
            dashes.append(style)
        shown.append(label)
    if not lines:
        raise InputError("None of the `samples` has training rewards.")
    ax = axes_or_new(ax)
    ax.add_collection(LineCollection(lines, colors=colours, linestyles=dashes, linewidths=0.8))
    ax.autoscale()
    ax.locator_params("x", nbins=4)
    ax.set(xlabel="training episodes", ylabel="reward")
    _legend(ax, shown, noun)
    return ax


def reward_curve(sample: Sample, window: int, last: float = 1.0) -> pd.DataFrame | None:
    """Rows of episodes, first_agent and, if there are any, other_agents."""
    if sample.training_rewards is None or not len(sample.training_rewards):
        return None
    rewards = sample.training_rewards.reshape(len(sample.training_rewards), -1)
    window = max(1, min(window, len(rewards) // 5))
    averages = moving_average(rewards, window)
    start = max(0, round((1 - last) * len(rewards)) - window)
    rows = start + np.array(evenly(len(averages) - start, CURVE_POINTS))
    curve = {"episodes": rows + window, "first_agent": averages[rows, 0]}
    if rewards.shape[1] > 1:
        curve["other_agents"] = averages[rows, 1:].mean(axis=1)
    return pd.DataFrame(curve)


def plot_emergence(
    samples: Sequence[Sample],
    ax: Axes | None = None,
    *,
    columns: Sequence[str] = ("overlap", "spreading"),
    labels: Sequence[int] | None = None,
    noun: str = "cluster",
) -> Axes:
    """Draw each run's path through its test rounds during training. It ends at its marker.

    Parameters
    ----------
    samples
        Runs, from `sample_from_run`. Those without test rounds are skipped.
    ax
        By default new axes.
    columns
        Two of coverage, overlap and spreading.
    labels, noun
        As in `plot_rewards`.

    Examples
    --------
    >>> ax = plot_emergence([sample_from_run(run) for run in read_study("out/quickstart").runs])
    """
    rounds, own_labels = _test_rounds(samples, labels)
    x, y = columns
    together = pd.concat(rounds)
    check_numbers(together, [x, y], "columns")
    ax = axes_or_new(ax)
    paths = [np.column_stack([each[x], each[y]]) for each in rounds]
    colours = [cluster_colour(label) for label in own_labels]
    ax.add_collection(LineCollection(paths, colors=colours, linewidths=0.7, alpha=0.5))
    ends = np.array([path[-1] for path in paths])
    for label in set(own_labels):
        own = ends[np.equal(own_labels, label)]
        ax.plot(*own.T, cluster_marker(label), color=cluster_colour(label))
    frame_axis(ax, "x", together[x])
    frame_axis(ax, "y", together[y])
    _legend(ax, own_labels, noun)
    return ax


def plot_settling(
    samples: Sequence[Sample],
    ax: Axes | None = None,
    *,
    labels: Sequence[int] | None = None,
    noun: str = "cluster",
) -> Axes:
    """Draw how far each run's indices are from their final values, as training goes on.

    A run has settled once it stays below the dashes.

    Parameters
    ----------
    samples
        Runs, from `sample_from_run`. Those without test rounds are skipped.
    ax
        By default new axes.
    labels, noun
        As in `plot_rewards`.

    Examples
    --------
    >>> ax = plot_settling([sample_from_run(run) for run in read_study("out/quickstart").runs])
    """
    rounds, own_labels = _test_rounds(samples, labels)
    ax = axes_or_new(ax)
    lines = [np.column_stack([each["episodes"], distances_from_last(each)]) for each in rounds]
    lines = [line[line[:, 0] > 0] for line in lines]
    colours = [cluster_colour(label) for label in own_labels]
    use_log_scale(ax, np.concatenate(lines)[:, 0])  # the rounds thin out
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.8))
    ax.axhline(SETTLED_WITHIN, color=ink(), linestyle="--", linewidth=0.8)
    ax.autoscale()
    ax.set(xlabel="training episodes", ylabel="distance from the last round")
    _legend(ax, own_labels, noun)
    return ax


def _test_rounds(
    samples: Sequence[Sample], labels: Sequence[int] | None
) -> tuple[list[pd.DataFrame], list[int]]:
    tested = [pair for pair in _labelled(samples, labels) if has_test_rounds(pair[0])]
    if not tested:
        raise InputError("None of the `samples` was tested during training.")
    return [sample.emergence for sample, _ in tested], [label for _, label in tested]


def _labelled(samples: Sequence[Sample], labels: Sequence[int] | None) -> list[tuple[Sample, int]]:
    labels = [1] * len(samples) if labels is None else [int(label) for label in labels]
    if len(labels) != len(samples):
        raise InputError(f"There are {len(labels)} `labels` for {len(samples)} `samples`.")
    return list(zip(samples, labels, strict=True))


def _legend(ax: Axes, labels: list[int], noun: str) -> None:
    if len(distinct := sorted(set(labels))) > 1:
        handles = [Line2D([], [], color=cluster_colour(label)) for label in distinct]
        legend_above(ax, handles, [f"{noun} {n}" if n > 0 else "other" for n in distinct])
