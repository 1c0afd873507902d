"""Find the one run of a study that the user means."""

from pathlib import Path

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies.record_format import STUDY_FILE
from trajorg_analysis.studies.store import Run, read_study

NAMES_SHOWN = 4


def find_run(source: Path, name: str | None = None) -> Run:
    """`source` is a study folder or FOLDER/NAME. A name is a run's, or its MLflow id."""
    source = source.resolve()
    folder = next((f for f in (source, *source.parents) if (f / STUDY_FILE).is_file()), source)
    if folder != source:
        if name is not None:
            raise InputError(f"{source} is not a study folder, so it takes no run's name.")
        name = source.relative_to(folder).as_posix()
    runs = read_study(folder).runs
    if not runs:
        raise InputError(f"{folder} has no runs yet.")
    matches = [run for run in runs if name in (None, run.name, run.id)]
    if len(matches) != 1:
        cause = f"has {len(runs)} runs" if name is None else f"has no run named {name}"
        names = [run.name for run in sorted(runs, key=lambda run: not run.finished)]
        shown = "  ".join(names[:NAMES_SHOWN]) + ("  ..." if len(names) > NAMES_SHOWN else "")
        raise InputError(
            f"{folder} {cause}. Choose one as FOLDER/NAME, by its MLflow id or its name in"
            f" runs.csv:\n{shown}"
        )
    if matches[0].problem:
        raise InputError(f"The run {matches[0].name} has no results ({matches[0].problem}).")
    return matches[0]
