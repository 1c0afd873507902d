"""Make runs as Tune trials, on the cores of a Ray session."""

import gc
import logging
import os
from collections import Counter, deque
from collections.abc import Sequence
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from unittest.mock import patch

import ray
from ray import tune

from trajorg_analysis.garbage import collect_seldom
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.executor import RunExecutor
from trajorg_rllib.study.task import (
    RETRIES,
    OnStatus,
    RunStatus,
    Task,
    died_too_often,
)

WAITING_ON_A_CLUSTER = 200  # trials, for which its autoscaler asks for nodes in one step
# The study keeps its own record and checkpoints, so Tune's are so much idle work.
TUNE_ENVIRONMENT = {
    "RAY_AIR_NEW_OUTPUT": "0",  # the new output prints even at verbose=0
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # its handler waits for the trials, then carries on
    "TUNE_WARN_EXCESSIVE_EXPERIMENT_CHECKPOINT_SYNC_THRESHOLD_S": "0",
}


class Trial(tune.Trainable):
    """One run. Tune reuses the process for the next, which saves importing torch again."""

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory | None:
        if "task" not in config:  # Tune also asks before there is a trial
            return None
        cores = config["task"].run.cores
        share = min(1, int(100 * config["most_cores"] / cores) / 100)
        return tune.PlacementGroupFactory([{"CPU": share}] * cores)

    def _setup_logdir(self) -> None:
        self._logdir = gettempdir()  # Tune would make a folder per trial and work in it

    def setup(self, config: dict[str, Any]) -> None:
        collect_seldom()
        self.executor = RunExecutor(config["task"], Contents())

    def step(self) -> dict[str, Any]:
        # If a remote runner's node died, the run is to start again from its checkpoint.
        status = self.executor.step(passed_on=(ray.exceptions.RayActorError,))
        return {"status": status, "done": status.ended}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self.executor.close()
        gc.collect()  # the last run's buffers are held by cycles
        gc.freeze()  # so that the next collection does not walk torch again
        self.executor = RunExecutor(new_config["task"], self.executor.seen_here)
        return True

    def cleanup(self) -> None:
        self.executor.close()


class _Queue(tune.search.Searcher):
    """Hands Tune the next run when it has room, and again any run whose process died.

    Tune's grid search copies all the runs for each trial, and its own retries miss a process
    that dies between two runs.
    """

    def __init__(self, tasks: Sequence[Task], on_status: OnStatus) -> None:
        super().__init__(metric="done", mode="max")
        self.waiting, self.on_status = deque(tasks), on_status
        self.unended = len(tasks)
        self.deaths: Counter[str] = Counter()
        self.fault: Exception | None = None  # raised by `on_status`, and the end of the sweep

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        if self.waiting:
            return {"task": self.waiting.popleft()}
        return None if self.unended else self.FINISHED

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        pass

    def report(self, task: Task, status: RunStatus) -> None:
        self.unended -= status.ended
        try:
            self.on_status(task.run, status)
        except Exception as error:
            self.fault = self.fault or error

    def retry(self, task: Task, cause: str) -> None:
        self.deaths[task.run.name] += 1
        if self.deaths[task.run.name] > RETRIES:
            self.report(task, died_too_often(cause))
        else:
            self.waiting.appendleft(task)

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles it, to restore an experiment; we never do

    def save(self, checkpoint_path: str) -> None:
        pass


class _Relay(tune.Callback, tune.Stopper):
    """Tells the queue what the trials report, and stops them all after a fault."""

    def __init__(self, queue: _Queue) -> None:
        self.queue = queue

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **_: Any) -> None:
        if status := result.pop("status", None):  # or Tune would keep it to the end
            self.queue.report(trial.config["task"], status)

    def on_trial_error(self, *, trial: Any, **_: Any) -> None:
        traceback = str(trial.get_pickled_error() or trial.get_error() or "").strip()
        self.queue.retry(trial.config["task"], traceback.rpartition("\n")[2])

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.queue.fault is not None


def sweep(tasks: Sequence[Task], on_status: OnStatus, local: bool) -> None:
    """Returns when every run has ended. A cluster that is not `local` may grow to fit a trial."""
    cores = int(ray.cluster_resources().get("CPU", 0))
    most_cores = cores if local else max(task.run.cores for task in tasks)
    waiting = cores if local else max(cores, WAITING_ON_A_CLUSTER)
    environment = {"TUNE_MAX_PENDING_TRIALS_PG": str(waiting)} | os.environ | TUNE_ENVIRONMENT
    queue = _Queue(tasks, on_status)
    relay = _Relay(queue)
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with patch.dict(os.environ, environment), TemporaryDirectory(prefix="trajorg-") as scratch:
        tuner = tune.Tuner(
            Trial,
            param_space={"most_cores": most_cores},
            tune_config=tune.TuneConfig(
                search_alg=queue,
                num_samples=-1,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                callbacks=[relay],
                stop=relay,
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        )
        try:
            tuner.fit()
        except RuntimeError as error:  # Tune cannot go on once Ray has killed a worker for this
            if not isinstance(error.__cause__, ray.exceptions.OutOfMemoryError):
                raise
            raise OSError(
                "the memory has run out, so the study has stopped. To go on with fewer runs at a"
                " time, run the same command again with a lower --cpus."
            ) from error
    if queue.fault:
        raise queue.fault
