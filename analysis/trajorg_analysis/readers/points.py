"""A long or a wide table as one row for each individual and time."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.cells import Floats, labels, numbers, times
from trajorg_analysis.readers.formats import Layout, Point, unit
from trajorg_analysis.readers.table import SEPARATORS, Table
from trajorg_analysis.readers.wording import count, some

CARRIED = "column:"  # prefix of the user's own columns, which keeps them apart from ours


@dataclass(frozen=True)
class Selection:
    """Which of a table's points count."""

    individuals: tuple[str, ...] = ()
    body_parts: tuple[str, ...] = ()
    min_confidence: float | None = None
    missing: float | None = None  # x and y both have this value where a point is lost


@dataclass
class Points:
    """`rows` has id, t, x, y, perhaps pair and episode, and carried columns. NaN is missing."""

    rows: pd.DataFrame
    unit: str = ""
    notes: list[str] = field(default_factory=list)
    hint: str = ""  # how to find more individuals, should there be too few


def read_points(name: str, table: Table, layout: Layout, selection: Selection) -> Points:
    roles, header = layout.roles, layout.header
    if table.cells.empty:
        raise InputError("has no rows.")
    rows = pd.DataFrame(index=pd.RangeIndex(len(table.cells)))
    for role in ("pair", "episode"):
        if role in roles and len((column := labels(table, roles[role])).categories):
            rows[role] = column
    for number in layout.other_columns() if layout.format.carries else []:
        if header[number].lower() != "z" and _may_describe_pairs(table.cells[number]):
            rows[CARRIED + header[number]] = labels(table, number)
    points = _select(layout, selection)
    is_wide = points[0].id is not None
    if "t" in roles:
        rows["t"] = times(table, roles["t"], roles.get("date"))
    elif "date" in roles:
        rows["t"] = times(table, roles["date"])
    elif is_wide:
        rows["t"] = np.arange(len(rows), dtype=float)
    else:
        raise InputError(f"has no time column among {some(header)}. Give --columns t=NAME.")
    cutoff = selection.min_confidence
    cutoff = layout.format.min_confidence if cutoff is None else cutoff
    if is_wide:
        rows = _read_wide(table, rows, points, cutoff, selection.missing)
    else:
        rows["x"], rows["y"] = _position(table, points, cutoff, selection.missing)
        rows = _read_long(name, table, layout, rows, selection)
    notes = [_describe(table, layout, points, cutoff), *table.notes]
    hint = ""
    if layout.name == "deeplabcut" and not is_wide:
        hint = " If prefixes of its body parts name the animals, give them as --individuals A,B."
    in_comment = re.search(r"\bx/c?m\b", "".join(table.preamble))  # as Jülich's files have it
    x_name = in_comment[0] if in_comment else header[points[0].axes["x"]]
    return Points(rows, unit(x_name), notes, hint)


