"""Small parts of sentences."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """As in "1 run" and "2 runs"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def some_of(items: Sequence[object], limit: int = 5) -> str:
    """As in "a, b and 3 more"."""
    if len(items) <= limit:
        return listed(items)
    return listed([*items[: limit - 1], f"{len(items) - limit + 1:,} more"])


def some(names: Sequence[str], limit: int = 12, separator: str = ", ") -> str:
    """Names that a user may copy, as in "a, b, ..."."""
    return separator.join([*names[:limit], "..."] if len(names) > limit else names)


def some_runs(names: Sequence[str]) -> str:
    """The same for runs' names, which are long and hold commas."""
    return some(names, 4, "  ")
