"""Which format a table has, and which of its columns plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.formats import FORMATS, NUMBERED, ROLES, UNIT, Format, key
from trajorg_analysis.readers.table import RawTable
from trajorg_analysis.wording import some

Columns = str | Sequence[str] | Mapping[str, str | int]
Chosen = dict[str, int | None]  # the user's column for a role; None takes the role away

_OF_POINT = ("x", "y", "z", "confidence")
_IN_DEGREES = {"lon": "x", "longitude": "x", "lat": "y", "latitude": "y"}


class NoPositions(InputError):
    """A table has no x and y. Among the sheets of a workbook, it is passed over."""


@dataclass(frozen=True)
class PointColumns:
    """The columns of one body part, or of the whole, of one individual."""

    id: str | None  # None: the id column says
    pair: str | None
    part: str | None
    axes: dict[str, int]  # x, y, and perhaps z and confidence


@dataclass(frozen=True)
class Layout:
    name: str
    format: Format
    header: list[str]
    roles: dict[str, int]
    points: list[PointColumns]
    chosen: Chosen  # "degrees" stands in it if x and y were named as lon and lat

    def column(self, name: str) -> int | None:
        return _find(self.header, name)

    def other_columns(self) -> list[int]:
        used = {*self.roles.values(), *(n for point in self.points for n in point.axes.values())}
        return [n for n, name in enumerate(self.header) if name and n not in used]


def find_layout(table: RawTable, name: str | None = None, columns: Columns | None = None) -> Layout:
    if name is not None:
        name = re.sub(r"[\W_]", "", name.casefold().replace("ü", "ue"))
        if name not in FORMATS:
            raise InputError(f"there is no format {name!r}. Choose from {', '.join(FORMATS)}.")
        if table.format not in (None, name) and name not in ("sleap", "idtrackerai"):
            raise InputError("says itself how it is laid out, so leave out `format`.")
    header, chosen = _apply_columns(table, columns)
    by_order = header is table.header
    name = table.format or name or _recognise(table, header, chosen, by_order)
    format, width = FORMATS[name], table.cells.shape[1]
    if format.columns and by_order:
        header = format.columns.split()
        if width < len(header) - (name == "mot"):
            raise InputError(f"has {width} columns, but {name} has {', '.join(header)}.")
        header = header[:width]
    elif not header:
        raise InputError(f"has no header, which the format {name} needs. Give `columns`.")
    elif width > len(header) and by_order:
        row = (table.cells.iloc[:, -1].str.strip() != "").argmax()
        raise InputError(
            f"{table.place(row)} has more cells than the header's {len(header)}. "
            "Does a number or a name hold the separator? Otherwise give `columns`."
        )
    roles = _find_roles(header, format, chosen)
    axes = {axis: roles.pop(axis) for axis in _OF_POINT if axis in roles}
    is_single = {"x", "y"} <= axes.keys() and not _numbered(chosen)
    points = [] if is_single and "x" in chosen else _find_points(header, format, chosen)
    if is_single and not points:
        points = [PointColumns(None, None, None, axes)]
    if not points:
        raise NoPositions(
            f"has no x and y among its columns ({some(header)}). Name them, as in "
            '`columns="id=NAME,t=NAME,x=NAME,y=NAME"`, or give `format="wide"` for columns like '
            "male_x, female_x."
        )
    return Layout(name, format, header, roles, points, chosen)


def _recognise(table: RawTable, header: list[str], chosen: Chosen, by_order: bool) -> str:
    if _numbered(chosen):
        return "wide"
    keys = {key(name) for name in header}
    roles = _find_roles(header, FORMATS["plain"], chosen)
    has_points = {"x", "y"} <= roles.keys()
    if by_order and any(name.endswith(".likelihood") for name in header):
        return "deeplabcut"
    for name, format in FORMATS.items():
        patterns = format.header.split()
        if patterns and all(any(re.fullmatch(each, k) for k in keys) for each in patterns):
            return name
        above = "".join(table.preamble)
        if by_order and format.comment and re.search(format.comment, above, re.I | re.M):
            return name
        is_named = format.file_name and re.fullmatch(format.file_name, table.file_name, re.I)
        if by_order and is_named and not has_points:
            return name
    if not header and table.cells.shape[1] < 3:
        raise NoPositions("is not a table of times and positions.")
    if not header:
        raise InputError(
            f"has no header, so its {table.cells.shape[1]} columns could be in any order. Name "
            'them, as in `columns="t,id,x,y"`, or give `format` (obsmat, juelich or mot).'
        )
    # With an id column, x1, y1, x2, y2 are the corners of a box rather than two individuals.
    is_numbered = any(re.fullmatch(NUMBERED, name) for name in keys)
    return "wide" if is_numbered and not has_points and "id" not in roles else "plain"


def _apply_columns(table: RawTable, columns: Columns | None) -> tuple[list[str], Chosen]:
    """The header to go by, and the columns that the user chose for roles."""
    if isinstance(columns, str):
        has_commas = "," in columns or columns.count("=") == 1
        items = [item.strip() for item in re.split("[,;]" if has_commas else r"[;\s]", columns)]
        pairs = [item.partition("=") for item in items if item]
        if len({sign for _, sign, _ in pairs}) > 1:
            raise InputError("`columns` takes either t,id,x,y or id=NAME,x=NAME, not a mixture.")
        columns = {role: name for role, _, name in pairs} if "=" in columns else items
    if not columns:
        return table.header, {}
    width = table.cells.shape[1]
    if isinstance(columns, Mapping):
        header = table.header or [f"column {n + 1}" for n in range(width)]
        return header, _choose(header, width, columns)
    names = ["" if name in ("_", "-") else name for name in columns]
    if {key(name) for name in names if name} <= {key(name) for name in table.header}:
        return list(table.header), {}  # the header knows their order
    if len(names) > width:
        raise InputError(f"has {width} columns, but `columns` names {len(names)}.")
    return names, {}


def _choose(header: list[str], width: int, columns: Mapping[str, str | int]) -> Chosen:
    chosen: Chosen = {}
    for given, name in columns.items():
        role = next((r for r, keys in ROLES.items() if key(given) in keys.split()), given.strip())
        role = "pair" if key(given) == "group" else role
        if role not in ROLES and not re.fullmatch(NUMBERED, role):
            raise InputError(
                f"`columns` has no role {given!r}. Choose from {', '.join(ROLES)}, lon, lat, "
                "or x1, y1, x2, y2 for individuals side by side."
            )
        name = str(name).strip()
        column = _find(header, name) if name else None
        if column is None and name.isdecimal() and 1 <= int(name) <= width:
            column = int(name) - 1
        if column is None and name:
            raise InputError(f"has no column {name!r}. It has {some(header)}.")
        chosen[role] = column
        if key(given) in _IN_DEGREES:
            chosen["degrees"] = None
    taken = [column for column in chosen.values() if column is not None]
    if len(set(taken)) < len(taken):
        raise InputError("`columns` gives one column two roles.")
    return chosen


def _numbered(chosen: Chosen) -> dict[str, int]:
    """The user's x1, y1, x2, y2."""
    return {role: n for role, n in chosen.items() if role not in ROLES and n is not None}


