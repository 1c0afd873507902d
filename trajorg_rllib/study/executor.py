"""Carry one run from its last checkpoint to its stored result. Needs no Ray."""

import platform
import time
from functools import cache
from importlib.metadata import version
from typing import Any

from trajorg_analysis.plugins import with_file_and_line
from trajorg_analysis.studies.record_format import VERSION_TAG_PREFIX
from trajorg_rllib.study.contents import Contents, exact_version
from trajorg_rllib.study.results import stored_outcome
from trajorg_rllib.study.stopping import is_disk_full
from trajorg_rllib.study.storage import Storage
from trajorg_rllib.study.system import Job, find_system
from trajorg_rllib.study.task import RunStatus, Task

PACKAGES = ("ray", "torch", "numba", "numpy", "mlflow")
FORMAT_1_VERSION = "0.1.0"  # its checkpoints do not say who made them


class RunExecutor:
    def __init__(self, task: Task, seen_here: Contents) -> None:
        """`seen_here` serves the whole process, which imports a plug-in only once."""
        self.task, self.run, self.seen_here = task, task.run, seen_here
        self.storage = Storage(task.storage)
        self.job: Job | None = None
        self.checkpoints, self.train_seconds = 0, 0.0
        self.versions = [exact_version()]  # those that have trained this run, in order

    def step(self, passed_on: tuple[type[Exception], ...] = ()) -> RunStatus:
        """Work until the next checkpoint. Any error but those `passed_on` ends this run alone."""
        try:
            status = self._step()
        except passed_on:
            raise
        except Exception as error:
            if is_disk_full(error):
                status = RunStatus(disk_full=True)
            else:
                status = RunStatus(error=with_file_and_line(error))
        if status.ended:
            self.close()
        return status

    def close(self) -> None:
        if self.job is not None:
            self.job.close()
            self.job = None

    def _step(self) -> RunStatus:
        job = self.job or self._resume()
        seconds = 0.0
        while job.progress < 1:
            start = time.monotonic()
            job.advance()
            seconds += time.monotonic() - start
            if seconds >= self.task.checkpoint_seconds:
                break
        self.train_seconds += seconds
        if job.progress < 1:
            self._save_checkpoint(job)
            return RunStatus(job.progress, job.curves())
        result = stored_outcome(self.run, job.finish(), job.curves(), self.train_seconds)
        result["contents"] = self.task.contents
        result["tags"] |= _package_versions()
        result["tags"][VERSION_TAG_PREFIX + "trajorg"] = " then ".join(self.versions)
        self.storage.save_result(self.run.name, result)
        return RunStatus(1.0, finished=True)

    def _save_checkpoint(self, job: Job) -> None:
        state = {
            "job": job.get_state(),
            "train_seconds": self.train_seconds,
            "contents": self.task.contents,
            "versions": self.versions,
        }
        try:
            self.storage.save_checkpoint(self.run.name, self.checkpoints + 1, state)
            self.checkpoints += 1
        except OSError as error:  # through a bucket's outage, train on and try the same slot again
            if is_disk_full(error):
                raise

    def _resume(self) -> Job:
        if not self.storage.is_visible():
            raise OSError(
                f"the node {platform.node()} cannot see {self.storage.name};"
                " give --storage a folder or bucket that all nodes share"
            )
        self._check_contents()
        system = find_system(self.run.system)
        settings = system.settings.model_validate(self.run.settings)
        job = self.job = system.start(settings, self.run.seed, self.run.name)
        self.checkpoints, state = self.storage.last_checkpoint(self.run.name)
        if state is not None and is_from(state, self.task.contents):
            job.set_state(state["job"])
            self.train_seconds = state["train_seconds"]
            earlier = state.get("versions", [FORMAT_1_VERSION])
            self.versions = list(dict.fromkeys([*earlier, *self.versions]))
        return job

    def _check_contents(self) -> None:
        for key, digest in self.seen_here.of(self.run).items():
            if digest != self.task.contents.get(key):
                raise RuntimeError(
                    f"what {key} names is not the same on {platform.node()} as when the command"
                    " began: it has been changed, or this node has another version of it"
                )


def is_from(saved: dict[str, Any], contents: dict[str, str]) -> bool:
    """Whether a checkpoint or a result was made with these plug-ins and weights."""
    return saved.get("contents", contents) == contents


@cache
def _package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}
    return {VERSION_TAG_PREFIX + name: value for name, value in versions.items()}
