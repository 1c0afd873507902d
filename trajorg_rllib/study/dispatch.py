"""Make the runs that a study still lacks, and see each into MLflow."""

import math
import sqlite3
from pathlib import Path

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.attempt import Attempt, Report
from trajorg_rllib.study.config import Config, Run
from trajorg_rllib.study.folder import StudyFolder
from trajorg_rllib.study.progress import SweepProgress
from trajorg_rllib.study.ray_session import ray_session
from trajorg_rllib.study.record import Record
from trajorg_rllib.study.scribe import Scribe
from trajorg_rllib.study.storage import Storage


def make_runs(
    config: Config, folder: StudyFolder, cpus: int | None, address: str | None, shared: str | None
) -> dict[str, str]:
    """Gives the runs that failed, with their causes."""
    storage, record = _open_storage(folder, shared), _open_record(folder, config)
    lacking = [run for run in config.runs if run.name not in record.finished]
    scribe = Scribe(record, storage)
    checkpoint_seconds = config.values["checkpoint_seconds"]
    with SweepProgress(len(config.runs), len(config.runs) - len(lacking)) as progress:

        def on_report(run: Run, report: Report) -> None:
            scribe.take(run, report)
            progress.take(run, report)

        try:
            to_make = []
            for run in lacking:
                if storage.result(run.name) is None:
                    to_make.append(run)
                else:  # it finished, but MLflow never got it
                    on_report(run, Report(1.0, finished=True))
            if config.system.quick:
                for run in to_make:
                    on_report(run, Attempt(run, storage, math.inf).step())
            elif to_make:
                with ray_session(cpus, address):
                    from trajorg_rllib.study.sweep import sweep

                    sweep(to_make, storage, checkpoint_seconds, on_report, local=not address)
            scribe.flush()
        finally:
            scribe.abandon()
    if scribe.waiting:
        raise OSError(
            f"MLflow did not take {len(scribe.waiting)} of the runs: {_cause(scribe.trouble)}\n"
            f"Their results are safe in {storage.location}."
            " Run the same command again to record them."
        )
    return progress.failures


def _open_storage(folder: StudyFolder, shared: str | None) -> Storage:
    if shared is None:
        location = str(folder.path / record_format.CHECKPOINT_FOLDER)
    else:
        root = shared.rstrip("/") if "://" in shared else Path(shared).resolve()
        location = f"{root}/{folder.id}"
    try:
        storage = Storage(location)
        storage.create()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot keep checkpoints in {location}: {_cause(error)}") from error
    return storage


def _open_record(folder: StudyFolder, config: Config) -> Record:
    from mlflow.exceptions import MlflowException

    try:
        return Record(folder, config.system.kind)
    except (MlflowException, sqlite3.Error) as error:
        store = folder.tracking_uri or folder.path / record_format.DATABASE_FILE
        raise InputError(f"cannot open the MLflow store {store}: {_cause(error)}") from error


def _cause(error: Exception | None) -> str:
    return str(error).strip().partition("\n")[0][:300]
