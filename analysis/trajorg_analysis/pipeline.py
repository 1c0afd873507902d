"""From sources to `report.html`, `runs.csv` and `clusters.json`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from trajorg_analysis import outputs
from trajorg_analysis.clustering import MIN_SAMPLES, check_size
from trajorg_analysis.data.samples import Scene
from trajorg_analysis.errors import InputError
from trajorg_analysis.files import write_csv
from trajorg_analysis.findings import as_json, examine, split_into_groups
from trajorg_analysis.indices import INDEX_NAMES
from trajorg_analysis.measuring import RESULT_COLUMNS, Measured, measure
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.sources import Source, source_from_scene, sources_from_study
from trajorg_analysis.studies.record_format import STUDY_FILE
from trajorg_analysis.studies.store import Study, read_study
from trajorg_analysis.summary import CLUSTERS_FILE, FIGURE_FOLDER, RUNS_FILE, Summary

__all__ = ["Summary", "analyse", "analyse_study"]

Given = str | PathLike[str] | Study | Scene
Overrides = AnalysisSettings | Mapping[str, Any] | None


def analyse_study(folder: str | PathLike[str], settings: Overrides = None) -> Summary:
    """Analyse a study, and write the results into its own folder."""
    return analyse(read_study(Path(folder)), folder, settings)


def analyse(
    sources: Given | Iterable[Given], out: str | PathLike[str], settings: Overrides = None
) -> Summary:
    """Cluster the samples of all sources in one index space, and write the results to `out`.

    A source is a study folder, the output folder of an earlier analysis, a `Study` (as from
    `read_experiment`) or a `Scene`. A study's own settings apply where all sources agree on
    them, except for those that `settings` names.
    """
    given = [sources] if isinstance(sources, str | PathLike | Study | Scene) else list(sources)
    if not given:
        raise InputError("There is nothing to analyse: no source was given.")
    out = Path(out).resolve()
    outputs.check_output(out, [_folder_of(source) for source in given])
    parts = [part for source in given for part in _open(source)]
    _refuse_repeats(given, parts)
    chosen = _choose_settings(parts, settings)
    try:
        if any(run.kind == "flock" for p in parts if isinstance(p, Study) for run in p.runs):
            return _analyse_flock(parts, out)
        return _analyse_pairs(parts, out, chosen)
    except OSError as error:
        raise InputError(f"Cannot write the analysis to {out}: {error}") from error


def _folder_of(source: Given) -> Path | None:
    if isinstance(source, Scene | Study):
        return getattr(source, "folder", None)
    return Path(source).resolve()


def _open(source: Given) -> list[Study | Scene]:
    if isinstance(source, Scene | Study):
        return [source]
    folder = Path(source).resolve()
    if (folder / STUDY_FILE).is_file():
        return [read_study(folder)]
    if outputs.is_analysis(folder):
        return outputs.load_sources(folder)
    if not folder.exists():
        raise InputError(f"{source} does not exist.")
    raise InputError(f"{source} is neither a study folder nor the output folder of an analysis.")


def _refuse_repeats(given: list[Given], parts: list[Study | Scene]) -> None:
    """A sample that counts twice would make any cluster look tighter."""
    for folder, count in Counter(filter(None, map(_folder_of, given))).items():
        if count > 1:
            raise InputError(f"{folder} is given twice.")
    seen = set()
    for run in (run for part in parts if isinstance(part, Study) for run in part.runs):
        if run.id in seen:
            raise InputError(f"The run {run.name} is in two of the sources.")
        seen.add(run.id)


def _choose_settings(parts: list[Study | Scene], overrides: Overrides) -> AnalysisSettings:
    stored = [getattr(part, "config", {}).get("analysis") or {} for part in parts]
    if isinstance(overrides, AnalysisSettings):
        overrides = overrides.model_dump(exclude_unset=True)
    try:
        first, *others = (AnalysisSettings.model_validate(own).model_dump() for own in stored)
        agreed = {key: v for key, v in first.items() if all(own[key] == v for own in others)}
        return AnalysisSettings.model_validate(agreed | dict(overrides or {}))
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, ("analysis", *fault["loc"])))
        raise InputError(f"{key}: {fault['msg']}.") from error


def _analyse_flock(parts: list[Study | Scene], out: Path) -> Summary:
    study = parts[0]
    if len(parts) > 1 or not isinstance(study, Study) or any(r.kind != "flock" for r in study.runs):
        raise InputError("A flock study has its own measures, and must be analysed alone.")
    from trajorg_analysis.flock.report import analyse_flock

    outputs.clear_output(out)
    before = set((out / FIGURE_FOLDER).glob("*"))
    summary = analyse_flock(study, out)
    figures = sorted(path.name for path in set((out / FIGURE_FOLDER).glob("*")) - before)
    outputs.save_sources(out, parts, {}, figures)
    return summary


def _analyse_pairs(parts: list[Study | Scene], out: Path, settings: AnalysisSettings) -> Summary:
    from trajorg_analysis.report.pairs import write_report

    sources = _as_sources(parts)
    size = sum(len(source.entries) for source in sources)
    check_size(size)
    samples: list[Measured] = []
    for source in sources:
        measured, unreadable = measure(source, settings, vary_scales=size >= MIN_SAMPLES)
        samples += measured
        source.left_out.update(unreadable)
    groups = split_into_groups([sample for sample in samples if not sample.dropped], settings)
    findings = [examine(name, members, settings) for name, members in groups.items()]
    table = _runs_table(samples, sources, len(findings))
    analyses = [as_json(finding) for finding in findings]

    outputs.clear_output(out)
    write_csv(table, out / RUNS_FILE)
    (out / CLUSTERS_FILE).write_text(json.dumps(analyses, indent=1, allow_nan=False), "utf-8")
    report, lines, figures = write_report(out, sources, samples, findings, table, settings)
    outputs.save_sources(out, parts, settings.model_dump(), figures)
    return Summary(lines, report, table, analyses)


def _as_sources(parts: list[Study | Scene]) -> list[Source]:
    sources: dict[str, Source] = {}
    for part in parts:
        for source in (
            [source_from_scene(part)] if isinstance(part, Scene) else sources_from_study(part)
        ):
            name, copy = source.name, 1
            while name in sources:
                copy += 1
                name = f"{source.name} ({copy})"
            sources[name] = replace(source, name=name, left_out=dict(source.left_out))
    return list(sources.values())


def _runs_table(samples: list[Measured], sources: list[Source], analyses: int) -> pd.DataFrame:
    """Names, then the set-up, the indices, the verdicts, and last all else."""
    table = pd.DataFrame([sample.row for sample in samples])
    nouns = dict.fromkeys(source.noun for source in sources)
    conditions = (key for sample in samples for key in sample.conditions)
    always = {*nouns, *INDEX_NAMES, "cluster"}
    order = [*nouns, "scene", "seed", *conditions, *INDEX_NAMES, *RESULT_COLUMNS, *table.columns]
    unneeded = {"scene"} if len(sources) == 1 else set()
    unneeded |= {"analysis"} if analyses < 2 else set()
    columns = [c for c in dict.fromkeys(order) if (c in table or c in always) and c not in unneeded]
    table = table.reindex(columns=columns)
    # Whole numbers stay whole where some rows lack them.
    for name in table.select_dtypes(float):
        if all(isinstance(sample.row.get(name), int | None) for sample in samples):
            table[name] = table[name].astype("Int64")
    return table
