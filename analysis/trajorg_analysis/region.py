"""The area that all samples of a scene share, and its grid of cells."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.errors import InputError

# Lengths that differ by less than this share of L are equal, so that a point on a cell's edge,
# or exactly at the overlap radius, counts the same in metres and in pixels.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Region:
    """A rectangle or a polygon, in the scene's unit. Build it with `rectangle` or `polygon`."""

    vertices: tuple[tuple[float, float], ...]
    inferred: bool = False  # taken from the data rather than given

    @classmethod
    def rectangle(
        cls, x0: float, y0: float, x1: float, y1: float, inferred: bool = False
    ) -> Region:
        x0, y0, x1, y1 = map(float, (x0, y0, x1, y1))
        if not (np.isfinite([x1 - x0, y1 - y0]).all() and x0 < x1 and y0 < y1):
            raise InputError(
                f"The region {x0:g},{y0:g},{x1:g},{y1:g} has no area: "
                "it must be finite, with X0 < X1 and Y0 < Y1."
            )
        return cls(((x0, y0), (x1, y0), (x1, y1), (x0, y1)), inferred)

    @classmethod
    def polygon(cls, vertices: ArrayLike, inferred: bool = False) -> Region:
        """`vertices` is (corners, 2), in order along the outline."""
        import shapely

        corners = np.asarray(vertices, dtype=float)
        if corners.shape[1:] != (2,) or len(corners) < 3 or not np.isfinite(corners).all():
            raise InputError("A polygon region needs three or more finite x, y corners.")
        if not shapely.Polygon(corners).is_valid:
            raise InputError("The region's outline crosses itself or encloses no area.")
        return cls(tuple(map(tuple, corners.tolist())), inferred)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """x0, y0, x1, y1."""
        xs, ys = zip(*self.vertices, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def length(self) -> float:
        """L, the longer side of the bounding box."""
        x0, y0, x1, y1 = self.bounds
        return max(x1 - x0, y1 - y0)

    @property
    def is_rectangle(self) -> bool:
        x0, y0, x1, y1 = self.bounds
        return set(self.vertices) == {(x0, y0), (x1, y0), (x1, y1), (x0, y1)}

    def normalise(self, xy: ArrayLike) -> NDArray[np.float64]:
        """Points (n, 2) in units of L, from the lower left corner."""
        return np.ascontiguousarray((np.asarray(xy, dtype=float) - self.bounds[:2]) / self.length)

    def contains(self, xy: ArrayLike) -> NDArray[np.bool_]:
        """Which points (n, 2) lie inside or on the outline."""
        x, y = self.normalise(xy).T
        if self.is_rectangle:
            width, height = self.normalise(self.bounds[2:]) + ROUNDING / 2
            return (np.minimum(x, y) >= -ROUNDING / 2) & (x <= width) & (y <= height)
        import shapely

        return shapely.intersects_xy(_outline(self, ROUNDING / 2), x, y)

    def cells(self, cell_size: float) -> NDArray[np.bool_]:
        """(columns, rows) from the lower left: which cells lie in the region, if only in part."""
        return _cells(self, cell_size)


@lru_cache(maxsize=64)
def _outline(region: Region, margin: float) -> Any:
    import shapely

    outline = shapely.Polygon(region.normalise(region.vertices)).buffer(margin, join_style="mitre")
    shapely.prepare(outline)
    return outline


@lru_cache(maxsize=64)
def _cells(region: Region, size: float) -> NDArray[np.bool_]:
    sides = region.normalise(region.bounds[2:])
    shape = [max(1, ceil((side - ROUNDING) / size)) for side in sides]
    if region.is_rectangle:
        return np.ones(shape, dtype=bool)
    import shapely

    x, y = np.indices(shape) * size
    return shapely.intersects(_outline(region, -ROUNDING), shapely.box(x, y, x + size, y + size))
