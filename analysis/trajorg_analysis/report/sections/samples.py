"""Every sample: as a point that can be picked, as a row of a table, and as its tracks."""

from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from trajorg_analysis.data.columns import NAMES, is_kept, sample_names
from trajorg_analysis.findings.results import Analysis, Finding
from trajorg_analysis.plots.conditions import plot_comparison
from trajorg_analysis.plots.paths import Landmarks
from trajorg_analysis.plots.space import plot_indices
from trajorg_analysis.plots.style import MAX_LEGEND, evenly
from trajorg_analysis.report.blocks import Block, Explorer, Folded, Picture, Sketches, Table, Text
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.links import RUNS_FILE
from trajorg_analysis.report.sections.conditions import rows_size
from trajorg_analysis.report.sketches import sketch
from trajorg_analysis.report.words.groups import cluster_noun, is_cut
from trajorg_analysis.report.words.numbers import capital, spoken

MAX_SKETCHED_RUNS = 400  # each is read from disk again; of more, half as many stand for all
MAX_SKETCHED_RECORDINGS = 3000
SKETCH_POINTS = 500_000  # in the whole page, at about five bytes each
MAX_SHEET = 60  # sketches that are in the page without its script
MAX_SHOWN_COLUMNS = 9  # until the reader asks for all


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    if analysis.table.empty:
        return []
    table, shown = _table(analysis)
    sketches = _sketches(analysis, gallery)
    pictures = [
        picture
        for number, finding in gallery.findings.items()
        for picture in _scatters(analysis, gallery, number, finding)
    ]
    places = table.index.get_indexer
    data = {
        "noun": analysis.noun,
        "columns": list(map(str, table.columns)),
        "shown": shown,
        "values": [_as_json(values) for _, values in table.items()],
        "findings": [places(finding.table.index).tolist() for finding in analysis.findings],
        "sketches": dict(zip(places(list(sketches)).tolist(), sketches.values(), strict=True)),
    }
    found: list[Block] = [Explorer(pictures, Table(table.iloc[:, :shown], RUNS_FILE), data)]

    with_tracks = len(_rows_with_tracks(analysis))
    if len(sketches) < with_tracks:
        text = (
            f"This page holds the tracks of {len(sketches):,} of the {with_tracks:,} "
            f"{analysis.noun}s. In Python, plot_tracks draws any of them."
        )
        found.append(Text(text, "aside"))
    if len(sketches) > 1:
        rows, names = list(sketches), sample_names(analysis.table)
        rows = [rows[place] for place in evenly(len(rows), MAX_SHEET)]
        which = "all" if len(rows) == with_tracks else f"{len(rows)} of the"
        sheet = Sketches([(names[row], sketches[row]) for row in rows])
        found.append(Folded(f"The tracks of {which} {with_tracks:,} {analysis.noun}s", [sheet]))
    return found


def _table(analysis: Analysis) -> tuple[pd.DataFrame, int]:
    """All columns, those that matter most first, and how many of them are shown at first."""
    whole = analysis.table.dropna(axis="columns", how="all")
    table = whole.drop(columns=NAMES, errors="ignore")
    table.insert(0, analysis.noun, sample_names(whole), allow_duplicates=True)
    table = table.loc[:, ~table.columns.duplicated()]
    verdict = _verdicts(analysis)
    first = [analysis.noun, *(name for name in ("scene", "analysis", "strategy") if name in table)]
    if verdict.notna().any():
        name = "group" if analysis.sources.settings.clusters is None else "cluster"
        name = name if name == "cluster" or name not in table else "found group"
        table = table.assign(**{name: verdict})
        first.insert(1, name)
    measures = [*analysis.sources.settings.index_names, *analysis.comparisons["index"], "reward"]
    measures = [name for name in dict.fromkeys(measures) if name in table]
    varied = [name for name in analysis.conditions if name in table and table[name].nunique() > 1]
    order = list(dict.fromkeys([*first, *varied[:2], *measures]))
    shown = min(len(order), MAX_SHOWN_COLUMNS)
    return table[list(dict.fromkeys([*order, *table.columns]))], shown


