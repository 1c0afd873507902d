"""A region as the frame of a picture."""

from itertools import combinations, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.plots.style import GREY


def frame_region(ax: Axes, region: Region | None, low: Floats, high: Floats) -> None:
    """Set the limits and labels, and draw the region's outline."""
    margin = 0.03 * (high - low).max()
    whence = " from the centre of mass" if region and region.comoving else ""
    for axis, start, stop in zip("xyz", low - margin, high + margin, strict=False):
        ax.set(**{f"{axis}lim": (start, stop), f"{axis}label": axis + whence})
    ax.set_aspect("equal")
    ax.locator_params(nbins=4)
    if region is not None:
        draw_outline(ax, region)


def draw_outline(ax: Axes, region: Region) -> None:
    """Dashed if it is no wall: it was inferred, is periodic, or moves with the group."""
    is_wall = not (region.inferred or region.periodic or region.comoving)
    style: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "ls": "-" if is_wall else "--"}
    if ax.name != "3d":
        ax.add_patch(Polygon(region.vertices, fill=False, **style))
        return
    corners = np.array(list(product(*zip(region.low, region.high, strict=True))))
    for first, second in combinations(corners, 2):
        if (first != second).sum() == 1:
            ax.plot(*np.column_stack([first, second]), **style)
