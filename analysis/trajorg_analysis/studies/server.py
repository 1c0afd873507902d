"""Read runs through MLflow's client, from a server that the user has named."""

import logging
import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.extras import require_mlflow
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.entries import Experiment, RunEntry

PAGE_SIZE = 1000
EXPERIMENTS_PER_SEARCH = 100
ALL = 3  # mlflow.entities.ViewType.ALL: deleted runs and experiments too
CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # MLflow would try a dead server for minutes
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def server_client(uri: str) -> Any:
    for name, value in CLIENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    return import_mlflow().MlflowClient(uri)


def import_mlflow() -> Any:
    """MLflow, kept from logging a traceback for each error that it also raises."""
    require_mlflow()
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.CRITICAL)
    return mlflow


def find_experiment(client: Any, name: str) -> Experiment | None:
    found = client.get_experiment_by_name(name)
    return _experiment(found) if found else None


def list_experiments(client: Any) -> list[Experiment]:
    return [_experiment(found) for found in _pages(partial(client.search_experiments, ALL))]


def search_runs(client: Any, experiments: list[Experiment], filter: str) -> list[RunEntry]:
    """trajorg's runs that match an MLflow search string, deleted ones too."""
    by_id = {experiment.id: experiment for experiment in experiments}
    entries = []
    for start in range(0, len(by_id), EXPERIMENTS_PER_SEARCH):
        ids = list(by_id)[start : start + EXPERIMENTS_PER_SEARCH]
        for run in _pages(partial(client.search_runs, ids, filter, ALL)):
            if names.RUN_TAG in run.data.tags:
                entries.append(_entry(run, by_id[run.info.experiment_id]))
    return entries


def runs_of_study(client: Any, study_id: str, experiment_name: str) -> list[RunEntry]:
    """They are known by their tag, since the experiment may have been renamed."""
    own = f"tags.`{names.STUDY_TAG}` = '{study_id}'"
    experiment = find_experiment(client, experiment_name)
    found = search_runs(client, [experiment], own) if experiment else []
    return found or search_runs(client, list_experiments(client), own)


def artifact_sizes(client: Any, run_id: str) -> dict[str, int]:
    return {artifact.path: artifact.file_size for artifact in client.list_artifacts(run_id)}


def download(client: Any, run_id: str, name: str) -> Path | None:
    """A temporary copy of a run's file, or None if the server lacks it."""
    from mlflow.exceptions import MlflowException

    try:
        if name not in artifact_sizes(client, run_id):
            return None
        folder = Path(_downloads().name, run_id)
        folder.mkdir(exist_ok=True)
        return Path(client.download_artifacts(run_id, name, str(folder)))
    except MlflowException as error:
        raise InputError(f"Cannot fetch {name} from the MLflow server: {error}") from error


@cache
def _downloads() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="trajorg-")  # removed when the process ends


def _pages(search: Callable[..., Any]) -> Iterator[Any]:
    token = None
    while True:
        page = search(max_results=PAGE_SIZE, page_token=token)
        yield from page
        if not (token := page.token):
            return


def _experiment(found: Any) -> Experiment:
    return Experiment(found.experiment_id, found.name, found.lifecycle_stage == "deleted")


def _entry(run: Any, experiment: Experiment) -> RunEntry:
    info, data = run.info, run.data
    final = {k: v for k, v in data.metrics.items() if not k.startswith(names.CURVE_PREFIX)}
    deleted = info.lifecycle_stage == "deleted"
    return RunEntry(
        info.run_id,
        experiment,
        info.status,
        deleted,
        info.start_time,
        info.artifact_uri,
        data.params,
        final,
        data.tags,
    )