def _find(header: list[str], name: str) -> int | None:
    exact = [n for n, other in enumerate(header) if other.casefold() == name.casefold()]
    alike = [n for n, other in enumerate(header) if key(other) == key(name)]
    return next(iter(exact or alike), None)


def _find_roles(header: list[str], format: Format, chosen: Chosen) -> dict[str, int]:
    keys = ["" if n in chosen.values() else key(name) for n, name in enumerate(header)]
    roles = {}
    for role, usual in {**ROLES, **format.roles}.items():
        name = next((name for name in usual.split() if name in keys), None)
        matches = [n for n, other in enumerate(keys) if other == name]
        if role in ("x", "y") and role not in chosen and not _numbered(chosen) and len(matches) > 1:
            # R writes its row numbers as a column `X`.
            matches = [n for n in matches if header[n] == role] or matches
            if len(matches) > 1:
                numbers = some([str(n + 1) for n in matches])
                raise InputError(
                    f"has several {role} columns ({some([header[n] for n in matches])}: numbers "
                    f'{numbers}). Choose by name or number, as in `columns="x=N,y=N"`, or for '
                    'individuals side by side, `columns="x1=N,y1=N,x2=N,y2=N"`.'
                )
        if (column := chosen.get(role, next(iter(matches), None))) is not None:
            roles[role] = column
    return roles


def _find_points(header: list[str], format: Format, chosen: Chosen) -> list[PointColumns]:
    named = _numbered(chosen)
    columns = list(named.items()) or [(name, n) for n, name in enumerate(header)]
    for pattern in (NUMBERED,) if named else format.points:
        found: dict[tuple[str | None, str | None, str | None], dict[str, int]] = {}
        for name, column in columns:
            match = re.fullmatch(pattern, UNIT.sub("", name), re.I)
            if match := match or re.fullmatch(pattern, name, re.I):
                groups = match.groupdict()
                whose = groups.get("id"), groups.get("pair"), groups.get("part")
                axis = match["axis"].lower()
                found.setdefault(whose, {})[axis if axis in _OF_POINT else "confidence"] = column
        points = [
            PointColumns(*whose, axes) for whose, axes in found.items() if {"x", "y"} <= set(axes)
        ]
        if points:
            return points
    return []
