"""Carry one run from its last checkpoint to its stored result. Needs no Ray."""

import platform
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

from trajorg_analysis.studies import record_format
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.results import describe_error, final_result
from trajorg_rllib.study.storage import Storage
from trajorg_rllib.study.system import Job, find_system

PACKAGES = ("trajorg", "ray", "torch", "numba", "numpy", "mlflow")


@dataclass(frozen=True)
class Report:
    """Where a run stands."""

    progress: float = 0.0
    curves: list[dict[str, float]] = field(default_factory=list)
    finished: bool = False  # its result is in the storage
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.finished or self.error is not None


class Attempt:
    def __init__(self, run: Run, storage: Storage, checkpoint_seconds: float) -> None:
        self.run, self.storage, self.checkpoint_seconds = run, storage, checkpoint_seconds
        self.job: Job | None = None
        self.checkpoints, self.train_seconds = 0, 0.0

    def step(self, passed_on: tuple[type[Exception], ...] = ()) -> Report:
        """Work until the next checkpoint. Any error but those `passed_on` ends this run alone."""
        try:
            return self._step()
        except passed_on:
            raise
        except Exception as error:
            return Report(error=describe_error(error))

    def close(self) -> None:
        if self.job is not None:
            self.job.close()
            self.job = None

    def _step(self) -> Report:
        job = self.job = self.job or self._resume()
        start = time.monotonic()
        while job.progress < 1:
            job.advance()
            if time.monotonic() - start >= self.checkpoint_seconds:
                break
        self.train_seconds += time.monotonic() - start
        if job.progress >= 1:
            result = final_result(self.run, job, self.train_seconds)
            result["tags"] |= _versions()
            self.storage.save_result(self.run.name, result)
            return Report(1.0, finished=True)
        state = {"job": job.get_state(), "train_seconds": self.train_seconds}
        with suppress(OSError):  # a full disk: train on, and try the same slot next time
            self.storage.save_checkpoint(self.run.name, self.checkpoints + 1, state)
            self.checkpoints += 1
        return Report(job.progress, job.curves())

    def _resume(self) -> Job:
        if not self.storage.is_visible():
            raise OSError(
                f"the node {platform.node()} cannot see {self.storage.location};"
                " give --storage a folder or bucket that all nodes share"
            )
        system = find_system(self.run.system)
        job = system.start(system.settings.model_validate(self.run.settings), self.run.seed)
        self.checkpoints, state = self.storage.last_checkpoint(self.run.name)
        if state is not None:
            job.set_state(state["job"])
            self.train_seconds = state["train_seconds"]
        return job


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}
    return {record_format.VERSION_TAG_PREFIX + name: value for name, value in versions.items()}
