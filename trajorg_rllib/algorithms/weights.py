"""The setting that starts a training from stored weights. Light to import."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from trajorg_analysis.studies.record_format import STUDY_FILE

ABOUT_WEIGHTS = "Start from a run: its weights.npz, STUDY/RUN, or STUDY for each run's namesake."


def _absolute(source: str) -> str:
    path = Path(source).expanduser().absolute()  # trials work in folders of their own
    in_study = any((folder / STUDY_FILE).is_file() for folder in (path, *path.parents))
    if not path.is_file() and not in_study:
        raise ValueError("should be a study folder, STUDY/RUN or a weights file")
    return str(path)


WeightsSource = Annotated[str, AfterValidator(_absolute)]
