"""Pass the runs' reports on to MLflow from a thread, and outlast the store's outages."""

import time
from concurrent.futures import ThreadPoolExecutor

from trajorg_rllib.study.attempt import Report
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.record import Record
from trajorg_rllib.study.storage import Storage

RETRY_SECONDS = 3.0
LAST_TRIES = 5  # once all runs have ended


class Scribe:
    """A finished run's result stays in the storage until MLflow has all of it."""

    def __init__(self, record: Record, storage: Storage) -> None:
        self.record, self.storage = record, storage
        self.waiting: dict[str, tuple[Run, Report]] = {}  # each run's newest unrecorded report
        self.trouble: Exception | None = None
        self._next_try = 0.0
        self._thread = ThreadPoolExecutor(1)  # so that Tune never waits for the store

    def take(self, run: Run, report: Report) -> None:
        self._thread.submit(self._take, run, report)

    def flush(self) -> None:
        """Wait for the store. What it still refuses is left in `waiting`, and why in `trouble`."""
        self._thread.shutdown()
        for _ in range(LAST_TRIES):
            if self.waiting:
                time.sleep(max(0, self._next_try - time.monotonic()))
                self._write()

    def abandon(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _take(self, run: Run, report: Report) -> None:
        self.waiting[run.name] = run, report
        if time.monotonic() >= self._next_try:
            self._write()

    def _write(self) -> None:
        try:
            if self.trouble:
                self.record.refresh()
                self.trouble = None
            for name, (run, report) in list(self.waiting.items()):
                # Last in line, so that one which the store always refuses blocks no other.
                self.waiting[name] = self.waiting.pop(name)
                self._write_one(run, report)
                del self.waiting[name]
        except Exception as error:
            self.trouble, self._next_try = error, time.monotonic() + RETRY_SECONDS

    def _write_one(self, run: Run, report: Report) -> None:
        if run.name in self.record.finished:
            self.storage.forget(run.name)
        elif report.error is not None:
            self.record.fail(run, report.error)
        elif not report.finished:
            self.record.log_curves(run, report.curves)
        elif (result := self.storage.result(run.name)) is None:
            raise OSError(f"the result of {run.name} in {self.storage.location} is unreadable")
        else:
            self.record.finish(run, result)
            self.storage.forget(run.name)