def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all, in the columns that they share. Labels stay compact."""
    shared = [name for name in tables[0] if all(name in table for table in tables)]
    return pd.DataFrame(
        {
            name: union_categoricals([table[name] for table in tables])
            if isinstance(tables[0][name].dtype, pd.CategoricalDtype)
            else np.concatenate([table[name] for table in tables])
            for name in shared
        },
        copy=False,
    )


def _may_describe_pairs(cells: pd.Series) -> bool:
    """A column of measurements does not, and would be costly to read as labels."""
    try:
        return cells.nunique() <= max(len(cells) // 2, 20)
    except TypeError:  # its cells are lists
        return False


def _read_long(
    name: str, table: Table, layout: Layout, rows: pd.DataFrame, selection: Selection
) -> pd.DataFrame:
    if "id" in layout.roles:
        rows["id"] = labels(table, layout.roles["id"])
    elif rows.dropna(subset="t").duplicated(list({"t", "episode"} & set(rows))).mean() > 0.01:
        raise InputError(
            "has several points at one time, but no identities to tell them apart. "
            f"Track them first, or name the column with --columns id=NAME ({some(layout.header)})."
        )
    else:
        rows["id"] = _repeated([name], len(rows))
    if layout.name == "mot":  # x and y are a box's corner
        for axis, side in (("x", "width"), ("y", "height")):
            if (column := layout.column(side)) is not None:
                rows[axis] += numbers(table, column) / 2
    for column_name, void in layout.format.void.items():
        if (column := layout.column(column_name)) is not None:
            rows.loc[numbers(table, column) == void, "x"] = np.nan
    if "part" in layout.roles:  # a row for each body part
        parts = labels(table, layout.roles["part"])
        _check_parts(selection.body_parts, list(parts.categories))
        rows = rows[parts.isin(selection.body_parts or parts.categories)]
        keys = [column for column in ("pair", "episode", "id", "t") if column in rows]
        rows = rows.groupby(keys, dropna=False, sort=False)[["x", "y"]].mean().reset_index()
    return rows


def _read_wide(
    table: Table, rows: pd.DataFrame, points: list[Point], cutoff: float, missing: float | None
) -> pd.DataFrame:
    individuals = defaultdict(list)
    for point in points:
        individuals[point.pair, point.id].append(point)
    xs, ys = zip(
        *(_position(table, each, cutoff, missing) for each in individuals.values()), strict=True
    )
    length = len(rows)
    rows = rows.take(np.tile(np.arange(length), len(individuals))).reset_index(drop=True)
    for role, names in zip(("pair", "id"), zip(*individuals, strict=True), strict=True):
        if names[0] is not None:
            rows[role] = _repeated(list(names), length)
    return rows.assign(x=np.concatenate(xs), y=np.concatenate(ys))


def _position(
    table: Table, parts: list[Point], cutoff: float, missing: float | None
) -> tuple[Floats, Floats]:
    """The mean of the body parts that were seen, or NaN."""
    total, seen = np.zeros((2, len(table.cells))), np.zeros(len(table.cells))
    for part in parts:
        xy = np.array([numbers(table, part.axes[axis]) for axis in "xy"])
        found = np.isfinite(xy).all(axis=0)
        if missing is not None:
            found &= (xy != missing).any(axis=0)
        if "confidence" in part.axes:  # a point placed by hand has none
            found &= ~(numbers(table, part.axes["confidence"]) < cutoff)
        np.add(total, xy, out=total, where=found)
        seen += found
    total /= np.where(seen > 0, seen, np.nan)
    return total[0], total[1]


def _select(layout: Layout, selection: Selection) -> list[Point]:
    points = layout.points
    if layout.name == "deeplabcut" and points[0].id is None and selection.individuals:
        # A single-animal project can track several, with body parts such as B_nose and W_nose.
        points = [
            Point(prefix, None, part.removeprefix(prefix).lstrip("_-. "), point.axes)
            for point in points
            for prefix in sorted(selection.individuals, key=len, reverse=True)
            if (part := point.part or "").startswith(prefix)
            and not any(part.startswith(p) and len(p) > len(prefix) for p in selection.individuals)
        ] or points
    if selection.body_parts and "part" not in layout.roles:
        _check_parts(selection.body_parts, [point.part for point in points if point.part])
        points = [point for point in points if point.part in selection.body_parts]
    return points


def _check_parts(wanted: tuple[str, ...], present: list[str]) -> None:
    if absent := [part for part in wanted if part not in present]:
        listed = some(list(dict.fromkeys(present)), 30) or "none"
        raise InputError(f"has no body part {absent[0]!r}. It has {listed}.")


def _repeated(names: list[str], times: int) -> pd.Categorical:
    return pd.Categorical(names, pd.Index(dict.fromkeys(names), dtype="str")).repeat(times)


def _describe(table: Table, layout: Layout, points: list[Point], cutoff: float) -> str:
    def named(column: int) -> str:
        name = layout.header[column]
        return name if layout.header == table.header else f"column {column + 1}"

    uses = [f"{role} = {named(column)}" for role, column in layout.roles.items()]
    if not {"t", "date"} & layout.roles.keys():
        uses.append("t = row number")
    if parts := list(dict.fromkeys(point.part for point in points if point.part)):
        uses.append(f"position = mean of {some(parts, 4)} ({count(len(parts), 'body part')})")
        uses += [f"where the confidence is {cutoff:g} or more"] * (cutoff > 0)
    else:
        uses += [f"{a} = {some([named(point.axes[a]) for point in points], 3)}" for a in "xy"]
    uses += ["moved to the box's centre"] * (layout.name == "mot")
    separator = f", separated by {SEPARATORS[table.separator]}" if table.separator else ""
    rows = count(len(table.cells), "row")
    return f"format {layout.name}, {rows}{separator}; {', '.join(uses)}"
