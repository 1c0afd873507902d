"""Sort pairs of trajectories into strategies. Imports neither Ray nor torch."""

import os
from importlib import import_module
from typing import Any

# MLflow reads this when it is imported, and would otherwise report its use over the internet.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

# Each name's module is imported on first use, so that checking a config stays quick.
_MODULES = {
    "AnalysisSettings": "settings",
    "Indices": "indices",
    "InputError": "errors",
    "Region": "region",
    "Sample": "samples",
    "Scene": "samples",
    "Summary": "summary",
    "analyse": "pipeline",
    "analyse_study": "pipeline",
    "find_clusters": "clustering",
    "hull_iou": "hulls",
    "overlap_map": "maps",
    "read_experiment": "store",
    "read_study": "store",
    "reason_to_drop": "convergence",
    "capture_asymmetry": "indices",
    "compute_indices": "indices",
    "read_scene": "readers",
    "sample_from_arrays": "tracks",
    "sample_from_table": "tracks",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
