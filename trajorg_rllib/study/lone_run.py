"""Make a study's only run in a process of its own. Light to import.

There is nothing for Tune to share out, and starting Ray takes longer than a short run. The
algorithm is RLlib's all the same. While the process imports torch, the driver opens MLflow.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import IO

from trajorg_analysis.garbage import collect_seldom, long_import
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.ray_session import without_ray
from trajorg_rllib.study.system import System, find_system
from trajorg_rllib.study.task import RETRIES, RunStatus, Task, died_too_often


def is_lone(runs: list[Run], system: System, address: str | None) -> bool:
    has_ray = address or ("ray" in sys.modules and sys.modules["ray"].is_initialized())
    return len(runs) == 1 and runs[0].cores == 1 and not system.quick and not has_ray


class LoneWorker:
    """Call `start`, iterate over it for the run's statuses, and close it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def warm_up(self, run: Run) -> None:
        """Begin to import what the run needs, before it is certain that it will be made."""
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": search_path, "OMP_NUM_THREADS": "1"},
        )
        _send(run, self._process.stdin)

    def start(self, task: Task) -> None:
        if self._process is None:
            self.warm_up(task.run)
        assert self._process is not None
        self.task = task
        _send(task, self._process.stdin)

    def __iter__(self) -> Iterator[RunStatus]:
        for retry in range(RETRIES + 1):
            if retry:
                self.close()
                self.start(self.task)
            assert self._process is not None
            for status in _received(self._process.stdout):
                yield status
                if status.ended:
                    return
            exit_status = self._process.wait()
        yield died_too_often(f"Its last exit status was {exit_status}.")

    def close(self) -> None:
        if self._process is not None:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
            self._process = None


def _send(message: Run | Task | RunStatus, pipe: IO[bytes] | None) -> None:
    assert pipe is not None
    with suppress(BrokenPipeError):  # a death shows when we read
        pickle.dump(message, pipe)
        pipe.flush()


def _received(pipe: IO[bytes] | None) -> Iterator[RunStatus]:
    assert pipe is not None
    with suppress(EOFError, pickle.UnpicklingError):  # the process has died
        while True:
            yield pickle.load(pipe)


def _work() -> None:
    collect_seldom()
    with long_import():
        from trajorg_rllib.study.executor import RunExecutor

    # What the run prints must not get among the statuses.
    to_driver = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with without_ray():
        _import_for(pickle.load(sys.stdin.buffer))
        executor = RunExecutor(pickle.load(sys.stdin.buffer), Contents())
        threading.Thread(target=_end_with_the_driver, daemon=True).start()
        status = RunStatus()
        while not status.ended:
            status = executor.step()
            _send(status, to_driver)


@long_import()
def _import_for(run: Run) -> None:
    with suppress(Exception):  # the run itself will meet it again, and report it
        system = find_system(run.system)
        job = system.start(system.settings.model_validate(run.settings), run.seed, run.name)
        if getattr(job, "planned_episodes", 0):  # or else it trains nothing, and needs no torch
            import_module("trajorg_rllib.algorithms.base")


def _end_with_the_driver() -> None:
    os.read(sys.stdin.fileno(), 1)  # it returns when the pipe closes, however the driver ends
    os._exit(1)


if __name__ == "__main__":
    _work()
