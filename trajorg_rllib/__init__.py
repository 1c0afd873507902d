"""Train agents on RLlib and sweep them with Tune."""
