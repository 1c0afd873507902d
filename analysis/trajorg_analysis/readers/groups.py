"""A groups file: the ids of one group on each line, with or without a header."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.cells import label, value
from trajorg_analysis.readers.formats import key
from trajorg_analysis.readers.table import as_utf8, read_bytes, split

Groups = str | Path | Iterable[Iterable[Any]]

_NAME_COLUMN = re.compile(r"(pair|group|dyad)(id|name|number|no|nr)?")
_MEMBER_COLUMN = re.compile(
    r"(first|second|third)?((id|member|partner|person|ped|pedestrian|individual|animal|agent"
    r"|track|particle|subject|visitor|fish)s?)?(ids?)?(\d+|[abc])?(id)?"
)


@dataclass
class Group:
    ids: list[str]
    name: str | None = None
    columns: dict[str, Any] = field(default_factory=dict)


def read_groups(source: Groups, ids: Collection[str]) -> list[Group]:
    """`ids` are the recording's, which tell a title or a header from a group."""
    spelling = {id.casefold(): id for id in ids} | {id: id for id in ids}

    def resolve(cells: Iterable[Any]) -> list[str]:
        found = (label(cell) for cell in cells)
        return [spelling.get(id) or spelling.get(id.casefold(), id) for id in found if id]

    def members(cells: Iterable[str]) -> list[str]:
        words = (
            [c]
            if (label(c) or "").casefold() in spelling
            else re.findall(r"[^\s,;\[\](){}'\"]+", c)
            for c in cells
        )
        return resolve(word for each in words for word in each)

    if not isinstance(source, str | Path):
        return [Group(resolve(group)) for group in source]
    try:
        lines = as_utf8(read_bytes(Path(source))).decode().splitlines()
    except InputError as error:
        raise InputError(f"the groups file {source} {error}") from None
    groups: dict[str | int, Group] = {}
    header: list[str] = []
    has_begun = False
    for number, line in enumerate(lines):
        line = re.sub(r"(^|\s)#\s.*|^#\D.*|^```.*|^sep=.*", "", line)
        separator = next((mark for mark in "\t;," if mark in line), " ")
        cells = split(line, separator)
        if not has_begun and not any(id in spelling for id in members(cells)):
            if any(_is_member_column(cell) for cell in cells) and len(cells) > 1:
                header, groups = cells, {}
                continue
        elif not has_begun:
            has_begun = len(header) <= len(cells) or sum(i in spelling for i in members(cells)) > 1
        if not header:
            groups[number] = Group(members(cells))
            continue
        row = list(zip(header, cells, strict=False))
        name = next((label(c) for h, c in row if _NAME_COLUMN.fullmatch(key(h))), None)
        group = groups.setdefault(name or number, Group([], name))  # perhaps a row per member
        group.ids += members([c for h, c in row if _is_member_column(h)] + cells[len(header) :])
        for title, cell in row:
            if (
                title
                and cell
                and not (_is_member_column(title) or _NAME_COLUMN.fullmatch(key(title)))
            ):
                group.columns[title] = value(label(cell) or cell)
    return [group for group in groups.values() if group.ids]


def _is_member_column(title: str) -> bool:
    return bool(re.search("[a-z]", key(title)) and _MEMBER_COLUMN.fullmatch(key(title)))
