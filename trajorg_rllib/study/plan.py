"""Decide which of a config's runs a study still needs."""

from dataclasses import dataclass, field

from trajorg_analysis.studies import record_format, server
from trajorg_analysis.studies.store import store_errors
from trajorg_analysis.studies.stored import DELETED, StoredRun
from trajorg_analysis.wording import some_runs
from trajorg_rllib.study.config import Run
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.executor import is_from
from trajorg_rllib.study.folder import StudyFolder
from trajorg_rllib.study.storage import Storage


@dataclass
class Plan:
    finished: list[Run] = field(default_factory=list)
    to_record: list[Run] = field(default_factory=list)  # they finished, but MLflow never got them
    to_make: list[Run] = field(default_factory=list)
    to_discard: list[str] = field(default_factory=list)  # names of stored runs that are of no use
    notes: list[str] = field(default_factory=list)  # for the user


def make_plan(
    runs: list[Run],
    stored: list[StoredRun],
    folder: StudyFolder,
    storage: Storage,
    contents: Contents,
) -> Plan:
    plan = Plan()
    by_name = {run.name: run for run in stored}
    with_results = storage.with_results(run.name for run in runs)
    deleted, damaged = [], []
    for run in runs:
        earlier = by_name.get(run.name)
        if earlier is None:
            pass
        elif earlier.status == DELETED:
            deleted.append(run.name)
        elif earlier.finished and is_whole(earlier, folder):
            plan.finished.append(run)
            continue
        elif earlier.finished:
            damaged.append(run.name)
            plan.to_discard.append(run.name)
        elif earlier.contents and earlier.contents != contents.of(run):
            plan.to_discard.append(run.name)  # it failed, and its curves are of the older code
        result = storage.result(run.name) if run.name in with_results else None
        if result is not None and is_from(result, contents.of(run)):
            plan.to_record.append(run)
        else:
            plan.to_make.append(run)
    for cause, names in (("were deleted in MLflow", deleted), ("have lost files", damaged)):
        if names:
            shown = some_runs(names)
            plan.notes.append(f"Runs that {cause} are made again ({len(names)}): {shown}")
    return plan


def is_whole(run: StoredRun, folder: StudyFolder) -> bool:
    """Whether all the files of a finished run are there, in the folder or on its server."""
    lacking = [name for name, size in _files_of(run).items() if not _is_local(run, name, size)]
    if not lacking or not folder.tracking_uri:
        return not lacking
    with store_errors(folder.tracking_uri):
        remote = server.artifact_sizes(server.server_client(folder.tracking_uri), run.id)
    return all(name in remote and run.locate(name) is None for name in lacking)


def _files_of(run: StoredRun) -> dict[str, int | None]:
    """With their sizes. Format 1 kept no list, so there they are the files that it always made."""
    if listed := run.json_tag(record_format.FILES_TAG):
        return listed
    names = [record_format.SETTINGS_FILE, f"{record_format.TRAJECTORIES}.parquet"]
    if run.metrics.get("env_steps"):
        table = "time_course" if run.kind == "flock" else record_format.TRAINING_REWARDS
        names += [record_format.WEIGHTS_FILE, f"{record_format.CURVES}.parquet", f"{table}.parquet"]
    return dict.fromkeys(names)


def _is_local(run: StoredRun, name: str, size: int | None) -> bool:
    path = run.locate(name)
    found = path.stat().st_size if path else 0
    return found == size if size else found > 0
