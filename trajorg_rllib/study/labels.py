"""The names, params and tags under which MLflow holds a run."""

import json
import re
from hashlib import sha256
from pathlib import PurePath
from typing import Any

from trajorg_analysis.settings.overrides import flattened
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.alike import default_settings
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.system import System

# Within what MLflow takes on every platform. A slash would have to form a normal path.
PLAIN_NAME = re.compile(r"\w[\w.\- ]{0,200}")
MAX_PARAM_LENGTH = 6000
MAX_SHOWN_NAME_LENGTH = 200


def mlflow_name(name: str) -> str:
    """`name` if MLflow takes it for a metric or a param, and else a like one that it does."""
    if PLAIN_NAME.fullmatch(name):
        return name
    plain = re.sub(r"\W+", "_", name)[:200].strip("_")
    return f"{plain}_{sha256(name.encode()).hexdigest()[:4]}"  # no two names become one


def shown_name(index: int | str, swept: dict[str, Any]) -> str:
    """A run's name in the MLflow UI, which shows only the first twenty letters or so."""
    values = ", ".join(_short(key, value) for key, value in swept.items())
    return f"{index}: {values}"[:MAX_SHOWN_NAME_LENGTH] if swept else f"run={index}"


def _short(key: str, value: Any) -> str:
    if isinstance(value, str):  # of a path or a plug-in, the end tells most
        return PurePath(value).name.rpartition(":")[2]
    text = json.dumps(value, separators=(",", ":"))
    setting = key.rpartition(".")[2]
    return f"{text} {setting}" if isinstance(value, bool | None) else text


def params_of(run: Run) -> dict[str, str]:
    params = {"system": run.system, "seed": run.seed, "index": run.index} | flattened(run.settings)
    return {key: str(value)[:MAX_PARAM_LENGTH] for key, value in params.items()}


def tags_of(run: Run, system: System, study_id: str, contents: dict[str, str]) -> dict[str, str]:
    defaults = flattened(default_settings(system.settings))
    changed = {
        key: defaults.get(key)
        for key, value in flattened(run.settings).items()
        if value != defaults.get(key)
    }
    tags = {
        record_format.RUN_TAG: run.name,
        record_format.STUDY_TAG: study_id,
        record_format.FORMAT_TAG: str(record_format.FORMAT_VERSION),
        record_format.KIND_TAG: system.kind,
        record_format.SWEPT_TAG: json.dumps(run.swept),
        record_format.DEFAULTS_TAG: json.dumps(changed),
    }
    return tags | ({record_format.CONTENTS_TAG: json.dumps(contents)} if contents else {})
