"""Make the runs that a study still needs, and see each into MLflow."""

import errno
import math
import os
from contextlib import closing

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.config import Config, Run
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.executor import RunExecutor
from trajorg_rllib.study.folder import StudyFolder
from trajorg_rllib.study.lone_run import LoneWorker, is_lone
from trajorg_rllib.study.plan import Plan
from trajorg_rllib.study.progress import SweepProgress
from trajorg_rllib.study.ray_session import ray_session
from trajorg_rllib.study.record import Record
from trajorg_rllib.study.recorder import BackgroundRecorder
from trajorg_rllib.study.storage import Storage, shown_location, study_location
from trajorg_rllib.study.system import System
from trajorg_rllib.study.task import OnStatus, RunStatus, Task


class Workers:
    """What makes the runs: this process if they are quick, one other for a lone run, or Tune."""

    def __init__(self, system: System, cpus: int | None, address: str | None, lone: LoneWorker):
        self.system, self.cpus, self.address, self.lone = system, cpus, address, lone

    def begin(self, tasks: list[Task]) -> None:
        """A lone run starts at once. Others wait for `work`."""
        self.tasks = tasks
        self.is_lone = is_lone([task.run for task in tasks], self.system, self.address)
        if self.is_lone:
            self.lone.start(tasks[0])
        else:
            self.lone.close()

    def work(self, on_status: OnStatus, contents: Contents) -> None:
        """Returns when every run has ended."""
        if self.is_lone:
            for status in self.lone:
                on_status(self.tasks[0].run, status)
        elif self.system.quick:
            for task in self.tasks:
                on_status(task.run, RunExecutor(task, contents).step())
        elif self.tasks:
            with ray_session(self.cpus, self.address):
                from trajorg_rllib.study.sweep import sweep

                sweep(self.tasks, on_status, local=not self.address)


def tasks_of(plan: Plan, config: Config, storage: Storage, contents: Contents) -> list[Task]:
    seconds = math.inf if config.system.quick else config.values["checkpoint_seconds"]
    return [Task(run, contents.of(run), storage.location, seconds) for run in plan.to_make]


def make_runs(plan: Plan, workers: Workers, record: Record, storage: Storage) -> dict[str, str]:
    """Gives the runs that failed, with their causes."""
    for name in plan.to_discard:
        record.discard(name)
    count = len(plan.finished) + len(plan.to_record) + len(plan.to_make)
    recorder = BackgroundRecorder(record, storage)
    with closing(recorder), SweepProgress(count, len(plan.finished)) as progress:

        def on_status(run: Run, status: RunStatus) -> None:
            if status.disk_full:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), storage.name)
            recorder.submit(run, status)
            progress.show(run, status)

        for run in plan.to_record:
            on_status(run, RunStatus(1.0, finished=True))
        workers.work(on_status, record.contents)
        recorder.flush()
    if recorder.unrecorded:
        waiting = [name for name in recorder.unrecorded if storage.result(name) is not None]
        cause = _cause(recorder.error)
        raise OSError(
            f"MLflow did not take {len(recorder.unrecorded)} of the runs: {cause}\n"
            f"The results of {len(waiting)} are whole in {storage.name}."
            " Run the same command again to record them."
        )
    return progress.failures


def open_storage(folder: StudyFolder, shared: str | None) -> Storage:
    own = str(folder.path / record_format.CHECKPOINT_FOLDER)
    location = study_location(shared, folder.id) if shared else own
    try:
        storage = Storage(location)
        storage.create()
    except (OSError, ValueError) as error:
        shown = shown_location(location)
        cause = _cause(error).replace(location, shown)
        raise InputError(f"cannot keep checkpoints in {shown}: {cause}") from error
    return storage


def _cause(error: Exception | None) -> str:
    return str(error).strip().partition("\n")[0][:300]
