"""Find the one run of a study that the user means."""

from pathlib import Path

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies.record_format import SHOWN_NAME_TAG, STUDY_FILE
from trajorg_analysis.studies.store import read_about, read_study, stored_runs, study_entries
from trajorg_analysis.studies.stored import StoredRun
from trajorg_analysis.wording import some_runs


def find_run(source: Path, name: str | None = None) -> StoredRun:
    """`source` is a study folder or FOLDER/NAME. A run's name or id in MLflow will do too."""
    source = source.resolve()
    folder = next((f for f in (source, *source.parents) if (f / STUDY_FILE).is_file()), source)
    if folder != source:
        if name is not None:
            raise InputError(f"{source} is not a study folder, so it takes no run's name.")
        name = source.relative_to(folder).as_posix()
    run = _by_name(folder, name) or _among_all(folder, name)
    if run.problem:
        raise InputError(f"The run {run.name} has no results ({run.problem}).")
    return run


def _by_name(folder: Path, name: str | None) -> StoredRun | None:
    """The quick way, which leaves the study's other runs unread."""
    entries, client = study_entries(folder, read_about(folder), None, name)
    runs = stored_runs(entries, folder, client)
    matches = [run for run in runs if name in (None, run.name, run.id)]
    return matches[0] if len(matches) == 1 else None


def _among_all(folder: Path, name: str | None) -> StoredRun:
    runs = read_study(folder).runs
    if not runs:
        raise InputError(f"{folder} has no runs yet.")
    matches = [run for run in runs if name and name == run.tags.get(SHOWN_NAME_TAG)]
    if len(matches) != 1:
        cause = f"has {len(runs)} runs" if name is None else f"has no run named {name}"
        names = [run.name for run in sorted(runs, key=lambda run: not run.finished)]
        shown = some_runs(names)
        raise InputError(
            f"{folder} {cause}. Choose one as FOLDER/NAME, by its MLflow id or its name in"
            f" runs.csv:\n{shown}"
        )
    return matches[0]
