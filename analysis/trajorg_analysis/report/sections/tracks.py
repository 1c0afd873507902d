"""Pictures of tracks, as several sections show them."""

from functools import partial

import numpy as np
import pandas as pd

from trajorg_analysis.data.samples import Sample
from trajorg_analysis.data.tables import AXES
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.plots.flock import last_moments, plot_flock
from trajorg_analysis.plots.overlap import default_cells, draw_visits, visits
from trajorg_analysis.plots.paths import Landmarks, first_episodes, member_lines
from trajorg_analysis.plots.tracks import MAX_POINTS, plot_tracks
from trajorg_analysis.report.blocks import Picture
from trajorg_analysis.report.gallery import SMALL, Gallery
from trajorg_analysis.studies.stored import StoredRun
from trajorg_analysis.wording import counted


def tracks_picture(
    analysis: Analysis,
    gallery: Gallery,
    name: str,
    row: int,
    lead: str = "",
    size: tuple[float, float] = SMALL,
) -> Picture:
    """`lead` starts the caption, and says why this sample is shown."""
    run = analysis.sources.run(row)
    if run and run.kind == "flock":
        return flock_picture(gallery, name, run, lead, size)
    sample, landmarks = gallery.tracks(row), Landmarks.of(run)
    episodes, total = first_episodes(sample), analysis.table.loc[row, "episodes"]
    which = f", {len(episodes)} of {total:,} episodes" if len(episodes) < total else ""
    plot = partial(plot_tracks, sample, targets=landmarks.targets, exit=landmarks.exit)
    is_volume = sample.members[0].positions.shape[1] == 3
    return gallery.draw(
        name,
        f"{lead}{sample.name}{which}.",
        plot,
        _drawn_points(sample, episodes),
        size,
        projection="3d" if is_volume else None,
    )


def _drawn_points(sample: Sample, episodes: list[int]) -> pd.DataFrame:
    """A row without a place breaks a line."""
    lines = member_lines(sample, sample.region, episodes, MAX_POINTS)
    points = dict(zip(AXES, np.concatenate(lines).T, strict=False))
    members = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    return pd.DataFrame({"member": members} | points)


def flock_picture(
    gallery: Gallery, name: str, run: StoredRun, lead: str = "", size: tuple[float, float] = SMALL
) -> Picture:
    places, is_largest = last_moments(run)
    caption = (
        f"{lead}{run.name} at the end of its first test. Blue is the largest cluster: "
        f"{is_largest.sum()} of {counted(len(is_largest), 'agent')}."
    )
    numbers = pd.DataFrame(places[-1], columns=["x", "y"]).assign(in_largest_cluster=is_largest)
    return gallery.draw(name, caption, partial(plot_flock, run), numbers, size)


def map_picture(
    analysis: Analysis,
    gallery: Gallery,
    name: str,
    rows: list[int],
    caption: str,
    size: tuple[float, float] = SMALL,
) -> Picture:
    """The rows are of one scene."""
    region = gallery.tracks(rows[0]).region
    assert region is not None
    points = analysis.table.loc[rows, "points"].sum()
    cells = analysis.sources.settings.map_cells or default_cells(points)
    counts = visits(map(gallery.tracks, rows), region, cells)
    row, column = np.nonzero(counts.any(axis=-1))
    first, others = counts[row, column].astype(int).T
    numbers = pd.DataFrame({"column": column, "row": row, "first": first, "others": others})
    return gallery.draw(name, caption, partial(draw_visits, counts, region), numbers, size)


def tracks_key(analysis: Analysis) -> str:
    """How to read those pictures."""
    key = "Tracks start at the dots. The first member is blue, and the last is orange."
    if any(scene.system == "capture" for scene in analysis.sources.scenes):
        key += " Grey dots are the targets of the episodes shown."
    scenes = analysis.sources.whole_scenes
    if any(sample.repairs for scene in scenes for sample in scene.samples):
        key += " Red crosses mark points that were repaired or left out."
    return key
