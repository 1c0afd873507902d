"""A long or a wide table as one row for each individual and time."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers import formats, questions, trackers
from trajorg_analysis.readers.cells import holds_clock_times, labels, lacks_seconds, numbers, times
from trajorg_analysis.readers.formats import key
from trajorg_analysis.readers.layout import Layout, PointColumns
from trajorg_analysis.readers.positions import (
    Selection,
    check_parts,
    find_landmarks,
    mean_position,
    read_part,
    select_points,
)
from trajorg_analysis.readers.table import NoRows, RawTable
from trajorg_analysis.readers.text import SEPARATORS
from trajorg_analysis.wording import counted, some

CARRIED = "column:"  # prefix of the user's own columns, which keeps them apart from ours


class Clock(NamedTuple):
    """A column of times that stands beside the frame numbers."""

    name: str
    unit: str
    frame_name: str


@dataclass
class Points:
    """One file's points.

    `rows` has id, t, x and y, and perhaps z, pair, episode, carried columns, and `clock`, which is
    a time beside the frame number in t. NaN is missing.
    """

    name: str
    rows: pd.DataFrame
    length_unit: str = ""  # "degrees" for longitude and latitude
    time_unit: str = ""
    notes: list[str] = field(default_factory=list)
    hint: str = ""  # how to find more individuals, should there be too few
    video: str = ""  # if the tracker writes a file for each individual, what they have in common
    clock: Clock | None = None  # if `rows` has that column
    in_arenas: bool = False  # its pairs are the arenas of one picture
    pairs_are_given: bool = False  # the user said which column names them, or that none does
    zones: frozenset[str] = frozenset()  # of its UTM coordinates


def read_points(name: str, table: RawTable, layout: Layout, selection: Selection) -> Points:
    if table.cells.empty:
        raise NoRows("has no rows.")
    notes = list(table.notes)
    points = select_points(table, layout, selection, notes)
    is_wide = points[0].id is not None
    rows = _read_labels(table, layout)
    time_unit = _read_times(table, layout, rows, is_wide, notes)
    clock = _read_clock(table, layout, rows) if time_unit == "frames" and not is_wide else None
    cutoff = selection.min_confidence
    cutoff = layout.format.min_confidence if cutoff is None else cutoff
    axes = "xyz" if all("z" in point.axes for point in points) else "xy"

    by_individual = defaultdict(list)
    for point in points:
        by_individual[point.pair, point.id].append(point)
    positions = []
    for own in by_individual.values():
        parts = {p.part or "": read_part(table, p, axes, cutoff, selection) for p in own}
        positions.append(mean_position(parts, selection, notes))
    if is_wide:
        rows = rows.take(np.tile(np.arange(len(rows)), len(positions))).reset_index(drop=True)
        for role, names in zip(("pair", "id"), zip(*by_individual, strict=True), strict=True):
            if names[0] is not None:
                rows[role] = repeated(list(names), len(table.cells))
    rows = rows.assign(**dict(zip(axes, np.hstack(positions), strict=True)))
    facts = trackers.facts_above(table, layout)
    if not is_wide:
        rows = _finish_long(facts.id or name, table, layout, rows, selection, notes)
    for title, text in facts.conditions.items():
        rows[CARRIED + title] = repeated([text], len(rows))

    rows = questions.settle_axes(rows, layout, selection.axes, notes)
    unit = trackers.length_unit(table, layout, points[0])
    hint = ""
    if layout.name == "deeplabcut" and not is_wide:
        hint = ' If prefixes of its body parts name the animals, give `individuals="A,B"`.'
    notes = [_describe(table, layout, points, cutoff, rows), *dict.fromkeys(notes)]
    return Points(
        name,
        rows,
        unit,
        time_unit,
        notes,
        hint,
        facts.video,
        clock=clock,
        in_arenas=layout.name == "animalta",
        pairs_are_given="pair" in layout.chosen,
        zones=trackers.utm_zones(table, layout),
    )


def repeated(names: list[str], times: int) -> pd.Categorical:
    return pd.Categorical(names, pd.Index(dict.fromkeys(names), dtype="str")).repeat(times)


def _read_labels(table: RawTable, layout: Layout) -> pd.DataFrame:
    """The pair, the episode, and the columns that may be conditions."""
    rows = pd.DataFrame(index=pd.RangeIndex(len(table.cells)))
    for role in ("pair", "episode"):
        if role in layout.roles and len((column := labels(table, layout.roles[role])).categories):
            rows[role] = column
    for number in layout.other_columns() if layout.format.carries else []:
        # A column of measurements is no condition, and would be costly to read as labels.
        with suppress(TypeError):  # its cells are lists
            if table.cells[number].nunique() <= max(len(rows) // 2, 20):
                rows[CARRIED + layout.header[number]] = labels(table, number)
    return rows


def _read_times(
    table: RawTable, layout: Layout, rows: pd.DataFrame, is_wide: bool, notes: list[str]
) -> str:
    """Add the column t, and give its unit."""
    roles, header = layout.roles, layout.header
    if "t" not in roles and "date" not in roles:
        if not is_wide:
            raise InputError(f'has no time column among {some(header)}. Give `columns="t=NAME"`.')
        questions.ask_about_counters(table, layout)
        rows["t"] = np.arange(len(rows), dtype=float)
        return "frames"
    column = roles.get("t", roles.get("date", 0))
    rows["t"] = times(table, column, roles.get("date") if "t" in roles else None)
    if "date" not in roles and lacks_seconds(table, column):
        notes.append(f"{header[column]} was read as hours and minutes")
    return _time_unit(table, layout, column)


def _read_clock(table: RawTable, layout: Layout, rows: pd.DataFrame) -> Clock | None:
    """Add the column `clock`, if there is one and the user has not chosen the time."""
    header, names = layout.header, formats.CLOCKS.split()
    column = next((n for n in layout.other_columns() if key(header[n]) in names), None)
    if column is None or "t" in layout.chosen:
        return None
    try:
        rows["clock"] = times(table, column, layout.roles.get("date"))
    except InputError:
        return None  # the frame is all there is to go by
    return Clock(header[column], _time_unit(table, layout, column), header[layout.roles["t"]])


def _time_unit(table: RawTable, layout: Layout, column: int) -> str:
    name = layout.header[column]
    if holds_clock_times(table, column) or key(name) == "seconds":
        return "s"
    if key(name) in [*formats.FRAMES.split(), "position"]:
        return "frames"
    return trackers.column_unit(table, layout, column)


def _finish_long(
    name: str,
    table: RawTable,
    layout: Layout,
    rows: pd.DataFrame,
    selection: Selection,
    notes: list[str],
) -> pd.DataFrame:
    """Add the ids, and leave one row for each individual and time."""
    keys = [column for column in ("pair", "episode", "t") if column in rows]
    if "id" in layout.roles:
        rows["id"] = labels(table, layout.roles["id"])
        questions.ask_about_other_ids(table, layout, rows)
    elif "part" not in layout.roles and rows.dropna(subset="t").duplicated(keys).mean() > 0.01:
        raise InputError(
            "has several points at one time, but no identities to tell them apart. Track them "
            f'first, or name the column, as in `columns="id=NAME"` ({some(layout.header)}).'
        )
    else:
        rows["id"] = repeated([name], len(rows))
    if layout.name == "mot":  # x and y are a box's corner
        for axis, side in (("x", "width"), ("y", "height")):
            if (column := layout.column(side)) is not None:
                rows[axis] += numbers(table, column) / 2
    for title, void in layout.format.void.items():
        if (column := layout.column(title)) is not None:
            values = labels(table, column)
            rows.loc[values.isin([v for v in values.categories if v.lower() == void]), "x"] = np.nan
    if "part" in layout.roles:
        rows["part"] = labels(table, layout.roles["part"])
    rows = trackers.prefer_corrections(table, layout, rows, notes)
    return _mean_of_rows(rows, selection, notes) if "part" in rows else rows


def _mean_of_rows(rows: pd.DataFrame, selection: Selection, notes: list[str]) -> pd.DataFrame:
    """For a table with a row for each body part."""
    parts = list(rows["part"].cat.categories)
    check_parts(selection.body_parts, parts)
    if selection.body_parts:
        parts = list(selection.body_parts)
    elif not selection.as_recorded:
        own = rows[rows["id"] == rows["id"].iloc[0]]
        paths = {str(part): each[["x", "y"]].to_numpy().T for part, each in own.groupby("part")}
        if landmarks := find_landmarks(paths):
            notes.append(f"left out {some(landmarks)} as landmarks, which stay put")
            parts = [part for part in parts if part not in landmarks]
    rows = rows[rows["part"].isin(parts)].drop(columns="part")
    keys = [column for column in ("pair", "episode", "id", "t") if column in rows]
    how = {c: "mean" if c in ("x", "y", "z") else "first" for c in rows if c not in keys}
    return rows.groupby(keys, dropna=False, sort=False).agg(how).reset_index()


def _describe(
    table: RawTable, layout: Layout, points: list[PointColumns], cutoff: float, rows: pd.DataFrame
) -> str:
    def named(column: int) -> str:
        name = layout.header[column]
        return name if layout.header == table.header else f"column {column + 1}"

    uses = [f"{role} = {named(column)}" for role, column in layout.roles.items()]
    if not {"t", "date"} & layout.roles.keys():
        uses.append("t = row number")
    if parts := list(dict.fromkeys(point.part for point in points if point.part)):
        uses.append(f"position = mean of {some(parts, 4)} ({counted(len(parts), 'body part')})")
    else:
        uses += [f"{a} = {some([named(point.axes[a]) for point in points], 3)}" for a in "xy"]
    if "z" in rows:
        uses.append("in three dimensions")
    if cutoff > 0:
        uses.append(f"where the confidence is {cutoff:g} or more")
    if layout.name == "mot":
        uses.append("moved to the box's centre")
    separator = f", separated by {SEPARATORS[table.separator]}" if table.separator else ""
    text = f"format {layout.name}, {counted(len(table.cells), 'row')}{separator}; {', '.join(uses)}"

    used = {*layout.format.void, *(("width", "height") if layout.name == "mot" else ())}
    unused = [layout.header[n] for n in layout.other_columns()]
    unused = [name for name in unused if CARRIED + name not in rows and key(name) not in used]
    unused += [f"column {n + 1}" for n in range(len(layout.header), table.cells.shape[1])]
    if not cutoff and "confidence" in points[0].axes:
        unused.append("the confidence, without `min_confidence`")
    return f"{text}; not used: {some(unused)}" if unused else text
