"""One progress display for a whole sweep, with an estimate of the time left."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from trajorg_rllib.study.config import Run
from trajorg_rllib.study.task import RunStatus

LOG_SECONDS = 20.0  # between lines, when standard error is not a terminal


class SweepProgress(Progress):
    def __init__(self, runs: int, finished: int) -> None:
        console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}"),
        )
        super().__init__(
            *columns, console=console, refresh_per_second=2, disable=not console.is_terminal
        )
        self.runs, self.ended = runs, finished
        self.failures: dict[str, str] = {}
        self._under_way: dict[str, float] = {}
        self._first_report: float | None = None
        self._done_at_first = 0.0
        self._last_line = time.monotonic()
        self._task = self.add_task("starting", total=runs, completed=finished)
        console.print(
            f"Runs: {runs}" + (f", of which {finished} finished earlier" if finished else "")
        )

    def show(self, run: Run, status: RunStatus) -> None:
        now = time.monotonic()
        self._under_way.pop(run.name, None)
        if status.error is not None:
            self.failures[run.name] = status.error
            self.console.print(f"{run.name} failed: {status.error}")
        if status.ended:
            self.ended += 1
        else:
            self._under_way[run.name] = status.progress
        done = self.ended + sum(self._under_way.values())
        # Start-up would spoil the rate, so it is taken from the first report on.
        if self._first_report is None:
            self._first_report, self._done_at_first = now, done
        text = f"{self.ended} of {self.runs} runs"
        if self._done_at_first < done < self.runs and now - self._first_report > 3:
            left = (self.runs - done) * (now - self._first_report) / (done - self._done_at_first)
            text += f", about {timedelta(seconds=round(left))} left"
        self.update(self._task, completed=done, description=text)
        if self.disable and (now - self._last_line > LOG_SECONDS or self.ended == self.runs):
            self._last_line = now
            self.console.print(f"{done / self.runs:4.0%}  {text}")
