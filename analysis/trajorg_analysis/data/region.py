"""The space in which a sample moves, and its grid of cells."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from math import ceil
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Bools, Floats
from trajorg_analysis.errors import InputError

# Lengths that differ by less than this share of L are equal, so that a point on a cell's edge,
# or exactly at the overlap radius, counts the same in metres and in pixels.
ROUNDING = 1e-9
CIRCLE_CORNERS = 120  # of the outline that is drawn for a circle


@dataclass(frozen=True, repr=False)
class Region:
    """A rectangle, box, circle or polygon, in the scene's unit.

    Build it with the method of that name. L, the unit of the indices, is the longest side of the
    box around it.

    Examples
    --------
    >>> Region.circle(0, 0, 4.5).length
    9.0
    """

    shape: Literal["rectangle", "box", "circle", "polygon"]
    low: tuple[float, ...]  # the lower corner of the box around it
    high: tuple[float, ...]  # the upper corner
    corners: tuple[tuple[float, float], ...] = ()  # of a polygon
    periodic: bool = False  # what leaves by one side enters by the opposite one
    comoving: bool = False  # the origin is the members' centre of mass at each time
    inferred: bool = False  # taken from the data rather than given

    @classmethod
    def rectangle(
        cls,
        x0: float,
        y0: float,
        x1: float,
        y1: float,
        inferred: bool = False,
        *,
        periodic: bool = False,
        comoving: bool = False,
    ) -> Region:
        """From the corner x0, y0 to the corner x1, y1.

        Parameters
        ----------
        inferred
            It was taken from the data, which the report then says.
        periodic
            Points are wrapped into it, and distances go to the nearest image.
        comoving
            For a group that travels through open space: the corners are measured from the
            members' centre of mass at each time.
        """
        return cls._between("rectangle", (x0, y0), (x1, y1), periodic, comoving, inferred)

    @classmethod
    def box(
        cls,
        x0: float,
        y0: float,
        z0: float,
        x1: float,
        y1: float,
        z1: float,
        inferred: bool = False,
        *,
        periodic: bool = False,
        comoving: bool = False,
    ) -> Region:
        """A volume, from the corner x0, y0, z0 to x1, y1, z1. The options are a `rectangle`'s."""
        return cls._between("box", (x0, y0, z0), (x1, y1, z1), periodic, comoving, inferred)

    @classmethod
    def circle(cls, x: float, y: float, radius: float, inferred: bool = False) -> Region:
        """A round dish with its centre at x, y. L is its diameter."""
        if not (np.isfinite([x, y, radius]).all() and radius > 0):
            raise InputError("A circular region needs a finite centre and a radius above 0.")
        low, high = (x - radius, y - radius), (x + radius, y + radius)
        return cls._between("circle", low, high, False, False, inferred)

    @classmethod
    def polygon(cls, vertices: ArrayLike, inferred: bool = False) -> Region:
        """`vertices` is (corners, 2), in order along the outline."""
        import shapely

        corners = np.asarray(vertices, dtype=float)
        if corners.shape[1:] != (2,) or len(corners) < 3 or not np.isfinite(corners).all():
            raise InputError("A polygon region needs three or more finite x, y corners.")
        if not shapely.Polygon(corners).is_valid:
            raise InputError("The region's outline crosses itself or encloses no area.")
        (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        outline = tuple((x, y) for x, y in corners.tolist())
        if set(outline) == {(x0, y0), (x1, y0), (x1, y1), (x0, y1)}:
            return cls.rectangle(x0, y0, x1, y1, inferred)
        return cls("polygon", (x0, y0), (x1, y1), outline, inferred=inferred)

    @classmethod
    def _between(
        cls,
        shape: Literal["rectangle", "box", "circle"],
        low: tuple[float, ...],
        high: tuple[float, ...],
        periodic: bool,
        comoving: bool,
        inferred: bool,
    ) -> Region:
        low, high = tuple(map(float, low)), tuple(map(float, high))
        sides = np.subtract(high, low)
        if not (np.isfinite(sides).all() and (sides > 0).all()):
            numbers = ",".join(f"{bound:g}" for bound in low + high)
            raise InputError(
                f"The region {numbers} has no area: it must be finite, "
                "with X0 < X1 and Y0 < Y1 (and Z0 < Z1)."
            )
        if periodic and comoving:
            raise InputError("A periodic region has no centre of mass to move with.")
        return cls(shape, low, high, (), periodic, comoving, inferred)

    def to_record(self) -> dict[str, Any]:
        """As JSON values."""
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any] | list[float]) -> Region:
        """The inverse of `to_record`. Studies of format 1 hold a list x0, y0, x1, y1."""
        if not isinstance(record, dict):
            x0, y0, x1, y1 = record
            return cls.rectangle(x0, y0, x1, y1)
        if record["shape"] == "polygon":
            return cls.polygon(record["corners"], record["inferred"])
        options = record["periodic"], record["comoving"], record["inferred"]
        return cls._between(record["shape"], record["low"], record["high"], *options)

    @property
    def dimensions(self) -> int:
        return len(self.low)

    @property
    def bounds(self) -> tuple[float, ...]:
        """x0, y0, x1, y1, or for a box x0, y0, z0, x1, y1, z1."""
        return self.low + self.high

    @cached_property
    def length(self) -> float:
        """L, the longest side of the box around it."""
        return max(high - low for low, high in zip(self.low, self.high, strict=True))

    @cached_property
    def sides(self) -> Floats:
        """(dimensions,): the sides of the box around it, in L."""
        return self.normalise(self.high)

    @property
    def vertices(self) -> tuple[tuple[float, float], ...]:
        """The outline, as seen from above."""
        (x0, y0), (x1, y1) = self.low[:2], self.high[:2]
        if self.shape == "circle":
            angles = np.linspace(0, 2 * np.pi, CIRCLE_CORNERS, endpoint=False)
            xs = x0 + (x1 - x0) * (1 + np.cos(angles)) / 2
            ys = y0 + (y1 - y0) * (1 + np.sin(angles)) / 2
            return tuple(zip(xs.tolist(), ys.tolist(), strict=True))
        return self.corners or ((x0, y0), (x1, y0), (x1, y1), (x0, y1))

    def normalise(self, positions: ArrayLike) -> Floats:
        """Points (n, dimensions) in units of L, from the lower corner."""
        return np.ascontiguousarray((np.asarray(positions, dtype=float) - self.low) / self.length)

    def contains(self, positions: ArrayLike, margin: float = 0.0) -> Bools:
        """Which points (n, dimensions) lie inside, on the outline, or up to `margin` L outside."""
        points, margin = self.normalise(positions), margin + ROUNDING / 2
        if self.periodic:
            return np.ones(len(points), dtype=bool)
        if self.shape == "circle":
            return np.hypot(*(points - 0.5).T) <= 0.5 + margin
        if self.shape == "polygon":
            import shapely

            return shapely.intersects_xy(_outline(self, margin), *points.T)
        inside = np.ones(len(points), dtype=bool)
        for coordinate, side in zip(points.T, self.sides, strict=True):
            inside &= (coordinate >= -margin) & (coordinate <= side + margin)
        return inside

    def cells(self, cell_size: float) -> Bools:
        """Which cells lie in the region, if only in part: an axis for each of x, y (and z)."""
        return _cells(self, cell_size)

    def __repr__(self) -> str:
        if self.shape == "polygon":
            return f"Region.polygon(<{len(self.corners)} corners>)"
        numbers = self.bounds
        if self.shape == "circle":
            radius = self.length / 2
            numbers = self.low[0] + radius, self.low[1] + radius, radius
        arguments = [f"{number:g}" for number in numbers]
        arguments += [f"{flag}=True" for flag in ("periodic", "comoving") if getattr(self, flag)]
        return f"Region.{self.shape}({', '.join(arguments)})"


