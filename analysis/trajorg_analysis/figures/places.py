"""Where the members went: overlap maps, and a scene's region with its tracks."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon

from trajorg_analysis.data.region import Region
from trajorg_analysis.figures.gallery import GREY, Gallery, colour
from trajorg_analysis.figures.training import evenly
from trajorg_analysis.maps import overlap_map
from trajorg_analysis.measuring import Measured
from trajorg_analysis.sources import Source

MAX_POOLED = 50  # samples in one map
MAX_DRAWN = 300  # samples in a scene's figure
TRACK_POINTS = 60_000  # in a scene's figure
EPISODE_POINTS = 2000  # of a track
MARGIN = 0.25  # in L: points further outside the region are beyond the figure


def draw_map(
    gallery: Gallery, name: str, caption: str, members: list[Measured], cells: int | None
) -> None:
    """The members are of one scene."""
    region = members[0].source.region
    assert region is not None
    cells = cells or (100 if sum(member.row["points"] for member in members) >= 2000 else 30)
    colours = overlap_map((member.entry.load() for member in members), region, cells)
    x0, y0 = region.bounds[:2]
    height, width = np.array(colours.shape[:2]) * region.length / cells
    with gallery.panel(name, caption, _size(region, 2.7)) as ax:
        extent = x0, x0 + width, y0, y0 + height
        ax.imshow(colours, origin="lower", extent=extent, interpolation="none")
        _outline(ax, region, 0.01, color=GREY)


def draw_episode(gallery: Gallery, name: str, member: Measured) -> None:
    region, sample = member.source.region, member.entry.load()
    assert region is not None
    episode = np.intersect1d(sample.first.episode, sample.second.episode)[0]
    caption = "The tracks" + " of its first episode" * (member.row["episodes"] > 1)
    with gallery.panel(name, f"{caption}, from the dots.", _size(region, 2.7)) as ax:
        for number, track in enumerate([sample.first, sample.second]):
            xy = track.xy[track.episode == episode]
            x, y = xy[:: 1 + len(xy) // EPISODE_POINTS].T
            ax.plot(x, y, "o-", markevery=[0], color=colour(number), linewidth=0.9, alpha=0.9)
        _outline(ax, region, 0.01, color=GREY)


def draw_scene(gallery: Gallery, name: str, source: Source) -> None:
    region = source.region
    if region is None or not source.entries:
        return
    samples = [entry.load() for entry in evenly(source.entries, MAX_DRAWN)]
    points = TRACK_POINTS // (2 * len(samples))
    lines, tints, outside = [], [], []
    for sample in samples:
        for member, track in enumerate([sample.first, sample.second]):
            rows = slice(None, None, 1 + len(track.t) // points)
            xy, ends = track.xy[rows], np.flatnonzero(np.diff(track.episode[rows])) + 1
            lines.append(np.insert(xy, ends, np.nan, axis=0))
            tints.append(colour(member))
            strays = track.xy[~region.contains(track.xy)]
            outside.append(strays[:: 1 + len(strays) // 100])
    strays = np.vstack(outside)
    how = "inferred from the data" if region.inferred else "given"
    caption = f"The region ({how}, dashed) and the tracks of {len(samples)} of the pairs."
    if len(samples) == len(source.entries):
        caption = f"The region ({how}, dashed) and the pairs' tracks, a colour for each member."
    if len(strays):
        caption += f" Crosses mark points outside it, up to {MARGIN} L away."
    with gallery.panel(name, caption, _size(region, 3.6)) as ax:
        ax.add_collection(LineCollection(lines, colors=tints, lw=0.5, alpha=0.6, rasterized=True))
        ax.scatter(*strays.T, 10, color="black", marker="x", linewidths=0.6, rasterized=True)
        _outline(ax, region, MARGIN if len(strays) else 0.04, color="black", linestyle="--")


def _size(region: Region, width: float) -> tuple[float, float]:
    x, y = region.normalise(region.bounds[2:])
    return width, float(np.clip((width - 0.6) * y / x + 0.5, 1.3, width))


def _outline(ax: Any, region: Region, margin: float, **style: Any) -> None:
    ax.add_patch(Polygon(region.vertices, fill=False, linewidth=0.8, **style))
    x0, y0, x1, y1 = region.bounds
    pad = margin * region.length
    ax.set(xlim=(x0 - pad, x1 + pad), ylim=(y0 - pad, y1 + pad), xlabel="x", ylabel="y", aspect=1)
