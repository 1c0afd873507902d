"""A whole study: config → trials → MLflow → analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_rllib.study.config import load_config


@dataclass(frozen=True)
class StudyResult:
    lines: list[str]  # what the analysis found
    failures: dict[str, str]  # run name to cause


def run_study(
    config: str | Path | Mapping[str, Any],
    out: str | Path,
    overrides: Iterable[str] = (),
    *,
    cpus: int | None = None,
    address: str | None = None,
    storage: str | None = None,
    tracking_uri: str | None = None,
) -> StudyResult:
    """What `trajorg run` does. Runs that `out` has finished are kept, and others go on."""
    loaded = load_config(config, overrides)
    if address and cpus:
        raise InputError("--cpus limits a local run; a cluster at --address has its own cores")
    # Imported late, so that a bad config is refused at once.
    from trajorg_rllib.study.folder import claim

    with claim(Path(out), loaded, tracking_uri) as folder:
        from trajorg_analysis.pipeline import analyse
        from trajorg_analysis.studies.store import read_study
        from trajorg_rllib.study.dispatch import make_runs

        failures = make_runs(loaded, folder, cpus, address, storage)
        study = read_study(folder.path, folder.tracking_uri)
        return StudyResult(list(analyse(study, folder.path).lines), failures)
