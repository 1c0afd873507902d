"""Write a study's runs to MLflow. Every call can be repeated without doubling anything."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from trajorg_analysis.files import write_whole
from trajorg_analysis.studies import record_format, server
from trajorg_analysis.studies.database import mlflow_client
from trajorg_analysis.studies.entries import RunEntry
from trajorg_analysis.studies.store import artifact_folder, store_errors
from trajorg_analysis.studies.stored import DELETED
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.database import prepare_database
from trajorg_rllib.study.folder import StudyFolder
from trajorg_rllib.study.labels import mlflow_name, params_of, shown_name, tags_of
from trajorg_rllib.study.system import System

MAX_ERROR_LENGTH = 8000  # of any tag
MetricPoints = dict[tuple[str, int], float]  # a metric's name in MLflow and a step, to the value


@dataclass
class _OpenRun:
    id: str
    logged: set[tuple[str, int]] = field(default_factory=set)  # the points that the store has
    params: dict[str, str] = field(default_factory=dict)  # those that go with the next batch


class Record:
    """The only writer: SQLite allows just one. A run is found again by its tags."""

    def __init__(self, client: Any, folder: StudyFolder, system: System, contents: Contents):
        self.client, self.folder, self.system, self.contents = client, folder, system, contents
        self.notes: list[str] = []  # for the user
        self.experiment_id = ""
        self.finished: set[str] = set()  # names of runs
        self._ids: dict[str, str] = {}
        self._open_runs: dict[str, _OpenRun] = {}

    def refresh(self, entries: list[RunEntry] | None = None) -> None:
        """Ask the store what it has: after an error, a write may or may not have arrived."""
        entries = self.folder.entries() if entries is None else entries
        name = self.folder.about["experiment"]
        self.experiment_id = (
            self._experiment_of(entries) if entries else self._first_experiment(name)
        )
        runs = [run for run in self.folder.runs(entries) if run.status != DELETED]
        self._ids = {run.name: run.id for run in runs}
        self._open_runs = {}
        self.finished = {run.name for run in runs if run.finished}

    def discard(self, name: str) -> None:
        """Mark a run as deleted, so that it is made anew. MLflow can still restore it."""
        self.client.delete_run(self._ids.pop(name))
        self.finished.discard(name)

    def log_curves(self, run: Run, curves: Iterable[dict[str, float]]) -> None:
        self._log(self._open(run), _curve_points(curves))

    def finish(self, run: Run, result: dict[str, Any]) -> None:
        """`result` is what the executor stored. The status changes last: FINISHED means whole."""
        opened = self._open(run)
        self.add_files(opened.id, result["files"])
        final = {(mlflow_name(name), 0): value for name, value in result["metrics"].items()}
        sizes = {name: len(content) for name, content in result["files"].items()}
        tags = result["tags"] | {record_format.FILES_TAG: json.dumps(sizes)}
        true_names = [*result["metrics"], *params_of(run)]
        if renamed := {mlflow_name(name): name for name in true_names if mlflow_name(name) != name}:
            tags[record_format.RENAMED_TAG] = json.dumps(renamed)
        self._log(opened, _curve_points(result["curves"]) | final, tags)
        self._close(run, "FINISHED")
        self.finished.add(run.name)

    def fail(self, run: Run, error: str) -> None:
        self._log(self._open(run), {}, {record_format.ERROR_TAG: error[:MAX_ERROR_LENGTH]})
        self._close(run, "FAILED")

    def add_files(self, run_id: str, files: Mapping[str, bytes]) -> None:
        """Artifacts, which a study on a server has in its folder too."""
        folder = artifact_folder(self.folder.path, run_id)
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)
            if self.folder.tracking_uri:
                self.client.log_artifact(run_id, str(path), name.rpartition("/")[0] or None)

    def set_tags(self, run_id: str, tags: Mapping[str, str]) -> None:
        self._log(_OpenRun(run_id), {}, tags)

    def _experiment_of(self, entries: list[RunEntry]) -> str:
        """The id of the one that holds the study's runs, whatever it is called by now."""
        experiment = max(entries, key=lambda entry: entry.start_time or 0).experiment
        if experiment.deleted:
            self.client.restore_experiment(experiment.id)
            self.notes.append(
                f"The experiment {experiment.name} had been deleted in MLflow, and is restored."
            )
        return experiment.id

    def _first_experiment(self, name: str) -> str:
        """The id of the one to start in. A deleted one still holds its name, and stays deleted."""
        found = server.find_experiment(self.client, name)
        if found and found.deleted:
            return self._first_experiment(f"{name}-{self.folder.id[:8]}")
        if found:
            return found.id
        artifacts = (self.folder.path / record_format.ARTIFACT_FOLDER).as_uri()
        return self.client.create_experiment(name, None if self.folder.tracking_uri else artifacts)

    def _open(self, run: Run) -> _OpenRun:
        if run.name in self._open_runs:
            return self._open_runs[run.name]
        tags = tags_of(run, self.system, self.folder.id, self.contents.of(run))
        params = {mlflow_name(key): value for key, value in params_of(run).items()}
        if run.name in self._ids:
            opened = self._reopen(self._ids[run.name], params, tags)
        else:
            name = shown_name(run.index, run.swept)
            created = self.client.create_run(self.experiment_id, tags=tags, run_name=name)
            opened = _OpenRun(created.info.run_id, params=params)
        self._ids[run.name], self._open_runs[run.name] = opened.id, opened
        return opened

    def _reopen(self, run_id: str, params: dict[str, str], tags: dict[str, str]) -> _OpenRun:
        earlier = self.client.get_run(run_id).data
        # MLflow never changes a param, though the path of weights may have moved.
        new_params = {key: value for key, value in params.items() if key not in earlier.params}
        opened = _OpenRun(run_id, params=new_params)
        for key in earlier.metrics:
            history = self.client.get_metric_history(run_id, key)
            opened.logged.update((key, point.step) for point in history)
        if record_format.ERROR_TAG in earlier.tags:
            self.client.delete_tag(run_id, record_format.ERROR_TAG)
        self.client.update_run(run_id, status="RUNNING")
        self._log(opened, {}, tags)
        return opened

    def _close(self, run: Run, status: str) -> None:
        self.client.set_terminated(self._ids[run.name], status)
        del self._open_runs[run.name]

    def _log(
        self, run: _OpenRun, points: MetricPoints, tags: Mapping[str, str] | None = None
    ) -> None:
        """One batch, of what the store does not have yet."""
        from mlflow.entities import Metric, Param, RunTag

        now = int(time.time() * 1000)
        new = {point: value for point, value in points.items() if point not in run.logged}
        self.client.log_batch(
            run.id,
            [Metric(key, float(value), now, step) for (key, step), value in new.items()],
            [Param(key, value) for key, value in run.params.items()],
            [RunTag(key, value) for key, value in (tags or {}).items()],
        )
        run.logged.update(new)
        run.params = {}


@contextmanager
def open_record(
    folder: StudyFolder, entries: list[RunEntry], system: System, contents: Contents
) -> Iterator[Record]:
    """`entries` are what the store has of the study."""
    with ExitStack() as stack:
        with store_errors(folder.tracking_uri or folder.database):
            if folder.tracking_uri:
                # MLflow's own retries can create a run twice.
                os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
                notes, client = [], server.server_client(folder.tracking_uri)
            else:
                notes = prepare_database(folder.database, folder.path)
                client = stack.enter_context(mlflow_client(folder.database))
            record = Record(client, folder, system, contents)
            record.notes += notes
            record.refresh(entries)
        yield record


def _curve_points(curves: Iterable[dict[str, float]]) -> MetricPoints:
    return {
        (record_format.CURVE_PREFIX + mlflow_name(name), int(row["step"])): value
        for row in curves
        for name, value in row.items()
        if name != "step"
    }
