"""Each run's first agent with each run's second, at each point of the sweep."""

from functools import partial

import pandas as pd

from trajorg_analysis.findings.cross_play import CrossPlay
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.plots.cross_play import plot_cross_play
from trajorg_analysis.report.blocks import Block, Claim, Folded, Picture, Pictures, Table, Text
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.links import CROSS_PLAY_FILE
from trajorg_analysis.report.words.cross_play import MAX_TOLD, by_interest
from trajorg_analysis.report.words.numbers import capital, digits, p_text, spoken

MAX_DRAWN = 12  # matrices, with those in the answer
MAX_UNFOLDED = 6  # sentences
MATRIX_SIZE = (2.0, 2.0)  # inches


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    points = by_interest(analysis)
    if not points:
        return []
    claims: list[Block] = [Claim(each.sentence, _support(each)) for each in points]
    found = claims[:MAX_UNFOLDED]
    if len(claims) > MAX_UNFOLDED:
        found.append(Folded(f"The other {len(claims) - MAX_UNFOLDED}", claims[MAX_UNFOLDED:]))
    drawn = list(enumerate(points[:MAX_DRAWN], 1))[MAX_TOLD:]
    found.append(Pictures([matrix_picture(gallery, *each) for each in drawn]))
    if len(points) > MAX_DRAWN:
        found.append(Text(f"Of the {len(points)} points, {MAX_DRAWN} are drawn.", "aside"))
    losses = Table(pd.concat(_losses(analysis, each) for each in points), CROSS_PLAY_FILE)
    return [*found, Folded("Partners against strangers, in each measure", [losses])]


def matrix_picture(gallery: Gallery, number: int, point: CrossPlay) -> Picture:
    caption = f"{capital(spoken(point.shown))} in cross-play. Partners are framed."
    plot = partial(plot_cross_play, point)
    return gallery.draw(f"cross-play-{number}", caption, plot, CROSS_PLAY_FILE, MATRIX_SIZE)


def _support(point: CrossPlay) -> str:
    return f"For the partners' lead in reward, {p_text(point.p_value)} after Holm's correction."


def _losses(analysis: Analysis, point: CrossPlay) -> pd.DataFrame:
    shown = ["reward", *analysis.sources.settings.index_names]
    shown += analysis.sources.compared
    losses = point.losses
    losses = losses[losses["measure"].isin(shown)]
    intervals = [f"{digits(row.low, 2)} to {digits(row.high, 2)}" for row in losses.itertuples()]
    readable = losses.drop(columns=["low", "high"]).assign(**{"95% interval": intervals})
    readable.insert(0, "point", point.name)
    return readable
