"""Which settings give which cluster or strategy: shares, counts, and maps over two settings."""

from functools import partial

import pandas as pd

from trajorg_analysis.data.columns import is_kept, is_number
from trajorg_analysis.findings.results import Analysis, Finding
from trajorg_analysis.inference.conditions import levels_of
from trajorg_analysis.inference.phases import MAX_LEVELS
from trajorg_analysis.plots.conditions import plot_shares
from trajorg_analysis.plots.phase_map import MAX_SIDE, phase_cells, plot_phase_map
from trajorg_analysis.report.blocks import (
    Block,
    Heading,
    Picture,
    Pictures,
    Table,
    Text,
    folded_if_long,
)
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.words.groups import cluster_noun, count_names, is_cut
from trajorg_analysis.report.words.numbers import level_text, spoken
from trajorg_analysis.wording import listed

MAP_SIZE = (2.2, 1.8)  # inches


def cluster_blocks(
    analysis: Analysis, gallery: Gallery, prefix: str, condition: str
) -> tuple[list[Picture], list[Block]]:
    """For a number with several values, a plot of the shares. For few levels, their counts."""
    pictures: list[Picture] = []
    tables: list[Block] = []
    for number, finding in gallery.findings.items():
        levels, noun = levels_of(finding.table[condition]), cluster_noun(finding)
        lead = f"{finding.name}: " if len(analysis.findings) > 1 else ""
        is_trend = is_number(levels) and levels.nunique() > 2
        if is_trend and condition in finding.phases:
            plot = partial(plot_shares, finding.table, condition, noun=noun)
            caption = f"{lead}Each {noun}'s share against {condition}, with 95% intervals."
            name = f"{prefix}-shares-{number}"
            pictures.append(gallery.draw(name, caption, plot, finding.phases[condition]))
        has_names = finding.table.reindex(columns=["strategy"])["strategy"].notna().any()
        is_countable = 1 < levels.nunique() <= (MAX_LEVELS if is_trend else len(levels))
        if is_countable and (has_names or (is_cut(finding) and not is_trend)):
            text = f"{lead}How many {finding.noun}s are of each kind."
            if condition in finding.phases:
                text += " In brackets is the 95% interval of their share, outliers apart."
            table = Table(_counts(finding, condition, levels, has_names))
            tables += [folded_if_long(f"Counts by {condition}", table), Text(text, "aside")]
    return pictures, tables


def _counts(finding: Finding, condition: str, levels: pd.Series, has_names: bool) -> pd.DataFrame:
    noun, intervals = cluster_noun(finding), {}
    if condition in finding.phases:
        for share in finding.phases[condition].itertuples():
            intervals[share.level, share.cluster] = f" ({100 * share.low:.0f} to {share.high:.0%})"
    has_outliers = (finding.table["cluster"] == 0).any()
    rows = []
    for level, own in finding.table.groupby(levels):
        counts = own["cluster"].value_counts()
        cells: dict[str, object] = {f"{finding.noun}s": len(own)}
        for number in range(1, finding.clustering.k + 1) if is_cut(finding) else []:
            interval = intervals.get((level, number), "")
            cells[f"{noun} {number}"] = f"{counts.get(number, 0):,}{interval}"
        if has_outliers:
            cells["outliers"] = counts.get(0, 0)
        if has_names:
            cells["strategies"] = count_names(own["strategy"].value_counts().to_dict(), len(own))
        rows.append({f"{condition} ": level_text(level)} | cells)  # the space keeps the key apart
    return pd.DataFrame(rows)


def mapped_keys(analysis: Analysis, conditions: list[str]) -> list[str]:
    """The first two settings that make a grid, or none."""
    kept = analysis.table[is_kept(analysis.table)]
    asked = set(analysis.comparisons.loc[analysis.comparisons["asked"].astype(bool), "condition"])
    keys = [name for name in conditions if name in asked or analysis.sources.studies]
    keys = [name for name in keys if name != "scene" and kept[name].nunique() <= MAX_SIDE][:2]
    if len(keys) < 2:
        return []
    points = kept[keys].dropna().drop_duplicates()
    if points.empty or len(points) <= points.nunique().max():  # they change together
        return []
    # Names read best down the side.
    return sorted(keys, key=lambda name: not is_number(levels_of(kept[name])))


def map_blocks(
    analysis: Analysis, gallery: Gallery, keys: list[str], measures: list[str]
) -> list[Block]:
    x, y = keys
    pictures: list[Picture] = []

    def draw(table: pd.DataFrame, measure: str, caption: str, noun: str = "") -> None:
        if table[[x, y, measure]].notna().all(axis="columns").any():
            plot = partial(plot_phase_map, table, x, y, measure, noun=noun)
            name, cells = f"map-{len(pictures) + 1}", phase_cells(table, x, y, measure)
            pictures.append(gallery.draw(name, caption, plot, cells, MAP_SIZE))

    kept = analysis.table[is_kept(analysis.table)]
    draw(kept, "strategy", "The commonest strategy at each point, and how many runs have it.")
    for finding in filter(is_cut, gallery.findings.values()):
        noun = cluster_noun(finding)
        lead = f"{finding.name}: " if len(analysis.findings) > 1 else ""
        draw(finding.table, "cluster", f"{lead}The commonest {noun} at each point.", noun)
    fair = analysis.equalised[is_kept(analysis.equalised)]
    for measure in measures:
        draw(fair, measure, f"Mean {spoken(measure)} at each point.")

    found: list[Block] = [Heading(f"{x} and {y} together")]
    if others := [
        key for key in analysis.conditions if key not in keys and kept[key].nunique() > 1
    ]:
        found.append(Text(f"Each point pools all values of {listed(others)}."))
    return [*found, Pictures(pictures)] if pictures else []
