"""Read the runs of a study folder or an MLflow experiment. Writes nothing, unpickles nothing."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pandas as pd

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import check_format, read_json, read_parquet, read_yaml
from trajorg_analysis.studies import record_format as names

PAGE_SIZE = 1000
SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Run:
    """One MLflow run. `record_format` says what it holds."""

    id: str
    name: str
    status: str  # MLflow's: FINISHED, FAILED, RUNNING, ...
    params: dict[str, str]
    metrics: dict[str, float]  # the final results, without the learning curves
    tags: dict[str, str]
    locate: Callable[[str], Path | None] = field(repr=False)

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def error(self) -> str | None:
        return self.tags.get(names.ERROR_TAG)

    @property
    def problem(self) -> str | None:
        """Why the run has no results, or None if it has."""
        if self.status == "FAILED":
            return f"failed: {self.error or 'no cause was recorded'}"
        return None if self.finished else "unfinished: it was interrupted, or is still running"

    @property
    def kind(self) -> str:
        return self.tags.get(names.KIND_TAG, "pair")

    @property
    def swept(self) -> dict[str, Any]:
        return json.loads(self.tags.get(names.SWEPT_TAG, "{}"))

    def has(self, name: str) -> bool:
        """Whether the run has the table `name`."""
        return self.locate(f"{name}.parquet") is not None

    def artifact(self, name: str) -> Path:
        """The local path of a file of the run, fetched from the server if need be."""
        path = self.locate(name)
        if path is None:
            raise InputError(f"The run {self.name} lacks its file {name}.")
        return path

    def table(self, name: str) -> pd.DataFrame:
        return read_parquet(self.artifact(f"{name}.parquet"))


@dataclass(frozen=True)
class Study:
    """Runs in a stable order: by their swept values, then by their index."""

    name: str
    runs: list[Run]
    config: dict[str, Any] = field(default_factory=dict)  # empty for an experiment
    folder: Path | None = None

    @property
    def kind(self) -> str:
        return self.runs[0].kind if self.runs else "pair"


def read_study(folder: str | Path, tracking_uri: str | None = None) -> Study:
    """The runs of a study folder, which may be moved, copied or read-only.

    A study that was recorded on a server is read from `tracking_uri`, or else from
    MLFLOW_TRACKING_URI. The address in the folder is never contacted.
    """
    folder = Path(folder).resolve()
    if not (folder / names.STUDY_FILE).is_file():
        raise InputError(f"{folder} is not a study folder: it has no {names.STUDY_FILE}.")
    about = read_json(folder / names.STUDY_FILE)
    check_format(about.get("format"), folder)
    uri = named_server(folder, about, tracking_uri)
    runs = _read_runs(
        uri or f"{SQLITE}{folder / names.DATABASE_FILE}",
        str(about.get("experiment")),
        f"tags.`{names.STUDY_TAG}` = '{about.get('id')}'" if uri else "",
        folder,
    )
    config = folder / names.CONFIG_FILE
    return Study(folder.name, runs, read_yaml(config) if config.is_file() else {}, folder)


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


def read_experiment(tracking_uri: str, experiment: str, filter: str | None = None) -> Study:
    """`filter` is an MLflow search string, such as "params.`arena.mode` = 'mixed'"."""
    runs = _read_runs(tracking_uri, experiment, filter or "", None)
    if not runs:
        matching = f" that match {filter}" if filter else ""
        raise InputError(f"The experiment {experiment} has no trajorg runs{matching}.")
    return Study(experiment, runs)


def _read_runs(uri: str, experiment: str, filter: str, folder: Path | None) -> list[Run]:
    # By default MLflow tries a dead server for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    client, database = None, Path(uri.removeprefix(SQLITE))
    try:
        if uri.startswith(SQLITE):
            found = _search_copy(database, experiment, filter)
        else:
            client = MlflowClient(uri)
            found = _search(client, experiment, filter)
    except (MlflowException, sqlite3.Error) as error:
        store = database if uri.startswith(SQLITE) else urlsplit(uri).hostname or uri
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot read the MLflow store {store}: {cause}") from error

    runs = []
    for run in found:
        tags, run_id = run.data.tags, run.info.run_id
        if names.RUN_TAG not in tags:
            continue
        check_format(tags.get(names.FORMAT_TAG, names.FORMAT_VERSION), tags[names.RUN_TAG])
        homes = [folder] if folder else [database.parent] if client is None else []
        places = [home / names.ARTIFACT_FOLDER / Path(run_id).name / "artifacts" for home in homes]
        stored = urlsplit(run.info.artifact_uri)
        if folder is None and stored.scheme in ("", "file"):
            places.append(Path(url2pathname(stored.path)))
        metrics = {
            key: value
            for key, value in run.data.metrics.items()
            if not key.startswith(names.CURVE_PREFIX)
        }
        locate = cache(partial(_locate, places, client, run_id))
        runs.append(
            Run(
                run_id, tags[names.RUN_TAG], run.info.status, run.data.params, metrics, tags, locate
            )
        )
    return sorted(runs, key=_place_in_sweep)


def _search_copy(database: Path, experiment: str, filter: str) -> list[Any]:
    """MLflow writes to any database that it opens, and migrates an older one: give it a copy."""
    from mlflow import MlflowClient

    if not database.is_file():
        raise InputError(f"There is no MLflow database at {database}.")
    with TemporaryDirectory() as scratch:
        path = Path(scratch, names.DATABASE_FILE)
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)
        client = MlflowClient(f"{SQLITE}{path}")
        try:
            return _search(client, experiment, filter)
        finally:
            client._tracking_client.store.engine.dispose()


def _search(client: Any, name: str, filter: str) -> list[Any]:
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        known = ", ".join(other.name for other in client.search_experiments(max_results=20))
        raise InputError(f"There is no experiment named {name}. The store has: {known}.")
    search = partial(client.search_runs, [experiment.experiment_id], filter, max_results=PAGE_SIZE)
    page = search()
    runs = list(page)
    while page.token:
        page = search(page_token=page.token)
        runs += page
    return runs


def _locate(places: list[Path], client: Any, run_id: str, name: str) -> Path | None:
    if homes := [place for place in places if place.is_dir()]:
        return homes[0] / name if (homes[0] / name).is_file() else None
    if client is None:
        return None
    from mlflow.exceptions import MlflowException

    try:
        if name not in [artifact.path for artifact in client.list_artifacts(run_id)]:
            return None
        downloads = Path(_downloads().name, Path(run_id).name)
        downloads.mkdir(exist_ok=True)
        return Path(client.download_artifacts(run_id, name, str(downloads)))
    except MlflowException as error:
        raise InputError(f"Cannot fetch {name} from the MLflow server: {error}") from error


@cache
def _downloads() -> TemporaryDirectory[str]:
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    return TemporaryDirectory(prefix="trajorg-")  # removed when the process ends


def _place_in_sweep(run: Run) -> tuple[Any, ...]:
    values = [
        (key, value, "") if isinstance(value, int | float) else (key, 0, str(value))
        for key, value in run.swept.items()
    ]
    return values, run.params.get("index", "").zfill(9), run.name, run.id
