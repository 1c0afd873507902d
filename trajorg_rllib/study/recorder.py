"""Pass the runs' statuses on to MLflow from a thread, and outlast the store's outages."""

import time
from concurrent.futures import ThreadPoolExecutor

from trajorg_rllib.study.config import Run
from trajorg_rllib.study.record import Record
from trajorg_rllib.study.stopping import is_disk_full
from trajorg_rllib.study.storage import Storage
from trajorg_rllib.study.task import RunStatus

RETRY_SECONDS = 3.0
LAST_TRIES = 5  # once all runs have ended


class BackgroundRecorder:
    """A finished run's result stays in the storage until MLflow has all of it."""

    def __init__(self, record: Record, storage: Storage) -> None:
        self.record, self.storage = record, storage
        self.unrecorded: dict[str, tuple[Run, RunStatus]] = {}  # each run's newest status
        self.error: Exception | None = None  # why they are unrecorded
        self._next_try = 0.0
        self._thread = ThreadPoolExecutor(1)  # so that Tune never waits for the store

    def submit(self, run: Run, status: RunStatus) -> None:
        self._raise_if_disk_full()
        self._thread.submit(self._add, run, status)

    def flush(self) -> None:
        """Wait for the store. What it still refuses is left in `unrecorded`."""
        self._thread.submit(lambda: None).result()
        for _ in range(LAST_TRIES):
            self._raise_if_disk_full()
            if self.unrecorded:
                time.sleep(max(0, self._next_try - time.monotonic()))
                self._write_all()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _raise_if_disk_full(self) -> None:
        if (error := self.error) and is_disk_full(error):
            raise error

    def _add(self, run: Run, status: RunStatus) -> None:
        self.unrecorded[run.name] = run, status
        if time.monotonic() >= self._next_try:
            self._write_all()

    def _write_all(self) -> None:
        try:
            if self.error:
                self.record.refresh()
            for name, (run, status) in list(self.unrecorded.items()):
                # Last in line, so that one which the store always refuses blocks no other.
                self.unrecorded[name] = self.unrecorded.pop(name)
                self._write(run, status)
                del self.unrecorded[name]
            self.error = None
        except Exception as error:
            self.error, self._next_try = error, time.monotonic() + RETRY_SECONDS

    def _write(self, run: Run, status: RunStatus) -> None:
        if run.name in self.record.finished:
            self.storage.forget(run.name)
        elif status.error is not None:
            self.record.fail(run, status.error)
        elif not status.finished:
            self.record.log_curves(run, status.curves)
        elif (result := self.storage.result(run.name)) is None:
            raise OSError(f"the result of {run.name} in {self.storage.name} is unreadable")
        else:
            self.record.finish(run, result)
            self.storage.forget(run.name)
