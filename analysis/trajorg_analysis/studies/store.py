"""Read the runs of a study folder or an MLflow experiment.

It writes nothing, unpickles nothing, and contacts no server but one that the user names.
"""

import os
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import check_format, read_json, read_yaml
from trajorg_analysis.studies import database, server
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.entries import Experiment, RunEntry
from trajorg_analysis.studies.merge import merge_studies
from trajorg_analysis.studies.stored import DELETED, StoredRun, Study, decode_tag, place_in_sweep

SQLITE = "sqlite:///"
PLAIN_ID = re.compile(r"[\w-]+")  # ids go into paths and search strings


def read_study(folder: str | Path, tracking_uri: str | None = None) -> Study:
    """The runs of a study folder, which may be moved, copied or read-only.

    Parameters
    ----------
    folder
        What `trajorg run --out` wrote.
    tracking_uri
        The MLflow server of a study that was recorded on one; by default, MLFLOW_TRACKING_URI. The
        address in the folder is never contacted.

    Examples
    --------
    >>> run = read_study("out/quickstart").runs[0]
    >>> run.name, run.settings["arena.mode"], run.metrics["targets"], run.table("trajectories")
    """
    folder = Path(folder).resolve()
    about = read_about(folder)
    entries, client = study_entries(folder, about, tracking_uri)
    runs = stored_runs(entries, folder, client)
    config_file = folder / names.CONFIG_FILE
    config = read_yaml(config_file) if config_file.is_file() else {}
    return Study(folder.name, runs, config, folder, about, _remarks(entries))


def read_experiment(tracking_uri: str, experiment: str, filter: str | None = None) -> Study:
    """The runs of an MLflow experiment.

    Parameters
    ----------
    tracking_uri
        A server's address, or sqlite:///PATH.
    experiment
        Its name.
    filter
        An MLflow search string, such as "params.`arena.mode` = 'mixed'".
    """
    with store_errors(tracking_uri):
        if tracking_uri.startswith(SQLITE):
            path = Path(tracking_uri.removeprefix(SQLITE)).resolve()
            home, client = path.parent, None
            entries = _search_file(path, experiment, filter)
        else:
            home, client = None, server.server_client(tracking_uri)
            found = server.find_experiment(client, experiment)
            found = found or _named(server.list_experiments(client), experiment)
            entries = server.search_runs(client, [found], filter or "")
    if not entries:
        matching = f" that match {filter}" if filter else ""
        raise InputError(f"The experiment {experiment} has no trajorg runs{matching}.")

    by_study: dict[str | None, list[RunEntry]] = {}
    for entry in entries:
        by_study.setdefault(entry.tags.get(names.STUDY_TAG), []).append(entry)
    studies = [
        Study(experiment, stored_runs(own, home, client, follow_uris=True))
        for own in by_study.values()
    ]
    runs = [run for study in merge_studies(studies) for run in study.runs]
    return Study(experiment, sorted(runs, key=place_in_sweep), remarks=_remarks(entries))


def read_about(folder: Path) -> dict[str, Any]:
    """The content of a study folder's study file."""
    study_file = folder / names.STUDY_FILE
    if not study_file.is_file():
        raise InputError(f"{folder} is not a study folder: it has no {names.STUDY_FILE}.")
    about = read_json(study_file)
    check_format(about.get("format"), folder)
    if not PLAIN_ID.fullmatch(str(about.get("id", ""))):
        raise InputError(f"{study_file} is damaged: the study's id is missing or not valid.")
    for key, kind in {"settings": dict, "swept": list, "runs": int, "shards": list}.items():
        if not isinstance(about.get(key, kind()), kind):
            raise InputError(f"{study_file} is damaged: `{key}` should be a {kind.__name__}.")
    return about


def named_server(folder: Path, about: dict[str, Any], tracking_uri: str | None) -> str | None:
    """The server that the user named for this study, or None if its runs are in the folder.

    MLflow sends the user's credentials to any server that it is given, and the folder may be a
    stranger's. So its own address is only quoted.
    """
    if not about.get("tracking_uri"):
        if tracking_uri:
            raise InputError(f"The study in {folder} keeps its runs there, not on a server.")
        return None
    if named := tracking_uri or os.environ.get("MLFLOW_TRACKING_URI"):
        return named
    raise InputError(
        f"The study in {folder} says that its runs are on the MLflow server "
        f"{about['tracking_uri']!r}. If you trust that server with your MLflow credentials, "
        "set MLFLOW_TRACKING_URI to its address."
    )


