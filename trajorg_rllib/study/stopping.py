"""What stops a whole study at once: a signal, or a full disk."""

import errno
import os
import signal
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

NO_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
# Slurm ends a job with the first. The second comes when the terminal closes; Windows lacks it.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
AGAIN_SECONDS = 0.05


@contextmanager
def signals_as_ctrl_c() -> Iterator[None]:
    """So that the block cleans up. A signal that is ignored (by nohup) or handled stays so."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [s for s in STOP_SIGNALS if in_main_thread and signal.getsignal(s) == signal.SIG_DFL]
    usual_hook, received = sys.unraisablehook, int(signal.SIGINT)

    def answer_with(handler: Any) -> None:
        for number in taken:
            signal.signal(number, handler)

    def interrupt(number: int, _: Any) -> None:
        nonlocal received
        received = number
        answer_with(lambda *_: None)  # a second one must not cut the cleaning short
        raise KeyboardInterrupt

    def send_again(dropped: Any) -> None:
        """Python drops what is raised in a `__del__` or a callback, and imports run many."""
        if not isinstance(dropped.exc_value, KeyboardInterrupt):
            usual_hook(dropped)
            return
        answer_with(interrupt)
        threading.Timer(AGAIN_SECONDS, os.kill, [os.getpid(), received]).start()

    answer_with(interrupt)
    if taken:
        sys.unraisablehook = send_again
    try:
        yield
    finally:
        answer_with(signal.SIG_DFL)
        if taken:
            sys.unraisablehook = usual_hook


def is_disk_full(error: BaseException | None) -> bool:
    """Whether a lack of space or quota is the error, or is behind it."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in NO_SPACE:
            return True
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            return True
        error = error.__cause__ or error.__context__
    return False
