"""Write a study's runs to MLflow. Every call can be repeated without doubling anything."""

import json
import logging
import os
import time
from collections.abc import Iterable
from typing import Any

from trajorg_analysis.settings.overrides import flattened
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.database import open_database
from trajorg_rllib.study.folder import StudyFolder, write_whole

MAX_ERROR_LENGTH = 2000


class Record:
    """The only writer: SQLite allows just one. A run is found again by its tags."""

    def __init__(self, folder: StudyFolder, kind: str) -> None:
        # MLflow's own retries take minutes, and can create a run twice.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        self.folder, self.kind = folder, kind
        self.artifacts = folder.path / record_format.ARTIFACT_FOLDER
        self.client = MlflowClient(folder.tracking_uri or open_database(folder.path))
        experiment = self.client.get_experiment_by_name(folder.experiment)
        self.experiment_id = (
            experiment.experiment_id
            if experiment
            else self.client.create_experiment(
                folder.experiment, None if folder.tracking_uri else self.artifacts.as_uri()
            )
        )
        self.refresh()

    def refresh(self) -> None:
        """Ask the store what it has: after an error, a write may or may not have arrived."""
        self._ids: dict[str, str] = {}
        self._steps: dict[str, set[tuple[str, int]]] = {}  # the logged curve points of open runs
        self.finished: set[str] = set()
        own = f"tags.`{record_format.STUDY_TAG}` = '{self.folder.id}'"
        token = None
        while True:
            page = self.client.search_runs([self.experiment_id], own, page_token=token)
            for run in page:
                name = run.data.tags[record_format.RUN_TAG]
                self._ids[name] = run.info.run_id
                if run.info.status == "FINISHED":
                    self.finished.add(name)
            if not (token := page.token):
                return

    def log_curves(self, run: Run, curves: Iterable[dict[str, float]]) -> None:
        """Log the points that the store does not have yet."""
        run_id, logged = self._open(run), self._steps[run.name]
        points = {
            (record_format.CURVE_PREFIX + name, int(row["step"])): value
            for row in curves
            for name, value in row.items()
            if name != "step"
        }
        self._log_metrics(
            run_id, {key: value for key, value in points.items() if key not in logged}
        )
        logged.update(points)

    def finish(self, run: Run, result: dict[str, Any]) -> None:
        """`result` is what `Attempt` stored. The status changes last, so FINISHED means whole."""
        from mlflow.entities import RunTag

        self.log_curves(run, result["curves"])
        run_id = self._ids[run.name]
        files = self.artifacts / run_id / "artifacts"
        files.mkdir(parents=True, exist_ok=True)
        for name, content in result["files"].items():
            write_whole(files / name, content)
        if self.folder.tracking_uri:
            self.client.log_artifacts(run_id, str(files))
        final = {(name, 0): value for name, value in result["metrics"].items()}
        new = {key: value for key, value in final.items() if key not in self._steps[run.name]}
        self._log_metrics(run_id, new, [RunTag(*tag) for tag in result["tags"].items()])
        self._close(run, "FINISHED")
        self.finished.add(run.name)

    def fail(self, run: Run, error: str) -> None:
        self.client.set_tag(self._open(run), record_format.ERROR_TAG, error[:MAX_ERROR_LENGTH])
        self._close(run, "FAILED")

    def _open(self, run: Run) -> str:
        from mlflow.entities import Param

        if run.name in self._steps:
            return self._ids[run.name]
        logged: set[tuple[str, int]] = set()
        if run_id := self._ids.get(run.name):
            earlier = self.client.get_run(run_id).data
            for key in earlier.metrics:
                logged.update(
                    (key, point.step) for point in self.client.get_metric_history(run_id, key)
                )
            if record_format.ERROR_TAG in earlier.tags:
                self.client.delete_tag(run_id, record_format.ERROR_TAG)
            self.client.update_run(run_id, status="RUNNING")
        else:
            created = self.client.create_run(
                self.experiment_id, tags=self._tags(run), run_name=run.name
            )
            run_id = self._ids[run.name] = created.info.run_id
        params = {"system": run.system, "seed": run.seed, "index": run.index} | flattened(
            run.settings
        )
        self.client.log_batch(
            run_id, params=[Param(key, str(value)) for key, value in params.items()]
        )
        self._steps[run.name] = logged
        return run_id

    def _close(self, run: Run, status: str) -> None:
        self.client.set_terminated(self._ids[run.name], status)
        del self._steps[run.name]

    def _tags(self, run: Run) -> dict[str, str]:
        return {
            record_format.RUN_TAG: run.name,
            record_format.STUDY_TAG: self.folder.id,
            record_format.FORMAT_TAG: str(record_format.FORMAT_VERSION),
            record_format.KIND_TAG: self.kind,
            record_format.SWEPT_TAG: json.dumps(run.swept),
        }

    def _log_metrics(
        self, run_id: str, points: dict[tuple[str, int], float], tags: Iterable[Any] = ()
    ) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        metrics = [Metric(key, float(value), now, step) for (key, step), value in points.items()]
        if metrics or tags:
            self.client.log_batch(run_id, metrics, tags=list(tags))
