"""The recordings table: a row for each file, with its conditions, scale, clock and region."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from trajorg_analysis.data.region import Region
from trajorg_analysis.errors import InputError, blaming
from trajorg_analysis.preparation.regions import parse_region
from trajorg_analysis.readers import cells
from trajorg_analysis.readers.files import read_lines
from trajorg_analysis.readers.formats import key, plain_unit, unit_in
from trajorg_analysis.readers.points import CARRIED, Points, repeated
from trajorg_analysis.readers.sources import TrackSource, is_path, name_sources
from trajorg_analysis.readers.table import RawTable, table_from_frame
from trajorg_analysis.readers.text import split
from trajorg_analysis.wording import some

_SPELLINGS = {
    "file": "file filename path filepath",
    "pair": "pair",
    "region": "region",
    "scale": "scale",
    "fps": "fps framerate framespersecond",
    "start": "start",
    "end": "end",
}


@dataclass(frozen=True)
class Entry:
    """One row of the table. With no table, each file has an entry that says nothing."""

    source: str  # its name
    pair: str | None = None
    region: Region | None = None  # in the file's own coordinates
    scale: float | None = None  # the length of the file's unit, in `length_unit`
    length_unit: str = ""
    fps: float | None = None
    start: float = -np.inf  # in seconds if there is an `fps`, and else in the file's unit of time
    end: float = np.inf
    conditions: dict[str, str] = field(default_factory=dict)

    def apply(self, points: Points) -> Points:
        """The points in the user's units, from `start` to `end`, and with the conditions."""
        rows, notes = points.rows.copy(deep=False), list(points.notes)
        points = replace(points, rows=rows, notes=notes)
        if self.scale is not None:
            for axis in {"x", "y", "z"} & set(rows):
                rows[axis] = rows[axis] * self.scale
            points.length_unit = self.length_unit
            notes.append(f"lengths multiplied by {self.scale:.6g}")
        if self.fps is not None:
            if points.time_unit not in ("", "frames") or (rows["t"] % 1 > 0).any():
                raise InputError(
                    "has times, not frame numbers. Leave its fps in `recordings` empty."
                )
            rows["t"] = rows["t"] / self.fps
            points.rows, points.time_unit = rows.drop(columns="clock", errors="ignore"), "s"
            notes.append(f"{self.fps:g} frames to the second")
        for title, text in self.conditions.items():
            if CARRIED + title in rows:
                notes.append(f"{title} is taken from the recordings table")
            points.rows[CARRIED + title] = repeated([text], len(rows))
        if (self.start, self.end) != (-np.inf, np.inf):
            t = rows["t"]
            points.rows = points.rows[(t >= self.start) & (t < self.end)]
            if points.rows.empty:
                raise InputError(
                    f"has no point from its start to its end in `recordings`: its times run from "
                    f"{t.min():.10g} to {t.max():.10g}."
                )
        return points


def read_recordings(
    recordings: str | Path | pd.DataFrame, given: dict[str, TrackSource]
) -> tuple[dict[str, TrackSource], list[Entry], list[str]]:
    """The sources by name, their entries, and notes. With none or a folder `given`, all."""
    is_file = not isinstance(recordings, pd.DataFrame)
    folder = Path(recordings).parent if is_file else Path()
    if len(given) == 1 and is_path(source := next(iter(given.values()))) and Path(source).is_dir():
        folder, given = Path(source), {}
    with blaming(recordings if is_file else "The recordings table"):
        table = _read_table(Path(recordings)) if is_file else table_from_frame(recordings)
        columns = _find_columns(table.header)
        files = [text or "" for text in _texts(table, columns["file"])]
        if "" in files:
            raise InputError(f"{table.place(files.index(''))} names no file.")
        named, source_of = _match_files(files, folder, given)
        entries = _read_entries(table, columns, [source_of.get(file, "") for file in files])
    unread = [file for file in files if file not in source_of]
    notes = [f"Listed in the recordings table, but not given: {some(unread)}."] if unread else []
    return named, [entry for entry in entries if entry.source], notes


def _read_table(path: Path) -> RawTable:
    lines = read_lines(path)
    file_names = _SPELLINGS["file"].split()
    for number, (line, separator) in enumerate(lines, start=1):
        header = split(line, separator)
        is_title = separator == " " and len(header) > 1 and lines[-1][1] != " "
        if is_title or not any(key(name) in file_names for name in header):
            continue
        separator = separator if len(header) > 1 else "\t"  # a file's name may hold a space
        below = enumerate(lines[number:], start=number + 1)
        rows = {n: split(text, separator) for n, (text, _) in below}
        rows = {n: row for n, row in rows.items() if row and row != header}
        if long := [n for n, row in rows.items() if len(row) > len(header)]:
            raise InputError(
                f"line {long[0]} has more cells than the header's {len(header)}. "
                "A region with commas needs quotes around it, or spaces in their place."
            )
        if not rows:
            raise InputError("lists no file.")
        padded = [row + [""] * (len(header) - len(row)) for row in rows.values()]
        return RawTable(header, pd.DataFrame(padded, list(rows), dtype="str"), separator=separator)
    raise InputError("has no column named file.")


