"""Make one sample ready from its mended members, and judge whether it can be trusted."""

from dataclasses import replace

import numpy as np

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Repair, Sample, Track
from trajorg_analysis.preparation import clocks, faults, regions
from trajorg_analysis.preparation.faults import Mending
from trajorg_analysis.preparation.interpolation import common_clock, fill_short_gaps
from trajorg_analysis.preparation.windows import cut_windows
from trajorg_analysis.wording import counted

ON_CLOCK = "interpolated to the others' clock"
FILLED = "interpolated in a short gap"
LEFT_OVER = "left over after the last whole window"
POSITIONS_KEPT = 500  # of a repair, to be shown
LEAST_SHARED = 0.2  # of the members' common time
MOST_JUMPS = 0.25  # share of a member's points; with more, which are the true ones is unclear
TOLERANCE = 0.02  # by which an index may depend on unexplained jumps


def finish_sample(
    sample: Sample,
    members: list[Mending],
    region: Region | None,
    own_region: Region | None,
    window: float | None,
    as_recorded: bool,
) -> Sample | str:
    """The sample as it is to be measured, or why nothing of it can be.

    It lies in `region`, which is None if that is yet to be inferred about its centre of mass.
    `own_region` is the same, or None if it is the scene's.
    """
    tracks = [member.track for member in members]
    changes = [dict(member.changes) for member in members]
    if len(tracks) < 2:
        return "it has fewer than two members"
    if any(not len(track.t) for track in tracks):
        return "all points of a member are lost, or outside the region"

    def record(what: str, positions: list[Floats]) -> None:
        for own, points in zip(changes, positions, strict=True):
            own[what] = points

    absent = clocks.absent_on_grid(tracks, [member.grid for member in members])
    dropped = sample.dropped
    if absent is None and not clocks.tick_alike(tracks):
        absent = clocks.absent_share(tracks)
        if not as_recorded:
            tracks, moved = common_clock(tracks, region)
            record(ON_CLOCK, moved)
            tracks, added = fill_short_gaps(tracks, region)
            record(FILLED, added)
            tracks = clocks.with_time_weights(tracks)
        shared = clocks.shared_share(tracks)
        if not shared:
            return "its members are never recorded at the same time"
        if shared < LEAST_SHARED and not as_recorded:
            dropped = f"its members are seen together for only {shared:.0%} of their common time"
    if window is not None:
        tracks, left_over = cut_windows(tracks, window)
        record(LEFT_OVER, left_over)
        if any(not len(track.t) for track in tracks):
            return f"it is shorter than one window of {window:g}"

    repairs = tuple(
        Repair(member, what, len(points), points[:: len(points) // POSITIONS_KEPT + 1])
        for member, own in enumerate(changes)
        for what, points in own.items()
        if len(points)
    )
    missing = max(absent or 0.0, sample.results.get("missing_share", 0.0))
    return replace(
        sample,
        members=tuple(tracks),
        results=sample.results | {"missing_share": missing},
        region=own_region,
        windowed=sample.windowed or window is not None,
        repairs=sample.repairs + repairs,
        dropped=dropped or _doubt(members, region),
    )


def _doubt(members: list[Mending], region: Region | None) -> str | None:
    """Why the repairs were not enough, if they were not."""
    for member in members:
        jumped = len(member.changes.get(faults.JUMPED, ()))
        if jumped > MOST_JUMPS * (jumped + len(member.track.t)):
            return f"a member jumps to and fro in {counted(jumped, 'point')}, too many to mend"
    times = sorted(time for member in members for time in member.jumps)
    if not times:
        return None
    whole = _indices([member.track for member in members], region)
    trusted = _indices([member.trusted or member.track for member in members], region)
    if np.allclose(whole, trusted, rtol=0, atol=TOLERANCE, equal_nan=True):
        return None
    return (
        f"its indices hang on {counted(len(times), 'unexplained jump')}, "
        f"the first after t = {times[0]:.10g}"
    )


def _indices(tracks: list[Track], region: Region | None) -> list[float]:
    from trajorg_analysis.indices.paper import compute_indices  # loads Numba

    sample = Sample("", tuple(common_clock(tracks, region)[0]))
    found = compute_indices(sample, region or regions.comoving_region([sample]))
    return [found.coverage, found.overlap, found.spreading]
