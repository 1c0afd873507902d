"""What a run leaves when it ends: its results, or the cause of its failure."""

import io
import json
import math
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis import Region, compute_indices, sample_from_table
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.system import Job


def final_result(run: Run, job: Job, train_seconds: float) -> dict[str, Any]:
    """The run's final metrics, tags, curves and artifact files."""
    outcome = job.finish()
    metrics, tables, tags = dict(outcome.metrics), dict(outcome.tables), {}
    if outcome.region is not None:
        metrics |= pair_indices(tables[record_format.TRAJECTORIES], outcome.region)
        tags[record_format.REGION_TAG] = json.dumps(outcome.region)
    if curves := job.curves():
        metrics["train_seconds"] = train_seconds
        tables[record_format.CURVES] = pd.DataFrame(curves)
    if undefined := [name for name, value in metrics.items() if not math.isfinite(value)]:
        raise FloatingPointError(f"{', '.join(undefined)} turned NaN or infinite")
    files = {f"{name}.parquet": table.to_parquet(index=False) for name, table in tables.items()}
    settings = {"system": run.system, "seed": run.seed} | run.settings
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


def describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
