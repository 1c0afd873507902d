"""The known formats, and which column of a table plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.table import Table
from trajorg_analysis.readers.wording import some

Columns = str | Sequence[str] | Mapping[str, str | int]

# A role's usual column names, best first, as `key` spells them.
ROLES = {
    "pair": "pair pairid dyad dyadid",
    "episode": "episode",
    "id": "trackid id individual track particle persid personid person pedid pedestrian "
    "animalid animal agentid agent subjectid subject identity member",
    "t": "t frame frameidx frameid framenumber fr time seconds timestamp datetime",
    "date": "date",
    "part": "node bodypart keypoint",
    "x": "x posx positionx xpos xposition",
    "y": "y posy positiony ypos yposition",
}
_UNIT = re.compile(r"\s*[(\[](.*)[)\]]$|[/_ ](m|cm|mm|um|µm|px|pixels?|s|sec|ms)$", re.IGNORECASE)
_DEGREES = re.compile(r"(location|gps|decimal)?(lon|lng|long|longitude|lat|latitude)(deg)?")
_NUMBERED = r"(?P<axis>[xy])[_ .]?(?P<id>\d+|[ab])"


@dataclass(frozen=True)
class Format:
    """A long format has an id column; in a wide one the ids are part of the column names."""

    header: str = ""  # recognised by these keys in its header,
    file_name: str = ""  # or by this pattern of file name,
    comment: str = ""  # or by this pattern in the lines above the data
    columns: str = ""  # in their order, where the format has no header
    roles: Mapping[str, str] = field(default_factory=dict)  # column keys, in place of `ROLES`
    points: tuple[str, ...] = ()  # patterns of column names, with axis and id, part or pair
    min_confidence: float = 0.0
    void: Mapping[str, float] = field(default_factory=dict)  # a column's value that voids its row
    carries: bool = False  # whether other columns may describe the pair


FORMATS = {
    "trackmate": Format(header="trackid positionx positiony frame", roles={"t": "frame"}),
    "trackpy": Format(header="particle frame x y", roles={"id": "particle"}, carries=True),
    "sleap": Format(
        header="track frameidx",
        roles={"pair": "videopath videoidx video", "id": "track"},
        points=(r"(?!instance\.)(?P<part>.+)\.(?P<axis>x|y|score)",),
    ),
    "deeplabcut": Format(
        comment=r"^\W*bodyparts\b",
        points=(r"(?!single:)((?P<id>[^:]+):)?(?P<part>.+)\.(?P<axis>x|y|likelihood)",),
        min_confidence=0.6,
    ),
    "idtracker": Format(header="x1 y1 probid1", points=(_NUMBERED,)),
    "idtrackerai": Format(header="x1 y1 seconds", points=(_NUMBERED,), carries=True),
    "animalta": Format(
        header="xarena0ind0", points=(r"(?P<axis>[xy])_(?P<pair>arena\d+)_(?P<id>.+)",)
    ),
    "trex": Format(header="xwcentroid frame", roles={"x": "xwcentroid", "y": "ywcentroid"}),
    "obsmat": Format(file_name=r"obsmat.*\.txt", columns="frame id x z y vx vz vy"),
    "juelich": Format(comment=r"^#\s*(pers)?id\s+(frame|fr)\s+x\b", columns="id frame x y"),
    "mot": Format(columns="frame id x y width height conf", void={"conf": 0, "id": -1}),
    "plain": Format(header="x y", carries=True),
    "wide": Format(
        points=(_NUMBERED, r"(?P<axis>[xy])[_ .](?P<id>.+)", r"(?P<id>.+)[_ .](?P<axis>[xy])"),
        carries=True,
    ),
}


@dataclass(frozen=True)
class Point:
    """The columns of one body part, or of the whole, of one individual."""

    id: str | None  # None: the id column says
    pair: str | None
    part: str | None
    axes: dict[str, int]  # x, y, and perhaps a confidence


@dataclass(frozen=True)
class Layout:
    name: str
    format: Format
    header: list[str]
    roles: dict[str, int]
    points: list[Point]

    def column(self, name: str) -> int | None:
        return _find(self.header, name)

    def other_columns(self) -> list[int]:
        used = {*self.roles.values(), *(n for point in self.points for n in point.axes.values())}
        return [n for n, name in enumerate(self.header) if name and n not in used]


def key(name: str) -> str:
    """`Track ID` is `trackid`, and `X (cm)` is `x`."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name.strip())).casefold()


