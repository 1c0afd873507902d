"""The view of a study that the MLflow UI opens on. It is saved with the experiment."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from trajorg_analysis.studies.stored import StoredRun
from trajorg_rllib.study.labels import mlflow_name

VIEW_NAME = "trajorg"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW_NAME}"
# Without it, the UI takes the runs for a language model's.
EXPERIMENT_KIND_TAG = "mlflow.experimentKind"
DESCRIPTION_TAG = "mlflow.note.content"
REPORT_LINK = "[The study's report]"
# Named as `mlflow.log_image` names its files, so that the UI shows those of many runs in a grid.
PICTURE = "images/tracks+step+0+timestamp+0+0"
PICTURE_TAG = "mlflow.loggedImages"
PICTURE_SECTION = {
    "uuid": "tracks",
    "name": "Tracks",
    "display": True,
    "columns": 1,
    "cardHeight": 640,
}
PICTURE_GRID = {
    "uuid": "tracks-grid",
    "type": "IMAGE",
    "metricSectionId": "tracks",
    "imageKeys": ["tracks"],
    "step": 0,
    "showRunParams": False,
    "isGenerated": True,
}
FIRST_METRICS = ("coverage", "overlap", "spreading", "reward")
MOST_METRICS = 8
COLUMN_PIXELS = 115
WIDER_COLUMNS = {"tags.`strategy`": 160}


def view_address(experiment_id: str) -> str:
    """What follows the server's address."""
    number = quote(experiment_id, safe="")  # it comes from a database that may be a stranger's
    return (
        f"#/experiments/{number}/runs?viewStateShareKey={VIEW_NAME}&workflowType=machine_learning"
    )


def save_view(
    client: Any,
    experiment_id: str,
    runs: Sequence[StoredRun],
    verdicts: Sequence[str],
    report_holder: StoredRun | None = None,
) -> None:
    """A table of the runs with their `verdicts` (tags), swept settings and results."""
    tags = {
        VIEW_TAG: json.dumps(_view(runs, verdicts)),
        EXPERIMENT_KIND_TAG: "custom_model_development",
    }
    present = client.get_experiment(experiment_id).tags
    description = present.get(DESCRIPTION_TAG, REPORT_LINK)
    if report_holder and description.startswith(REPORT_LINK) and "\n" not in description:
        page = f"#/experiments/{experiment_id}/runs/{report_holder.id}/artifacts/report.html"
        tags[DESCRIPTION_TAG] = f"{REPORT_LINK}({page})"
    for tag, value in tags.items():
        if present.get(tag) != value:
            client.set_experiment_tag(experiment_id, tag, value)


def _view(runs: Sequence[StoredRun], verdicts: Sequence[str]) -> dict[str, Any]:
    swept = dict.fromkeys(key for run in runs for key in run.swept)
    results = dict.fromkeys(name for run in runs for name in run.metrics)
    first = [name for name in FIRST_METRICS if name in results]
    metrics = list(dict.fromkeys([*first, *results]))[:MOST_METRICS]
    columns = [
        *(f"tags.`{tag}`" for tag in verdicts if tag != "paper_cluster"),
        *(f"params.`{mlflow_name(key)}`" for key in swept),
        *(f"metrics.`{mlflow_name(name)}`" for name in metrics),
    ]
    return {
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": dict.fromkeys(columns, COLUMN_PIXELS) | WIDER_COLUMNS,
        "orderByKey": f"tags.`{verdicts[0]}`" if verdicts else "tags.`mlflow.runName`",
        "orderByAsc": True,
        "compareRunSections": [PICTURE_SECTION],
        "compareRunCharts": [PICTURE_GRID],
        "isAccordionReordered": True,  # so that the charts which the UI adds come after it
    }
