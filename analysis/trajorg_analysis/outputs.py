"""An analysis's output folder: when it may be written, and how its files are replaced together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import check_format, read_json, replacing
from trajorg_analysis.report.links import (
    CHANGES_FILE,
    COMPARISONS_FILE,
    CROSS_PLAY_FILE,
    FIGURE_FOLDER,
    REPORT_FILE,
    RUNS_FILE,
    VARIANTS_FILE,
)
from trajorg_analysis.sources.analysis_folder import (
    ANALYSIS_FILE,
    TRACKS_FILE,
    is_analysis,
    write_record,
)
from trajorg_analysis.studies.record_format import STUDY_FILE

CLUSTERS_FILE = "clusters.json"
TABLE_FILES = [RUNS_FILE, COMPARISONS_FILE, VARIANTS_FILE, CROSS_PLAY_FILE, CHANGES_FILE]
RESULT_FILES = [CLUSTERS_FILE, *TABLE_FILES, REPORT_FILE]
DRAFT_FOLDER = ".analysis.partial"


def check_output(out: Path, folders: Sequence[Path | None]) -> None:
    """Refuse an `out` where writing would lose something. `folders` has an item per source."""
    if not out.exists() or list(folders) == [out]:
        return
    if not out.is_dir():
        raise InputError(f"The output folder {out} is a file.")
    if out in folders:
        raise InputError(f"{out} is one of the sources. Give `out` a new folder.")
    if (out / STUDY_FILE).exists():
        raise InputError(f"{out} holds another study. Give `out` a new folder.")
    if is_analysis(out):
        check_format(read_json(out / ANALYSIS_FILE).get("format"), out)
    elif any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} holds something else. Give `out` a new or empty folder.")


@contextmanager
def replacing_results(out: Path, is_own_source: bool) -> Iterator[Path]:
    """An empty folder to write the new results in, which then take the place of the old.

    Until the block ends, the old results stay whole. After it, all of them go before any new one
    comes, so not even a crash leaves the files of two analyses side by side.
    """
    draft = out / DRAFT_FOLDER
    rmtree(draft, ignore_errors=True)
    (draft / FIGURE_FOLDER).mkdir(parents=True)
    try:
        yield draft
        _remove_results(out, is_own_source)
        (out / FIGURE_FOLDER).mkdir(exist_ok=True)
        figures = [f"{FIGURE_FOLDER}/{path.name}" for path in (draft / FIGURE_FOLDER).iterdir()]
        for name in [TRACKS_FILE, ANALYSIS_FILE, *figures, *RESULT_FILES]:
            if (draft / name).exists():
                (draft / name).replace(out / name)
    finally:
        rmtree(draft, ignore_errors=True)


def _remove_results(out: Path, is_own_source: bool) -> None:
    """Only ours: a user may keep other files there, also among the figures."""
    record = read_json(out / ANALYSIS_FILE) if is_analysis(out) else {}
    for name in reversed(RESULT_FILES):
        (out / name).unlink(missing_ok=True)
    for name in record.get("figures", []):
        (out / FIGURE_FOLDER / Path(str(name)).name).unlink(missing_ok=True)
    if not is_own_source:
        with replacing(out / ANALYSIS_FILE) as unfinished:
            write_record(unfinished, {})
        if record.get("scenes"):
            (out / TRACKS_FILE).unlink(missing_ok=True)
