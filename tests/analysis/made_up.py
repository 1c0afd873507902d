"""Studies in real MLflow stores, and scenes, with strategies planted in them."""

import json

import numpy as np
import pandas as pd
import yaml

from trajorg_analysis import Region, Scene, sample_from_arrays
from trajorg_analysis.data.tables import table_from_sample
from trajorg_analysis.studies import record_format as names

UNIT = Region.rectangle(0, 0, 1, 1)
# How far each member bows out from the straight line to the exit, and the capture asymmetry.
BOWS = {"apart": (-0.4, 0.4, 0.1), "together": (0.42, 0.47, 0.5), "straight": (-0.02, 0.02, 0.0)}
# In index space.
CENTRES = np.array([[0.2, 0.1, 0.5], [0.5, 0.3, 0.3], [0.25, 0.7, 0.15], [0.6, 0.9, 0.05]])


def walk(kind, rng, episodes=4, steps=30):
    """Both members, (2, episodes, steps, 2)."""
    along = np.linspace(0, 1, steps)
    bows = np.reshape(BOWS[kind][:2], (2, 1, 1)) + rng.normal(0, 0.008, (2, episodes, 1))
    x = 0.5 + bows * np.sin(np.pi * along) ** 0.5
    return np.stack(np.broadcast_arrays(x.clip(0, 1), 0.05 + 0.9 * along), axis=-1)


def scene(name, kinds, seed=0, unit=1.0, episodes=1):
    rng = np.random.default_rng(seed)
    samples = [
        sample_from_arrays(
            f"{name}{number}",
            *walk(kind, rng, episodes, rng.integers(30, 60)) * unit,
            columns={"kind": kind},
        )
        for number, kind in enumerate(kinds)
    ]
    return Scene(name, Region.rectangle(0, 0, unit, unit), samples)


def learning_curve(rng, episodes=6000):
    rise = -10 * np.exp(-np.arange(episodes) / (episodes / 20))
    return rise[:, None] + 0.8 + rng.normal(0, 0.2, (episodes, 2))


class StudyWriter:
    """Writes a study folder as `record_format` describes it."""

    def __init__(self, folder, analysis=None, tracking_uri=None):
        from mlflow import MlflowClient

        folder.mkdir(parents=True)
        self.folder, self.rng, self.count = folder, np.random.default_rng(0), 0
        about = {"format": 1, "id": folder.name, "system": "capture", "experiment": "made-up"}
        (folder / names.STUDY_FILE).write_text(json.dumps(about | {"tracking_uri": tracking_uri}))
        config = {"system": "capture", "analysis": analysis or {}}
        (folder / names.CONFIG_FILE).write_text(yaml.safe_dump(config))
        self.client = MlflowClient(tracking_uri or f"sqlite:///{folder / names.DATABASE_FILE}")
        known = self.client.get_experiment_by_name("made-up")
        self.experiment = (
            known.experiment_id
            if known
            else self.client.create_experiment("made-up", (folder / names.ARTIFACT_FOLDER).as_uri())
        )

    def add(self, kind, name=None, rewards=None, status="FINISHED", error=None, size=(4, 30)):
        from mlflow.entities import Metric, Param

        self.count += 1
        tags = {
            names.RUN_TAG: name or f"{kind} {self.count}",
            names.STUDY_TAG: self.folder.name,
            names.FORMAT_TAG: "1",
            names.KIND_TAG: "pair",
            names.SWEPT_TAG: json.dumps({"arena.mode": kind, "arena.length": 30 + self.count % 2}),
            names.REGION_TAG: "[0, 0, 1, 1]",
        } | ({names.ERROR_TAG: error} if error else {})
        run_id = self.client.create_run(self.experiment, tags=tags).info.run_id
        params = {"system": "capture", "seed": 100 + self.count, "index": self.count}
        params |= {"arena.mode": kind, "arena.layout": "dual"}
        metrics = {"exit_rate": 1, "capture_asymmetry": BOWS[kind][2], "coverage": -1, "train/x": 1}
        self.client.log_batch(
            run_id,
            [Metric(key, value, 0, 0) for key, value in metrics.items()],
            [Param(key, str(value)) for key, value in params.items()],
        )
        files = self.folder / names.ARTIFACT_FOLDER / run_id / "artifacts"
        if status == "FINISHED":
            files.mkdir(parents=True)
            for table, content in self._tables(kind, rewards, size).items():
                content.to_parquet(files / f"{table}.parquet")
        if status != "RUNNING":
            self.client.set_terminated(run_id, status)
        return files

    def _tables(self, kind, rewards, size):
        rewards = learning_curve(self.rng) if rewards is None else rewards
        sample = sample_from_arrays("", *walk(kind, self.rng, *size))
        rounds = {"episodes": [0, 2000, 4000, 6000], "coverage": [0.1, 0.15, 0.2, 0.2]}
        rounds |= {"overlap": [0.9, 0.6, 0.35, 0.3], "spreading": 0.2}
        return {
            names.TRAJECTORIES: table_from_sample(sample),
            names.TRAINING_REWARDS: pd.DataFrame(rewards, columns=["reward_0", "reward_1"]),
            names.EMERGENCE: pd.DataFrame(rounds),
        }