def _verdicts(analysis: Analysis) -> pd.Series:
    """Each row's cluster, "outlier" or "dropped". Where there are no clusters, it has none."""
    verdicts = pd.Series(None, analysis.table.index, dtype=object)
    verdicts[~is_kept(analysis.table)] = "dropped"
    for finding in analysis.findings:
        labels, is_outlier = finding.table["cluster"], finding.table["outlier"]
        if is_cut(finding):
            verdicts[labels.index] = labels.astype(str)
        for row, label in labels[is_outlier].items():
            verdicts[row] = f"{label}, outlier" if label and is_cut(finding) else "outlier"
    return verdicts


def _as_json(values: pd.Series) -> list[Any]:
    if pd.api.types.is_float_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        is_known = np.isfinite(numbers).tolist()
        rounded = (f"{x:.0f}" if abs(x) >= 1e4 else f"{x:.5g}" for x in numbers.tolist())
        return [float(x) if known else None for x, known in zip(rounded, is_known, strict=True)]
    if pd.api.types.is_integer_dtype(values):
        return values.astype(object).where(values.notna(), None).tolist()
    words = {True: "yes", False: "no"}
    return [
        None if missing else words[bool(value)] if pd.api.types.is_bool(value) else str(value)
        for value, missing in zip(values.tolist(), values.isna().tolist(), strict=True)
    ]


def _rows_with_tracks(analysis: Analysis) -> list[int]:
    points = analysis.table.reindex(columns=["points"])["points"].astype(float)
    return points.index[points > 0].tolist()


def _sketches(analysis: Analysis, gallery: Gallery) -> dict[int, Markup]:
    """By row: all or, of many, an even share and those that a reader looks at first."""
    sources, candidates = analysis.sources, _rows_with_tracks(analysis)
    runs = [row for row in candidates if sources.run(row)]
    recordings = [row for row in candidates if not sources.run(row)]
    most_runs = MAX_SKETCHED_RUNS if len(runs) <= MAX_SKETCHED_RUNS else MAX_SKETCHED_RUNS // 2
    rows = {runs[place] for place in evenly(len(runs), most_runs)}
    rows |= {recordings[place] for place in evenly(len(recordings), MAX_SKETCHED_RECORDINGS)}
    for finding in analysis.findings:
        rows |= {cluster.typical for cluster in finding.clusters}
        rows |= set(finding.table.index[finding.table["outlier"]][:MAX_SHEET])

    points = min(SKETCH_POINTS // max(len(rows), 1), 6000)
    sketches = {}
    for row in sorted(rows):
        sample, run = gallery.tracks(row), sources.run(row)
        if run and run.kind == "flock":
            sample = replace(sample, region=None)  # its flight shows whether it kept together
        sketches[row] = sketch(sample, Landmarks.of(run), points)
    return sketches


def _scatters(analysis: Analysis, gallery: Gallery, number: int, finding: Finding) -> list[Picture]:
    table, names, noun = finding.table, finding.clustering.columns, cluster_noun(finding)
    if len(table) == 1:
        return []
    lead = f"{finding.name}: " if len(analysis.findings) > 1 else ""
    if len(names) == 1:
        rows = table["cluster"].map(lambda label: f"{noun} {label}" if label else "outlier")
        table = table.assign(found=rows if is_cut(finding) else "all")
        plot = partial(plot_comparison, table, "found", names[0], noun=noun)
        caption = f"{lead}{capital(spoken(names[0]))}, a point for each {finding.noun}."
        size = rows_size(table["cluster"].nunique())
        return [gallery.draw(f"{number}-indices", caption, plot, size=size)]

    pictures = []
    # Of many indices, each stands beside the next.
    for x, y in combinations(names, 2) if len(names) <= 4 else pairwise(names):
        plot = partial(plot_indices, table, columns=[x, y], noun=noun)
        caption = (
            f"{lead}{capital(spoken(y))} against {spoken(x)}, a point for each {finding.noun}."
        )
        name = f"{number}-indices-{names.index(x) + 1}-{names.index(y) + 1}"
        explore = {"finding": number - 1, "x": x, "y": y}
        pictures.append(gallery.draw(name, caption, plot, explore=explore))
    if "scene" in table and (scenes := table["scene"].nunique()) > 1:
        x, y = names[-2:]
        caption = f"{lead}The same points, by their source."
        if scenes > MAX_LEGEND:
            caption += f" The legend names the first {MAX_LEGEND}."
        plot = partial(plot_indices, table, columns=[x, y], by="scene")
        explore = {"finding": number - 1, "x": x, "y": y}
        pictures.append(gallery.draw(f"{number}-indices-scenes", caption, plot, explore=explore))
    return pictures
