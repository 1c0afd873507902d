"""Lists as they stand in notes and messages."""

from collections.abc import Iterator
from contextlib import contextmanager

from trajorg_analysis.errors import InputError


def some(names: list[str], limit: int = 12) -> str:
    return ", ".join(names[:limit]) + (", ..." if len(names) > limit else "")


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the name of a file or row before the message of an error that arises within."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
