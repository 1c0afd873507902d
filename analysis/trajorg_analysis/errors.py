"""The error that the command line shows as a plain message, with exit status 2."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause in a line or two."""


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the name of a file or row before the message of an error that arises within."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
