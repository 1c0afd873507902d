"""`analyse`: all the steps in a row, from sources to a folder with the report."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from trajorg_analysis import outputs
from trajorg_analysis.files import write_csv
from trajorg_analysis.findings.changes import Changes
from trajorg_analysis.findings.cross_play import CrossPlay, cross_play_table
from trajorg_analysis.findings.examine import examine
from trajorg_analysis.findings.record import as_json
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report import links
from trajorg_analysis.report.page import write_report
from trajorg_analysis.report.terminal import summary_lines
from trajorg_analysis.sources import analysis_folder
from trajorg_analysis.sources.opening import Overrides, Source, as_list, folder_of, open_sources
from trajorg_analysis.systems.flock_variants import variants_table


@dataclass(frozen=True)
class Summary:
    lines: list[str] = field(repr=False)  # the finding in plain words, for the terminal
    report: Path
    runs: pd.DataFrame = field(repr=False)  # as in runs.csv
    analyses: list[dict[str, Any]] = field(repr=False)  # as in clusters.json
    comparisons: pd.DataFrame = field(repr=False)  # as in comparisons.csv
    cross_play: list[CrossPlay] = field(repr=False)  # for each point of a sweep that has it
    changes: Changes | None = field(repr=False)  # of an evaluation


def analyse(
    sources: Source | Iterable[Source], out: str | PathLike[str], settings: Overrides = None
) -> Summary:
    """Measure, cluster and compare the samples of all sources, and write the report.

    Parameters
    ----------
    sources
        A `Scene`, a study or its folder, the folder of an earlier analysis, or a list of them.
    out
        The folder to write to: new, empty, an earlier analysis, or the only source.
    settings
        Fields of `AnalysisSettings`. For the others, those stored with the sources apply where
        all sources agree.

    Examples
    --------
    >>> summary = analyse(read_scene("visitors.csv"), "museum", {"compare": "style"})
    >>> print(*summary.lines, sep="\\n")
    """
    given, out = as_list(sources), Path(out).resolve()
    folders = [folder_of(source) for source in given]
    outputs.check_output(out, folders)
    analysis = examine(open_sources(given, settings))
    entries = [as_json(finding, analysis) for finding in analysis.findings]
    is_own_source = folders == [out]
    with outputs.replacing_results(out, is_own_source) as draft:
        _write_tables(analysis, entries, draft)
        write_report(analysis, draft)
        _write_sources(analysis, draft, with_tracks=not is_own_source)
    table = analysis.table.reset_index(drop=True)
    return Summary(
        summary_lines(analysis),
        out / links.REPORT_FILE,
        table,
        entries,
        analysis.comparisons,
        analysis.cross_play,
        analysis.changes,
    )


def analyse_study(folder: str | PathLike[str], settings: Overrides = None) -> Summary:
    """`analyse` a study, and write the results into its own folder.

    Examples
    --------
    >>> analyse_study("out/quickstart", {"clusters": 3}).runs["cluster"]
    """
    return analyse(folder, folder, settings)


def _write_tables(analysis: Analysis, entries: list[dict[str, Any]], folder: Path) -> None:
    write_csv(analysis.table, folder / links.RUNS_FILE)
    text = json.dumps(entries, indent=1, allow_nan=False)
    (folder / outputs.CLUSTERS_FILE).write_text(text, encoding="utf-8")
    if len(analysis.comparisons):
        write_csv(analysis.comparisons, folder / links.COMPARISONS_FILE)
    if analysis.variants:
        write_csv(variants_table(analysis.variants), folder / links.VARIANTS_FILE)
    if analysis.cross_play:
        write_csv(cross_play_table(analysis.cross_play), folder / links.CROSS_PLAY_FILE)
    if analysis.changes:
        write_csv(analysis.changes.table, folder / links.CHANGES_FILE)


def _write_sources(analysis: Analysis, folder: Path, with_tracks: bool) -> None:
    sources = analysis.sources
    if with_tracks and sources.whole_scenes:
        analysis_folder.write_tracks(folder / analysis_folder.TRACKS_FILE, sources.whole_scenes)
    record = analysis_folder.describe_sources(sources.studies, sources.whole_scenes)
    record["settings"] = sources.settings.model_dump(mode="json")
    record["figures"] = sorted(path.name for path in (folder / links.FIGURE_FOLDER).iterdir())
    analysis_folder.write_record(folder / analysis_folder.ANALYSIS_FILE, record)
