"""Thumbnails of the lines that `plot_tracks` draws, light enough for a page to hold thousands."""

import numpy as np
from markupsafe import Markup

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.plots.paths import Landmarks, first_episodes, member_lines, view_of
from trajorg_analysis.plots.style import member_colours

SIDE = 300  # of the picture, in whole steps
MARGIN = 16
LEAST_POINTS = 15  # of a member


def sketch(sample: Sample, landmarks: Landmarks, points: int) -> Markup:
    """An SVG element of about that many points, from above. It holds numbers alone."""
    region, points = sample.region, max(points, LEAST_POINTS * len(sample.members))
    episodes = first_episodes(sample, points)
    lines = member_lines(sample, region, episodes, points)
    low, high = (corner[:2] for corner in view_of(region, lines))
    scale = SIDE / (high - low).max()

    def placed(positions: Floats) -> Floats:
        from_top_left = (positions[:, :2] - (low[0], high[1])) * (scale, -scale)
        return from_top_left.round().clip(-10 * SIDE, 10 * SIDE)

    parts = []
    if region is not None:
        outline = _path(placed(np.array(region.vertices)))
        parts.append(f'<path class="outline" d="{outline}z"/>')
    if len(targets := landmarks.targets_in(episodes)):
        dots = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in placed(targets).tolist())
        parts.append(f'<path class="targets" d="{dots}"/>')
    if landmarks.exit:
        ((x, y),), radius = placed(np.array([landmarks.exit])), landmarks.exit[2] * scale
        parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:.0f}"/>')
    for line, colour in zip(lines, member_colours(len(lines)), strict=True):
        parts.append(f'<path stroke="{colour}" d="{_path(placed(line))}"/>')
    width, height = (high - low) * scale + 2 * MARGIN
    view_box = f"{-MARGIN} {-MARGIN} {width:.0f} {height:.0f}"
    return Markup(f'<svg class="sketch" viewBox="{view_box}">{"".join(parts)}</svg>')


def _path(points: Floats) -> str:
    """A row of NaN lifts the pen. Steps are shorter to write than places."""
    strokes = []
    for piece in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
        piece = piece[~np.isnan(piece[:, 0])].astype(int)
        if len(piece):
            steps = (piece[1:] - piece[:-1]).ravel().tolist() or [0, 0]
            strokes.append(f"M{piece[0, 0]} {piece[0, 1]}l" + " ".join(map(str, steps)))
    return "".join(strokes).replace(" -", "-")