def study_entries(
    folder: Path, about: dict[str, Any], tracking_uri: str | None, name: str | None = None
) -> tuple[list[RunEntry], Any]:
    """What MLflow has of a study, and the client of its server if it has one.

    With a run's `name` or id, the others may be left out.
    """
    uri = named_server(folder, about, tracking_uri) or f"{SQLITE}{folder / names.DATABASE_FILE}"
    with store_errors(uri):
        if uri.startswith(SQLITE):
            entries = database.list_runs(Path(uri.removeprefix(SQLITE)), name)
            return [e for e in entries if e.tags.get(names.STUDY_TAG) == about["id"]], None
        client = server.server_client(uri)
        return server.runs_of_study(client, about["id"], str(about.get("experiment"))), client


def stored_runs(
    entries: list[RunEntry], folder: Path | None, client: Any, follow_uris: bool = False
) -> list[StoredRun]:
    """One run of each name, in the order of the sweep. The entries are of one study.

    Their files are sought in `folder`, then at their artifact URIs if `follow_uris`, then on the
    server of `client`.
    """
    runs: dict[str, StoredRun] = {}
    # A run that was deleted, remade and restored is there twice. The best comes last and stays.
    for entry in sorted(entries, key=_merit):
        name = entry.tags[names.RUN_TAG]
        check_format(entry.tags.get(names.FORMAT_TAG, 1), f"The run {name}")
        if not PLAIN_ID.fullmatch(entry.id):
            raise InputError(f"The run {name} has an id that MLflow cannot have made.")
        places = [artifact_folder(folder, entry.id)] if folder else []
        if follow_uris and (place := _local_path(entry.artifact_uri)):
            places.append(place)
        true_names = decode_tag(entry.tags, names.RENAMED_TAG)
        runs[name] = StoredRun(
            entry.id,
            name,
            DELETED if _is_deleted(entry) else entry.status,
            {true_names.get(key, key): value for key, value in sorted(entry.params.items())},
            {true_names.get(key, key): value for key, value in sorted(entry.metrics.items())},
            entry.tags,
            cache(partial(_locate, places, client, entry.id)),
        )
    return sorted(runs.values(), key=place_in_sweep)


def artifact_folder(study_folder: Path, run_id: str) -> Path:
    return study_folder / names.ARTIFACT_FOLDER / run_id / "artifacts"


@contextmanager
def store_errors(store: str | Path) -> Iterator[None]:
    """Word the errors of MLflow and SQLite. `store` is an address or a database file."""
    try:
        yield
    except Exception as error:
        mlflow = sys.modules.get("mlflow.exceptions")  # a file is read without importing MLflow
        if not isinstance(error, (sqlite3.Error, mlflow.MlflowException if mlflow else ())):
            raise
        name = str(store).removeprefix(SQLITE)
        cause = str(error).strip().partition("\n")[0][:300]
        raise InputError(
            f"Cannot open the MLflow store {urlsplit(name).hostname or name}: {cause}"
        ) from error


def _search_file(path: Path, experiment_name: str, filter: str | None) -> list[RunEntry]:
    entries = database.list_runs(path)
    experiment = _named(database.list_experiments(path), experiment_name)
    if not filter:
        return [entry for entry in entries if entry.experiment == experiment]
    with database.migrated_copy(path) as copy, database.mlflow_client(copy) as client:
        return server.search_runs(client, [experiment], filter)


def _named(experiments: list[Experiment], name: str) -> Experiment:
    for experiment in experiments:
        if experiment.name == name:
            return experiment
    known = ", ".join(experiment.name for experiment in experiments[:20])
    raise InputError(f"There is no experiment named {name}. The store has: {known}.")


def _is_deleted(entry: RunEntry) -> bool:
    """Deleting an experiment marks all its runs, and is not taken to mean each of them."""
    return entry.deleted and not entry.experiment.deleted


def _merit(entry: RunEntry) -> tuple[bool, bool, int]:
    return not _is_deleted(entry), entry.status == "FINISHED", entry.start_time or 0


def _remarks(entries: list[RunEntry]) -> list[str]:
    deleted = {entry.experiment.name for entry in entries if entry.experiment.deleted}
    return [
        f"The experiment {name} has been deleted in MLflow. Its runs were read all the same."
        for name in sorted(deleted)
    ]


def _local_path(artifact_uri: str | None) -> Path | None:
    """None for anything on another machine, which on Windows includes //host/share."""
    address = urlsplit(artifact_uri or "")
    path = url2pathname(address.path)
    remote = address.scheme not in ("", "file") or address.netloc or re.match(r"[/\\][/\\?]", path)
    return None if remote or not path else Path(path)


def _locate(places: list[Path], client: Any, run_id: str, name: str) -> Path | None:
    for place in places:
        if (place / name).is_file():
            return place / name
    return server.download(client, run_id, name) if client else None
