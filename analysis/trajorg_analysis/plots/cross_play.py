"""The matrix of cross-play."""

from matplotlib.axes import Axes

from trajorg_analysis.findings.cross_play import ALL, CrossPlay
from trajorg_analysis.plots.style import axes_or_new, axis_label, label_axes, shorten

MIN_SPAN = 0.1  # of the largest value: the colours never make much of less
MAX_WRITTEN = 8  # runs; with more, the cells have no room for their numbers


def plot_cross_play(
    cross_play: CrossPlay, ax: Axes | None = None, *, measure: str | None = None
) -> Axes:
    """Draw a result of each run's first agent with each run's second. Partners are framed.

    Parameters
    ----------
    cross_play
        One of an analysis's `cross_play`.
    ax
        By default new axes.
    measure
        A column of cross_play.csv. By default the exit rate if strangers fail to exit, and
        otherwise the reward.

    Examples
    --------
    >>> ax = plot_cross_play(analyse_study("out/quickstart").cross_play[0], measure="targets")
    """
    from matplotlib.patches import Rectangle

    measure = measure or cross_play.shown
    matrix = cross_play.matrix(measure)
    highest = matrix.max(axis=None)
    lowest = min(matrix.min(axis=None), highest - MIN_SPAN * (abs(highest) or 1))
    if measure == "exit_rate":
        lowest, highest = 0, 1

    ax = axes_or_new(ax)
    mesh = ax.pcolormesh(matrix.to_numpy(), cmap="viridis", vmin=lowest, vmax=highest)
    for row, values in enumerate(matrix.to_numpy()):
        ax.add_patch(Rectangle((row, row), 1, 1, fill=False, edgecolor="#d62728", linewidth=1.2))
        for column, value in enumerate(values if len(matrix) <= MAX_WRITTEN else ()):
            colour = "black" if value > (lowest + highest) / 2 else "white"
            text = f"{value:.0f}" if abs(value) >= 10 else f"{round(value, 2):.2g}"
            ax.text(column + 0.5, row + 0.5, text, color=colour, size=6, ha="center", va="center")
    numbers = [run.rpartition("run=")[2] for run in cross_play.runs]
    middles = [place + 0.5 for place in range(len(numbers))]
    ax.set_xticks(middles, numbers)
    ax.set_yticks(middles, numbers)
    ax.tick_params(length=0)
    ax.set(aspect="equal", ylim=(len(numbers), 0))
    label_axes(ax, x="run of the second agent", y="run of the first agent")
    if cross_play.name != ALL:
        title = "\n".join(shorten(part, 40) for part in cross_play.name.split(", "))
        ax.set_title(title, parse_math=False)
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    bar.set_label(axis_label(measure), parse_math=False)
    return ax
