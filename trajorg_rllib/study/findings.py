"""Analyse a study that has been run, and write what was found back to its MLflow runs."""

import io
import json
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from mlflow.exceptions import MlflowException
from PIL import Image

from trajorg_analysis import analyse, plot_tracks
from trajorg_analysis.errors import InputError
from trajorg_analysis.report.links import REPORT_FILE
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.store import artifact_folder
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_rllib.study.labels import shown_name
from trajorg_rllib.study.record import Record
from trajorg_rllib.study.ui_view import PICTURE, PICTURE_TAG, save_view

PICTURE_INCHES = 3.6  # 360 pixels
QUICK_PICTURES = 20  # at each point of a sweep whose runs take less time than drawing them


def analyse_and_record(study: Study, record: Record, settings: dict[str, Any]) -> list[str]:
    """Gives the findings in plain words. `settings` are the config's `analysis` section."""
    summary = analyse(study, record.folder.path, settings)
    finished = [run for run in study.runs if run.finished]
    if not finished:
        return list(summary.lines)
    try:
        verdicts = _verdicts(summary.runs)
        for run in finished:
            _label(record, run, verdicts.get(run.name, {}))
        _add_pictures(record, finished)
        holder = _attach_report(record, finished, summary.report.read_bytes())
        columns = [
            tag for tag in names.VERDICT_TAGS if any(tag in own for own in verdicts.values())
        ]
        save_view(record.client, record.experiment_id, finished, columns, holder)
    except MlflowException as error:
        raise OSError(
            f"The runs are recorded, and the report is {summary.report}. But MLflow did not take"
            f" the findings: {str(error).splitlines()[0]}\nRun the same command again to add them."
        ) from error
    return list(summary.lines)


def _verdicts(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """By the run's name, its tags."""
    rows = table.set_index("run").filter(names.VERDICT_TAGS).convert_dtypes().astype(object)
    return {
        str(name): {str(tag): str(value) for tag, value in row.items() if pd.notna(value)}
        for name, row in rows.to_dict("index").items()
    }


def _label(record: Record, run: StoredRun, verdict: dict[str, str]) -> None:
    """A tag that the user has set by hand under one of these names is theirs, and stays."""
    written = run.json_tag(names.WRITTEN_TAG)
    ours = [tag for tag in names.VERDICT_TAGS if run.tags.get(tag) in (None, written.get(tag))]
    wanted = {tag: verdict[tag] for tag in ours if tag in verdict}
    for tag in ours:
        if tag in run.tags and tag not in wanted:
            record.client.delete_tag(run.id, tag)
    tags = wanted | {names.WRITTEN_TAG: json.dumps(wanted)}
    if run.swept and run.tags.get(names.SHOWN_NAME_TAG) == run.name:  # as format 1 named it
        record.client.update_run(run.id, name=shown_name(run.params["index"], run.swept))
    if changed := {tag: value for tag, value in tags.items() if run.tags.get(tag) != value}:
        record.set_tags(run.id, changed)


def _add_pictures(record: Record, runs: list[StoredRun]) -> None:
    """Of the runs that have none yet. The UI shows the WebP in its grid, and the PNG on a click."""
    figure = Figure((PICTURE_INCHES, PICTURE_INCHES), dpi=100)
    axes, canvas = figure.add_axes((0.02, 0.02, 0.96, 0.96)), FigureCanvasAgg(figure)
    for run in runs:
        too_many = record.system.quick and int(run.params["index"]) >= QUICK_PICTURES
        if too_many or PICTURE_TAG in run.tags:
            continue
        axes.clear()
        try:
            plot_tracks(run, axes)
        except InputError:  # it has no tracks, or the report says why they cannot be read
            continue
        axes.set_axis_off()
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        png, webp = io.BytesIO(), io.BytesIO()
        picture.save(png, "png")
        picture.save(webp, "webp", method=0)
        files = {f"{PICTURE}.png": png.getvalue(), f"{PICTURE}+compressed.webp": webp.getvalue()}
        record.add_files(run.id, files)
        record.set_tags(run.id, {PICTURE_TAG: "True"})


def _attach_report(record: Record, runs: list[StoredRun], report: bytes) -> StoredRun:
    """Only runs have artifacts, and a run for the report would turn up in every comparison.

    So one of the study's runs holds it, and goes on doing so as the study grows.
    """
    holders = (
        run for run in runs if (artifact_folder(record.folder.path, run.id) / REPORT_FILE).exists()
    )
    holder = next(holders, runs[0])
    record.add_files(holder.id, {REPORT_FILE: report})
    return holder
