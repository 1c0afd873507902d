"""From a config to recorded runs: Tune, checkpoints and MLflow."""
