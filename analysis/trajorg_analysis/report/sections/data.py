"""The sources as they were read, and what was repaired, dropped or left out."""

from functools import partial

import pandas as pd

from trajorg_analysis.data.columns import is_kept, sample_names
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.plots.tracks import MAX_SCENE_SAMPLES, plot_scene
from trajorg_analysis.report.blocks import (
    Block,
    Facts,
    Folded,
    Heading,
    Pictures,
    Table,
    Text,
    folded_if_long,
)
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.sections.tracks import tracks_picture
from trajorg_analysis.report.words.cautions import reasons_table, repaired_samples, repaired_share
from trajorg_analysis.report.words.methods import describe_region
from trajorg_analysis.report.words.numbers import capital, digits, percent
from trajorg_analysis.report.words.subject import describe_scene, rows_by_scene
from trajorg_analysis.settings.overrides import flattened
from trajorg_analysis.sources.analysis_folder import TRACKS_FILE
from trajorg_analysis.wording import counted

MAX_SHOWN = 8  # samples whose repairs are drawn
MAX_NOTES = 4  # of a scene; more are folded
MAX_SCENES = 12  # that are drawn


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    found = [*_reasons(analysis, gallery), *_repairs(analysis, gallery)]
    for number, (scene, rows) in enumerate(rows_by_scene(analysis), 1):
        found += [Heading(scene.name), Text(_describe(scene, rows))]
        notes: list[Block] = [Text(note, "aside") for note in scene.notes]
        found += [Folded("How it was read", notes)] if len(notes) > MAX_NOTES else notes
        if len(rows) > 1 and not analysis.sources.run(rows.index[0]) and number <= MAX_SCENES:
            found += _scene_picture(gallery, number, scene, rows)
    for study in analysis.sources.studies:
        if config := {key: value for key, value in study.config.items() if key != "analysis"}:
            found.append(Folded(f"The settings of {study.name}", [Facts(flattened(config))]))
    return found


def _reasons(analysis: Analysis, gallery: Gallery) -> list[Block]:
    reasons = reasons_table(analysis)
    if reasons.empty:
        return []
    if len(analysis.sources.scenes) == 1:
        reasons = reasons.drop(columns="scene")
    table = Table(reasons, gallery.save_table("left-out", reasons))
    return [
        Heading("Dropped and left out"),
        folded_if_long(f"All {len(reasons):,}, with the reasons", table),
    ]


def _repairs(analysis: Analysis, gallery: Gallery) -> list[Block]:
    table = analysis.table
    repaired = repaired_samples(analysis, table)
    missing = table.reindex(columns=["missing_share"])["missing_share"].astype(float).fillna(0)
    touched = sorted(repaired, key=lambda row: -repaired_share(repaired[row]))
    gappy = missing[missing > 0].sort_values(ascending=False, kind="stable").index
    rows = list(dict.fromkeys([*touched, *gappy]))
    if not rows:
        return []
    changes = pd.DataFrame(
        {
            "name": sample_names(table)[rows],
            "missing points": missing[rows].map(percent),
            "changes": [
                _describe_repairs(repaired[row]) if row in repaired else None for row in rows
            ],
        }
    )
    if "scene" in table:
        changes.insert(0, "scene", table.loc[rows, "scene"])
    listing = Table(changes, gallery.save_table("repairs", changes))
    found = [
        Heading("Repairs and missing points"),
        folded_if_long(f"All {counted(len(rows), analysis.noun)}", listing),
    ]

    is_dropped = ~is_kept(table)
    touched.sort(key=lambda row: not is_dropped[row])
    pictures = [
        tracks_picture(
            analysis, gallery, f"repairs-{n}", row, "Dropped: " if is_dropped[row] else ""
        )
        for n, row in enumerate(touched[:MAX_SHOWN], 1)
    ]
    if pictures:
        text = (
            "The tracks as they were measured. Red crosses mark where the changed points were "
            "recorded, or the edge beyond which they lay."
        )
        if len(touched) > MAX_SHOWN:
            text += f" These are {MAX_SHOWN} of the most changed."
        found += [Text(text), Pictures(pictures, small=True)]
    return found


def _describe_repairs(sample: Sample) -> str:
    changes = []
    for repair in sample.repairs:
        member = sample.members[repair.member].name or f"member {repair.member + 1}"
        changes.append(f"{member}: {counted(repair.count, 'point')} {repair.what}")
    return "; ".join(changes)


def _describe(scene: Scene, rows: pd.DataFrame) -> str:
    text = f"{capital(describe_scene(scene, rows))}."
    lengths = rows.reindex(columns=["L"])["L"].dropna().astype(float)
    if lengths.empty:
        return text
    unit = f" {scene.length_unit}" if scene.length_unit else ""
    shortest, longest = digits(lengths.min(), 4), digits(lengths.max(), 4)
    if shortest != longest:
        return f"{text} Their regions differ in size: L is {shortest} to {longest}{unit}."
    region = describe_region(scene.region, scene.length_unit)
    if digits(scene.region.length, 4) != longest:
        return f"{text} L = {longest}{unit}."
    return f"{text} The region is {region}, so L = {longest}{unit}."


def _scene_picture(gallery: Gallery, number: int, scene: Scene, rows: pd.DataFrame) -> list[Block]:
    if "points" not in rows or rows["points"].isna().any():
        return []
    which = "all" if len(scene.samples) <= MAX_SCENE_SAMPLES else f"{MAX_SCENE_SAMPLES} of the"
    caption = f"The tracks of {which} samples. A region's outline is dashed if it is no given wall."
    plot = partial(plot_scene, scene)
    return [
        Pictures([gallery.draw(f"scene-{number}-region", caption, plot, TRACKS_FILE, (2.9, 2.9))])
    ]
