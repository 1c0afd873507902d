"""A whole study, from its config to its report. Light to import."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.garbage import long_import
from trajorg_rllib.study.config import load_config
from trajorg_rllib.study.lone_run import LoneWorker, is_lone
from trajorg_rllib.study.shards import Shard
from trajorg_rllib.study.stopping import is_disk_full, signals_as_ctrl_c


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
    shard: str | None = None,
) -> StudyResult:
    """What `trajorg run` does. Runs that `out` has finished are kept, and the others go on.

    Parameters
    ----------
    config
        A preset's name, a YAML file, or a dict of the same keys.
    out
        The study's folder: new, empty, or one to continue.
    overrides
        Changes to the config, each as "KEY=VALUE".
    cpus
        How many cores to use on this machine; by default, all.
    address
        A Ray cluster to run on instead, as "HOST:PORT" or "auto".
    storage
        A folder or an s3:// URI for checkpoints, which all nodes share; by default in `out`.
    tracking_uri
        An MLflow server to record to, in place of a database in `out`.
    shard
        "I/N" makes only every Nth run, from the Ith on.

    Examples
    --------
    >>> result = run_study("quickstart", "out", ["seeds=5"], cpus=2)
    >>> print(*result.lines, sep="\\n")
    """
    share = Shard.parse(shard) if shard is not None else None
    loaded = load_config(config, overrides)
    if address and cpus:
        raise InputError("--cpus limits a local run; a cluster at --address has its own cores")
    runs = share.share(loaded.runs) if share else loaded.runs
    try:
        with signals_as_ctrl_c(), closing(LoneWorker()) as lone:
            if is_lone(runs, loaded.system, address):
                lone.warm_up(runs[0])
            with long_import():  # late, so that a bad config is refused at once
                from trajorg_rllib.study.steps import Places, make_study

            places = Places(Path(out), cpus, address, storage, tracking_uri)
            return StudyResult(*make_study(loaded, share, places, lone))
    except Exception as error:
        if not is_disk_full(error):
            raise
        place = getattr(error, "filename", None) or Path(out).resolve()
        raise OSError(
            f"there is no space left for {place}, so the study has stopped. Free some, and run the"
            " same command again: recorded runs stay, and the others go on from their last whole"
            " checkpoint, if they have one."
        ) from error
