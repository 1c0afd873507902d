"""What a page is made of. The macros of `blocks.html` render each by the name of its class."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from markupsafe import Markup

LONG_TABLE = 12  # rows; a longer one is folded


@dataclass(frozen=True)
class Claim:
    """A plain sentence, and the statistics that support it."""

    sentence: str
    support: str = ""
    section: str = ""  # the name of the section that has its evidence
    items: tuple[str, ...] = ()  # lines below it in the terminal, where the page has cards


@dataclass(frozen=True)
class Answer:
    claims: list[Claim]  # the first is the headline


@dataclass(frozen=True)
class Cautions:
    claims: list[Claim]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""  # "aside" or "methods"


@dataclass(frozen=True)
class Picture:
    svg: Markup
    width: float  # in points
    caption: str
    file: str  # relative to the report
    numbers: str  # the file that holds them
    axes: dict[str, Any] | None = None  # of a scatter: where the script finds its points


@dataclass(frozen=True)
class Pictures:
    pictures: list[Picture]
    small: bool = False


@dataclass(frozen=True)
class Card:
    title: str
    text: str
    aside: str
    pictures: list[Picture]
    colour: str = ""


@dataclass(frozen=True)
class Cards:
    cards: list[Card]


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    file: str = ""  # that holds all of it
    limit: int = 1000  # rows that are shown


@dataclass(frozen=True)
class Facts:
    facts: dict[str, Any]


@dataclass(frozen=True)
class Terms:
    terms: dict[str, str]


@dataclass(frozen=True)
class Sketches:
    sketches: list[tuple[str, Markup]]  # each sample's name and picture


@dataclass(frozen=True)
class Explorer:
    """The scatters and the table of all samples, which the script brings to life."""

    pictures: list[Picture]
    table: Table
    data: dict[str, Any]


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: list[Block]


Block = (Claim | Answer | Cautions | Heading | Text | Pictures | Cards | Table | Facts | Terms) | (
    Sketches | Explorer | Folded
)


@dataclass(frozen=True)
class Section:
    name: str  # for links
    title: str
    blocks: list[Block] = field(default_factory=list)  # without any, the section is left out


def folded_if_long(title: str, table: Table) -> Block:
    return Folded(title, [table]) if len(table.frame) > LONG_TABLE else table
