"""A groups file: the ids of one group on each line, with or without a header."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.cells import label, value
from trajorg_analysis.readers.files import read_lines
from trajorg_analysis.readers.formats import key
from trajorg_analysis.readers.text import split

GivenGroups = str | Path | Iterable[Iterable[Any]]

_WORD = re.compile(r"[^\s,;\[\](){}'\"]+")
_NAME_COLUMN = re.compile(r"(pair|group|dyad|couple|team|party)(id|name|number|no|nr)?")
_MEMBER_COLUMN = re.compile(
    r"(first|second|third)?((id|member|partner|person|ped|pedestrian|individual|animal|agent"
    r"|track|particle|subject|visitor|fish)s?)?(ids?)?(\d+|[abc])?(id)?"
)


@dataclass
class ListedGroup:
    ids: list[str]
    name: str | None = None
    columns: dict[str, Any] = field(default_factory=dict)


def read_groups(source: GivenGroups, ids: Collection[str]) -> list[ListedGroup]:
    """`ids` are the recording's, which tell a title or a header from a group."""
    spelling = {id.casefold(): id for id in ids} | {id: id for id in ids}

    def resolve(cells: Iterable[Any]) -> list[str]:
        found = filter(None, map(label, cells))
        return [spelling.get(id) or spelling.get(id.casefold(), id) for id in found]

    def members(cells: Iterable[str]) -> list[str]:
        """A cell is one id if the recording has it, and else perhaps a list of them."""
        return [
            id
            for cell in cells
            for id in resolve([cell] if set(resolve([cell])) & known else _WORD.findall(cell))
        ]

    known = set(ids)
    if not isinstance(source, str | Path):
        return [ListedGroup(resolve(group)) for group in source]
    groups: dict[str | int, ListedGroup] = {}
    header: list[str] = []
    roles: list[str] = []
    has_begun = False
    for number, (name, cells, separator) in enumerate(_rows(Path(source))):
        if (
            not has_begun
            and not known & set(resolve(cells))
            and (found := _roles(cells, separator))
        ):
            header, roles, groups = cells, found, {}
            continue
        row = list(zip(header, roles, cells, strict=False))
        name = next((label(cell) for _, role, cell in row if role == "name"), name)
        # A named group may have a row for each member.
        group = groups.setdefault(name or number, ListedGroup([], name))
        group.ids += members([cell for _, role, cell in row if role == "member"])
        group.ids += members(cells[len(header) :])
        for title, role, cell in row:
            if title and role == "other" and (text := label(cell)):
                group.columns[title] = value(text)
        has_begun |= bool(group.ids) and known.issuperset(group.ids)
    return [group for group in groups.values() if group.ids]


def _rows(path: Path) -> Iterator[tuple[str | None, list[str], str]]:
    """Each line's label, as in `Pair 1: 4 5`, its cells and its separator."""
    try:
        lines = read_lines(path)
    except InputError as error:
        raise InputError(f"the groups file {path} {error}") from None
    for line, separator in lines:
        line = re.sub(r"\s#\s.*", "", line)
        named = re.fullmatch(r"\s*((?:pair|group) ?\w+):(.*)", line, re.IGNORECASE)
        name, line = named.groups() if named else (None, line)
        yield name, split(line, separator), separator


def _roles(cells: list[str], separator: str) -> list[str] | None:
    """For a header, whether each column holds the group's name, a member, or something other."""
    keys = [key(cell) for cell in cells]
    is_title = separator == " " and any(k.endswith("s") or k.isdecimal() for k in keys)
    if len(cells) < 2 or is_title:
        return None
    roles = [
        "name"
        if _NAME_COLUMN.fullmatch(k)
        else "member"
        if re.search("[a-z]", k) and _MEMBER_COLUMN.fullmatch(k)
        else "other"
        for k in keys
    ]
    if "member" in roles:
        return roles
    if "name" not in roles or separator == " ":
        return None
    return [
        "member" if k and role == "other" else role for k, role in zip(keys, roles, strict=True)
    ]
