"""What a study folder and its MLflow runs hold. The writer and the readers both go by this.

A run's params are its settings by dotted key, plus `system`, `seed` and `index`. Its metrics are
the final results under their `runs.csv` names, and the learning curves under `CURVE_PREFIX`.
Its status is FINISHED once every artifact is stored, FAILED with an `ERROR_TAG`, or unfinished.

A study of format 1 that has been continued holds runs of both formats. `pairings` has the format
of cross-play, and `evaluations` what the runs of `trajorg evaluate` add.
"""

FORMAT_VERSION = 2

# In a study folder.
# format, id, system, experiment (its first name), tracking_uri (null: DATABASE_FILE), settings
# (those that all runs share) and swept (the keys that all runs sweep). From format 2 also runs
# (how many the config has) and shards (each "I/N" that was made here). An evaluation has
# changes (those that are not swept).
STUDY_FILE = "study.json"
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
REGION_TAG = "trajorg.region"  # JSON of Region.to_record(); in format 1, [x0, y0, x1, y1]
ERROR_TAG = "trajorg.error"
NOTES_TAG = "trajorg.notes"  # sentences from the system, such as that a slower path trained it
VERSION_TAG_PREFIX = "version."  # then a package; trajorg's own ends in a digest of its code
SHOWN_NAME_TAG = "mlflow.runName"  # the name in the MLflow UI, which the user may change

# Tags from format 2. Each is JSON.
# Dotted key to a digest of the code or the weights that the setting names. Where each run starts
# from the weights of its namesake in another study, it is "<that study's id>/<digest>".
CONTENTS_TAG = "trajorg.contents"
DEFAULTS_TAG = "trajorg.defaults"  # dotted key to its default, for settings that are not at it
FILES_TAG = "trajorg.files"  # the name of each artifact to its size in bytes
RENAMED_TAG = "trajorg.renamed"  # a metric's or param's name in MLflow to its true name
WRITTEN_TAG = "trajorg.written"  # the VERDICT_TAGS as trajorg last set them, unlike a user's own

# What the analysis of `trajorg run` found, as tags named like the columns of `runs.csv`.
VERDICT_TAGS = ["strategy", "cluster", "paper_cluster", "analysis", "dropped"]

CURVE_PREFIX = "train/"

# Tables, each the artifact <name>.parquet. A run has those that apply to its system.
TRAJECTORIES = "trajectories"  # test episodes: episode, id, t, x, y, and z or heading if any
TARGETS = "targets"  # test episodes: episode, x, y, captor (-1: none), t (of the capture, or NaN)
TRAINING_REWARDS = "training_rewards"  # a row per training episode: reward_<i> for each agent
EMERGENCE = "emergence"  # test rounds during training: episodes, coverage, overlap, spreading
CURVES = "curves"  # step, and a column per learning curve

WEIGHTS_FILE = "weights.npz"
SETTINGS_FILE = "settings.json"  # system, seed and the run's settings, nested and typed
