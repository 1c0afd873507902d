"""Measure groups of trajectories, and sort them into strategies. Needs neither Ray nor torch."""

import os

import lazy_loader

# MLflow reads this when it is imported, and would otherwise report its use over the internet.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

# The names in __init__.pyi are imported on first use, so that checking a config stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
