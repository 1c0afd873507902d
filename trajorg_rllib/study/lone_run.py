"""Make a study's only run in a process of its own.

There is nothing for Tune to share out, and starting Ray takes longer than a short run. The
algorithm is RLlib's all the same. While the process imports torch, the driver opens MLflow.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.executor import (
    GC_THRESHOLDS,
    RETRIES,
    RunExecutor,
    RunStatus,
    Task,
    died_too_often,
)
from trajorg_rllib.study.ray_session import without_ray


class LoneRun:
    """Starts at once. Iterate over it for the run's statuses, and close it."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._start()

    def __iter__(self) -> Iterator[RunStatus]:
        for retry in range(RETRIES + 1):
            if retry:
                self.close()
                self._start()
            for status in _received(self.process.stdout):
                yield status
                if status.ended:
                    return
            exit_status = self.process.wait()
        yield died_too_often(f"Its last exit status was {exit_status}.")

    def close(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()

    def _start(self) -> None:
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": search_path, "OMP_NUM_THREADS": "1"},
        )
        with suppress(BrokenPipeError):
            _send(self.task, self.process.stdin)


def _send(message: Task | RunStatus, pipe: IO[bytes] | None) -> None:
    assert pipe is not None
    pickle.dump(message, pipe)
    pipe.flush()


def _received(pipe: IO[bytes] | None) -> Iterator[RunStatus]:
    assert pipe is not None
    with suppress(EOFError, pickle.UnpicklingError):  # the process has died
        while True:
            yield pickle.load(pipe)


def _work() -> None:
    gc.set_threshold(*GC_THRESHOLDS)
    # What the run prints must not get among the statuses.
    to_driver = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    task = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_driver, daemon=True).start()
    with without_ray():
        executor = RunExecutor(task, Contents())
        status = RunStatus()
        while not status.ended:
            status = executor.step()
            _send(status, to_driver)


def _end_with_the_driver() -> None:
    os.read(sys.stdin.fileno(), 1)  # it returns when the pipe closes, however the driver ends
    os._exit(1)


if __name__ == "__main__":
    _work()
