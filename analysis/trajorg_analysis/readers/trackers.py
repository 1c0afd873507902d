"""What particular trackers write besides their columns, or do in their own way."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers import formats
from trajorg_analysis.readers.cells import labels, numbers
from trajorg_analysis.readers.formats import key
from trajorg_analysis.readers.layout import Layout, PointColumns
from trajorg_analysis.readers.table import RawTable
from trajorg_analysis.readers.text import split
from trajorg_analysis.wording import counted

# The lines of EthoVision's header that are its own. The others are the user's variables.
_ETHOVISION_OWN = re.compile(
    r"number of|experiment$|(trial|arena|subject) (name|id|settings|control|duration|status|not)"
    r"|track|video|recording|reference|detection|acquisition|sync|missed|interpolated|start time",
    re.IGNORECASE,
)
_TREX_FILE = re.compile(r"(?P<video>.+)_(?P<id>(fish|id)\d+)")
_DEGREES = re.compile(r"(?<![a-z])(lon|lng|long|longitude|lat|latitude)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class FileFacts:
    """What a file of one individual says of it outside the table."""

    id: str = ""
    video: str = ""
    conditions: dict[str, str] = field(default_factory=dict)


def facts_above(table: RawTable, layout: Layout) -> FileFacts:
    if layout.name == "trex" and (match := _TREX_FILE.fullmatch(Path(table.file_name).stem)):
        return FileFacts(match["id"], match["video"])
    if layout.name != "ethovision":
        return FileFacts()
    rows = (split(line, table.separator) for line in table.preamble)
    lines = {row[0]: " ".join(row[1].split()) for row in rows if len(row) == 2}
    own = {key(title): text for title, text in lines.items()}
    video = ", ".join(filter(None, [own.get("trialname"), own.get("arenaname")]))
    conditions = {title: text for title, text in lines.items() if not _ETHOVISION_OWN.match(title)}
    return FileFacts(own.get("subjectname", ""), video, conditions)


def column_unit(table: RawTable, layout: Layout, column: int) -> str:
    """From its name, or from a row of units below the header."""
    below = table.units[column] if column < len(table.units) else ""
    is_unit = re.fullmatch(r"[(\[].+[)\]]|[a-zµμ]{1,7}", below) and key(below) not in ("x", "t")
    return formats.unit_in(layout.header[column]) or (formats.plain_unit(below) if is_unit else "")


def length_unit(table: RawTable, layout: Layout, point: PointColumns) -> str:
    column = point.axes["x"]
    names = [header[column] for header in (layout.header, table.header) if column < len(header)]
    degrees = f"{formats.LONGITUDE} {formats.LATITUDE}".split()
    y_name = layout.header[point.axes["y"]]
    both_say_so = _DEGREES.search(names[0]) and _DEGREES.search(y_name)  # as lon_a and lat_a do
    if "degrees" in layout.chosen or both_say_so or any(key(name) in degrees for name in names):
        return "degrees"
    if key(names[0]) == "utmeasting":
        return "m"
    # Jülich's files have `x/cm` in a comment, and JuPedSim's `(in metres)`.
    comment = re.search(r"\bx/(c?m)\b|\(in (\w*met(?:er|re)s?)\)", "".join(table.preamble))
    if comment:
        return formats.plain_unit(comment[1] or comment[2])
    return column_unit(table, layout, column)


def utm_zones(table: RawTable, layout: Layout) -> frozenset[str]:
    column = layout.column("utm-zone")
    if column is None or key(layout.header[layout.points[0].axes["x"]]) != "utmeasting":
        return frozenset()
    return frozenset(labels(table, column).categories)


def prefer_corrections(
    table: RawTable, layout: Layout, rows: pd.DataFrame, notes: list[str]
) -> pd.DataFrame:
    """SLEAP writes an instance that was placed by hand, with no score, beside its prediction."""
    column = layout.column("instance.score")
    instance = [name for name in ("pair", "id", "t") if name in rows]
    if layout.name != "sleap" or column is None or not rows.duplicated(instance).any():
        return rows
    by_hand = pd.Series(np.isnan(numbers(table, column)))
    if by_hand.all() or not by_hand.any():
        return rows
    keys = [rows[name] for name in instance]
    replaced = by_hand.groupby(keys, dropna=False).transform("any") & ~by_hand
    if replaced.any():
        notes.append(f"corrections by hand replace {counted(int(replaced.sum()), 'predicted row')}")
    return rows[~replaced].reset_index(drop=True)


def axes_side_by_side(table: RawTable) -> RawTable:
    """movement's table has a row for each coordinate, which the column `space` names."""
    keys = [key(name) for name in table.header]
    if not {"space", "position"} <= set(keys):
        return table
    space, position = keys.index("space"), keys.index("position")
    axis = labels(table, space).astype("str")
    by_axis = {name: np.flatnonzero(axis == name) for name in "xyz" if (axis == name).any()}
    if not {"x", "y"} <= by_axis.keys():
        return table
    identifying = ("time", "individuals", "individual", "keypoints", "keypoint")
    whose = table.cells[[n for n, name in enumerate(keys) if name in identifying]]
    point = pd.MultiIndex.from_frame(whose).factorize()[0]
    if any(len(np.unique(point[rows])) < len(rows) for rows in by_axis.values()):
        raise InputError("has several rows for one time, individual, keypoint and coordinate.")
    values = numbers(table, position)
    kept = [n for n in range(len(keys)) if n not in (space, position)]
    cells = table.cells.iloc[by_axis["x"], kept]
    for name, rows in by_axis.items():
        cells[name] = pd.Series(values[rows], point[rows]).reindex(point[by_axis["x"]]).to_numpy()
    header = [table.header[n] for n in kept] + list(by_axis)
    cells.columns = pd.RangeIndex(len(header))
    return RawTable(header, cells, table.file_name, separator=table.separator, notes=table.notes)
