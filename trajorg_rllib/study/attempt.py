"""Carry one run from its last checkpoint to its stored result. Needs no Ray."""

import io
import json
import math
import platform
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis import record_format
from trajorg_analysis.indices import compute_indices
from trajorg_analysis.region import Region
from trajorg_analysis.tracks import sample_from_table
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.plugins import find
from trajorg_rllib.study.storage import Storage
from trajorg_rllib.study.system import BUILT_IN, Job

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
            return Report(error=f"{type(error).__name__}: {error}")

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
            self.storage.save_result(self.run.name, self._result(job))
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
        system = find(self.run.system, BUILT_IN)
        job = system.start(system.settings.model_validate(self.run.settings), self.run.seed)
        self.checkpoints, state = self.storage.last_checkpoint(self.run.name)
        if state is not None:
            job.set_state(state["job"])
            self.train_seconds = state["train_seconds"]
        return job

    def _result(self, job: Job) -> dict[str, Any]:
        """The run's final metrics, tags, curves and artifact files."""
        outcome = job.finish()
        metrics, tables, tags = dict(outcome.metrics), dict(outcome.tables), dict(_versions())
        if outcome.region is not None:
            metrics |= pair_indices(tables[record_format.TRAJECTORIES], outcome.region)
            tags[record_format.REGION_TAG] = json.dumps(outcome.region)
        if curves := job.curves():
            metrics["train_seconds"] = self.train_seconds
            tables[record_format.CURVES] = pd.DataFrame(curves)
        if undefined := [name for name, value in metrics.items() if not math.isfinite(value)]:
            raise FloatingPointError(f"{', '.join(undefined)} turned NaN or infinite")
        files = {f"{name}.parquet": table.to_parquet(index=False) for name, table in tables.items()}
        settings = {"system": self.run.system, "seed": self.run.seed} | self.run.settings
        files[record_format.SETTINGS_FILE] = json.dumps(settings, indent=2).encode()
        if outcome.weights:
            np.savez(weights := io.BytesIO(), allow_pickle=False, **outcome.weights)
            files[record_format.WEIGHTS_FILE] = weights.getvalue()
        return {"metrics": metrics, "tags": tags, "curves": curves, "files": files}


def pair_indices(
    trajectories: pd.DataFrame, region: tuple[float, float, float, float]
) -> dict[str, float]:
    """At the paper's cell size and radius. The analysis measures again, by its own settings."""
    indices = compute_indices(sample_from_table("run", trajectories), Region.rectangle(*region))
    return {name: float(getattr(indices, name)) for name in ("coverage", "overlap", "spreading")}


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}
    return {record_format.VERSION_TAG_PREFIX + name: value for name, value in versions.items()}