def inferred_box(low: Floats, high: Floats) -> Region:
    """The rectangle or box between the lowest and the highest coordinates (2 or 3,) of points."""
    # Points on a line, or at one spot, still need a region with an area.
    least_side = (high - low).max() / 100 or 1.0
    high = np.where(high > low, high, low + least_side)
    box = Region.rectangle(*low, *high) if len(low) == 2 else Region.box(*low, *high)
    return replace(box, inferred=True)


@lru_cache(maxsize=64)
def _outline(region: Region, margin: float) -> Any:
    import shapely

    outline = shapely.Polygon(region.normalise(region.corners)).buffer(margin, join_style="mitre")
    shapely.prepare(outline)
    return outline


@lru_cache(maxsize=64)
def _cells(region: Region, size: float) -> Bools:
    shape = [max(1, ceil((side - ROUNDING) / size)) for side in region.sides]
    if region.shape in ("rectangle", "box"):
        return np.ones(shape, dtype=bool)
    x, y = np.indices(shape) * size  # each cell's lower left corner
    if region.shape == "circle":
        nearest_x, nearest_y = np.clip(0.5, x, x + size), np.clip(0.5, y, y + size)
        return np.hypot(nearest_x - 0.5, nearest_y - 0.5) < 0.5 - ROUNDING
    import shapely

    return shapely.intersects(_outline(region, -ROUNDING), shapely.box(x, y, x + size, y + size))
