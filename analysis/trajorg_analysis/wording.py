"""Small parts of sentences."""

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """As in "1 run" and "2 runs"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last
