"""What a run leaves when it ends: its results, or the cause of its failure."""

import io
import json
import math
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.studies import record_format
from trajorg_rllib.study.config import Run
from trajorg_rllib.systems.base import Outcome
from trajorg_rllib.systems.indices import as_region, paper_indices


def stored_outcome(
    run: Run, outcome: Outcome, curves: list[dict[str, float]], train_seconds: float
) -> dict[str, Any]:
    """The run's final metrics, tags, curves and artifact files."""
    metrics, tables, tags = dict(outcome.metrics), dict(outcome.tables), {}
    if region := as_region(outcome.region):
        metrics |= paper_indices(tables.get(record_format.TRAJECTORIES), region)
        tags[record_format.REGION_TAG] = json.dumps(region.to_record())
    if outcome.notes:
        tags[record_format.NOTES_TAG] = " ".join(outcome.notes)
    if curves:
        metrics["train_seconds"] = train_seconds
        tables[record_format.CURVES] = pd.DataFrame(curves)
    if undefined := [name for name, value in metrics.items() if not math.isfinite(value)]:
        raise FloatingPointError(f"{', '.join(undefined)} turned NaN or infinite")
    files = {f"{name}.parquet": table.to_parquet(index=False) for name, table in tables.items()}
    settings = {"system": run.system, "seed": run.seed} | run.settings
    files[record_format.SETTINGS_FILE] = json.dumps(settings, indent=2).encode()
    if outcome.weights:
        np.savez(weights := io.BytesIO(), **outcome.weights)  # type: ignore[arg-type]
        files[record_format.WEIGHTS_FILE] = weights.getvalue()
    return {"metrics": metrics, "tags": tags, "curves": curves, "files": files}