def _find_columns(header: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for number, name in enumerate(header):
        for role, spellings in _SPELLINGS.items():
            if key(name) in spellings.split() and columns.setdefault(role, number) != number:
                raise InputError(f"has two columns for the {role}.")
    if "file" not in columns:
        raise InputError("has no column named file.")
    return columns


def _texts(table: RawTable, column: int) -> list[str | None]:
    """A condition may well be called None or NA, so only an empty cell is missing."""
    texts = table.cells[column].astype("str").fillna("").str.strip()
    return [cells.label(text) or text or None for text in texts]


def _match_files(
    files: list[str], folder: Path, given: dict[str, TrackSource]
) -> tuple[dict[str, TrackSource], dict[str, str]]:
    """The sources by name, and the name for each file of the table that is among them."""
    if not given:
        paths = {file: folder / file.replace("\\", "/") for file in files}
        if absent := [path for path in paths.values() if not path.is_file()]:
            raise InputError(f"there is no file {absent[0]}. Paths start at {folder.absolute()}.")
        named = name_sources(list(paths.values()))
        return named, dict(zip(paths, named, strict=True))
    source_of: dict[str, str] = {}
    for name, source in given.items():
        path = Path(source).resolve() if is_path(source) else None
        exact = {f for f in files if f == name or (path and (folder / f).resolve() == path)}
        ending = {
            f for f in files if path and path.as_posix().endswith(f"/{PurePath(f).as_posix()}")
        }
        if not (matches := exact or ending):
            raise InputError(f"has no row for {source if path else name}.")
        for file in matches:
            if source_of.setdefault(file, name) != name:
                raise InputError(
                    f"its {file} could be {source_of[file]} or {name}. Give its folder."
                )
    return given, source_of


def _read_entries(table: RawTable, columns: dict[str, int], sources: list[str]) -> list[Entry]:
    values: dict[str, list] = {"source": sources}
    if "pair" in columns:
        values["pair"] = _texts(table, columns["pair"])
    if "region" in columns:
        values["region"] = _regions(table, columns["region"])
    for role in {"scale", "fps"} & columns.keys():
        numbers = cells.numbers(table, columns[role])
        wrong = (numbers <= 0) | np.isinf(numbers) | (np.isnan(numbers) & (role == "scale"))
        if wrong.any():
            raise InputError(f"{table.place(int(wrong.argmax()))} needs a {role} above 0.")
        values[role] = [None if np.isnan(number) else number for number in numbers.tolist()]
    if "scale" in columns:
        unit, is_inverse = _scale_unit(table.header[columns["scale"]])
        values["scale"] = [1 / each if is_inverse else each for each in values["scale"]]
        values["length_unit"] = [unit] * len(sources)
    for role, default in (("start", -np.inf), ("end", np.inf)):
        if role in columns:
            unit = unit_in(table.header[columns[role]])
            if cells.lacks_seconds(table, columns[role]):
                raise InputError(f"has a {role} that may be hours or minutes. Write it as 0:10:00.")
            if unit not in ("", "s"):
                raise InputError(
                    f"gives its {role} in {unit}. Write seconds, or a time as 0:10:00."
                )
            values[role] = np.nan_to_num(cells.times(table, columns[role]), nan=default).tolist()
    others = [n for n, name in enumerate(table.header) if name and n not in columns.values()]
    conditions = {table.header[n]: _texts(table, n) for n in others}
    values["conditions"] = [
        {title: text for title, texts in conditions.items() if (text := texts[row])}
        for row in range(len(sources))
    ]
    return [
        Entry(**dict(zip(values, row, strict=True))) for row in zip(*values.values(), strict=True)
    ]


def _regions(table: RawTable, column: int) -> list[Region | None]:
    regions = []
    for row, (cell, text) in enumerate(
        zip(table.cells[column], _texts(table, column), strict=True)
    ):
        with blaming(table.place(row)):
            if text and text.lower() == "circle":
                raise InputError('to infer circles, leave it empty and give `region="circle"`.')
            regions.append(parse_region(cell) if text else None)
    return regions


def _scale_unit(title: str) -> tuple[str, bool]:
    """`scale (cm/px)` and `scale (cm)` multiply, and `scale (px/cm)` divides."""
    above, *below = map(plain_unit, re.split(r"\s*/\s*| per ", unit_in(title)))
    return (below[0], True) if above == "px" and below else (above, False)
