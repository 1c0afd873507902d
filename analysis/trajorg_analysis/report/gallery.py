"""Draw a figure in the house style, save it with its numbers, and keep it for the page."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from trajorg_analysis.files import write_csv
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.blocks import Picture
from trajorg_analysis.report.links import FIGURE_FOLDER, RUNS_FILE

# The size of the axes in inches. With its labels, a panel fills a journal's column or a phone.
PANEL, SMALL = (2.8, 2.1), (1.6, 1.6)
INK = "#1b1f24"  # style.css knows this colour, and lightens it in dark mode
STYLE: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # so that Matplotlib need not search for its place
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8.5,
    "legend.fontsize": 7.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "savefig.dpi": 200,  # of the layers that are too dense to stay vectors
    "savefig.transparent": True,
    "svg.fonttype": "none",  # text stays text, and can be edited
    "text.parse_math": False,
}
MAX_FINDINGS = 4  # that get figures
KEPT_SAMPLES = 24  # runs that stay in memory once they are read


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the reader's fonts draw it
        yield


def card_size(pictures: int) -> tuple[float, float]:
    """Of each of so many pictures of tracks, so that they fill a row of the page."""
    side = min(2.5, max(SMALL[0], 10.8 / pictures - 0.85))
    return side, side


class Gallery:
    """The figures of one report. Use it within `house_style`."""

    def __init__(self, analysis: Analysis, out: Path) -> None:
        self.out = out
        self.findings = dict(enumerate(analysis.findings[:MAX_FINDINGS], 1))  # by their numbers
        self.tracks = lru_cache(KEPT_SAMPLES)(analysis.sources.tracks)
        (out / FIGURE_FOLDER).mkdir(parents=True, exist_ok=True)

    def draw(
        self,
        name: str,
        caption: str,
        plot: Callable[..., Any],
        numbers: pd.DataFrame | str = RUNS_FILE,
        size: tuple[float, float] = PANEL,
        *,
        projection: str | None = None,
        explore: dict[str, Any] | None = None,
    ) -> Picture:
        """Call `plot(ax=...)`. `name` becomes a file's name, so it holds no user's text.

        `numbers` are those of the figure, or the file that has them. `explore` names the finding
        and the columns x and y of a scatter whose points can be picked.
        """
        figure = Figure(figsize=size, dpi=72)
        FigureCanvasSVG(figure)
        ax = figure.add_axes((0, 0, 1, 1), projection=projection)
        plot(ax=ax)
        # The file is cut to fit the labels. That takes one pass fewer than a layout engine.
        box = figure.get_tightbbox().padded(0.06)
        text = StringIO()
        mpl.rcParams["svg.hashsalt"] = name  # ids are the same each time, and unique in the page
        figure.savefig(text, format="svg", bbox_inches=box, metadata={"Date": None})

        file = f"{FIGURE_FOLDER}/{name}.svg"
        (self.out / file).write_text(text.getvalue(), encoding="utf-8")
        if not isinstance(numbers, str):
            numbers = self.save_table(name, numbers)
        axes = explore and explore | _place_of(ax, box)
        return Picture(_inline(text.getvalue()), 72 * box.width, caption, file, numbers, axes)

    def save_table(self, name: str, table: pd.DataFrame) -> str:
        file = f"{FIGURE_FOLDER}/{name}.csv"
        write_csv(table, self.out / file)
        return file


def _place_of(ax: Axes, box: Bbox) -> dict[str, Any]:
    """The axes' limits, and where those lie in the picture, as shares from its top left."""
    left, bottom, right, top = (edge / 72 for edge in ax.get_window_extent().extents)
    across = [(left - box.x0) / box.width, (right - box.x0) / box.width]
    down = [(box.y1 - bottom) / box.height, (box.y1 - top) / box.height]
    return {"xlim": ax.get_xlim(), "ylim": ax.get_ylim(), "across": across, "down": down}


def _inline(svg: str) -> Markup:
    """Matplotlib's file as an element of the page. It has escaped all text already."""
    view_box = re.findall(r'viewBox="[^"]*"', svg)[0]
    body = svg[svg.index("</defs>") + len("</defs>") :]  # the first holds a style for all elements
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    return Markup(f'<svg {view_box} aria-hidden="true">' + re.sub(r"\s*\n\s*", " ", body))
