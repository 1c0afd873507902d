"""Every index, declared once: its name, function, meaning, unit and limits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from trajorg_analysis.arrays import Floats
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices import flocking, ground, pairwise, velocities
from trajorg_analysis.indices.motion import Motion, Scales
from trajorg_analysis.indices.own import measure_with
from trajorg_analysis.plugins import find

SHARE = (0.0, 1.0)
AMERICAN = {"polarization": "polarisation", "neighbor_distance": "neighbour_distance"}
Unit = Literal["", "L", "L per unit of time", "units of time", "members"]


@dataclass(frozen=True)
class Index:
    name: str
    function: Callable[[Motion, Scales], Floats]  # gives (episodes,), NaN where it is undefined
    meaning: str
    unit: Unit | None = ""  # None if unknown
    limits: tuple[float, ...] = ()  # at which it can saturate

    @property
    def label(self) -> str:
        """For an axis."""
        words = self.name.replace("_", " ")
        return f"{words} ({self.unit})" if self.unit else words

    @property
    def is_of_order_one(self) -> bool:
        """Whether it is a share, a cosine or a length in L, so that 0.02 of it is little."""
        return self.unit in ("", "L")


def _declare(function: Callable[[Motion, Scales], Floats], meaning: str, **options: Any) -> Index:
    return Index(function.__name__, function, meaning, **options)


_DECLARED = [
    _declare(
        ground.coverage, "the share of the region's cells that any member visits", limits=(1.0,)
    ),
    _declare(
        ground.overlap,
        "the share of a member's time spent near another's track, whenever that one was there",
        limits=SHARE,
    ),
    _declare(pairwise.spreading, "the mean distance between two members", unit="L"),
    _declare(
        pairwise.proximity,
        "the share of the time that two members are closer than the overlap radius",
        limits=SHARE,
    ),
    _declare(
        pairwise.alignment,
        "the mean cosine of the angle between two members' simultaneous steps",
        limits=(1.0,),
    ),
    _declare(
        velocities.lag,
        "the size of the delay at which two members' steps are best aligned",
        unit="units of time",
    ),
    _declare(velocities.speed, "the members' mean speed", unit="L per unit of time"),
    _declare(
        velocities.polarisation,
        "the length of the members' mean direction: 1 if all go the same way",
        limits=(1.0,),
    ),
    _declare(
        velocities.milling,
        "how much the members circle their centre in one sense: 1 for a perfect mill",
        limits=(1.0,),
    ),
    _declare(pairwise.neighbour_distance, "the mean distance to the nearest member", unit="L"),
    _declare(
        velocities.correlation_length,
        "the distance at which the members' velocity fluctuations cease to be alike",
        unit="L",
    ),
    _declare(
        flocking.mean_cluster_size,
        "the mean size of the sets of members that are joined by short links",
        unit="members",
    ),
    _declare(flocking.largest_cluster_size, "the size of the largest such set", unit="members"),
    _declare(
        flocking.cluster_order,
        "the polarisation of the largest set of linked members",
        limits=(1.0,),
    ),
    _declare(flocking.touching_share, "the share of the members that touch another", limits=SHARE),
]
INDICES = {index.name: index for index in _DECLARED}


def find_index(wanted: str | Callable[..., float]) -> Index:
    """One of ours by its name, or the user's function, itself or as `package.module:name`."""
    if callable(wanted):
        return _own_index(getattr(wanted, "__name__", "own_index"), wanted)
    if ":" in wanted:
        function = find(wanted, {})
        if not callable(function):
            raise InputError(f"{wanted} is not a function")
        return _own_index(wanted.rpartition(":")[2], function)
    name = wanted.lower().replace(" ", "_")
    name = AMERICAN.get(name, name)
    if name in INDICES:
        return INDICES[name]
    raise InputError(
        f"there is no index {wanted}. Choose from {', '.join(INDICES)}, or give your own function "
        "as package.module:name"
    )


def _own_index(name: str, function: Callable[..., float]) -> Index:
    if name in INDICES:
        raise InputError(f"{name} is one of trajorg's indices: give your function another name")
    summary = (function.__doc__ or "").strip().partition("\n")[0].rstrip(".")
    return Index(name, partial(measure_with, function), summary or "your own index", unit=None)
