"""Make runs as Tune trials, on the cores of a Ray session."""

import logging
import os
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from unittest.mock import patch

import ray
from ray import tune

from trajorg_rllib.study.attempt import Attempt, Report
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.storage import Storage

RETRIES = 8  # of a trial whose process or node died; it goes on from its last checkpoint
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
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        cores = config["run"].cores
        share = min(1, int(100 * config["most_cores"] / cores) / 100)
        return tune.PlacementGroupFactory([{"CPU": share}] * cores)

    def _setup_logdir(self) -> None:
        self._logdir = gettempdir()  # Tune would make a folder per trial and work in it

    def setup(self, config: dict[str, Any]) -> None:
        self.attempt = Attempt(
            config["run"], Storage(config["storage"]), config["checkpoint_seconds"]
        )

    def step(self) -> dict[str, Any]:
        # If a remote runner's node died, Tune is to restart the trial.
        report = self.attempt.step(passed_on=(ray.exceptions.RayActorError,))
        if report.ended:
            self.attempt.close()
        return {"report": report, "done": report.ended}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self.attempt.close()
        self.setup(new_config)
        return True

    def cleanup(self) -> None:
        self.attempt.close()


class _Relay(tune.Callback):
    def __init__(self, on_report: Callable[[Run, Report], None]) -> None:
        self.on_report = on_report

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles its callbacks, to restore an experiment; we never do

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **_: Any) -> None:
        if report := result.pop("report", None):  # or Tune would keep it to the end
            self.on_report(trial.config["run"], report)

    def on_trial_error(self, *, trial: Any, **_: Any) -> None:
        traceback = str(trial.get_pickled_error() or trial.get_error() or "").strip()
        cause = traceback.rpartition("\n")[2]
        error = f"its process died {RETRIES + 1} times. {cause}"
        self.on_report(trial.config["run"], Report(error=error))


def sweep(
    runs: Sequence[Run],
    storage: Storage,
    checkpoint_seconds: float,
    on_report: Callable[[Run, Report], None],
    local: bool,
) -> None:
    """Returns when every run has ended. A cluster that is not `local` may grow to fit a trial."""
    space = {
        "run": tune.grid_search(runs),
        "storage": storage.location,
        "checkpoint_seconds": checkpoint_seconds,
        "most_cores": ray.cluster_resources()["CPU"] if local else max(run.cores for run in runs),
    }
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with patch.dict(os.environ, TUNE_ENVIRONMENT), TemporaryDirectory(prefix="trajorg-") as scratch:
        tune.Tuner(
            Trial,
            param_space=space,
            tune_config=tune.TuneConfig(
                reuse_actors=True, trial_dirname_creator=lambda trial: trial.trial_id
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                callbacks=[_Relay(on_report)],
                failure_config=tune.FailureConfig(max_failures=RETRIES),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()
