"""Keep Python's garbage collector from slowing a start. Light to import.

Importing torch or MLflow makes millions of objects that stay, and looking through them for garbage
takes up to half of the import's time.
"""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """For the rest of this process, which should be trajorg's own and not a user's."""
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)  # or else Python looks through everything once more


@contextmanager
def no_collecting() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def long_import() -> Iterator[None]:
    """What the block imports goes straight among the old objects, which are seldom looked at."""
    modules = len(sys.modules)
    with no_collecting():
        yield
        # This also puts off the next full collection, so it must not happen at every call.
        if len(sys.modules) > modules:
            gc.freeze()
            gc.unfreeze()
