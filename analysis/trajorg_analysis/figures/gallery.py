"""Draw a figure in the house style, save it as SVG, and keep it for the page."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from trajorg_analysis.summary import FIGURE_FOLDER

# Okabe and Ito's colours, which stay apart with any common colour blindness.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#000000"]
GREY = "#8a8f98"
MARKERS = "os^Dv<P"  # seven against eight colours: no pair repeats before the 57th
PANEL = (3.6, 2.9)  # inches: a journal's column, and legible on a phone

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "savefig.dpi": 200,  # of the layers that are too dense to stay vectors
    "svg.hashsalt": "trajorg",  # the same data give the same file
    "text.parse_math": False,  # a $ in a user's name is a dollar
    "text.usetex": False,
}


def colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def marker(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def use_log_scale(ax: Any, axis: str = "x") -> None:
    """A log axis with plain labels: Matplotlib's own need the math text that `STYLE` turns off."""
    ax.set(**{f"{axis}scale": "log"})
    getattr(ax, f"{axis}axis").set_major_formatter("{x:g}")
    getattr(ax, f"{axis}axis").set_minor_formatter("")


@dataclass(frozen=True)
class Picture:
    file: str  # relative to the report
    caption: str
    source: str  # a data URI
    wide: bool  # takes a whole row of the page


class Gallery:
    """The figures of one report. Show them with the `pictures` macro of `parts.html`."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.pictures: dict[str, Picture] = {}
        (out / FIGURE_FOLDER).mkdir(parents=True, exist_ok=True)

    @contextmanager
    def figure(self, name: str, caption: str, size: tuple[float, float]) -> Iterator[Figure]:
        """Draw on the figure inside the block. `name` becomes a file name: no user's text."""
        file = f"{FIGURE_FOLDER}/{name}.svg"
        with mpl.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # drawn as a box
            figure = Figure(figsize=size, layout="constrained")
            yield figure
            figure.savefig(self.out / file, metadata={"Date": None})
        source = "data:image/svg+xml;base64," + b64encode((self.out / file).read_bytes()).decode()
        self.pictures[name] = Picture(file, caption, source, wide=size[0] > 1.5 * PANEL[0])

    @contextmanager
    def panel(
        self, name: str, caption: str, size: tuple[float, float] = PANEL, **axes: Any
    ) -> Iterator[Any]:
        """A figure of one Axes, made with `axes` such as xlabel. Panels reflow to fit a phone."""
        with self.figure(name, caption, size) as figure:
            yield figure.add_subplot(**axes)

    def starting(self, prefix: str) -> list[Picture]:
        """The pictures whose names start so, in the order in which they were drawn."""
        return [picture for name, picture in self.pictures.items() if name.startswith(prefix)]
