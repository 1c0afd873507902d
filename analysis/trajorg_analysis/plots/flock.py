"""A flock at one moment, and what one of its agents sees."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PatchCollection
from matplotlib.patches import Wedge

from trajorg_analysis.arrays import Bools, Floats
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.flocking import LINK, cluster_labels
from trajorg_analysis.plots.style import GREY, MEMBER_COLOURS, axes_or_new, level_colour
from trajorg_analysis.studies.record_format import TRAJECTORIES
from trajorg_analysis.studies.stored import StoredRun
from trajorg_analysis.systems.flock import VIEW

TAIL = 3  # steps that are drawn behind an agent
LEAST_HALF_WIDTH = 60.0  # of the picture, in agent radii
VIEW_RADIUS = 60.0


def plot_flock(run: StoredRun, ax: Axes | None = None) -> Axes:
    """Draw a flock at the end of its first test simulation, each agent with its last steps.

    The picture is fitted to the largest cluster, which is blue. Other agents are orange.

    Parameters
    ----------
    run
        A finished run of a flock's study.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_flock(read_study("out/flock").runs[0])
    """
    places, is_largest = last_moments(run)
    followed = places[-1, is_largest] if is_largest.sum() > 1 else places[-1]
    centre = (followed.min(axis=0) + followed.max(axis=0)) / 2
    half = max(LEAST_HALF_WIDTH, 0.65 * np.ptp(followed, axis=0).max())
    places = places - centre

    ax = axes_or_new(ax)
    for members, colour in zip((is_largest, ~is_largest), MEMBER_COLOURS, strict=True):
        tails = list(places[:, members].swapaxes(0, 1))
        ax.add_collection(LineCollection(tails, colors=colour, linewidths=0.6, alpha=0.5))
        ax.plot(*places[-1, members].T, "o", color=colour, markersize=2.6, markeredgewidth=0)
    ax.set(xlim=(-half, half), ylim=(-half, half), aspect="equal")
    ax.set(xlabel="x (agent radii)", ylabel="y (agent radii)")
    ax.locator_params(nbins=4)
    return ax


def last_moments(run: StoredRun) -> tuple[Floats, Bools]:
    """The first test's last positions (moments, agents, 2), and who ends in the largest cluster."""
    if run.kind != "flock":
        raise InputError(f"`run`: {run.name} is not a flock's. Use plot_tracks.")
    points = run.table(TRAJECTORIES)
    points = points[points["episode"] == points["episode"].min()].sort_values(["t", "id"])
    places = points[["x", "y"]].to_numpy(float).reshape(-1, points["id"].nunique(), 2)
    labels = cluster_labels(places[-1].copy(), run.settings.get("test.link", LINK))
    return places[-TAIL - 1 :], labels == np.bincount(labels).argmax()


def plot_view(run: StoredRun, ax: Axes | None = None) -> Axes:
    """Draw what one agent of a flock sees at the end of a test simulation, with its heading up.

    Grey marks the angles that its neighbours hide, and the ring shows which sensors are on.

    Parameters
    ----------
    run
        A finished run of a flock's study.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_view(read_study("out/flock").runs[0])
    """
    view, points = run.table(VIEW), run.table(TRAJECTORIES)
    points = points[points["episode"] == 0]
    last = points[points["t"] == points["t"].max()]
    is_own = (last["id"] == view["id"].iloc[0]).to_numpy()
    # As complex numbers, a turn of the whole picture is one product.
    places, headings = (last["x"] + 1j * last["y"]).to_numpy(), last["heading"].to_numpy()
    upright = np.exp(1j * (math.pi / 2 - headings[is_own][0]))
    places, ways = (places - places[is_own]) * upright, np.exp(1j * headings) * upright

    ax = axes_or_new(ax)
    hidden = []
    for other in places[~is_own]:
        bearing, half = np.angle(other, deg=True), np.degrees(np.arctan2(1, abs(other)))
        depth = max(2, VIEW_RADIUS - abs(other))
        hidden.append(Wedge((0, 0), VIEW_RADIUS, bearing - half, bearing + half, width=depth))
    is_many = len(hidden) > 99
    ax.add_collection(PatchCollection(hidden, facecolor=GREY, alpha=0.25, rasterized=is_many))
    sector = 360 / len(view)
    ring = [
        Wedge((0, 0), 1.12 * VIEW_RADIUS, start, start + sector, width=0.1 * VIEW_RADIUS)
        for start in 90 + view["sensor"] * sector
    ]
    lights = [level_colour(4) if on else "none" for on in view["on"]]
    ax.add_collection(PatchCollection(ring, facecolor=lights, edgecolor=GREY, linewidth=0.5))

    is_near = (abs(places) < VIEW_RADIUS - 3) & ~is_own
    for members, colour in zip((is_near, is_own), MEMBER_COLOURS, strict=True):
        ends = np.stack([places[members], places[members] + 3 * ways[members]], axis=1)
        noses = np.stack([ends.real, ends.imag], axis=-1)
        where = {"offsets": noses[:, 0], "offset_transform": ax.transData}
        ax.add_collection(EllipseCollection(2, 2, 0, units="xy", facecolor=colour, **where))
        ax.add_collection(LineCollection(list(noses), colors=colour, linewidths=0.6))
    reach = 1.15 * VIEW_RADIUS
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_axis_off()
    return ax
