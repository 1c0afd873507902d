"""What a study folder and its MLflow runs hold. The writer and the readers both go by this.

A run's params are its settings by dotted key, plus `system`, `seed` and `index`. Its metrics are
the final results under their `runs.csv` names, and the learning curves under `CURVE_PREFIX`.
Its status is FINISHED once every artifact is stored, FAILED with an `ERROR_TAG`, or unfinished.
"""

FORMAT_VERSION = 1

# In a study folder.
STUDY_FILE = "study.json"  # format, id, system, experiment, tracking_uri (null: DATABASE_FILE)
CONFIG_FILE = "config.yaml"  # the resolved config; its `analysis` section holds AnalysisSettings
DATABASE_FILE = "mlflow.db"
ARTIFACT_FOLDER = "artifacts"  # a run's files are in ARTIFACT_FOLDER/<run id>/artifacts
CHECKPOINT_FOLDER = "checkpoints"

# Tags of a run.
RUN_TAG = "trajorg.run"  # its name, unique in the study: the swept values and the index
STUDY_TAG = "trajorg.study"  # the study's id; studies can share an experiment on a server
FORMAT_TAG = "trajorg.format"
KIND_TAG = "trajorg.kind"  # "pair" or "flock": which analysis applies
SWEPT_TAG = "trajorg.swept"  # JSON: dotted key to value
REGION_TAG = "trajorg.region"  # JSON [x0, y0, x1, y1], for pairs
ERROR_TAG = "trajorg.error"
VERSION_TAG_PREFIX = "version."

CURVE_PREFIX = "train/"

# Tables, each the artifact <name>.parquet. A run has those that apply to its system.
TRAJECTORIES = "trajectories"  # test episodes: episode, id, t, x, y, and heading for agents
TARGETS = "targets"  # test episodes: episode, x, y, captor (-1: none), t (of the capture, or NaN)
TRAINING_REWARDS = "training_rewards"  # a row per training episode: reward_0, reward_1
EMERGENCE = "emergence"  # test rounds during training: episodes, coverage, overlap, spreading
CURVES = "curves"  # step, and a column per learning curve

WEIGHTS_FILE = "weights.npz"
SETTINGS_FILE = "settings.json"  # system, seed and the run's settings, nested and typed