def unit(name: str) -> str:
    match = _UNIT.search(name)
    return re.sub("pixels?", "px", (match[1] or match[2] or "").lower()) if match else ""


def find_layout(table: Table, name: str | None = None, columns: Columns | None = None) -> Layout:
    if name is not None:
        name = re.sub(r"[\W_]", "", name.casefold().replace("ü", "ue"))
        if name not in FORMATS:
            raise InputError(f"there is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    header, chosen = _apply_columns(table, columns)
    name = name or _recognise(table, header, chosen, by_order=header is table.header)
    format = FORMATS[name]
    if format.columns and header is table.header:
        header = format.columns.split()
        if table.cells.shape[1] < len(header) - (name == "mot"):
            count = table.cells.shape[1]
            raise InputError(f"has {count} columns, but {name} has {', '.join(header)}.")
        header = header[: table.cells.shape[1]]
    elif not header:
        raise InputError(f"has no header, which the format {name} needs. Give --columns.")
    elif table.cells.shape[1] > len(header) and header is table.header:
        row = (table.cells.iloc[:, -1].str.strip() != "").argmax()
        raise InputError(
            f"{table.place(row)} has more cells than the header's {len(header)}. "
            "Does a number or a name hold the separator? Otherwise give --columns."
        )
    roles = _find_roles(header, format, chosen)
    if "x" in roles and "y" in roles and (not format.points or "x" in chosen or "part" in roles):
        axes = {axis: roles.pop(axis) for axis in "xy"}
        points = [Point(None, None, None, axes)]
    else:
        points = _find_points(header, format, chosen)
    used = [n for point in points for n in point.axes.values()]
    _refuse_degrees([names[n] for names in (header, table.header) for n in used if n < len(names)])
    if not points:
        _refuse_degrees(header)
        raise InputError(
            f"has no x and y among its columns ({some(header)}). Name them with --columns, as in "
            "id=NAME,t=NAME,x=NAME,y=NAME, or give --format wide for columns like male_x, female_x."
        )
    return Layout(name, format, header, roles, points)


def _recognise(
    table: Table, header: list[str], chosen: dict[str, int | None], by_order: bool
) -> str:
    keys = {key(name) for name in header}
    has_points = {"x", "y"} <= _find_roles(header, FORMATS["plain"], chosen).keys()
    above = "\n".join(table.preamble) + (
        "bodyparts" * any(n.endswith(".likelihood") for n in header)
    )
    for name, format in FORMATS.items():
        if format.header and keys.issuperset(format.header.split()):
            return name
        if by_order and format.comment and re.search(format.comment, above, re.I | re.M):
            return name
        is_named = format.file_name and re.fullmatch(format.file_name, table.file_name, re.I)
        if by_order and is_named and not has_points:
            return name
    if not header and table.cells.shape[1] < 3:
        raise InputError("is not a table of times and positions.")
    if not header:
        raise InputError(
            f"has no header, so its {table.cells.shape[1]} columns could be in any order. Name "
            "them, as in --columns t,id,x,y, or give --format (obsmat, juelich or mot)."
        )
    # With an id column, x1, y1, x2, y2 are the corners of a box rather than two individuals.
    is_numbered = any(re.fullmatch(_NUMBERED, name) for name in [*keys, *chosen])
    has_id = "id" in _find_roles(header, FORMATS["plain"], chosen)
    return "wide" if is_numbered and not has_points and not has_id else "plain"


def _apply_columns(
    table: Table, columns: Columns | None
) -> tuple[list[str], dict[str, int | None]]:
    """The header to go by, and the columns that the user chose for roles."""
    if isinstance(columns, str):
        items = [item.strip() for item in re.split("[,;]" if "," in columns else r"[;\s]", columns)]
        pairs = [item.partition("=") for item in items if item]
        if len({sign for _, sign, _ in pairs}) > 1:
            raise InputError("--columns takes either t,id,x,y or id=NAME,x=NAME, not a mixture.")
        columns = {role: name for role, _, name in pairs} if "=" in columns else items
    if not columns:
        return table.header, {}
    width = table.cells.shape[1]
    if not isinstance(columns, Mapping):
        names = ["" if name in ("_", "-") else name for name in columns]
        if {key(name) for name in names if name} <= {key(name) for name in table.header}:
            return list(table.header), {}  # the header knows their order
        if len(names) > width:
            raise InputError(f"has {width} columns, but --columns names {len(names)}.")
        return names, {}
    header = table.header or [f"column {n + 1}" for n in range(width)]
    chosen: dict[str, int | None] = {}
    for given, name in columns.items():
        role = next((r for r, keys in ROLES.items() if key(given) in keys.split()), given.strip())
        if role not in ROLES and not re.fullmatch(_NUMBERED, role):
            raise InputError(f"--columns has no role {given!r}. Choose from {', '.join(ROLES)}.")
        name = str(name).strip()
        column = _find(header, name) if name else None
        if column is None and name.isdecimal() and 1 <= int(name) <= width:
            column = int(name) - 1
        if column is None and name:
            raise InputError(f"has no column {name!r}. It has {some(header)}.")
        chosen[role] = column
    taken = [column for column in chosen.values() if column is not None]
    if len(set(taken)) < len(taken):
        raise InputError("--columns gives one column two roles.")
    return header, chosen


def _find(header: list[str], name: str) -> int | None:
    exact = [n for n, other in enumerate(header) if other.casefold() == name.casefold()]
    return next(
        iter(exact or [n for n, other in enumerate(header) if key(other) == key(name)]), None
    )


def _find_roles(header: list[str], format: Format, chosen: dict[str, int | None]) -> dict[str, int]:
    keys = ["" if n in chosen.values() else key(name) for n, name in enumerate(header)]
    roles = {}
    for role, usual in {**ROLES, **format.roles}.items():
        name = next((name for name in usual.split() if name in keys), None)
        matches = [n for n, other in enumerate(keys) if other == name]
        if role not in chosen and role in "xy" and len(matches) > 1:
            # R writes its row numbers as a column `X`.
            matches = [n for n in matches if header[n] == role] or matches
            if len(matches) > 1:
                raise InputError(
                    f"has several {role} columns ({some([header[n] for n in matches])}). "
                    f"Choose by name or number, as in --columns {role}={matches[0] + 1}."
                )
        if (column := chosen.get(role, next(iter(matches), None))) is not None:
            roles[role] = column
    return roles


def _find_points(header: list[str], format: Format, chosen: dict[str, int | None]) -> list[Point]:
    names = {role: n for role, n in chosen.items() if role not in ROLES and n is not None}
    patterns = (_NUMBERED,) if names else format.points
    columns = list(names.items()) or [(name, n) for n, name in enumerate(header)]
    for pattern in patterns:
        found: dict[tuple[str | None, ...], dict[str, int]] = {}
        for name, column in columns:
            if match := re.fullmatch(pattern, _UNIT.sub("", name), re.I) or re.fullmatch(
                pattern, name, re.I
            ):
                whose = tuple(match.groupdict().get(group) for group in ("id", "pair", "part"))
                axis = match["axis"].lower()
                found.setdefault(whose, {})[axis if axis in "xy" else "confidence"] = column
        points = [Point(*whose, axes) for whose, axes in found.items() if {"x", "y"} <= set(axes)]  # type: ignore
        if points:
            return points
    return []


def _refuse_degrees(names: list[str]) -> None:
    if degrees := [name for name in names if _DEGREES.fullmatch(key(name))]:
        raise InputError(
            f"holds longitude and latitude ({some(degrees[:2])}), which are angles, not lengths. "
            "Project them to metres first, for example to UTM."
        )
