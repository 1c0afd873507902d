"""An evaluation's folder: a study folder whose study file also has `changes`."""

import io
import json
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import write_whole
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.evaluations import origin_of, settings_text
from trajorg_analysis.studies.store import read_about
from trajorg_analysis.studies.stored import StoredRun
from trajorg_rllib.evaluation.plan import Evaluation
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.contents import WEIGHTS_KEYS, Contents
from trajorg_rllib.study.folder import StudyFolder

ADVICE = "Unlike tests cannot share a folder: give another --out."


class CodeContents(Contents):
    """Of the code alone. The weights that a run once started from may be gone, and play no part."""

    def named(self, run: Run) -> dict[str, str]:
        return {key: name for key, name in super().named(run).items() if key not in WEIGHTS_KEYS}


def refuse_a_study(out: Path) -> None:
    if (out / record_format.STUDY_FILE).is_file() and "changes" not in read_about(out):
        raise InputError(f"{out} holds a study; give --out a new or empty folder")


def refuse_unlike_tests(
    evaluation: Evaluation, folder: StudyFolder, stored: list[StoredRun], contents: Contents
) -> None:
    """An evaluation grows by further runs and further swept values, and by nothing else."""
    if folder.is_new:
        return
    before, now = folder.about, _describe(evaluation)
    if (before["changes"], before["swept"]) != (now["changes"], now["swept"]):
        raise InputError(
            f"the evaluation in {folder.path} has {_design(before)}, but this one has"
            f" {_design(now)}. {ADVICE}"
        )
    for key in before["settings"].keys() & now["settings"].keys():
        if before["settings"][key] != now["settings"][key]:
            raise InputError(f"{folder.path} tests a study with another {key}. {ADVICE}")
    finished = {run.name: run for run in stored if run.finished}
    for retest in evaluation.retests:
        if (earlier := finished.get(retest.run.name)) is None:
            continue
        if (origin := origin_of(earlier)) is None or origin.weights != retest.origin.weights:
            raise InputError(f"{earlier.name} in {folder.path} tests another policy. {ADVICE}")
        for key, digest in contents.of(retest.run).items():
            if earlier.contents.get(key) != digest:
                raise InputError(
                    f"the code that {key} names has changed since {earlier.name} in {folder.path}"
                    f" was tested. {ADVICE}"
                )


def save_folder(evaluation: Evaluation, folder: StudyFolder, stored: list[StoredRun]) -> None:
    names = {run.name for run in stored} | {retest.run.name for retest in evaluation.retests}
    about = folder.about | _describe(evaluation) | {"runs": len(names)}
    write_whole(folder.path / record_format.STUDY_FILE, json.dumps(about, indent=2).encode())
    config = {
        "system": about["system"],
        "evaluated": [str(path) for study in evaluation.studies for path in study.folders],
        "changes": about["changes"],
        "analysis": evaluation.analysis.model_dump(mode="json"),
    }
    YAML().dump(config, text := io.BytesIO())
    write_whole(folder.path / record_format.CONFIG_FILE, text.getvalue())


def _describe(evaluation: Evaluation) -> dict[str, Any]:
    """The study file's `settings` and `swept`, which hold for all runs, and `changes`."""
    swept = set.intersection(*(set(retest.run.swept) for retest in evaluation.retests))
    first, *others = (study.about.get("settings", {}) for study in evaluation.studies)
    changed = {key for retest in evaluation.retests for key in retest.origin.changes}
    shared = {
        key: value
        for key, value in first.items()
        if all(other.get(key) == value for other in others)
        and key not in changed | set(WEIGHTS_KEYS)
    }
    fixed = evaluation.fixed
    return {"settings": shared | fixed, "swept": sorted(swept), "changes": fixed}


def _design(about: dict[str, Any]) -> str:
    swept = f" and the swept keys {', '.join(about['swept'])}" if about["swept"] else ""
    return (settings_text(about["changes"]) or "no fixed change") + swept
