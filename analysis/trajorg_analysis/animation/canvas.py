"""Drawing for animations: a square view of the world, and the captions around it.

Pillow draws a frame in milliseconds but does not smooth edges, so views are drawn at twice
their size and then shrunk.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, ...]

WHITE, INK, GREY = (255, 255, 255), (34, 38, 46), (125, 131, 140)
BLUE, ORANGE, GREEN = (0, 114, 178), (230, 159, 0), (0, 158, 115)  # Okabe and Ito's
PURPLE, VERMILION, SKY = (204, 121, 167), (213, 94, 0), (86, 180, 233)
MEMBER_COLOURS: tuple[Colour, ...] = (BLUE, ORANGE, PURPLE, SKY, VERMILION)

SIDE, HEADER, FOOTER, MARGIN = 640, 60, 36, 20  # pixels
FRAME_SIZE = (SIDE, HEADER + SIDE + FOOTER)
_OVERSAMPLING = 2


def tint(colour: Colour, share: float, base: Colour = WHITE) -> Colour:
    return tuple(round(b + share * (c - b)) for c, b in zip(colour, base, strict=True))


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


class View:
    """A square of the world, y upwards. Points are in world units, and sizes in frame pixels."""

    def __init__(
        self, centre: ArrayLike, half_width: float, background: View | None = None
    ) -> None:
        self.centre, self.half_width = np.asarray(centre, float), half_width
        self.pixels_per_unit = SIDE / (2 * half_width)
        size = (SIDE * _OVERSAMPLING,) * 2
        self.image: Image.Image = (
            background.image.copy() if background else Image.new("RGB", size, WHITE)
        )
        self._draw = ImageDraw.Draw(self.image)

    def copy(self) -> View:
        return View(self.centre, self.half_width, self)

    def _pixels(self, points: ArrayLike) -> NDArray[np.float64]:
        from_centre = (np.asarray(points) - self.centre) * (1, -1) * self.pixels_per_unit
        return np.rint((from_centre + SIDE / 2) * _OVERSAMPLING)

    def lines(self, paths: ArrayLike, colour: Colour, width: float) -> None:
        """`paths` is (lines, points, 2)."""
        for path in self._pixels(paths).tolist():
            self._draw.line(path, colour, round(width * _OVERSAMPLING))

    def discs(
        self, centres: ArrayLike, radius: float, fill: Colour | None, rim: Colour | None = None
    ) -> None:
        """`centres` is (discs, 2)."""
        pixels, reach = self._pixels(centres), round(radius * _OVERSAMPLING)
        for box in np.hstack([pixels - reach, pixels + reach]).tolist():
            self._draw.ellipse(box, fill, rim, 3)

    def dart(self, centre: NDArray[np.float64], heading: float, size: float, fill: Colour) -> None:
        outline = np.array([1, -0.7 + 0.7j, -0.3, -0.7 - 0.7j]) * np.exp(1j * heading)
        corners = centre + np.c_[outline.real, outline.imag] * size / self.pixels_per_unit
        self._draw.polygon(self._pixels(corners).ravel().tolist(), fill)

    def shrunk(self) -> Image.Image:
        return self.image.reduce(_OVERSAMPLING)


class Page:
    """What surrounds the view: a title and a line of status above, and a legend below."""

    def __init__(self, title: str, legend: Sequence[tuple[str, Colour]]) -> None:
        self._blank = Image.new("RGB", FRAME_SIZE, WHITE)
        draw = ImageDraw.Draw(self._blank)
        fitting = (n for n in range(16, 9, -1) if font(n).getlength(title) <= SIDE - 2 * MARGIN)
        draw.text((MARGIN, 28), title, INK, font(next(fitting, 9)), "ls")
        x, y = float(MARGIN), HEADER + SIDE + FOOTER // 2 - 2
        for label, colour in legend:
            draw.text((x, y), "●", colour, font(14), "lm")
            draw.text((x + 17, y), label, INK, font(14), "lm")
            x += font(14).getlength(label) + 38

    def frame(self, view: View, status: str, note: str = "") -> Image.Image:
        """`note` goes to the right of the legend."""
        frame = self._blank.copy()
        frame.paste(view.shrunk(), (0, HEADER))
        draw = ImageDraw.Draw(frame)
        draw.text((MARGIN, 50), status, INK, font(14), "ls")
        draw.text((SIDE - MARGIN, HEADER + SIDE + FOOTER // 2 - 2), note, GREY, font(14), "rm")
        return frame
