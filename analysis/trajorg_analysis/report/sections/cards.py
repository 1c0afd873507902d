"""A card for each cluster, or for each level of a condition: what it is, and what it looks like."""

import numpy as np
import pandas as pd

from trajorg_analysis.data.columns import is_kept
from trajorg_analysis.findings.results import Analysis, Cluster, Finding
from trajorg_analysis.inference.conditions import levels_of
from trajorg_analysis.plots.style import cluster_colour
from trajorg_analysis.report.blocks import Card, Cards
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.sections.tracks import map_picture, tracks_picture
from trajorg_analysis.report.words import groups
from trajorg_analysis.report.words.numbers import amount, level_text, spoken
from trajorg_analysis.wording import counted

MAX_PICTURES = 12  # in a finding's cards, unless it has more clusters than that


def cluster_cards(analysis: Analysis, gallery: Gallery, number: int, finding: Finding) -> Cards:
    cards = []
    for cluster in finding.clusters:
        name = f"{number}-typical-{cluster.number}"
        examples = list(_examples(finding, cluster).items())
        limit = max(1, MAX_PICTURES // len(finding.clusters))
        pictures = [
            tracks_picture(analysis, gallery, f"{name}-tracks-{place}", row, lead)
            for place, (row, lead) in enumerate(examples[:limit], 1)
        ]
        if len(finding.table) == 1:
            caption = "Who was where, in all episodes: grey ground is shared."
            pictures.append(
                map_picture(analysis, gallery, f"{name}-map", [cluster.typical], caption)
            )
        title, text = groups.cluster_title(finding, cluster), groups.describe_cluster(cluster)
        colour = cluster_colour(cluster.number) if groups.is_cut(finding) else ""
        if len(finding.table) == 1:
            title, text = "", "" if cluster.strategies else text
        cards.append(Card(title, text, groups.cluster_means(cluster), pictures, colour))
    return Cards(cards)


def _examples(finding: Finding, cluster: Cluster) -> dict[int, str]:
    """The rows to show, each with the start of its caption."""
    clustering = finding.clustering
    points = pd.DataFrame(clustering.points, finding.table.index, clustering.columns)
    points = points.loc[cluster.rows]
    if len(points) == 1:
        return {cluster.typical: ""}
    if cluster.strategies:
        names = finding.table.loc[cluster.rows, "strategy"].astype(object).fillna("No name")
        counts = names.value_counts()
        return {_nearest_centre(points[names == name]): f"{name}: " for name in counts.index}
    examples = {cluster.typical: "The most typical: "}
    if not groups.is_cut(finding):
        # Without groups to show, the two ends show the range.
        widest = str((points.max() - points.min()).idxmax())
        examples.setdefault(int(points[widest].idxmin()), f"The lowest {spoken(widest)}: ")
        examples.setdefault(int(points[widest].idxmax()), f"The highest {spoken(widest)}: ")
    return examples


def _nearest_centre(points: pd.DataFrame) -> int:
    return int(np.square(points - points.mean()).sum(axis="columns").round(9).idxmin())


def level_cards(analysis: Analysis, gallery: Gallery, condition: str, measure: str) -> list[Card]:
    """For each level, the sample whose measure is nearest that level's median."""
    table = analysis.equalised[is_kept(analysis.equalised)]
    table = table.reindex(columns=list({condition, measure, "points"})).dropna()
    cards = []
    for place, (level, values) in enumerate(table[measure].groupby(levels_of(table[condition])), 1):
        row = int((values - values.median()).abs().idxmin())
        picture = tracks_picture(
            analysis, gallery, f"level-{place}-tracks", row, "Near the median: "
        )
        title = f"{level_text(level)} ({counted(len(values), analysis.noun)})"
        aside = f"Median {spoken(measure)} {amount(measure, values.median())}."
        cards.append(Card(title, "", aside, [picture]))
    return cards
