"""What a run of `trajorg evaluate` keeps of the trained run whose policy it tests.

It holds a copy of that run's own test, so an evaluation's folder needs no other.
"""

import json
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import read_json
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.stored import StoredRun

ORIGIN_TAG = "trajorg.origin"  # JSON: the fields of Origin
TRAINED_FOLDER = "trained"  # among the artifacts: the trained run's tables, and TRAINED_FILE
TRAINED_FILE = "run.json"  # its id, name, params, metrics and tags
TRAINED_PREFIX = "trained."  # before a swept key whose value in the test is another
AS_TRAINED = "as trained"


@dataclass(frozen=True)
class Origin:
    run: str  # the trained run's name
    identity: str  # see `identity_of`
    weights: str  # a digest of its weights file
    point: dict[str, Any]  # its swept values
    changes: dict[str, Any]  # dotted key to its value in this test
    trained: dict[str, Any]  # the same keys to their values in training


def origin_of(run: StoredRun) -> Origin | None:
    """None for a run of a study, which was tested as it was trained."""
    fields = run.json_tag(ORIGIN_TAG)
    try:
        return Origin(**fields) if fields else None
    except TypeError as error:
        raise InputError(f"The tag {ORIGIN_TAG} of the run {run.name} is damaged.") from error


def identity_of(run: StoredRun) -> str:
    """What a trained run, its copies and all its evaluations have in common."""
    if origin := origin_of(run):
        return origin.identity
    return sha256(json.dumps([run.name, run.params], sort_keys=True).encode()).hexdigest()[:16]


def changes_of(run: StoredRun) -> dict[str, Any]:
    origin = origin_of(run)
    return origin.changes if origin else {}


def settings_text(settings: dict[str, Any]) -> str:
    """As they are typed: "arena.layout=dual, arena.noise=0.1"."""
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for key, value in settings.items()
    )


def copy_of_test(run: StoredRun) -> dict[str, bytes]:
    """The artifacts from which `as_trained` makes the run again, without its learning curves."""
    left_out = {f"{names.CURVES}.parquet", f"{names.EMERGENCE}.parquet"}
    # Format 1 kept no list of a run's files.
    listed = run.json_tag(names.FILES_TAG) or [
        path.name for path in run.artifact(names.SETTINGS_FILE).parent.iterdir()
    ]
    tables = [name for name in listed if name.endswith(".parquet") and name not in left_out]
    files = {name: run.artifact(name).read_bytes() for name in tables}
    sizes = {name: len(content) for name, content in files.items()}
    record = {"id": run.id, "name": run.name, "params": run.params, "metrics": run.metrics}
    record["tags"] = run.tags | {names.FILES_TAG: json.dumps(sizes)}
    files[TRAINED_FILE] = json.dumps(record).encode()
    return {f"{TRAINED_FOLDER}/{name}": content for name, content in files.items()}


def as_trained(run: StoredRun) -> StoredRun:
    """The trained run with its own test. A run of a study is that already."""
    if ORIGIN_TAG not in run.tags:
        return run
    record = read_json(run.artifact(f"{TRAINED_FOLDER}/{TRAINED_FILE}"))
    try:
        return StoredRun(
            status="FINISHED", locate=lambda name: run.locate(f"{TRAINED_FOLDER}/{name}"), **record
        )
    except TypeError as error:
        raise InputError(f"The file {TRAINED_FILE} of the run {run.name} is damaged.") from error
