"""Tables that have two readings. Each is refused, with the options that settle it."""

from contextlib import suppress

import numpy as np
import pandas as pd

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.cells import labels, times
from trajorg_analysis.readers.formats import ROLES, key
from trajorg_analysis.readers.layout import Layout
from trajorg_analysis.readers.table import RawTable


def settle_axes(
    rows: pd.DataFrame, layout: Layout, axes: str | None, notes: list[str]
) -> pd.DataFrame:
    """The rows with x and y, and with z only if it is to be measured."""
    if axes is None and "z" in rows and layout.chosen.get("z") is not None:
        axes = "xyz"
    if "z" not in rows:
        if axes and "z" in axes:
            raise InputError(
                "has no z, which `axes` or a box as the `region` needs. Name it, as in "
                '`columns="z=NAME"`. For a triangle, write the region as X0,Y0 X1,Y1 X2,Y2.'
            )
        return rows
    axes = axes or layout.format.axes
    if axes is None:
        heights = rows.groupby([name for name in ("pair", "id") if name in rows])["z"]
        if (heights.max() > heights.min()).any():
            raise InputError(
                'has a z that varies. Give `axes="xyz"` to measure in three dimensions, or name '
                'the two that span the ground: `axes="xy"`, or `axes="xz"` if y is the height.'
            )
        axes = "xy"
    if axes == "xyz":
        return rows
    notes.append(f"measured in the plane of {axes[0]} and {axes[1]}")
    return rows.assign(x=rows[axes[0]], y=rows[axes[1]]).drop(columns="z")


def ask_about_other_ids(table: RawTable, layout: Layout, rows: pd.DataFrame) -> None:
    """A second column may be the true identity, and the first only a rank within the frame."""
    if "id" in layout.chosen or "id" in layout.format.roles or "part" in layout.roles:
        return
    scope = [name for name in ("pair", "episode") if name in rows]
    for column in layout.other_columns():
        if key(layout.header[column]) not in ROLES["id"].split():
            continue
        both = rows[[*scope, "t", "id"]].assign(other=labels(table, column)).dropna()
        links = both.drop_duplicates([*scope, "id", "other"])
        cross = all(links.duplicated([*scope, name]).any() for name in ("id", "other"))
        if cross and both.duplicated([*scope, "t", "other"]).mean() <= 0.01:
            first, second = layout.header[layout.roles["id"]], layout.header[column]
            raise InputError(
                f"has two columns that could name the individuals, and they disagree. Choose "
                f'`columns="id={second}"` or `columns="id={first}"`.'
            )


def ask_about_counters(table: RawTable, layout: Layout) -> None:
    """With no time column, rows are frames, unless some other column rises as a time would."""
    if "t" in layout.chosen or len(table.cells) < 10:
        return
    for column in layout.other_columns():
        with suppress(InputError):
            steps = np.diff(times(table, column))
            is_like_time = (steps > 0).all() and np.median(steps) <= 1.1 * steps.min()
            if is_like_time and not (steps == 1).all():
                break
    else:
        return
    name = layout.header[column]
    raise InputError(
        f"has no column that is known to be the time, but {name} rises steadily. Give "
        f'`columns="t={name}"`, or `columns="t="` to count the rows.'
    )


def ask_about_degrees(x: np.ndarray, y: np.ndarray) -> None:
    """Longitude and latitude are a tiny patch far from the origin, crossed in tinier steps."""
    seen = np.isfinite(x) & np.isfinite(y) & ((x != 0) | (y != 0))
    if seen.sum() < 10:
        return
    stride = int(seen.sum()) // 10_000 + 1
    (x0, y0), (x1, y1) = np.quantile([x[seen][::stride], y[seen][::stride]], [0.02, 0.98], axis=1)
    size = max(x1 - x0, y1 - y0)
    could_be = max(abs(x0), abs(x1)) <= 180 and max(abs(y0), abs(y1)) <= 90
    if could_be and 0 < size < min(abs(y0) / 20, 2) and abs(y0) > 5:
        raise InputError(
            f"has x near {x0:.4g} and y near {y0:.4g}, which look like longitude and latitude. If "
            'they are, name their columns as in `columns="lon=x,lat=y"`, and they are projected. '
            'If they are lengths, name them as in `columns="x=x,y=y"`.'
        )


def frames_or_clock(rows: pd.DataFrame, frame_name: str, clock_name: str) -> bool:
    """Whether the frame numbers can stand for the time, which they cannot for two cameras."""
    scope = [name for name in ("pair", "episode") if name in rows]
    rows = rows[[*scope, "id", "t", "clock"]].dropna()
    own = rows.groupby([*scope, "id"])[["t", "clock"]]
    starts, ends = own.min(), own.max()
    interval = ((ends - starts).eval("clock / t")).median()
    at_frame = rows.groupby([*scope, "t"])["clock"]
    shared = at_frame.size() > 1
    disagreement = (at_frame.max() - at_frame.min())[shared]
    if len(starts) < 2 or not interval > 0:
        return True
    if shared.any() and (disagreement > interval / 2).mean() < 0.05:
        return True
    # A time that starts anew with each track says nothing about who was there at once.
    if starts["clock"].nunique() == 1 < starts["t"].nunique() and ends["clock"].nunique() > 1:
        raise InputError(
            f"has the columns {frame_name} and {clock_name}, which disagree on what is "
            f'simultaneous. Choose `columns="t={frame_name}"` or `columns="t={clock_name}"`.'
        )
    return False
