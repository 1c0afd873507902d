"""A card for each cluster, or for each level of a condition: what it is, and what it looks like."""

import numpy as np
import pandas as pd

from trajorg_analysis.data.columns import is_kept
from trajorg_analysis.findings.results import Analysis, Cluster, Finding
from trajorg_analysis.inference.conditions import levels_of
from trajorg_analysis.plots.style import cluster_colour
from trajorg_analysis.report.blocks import Card
from trajorg_analysis.report.gallery import Gallery, card_size
from trajorg_analysis.report.sections.tracks import map_picture, tracks_picture
from trajorg_analysis.report.words import groups
from trajorg_analysis.report.words.numbers import amount, level_text, spoken
from trajorg_analysis.wording import counted

MAX_PICTURES = 12  # in a finding's cards, unless it has more clusters than that


def cluster_cards(
    analysis: Analysis, gallery: Gallery, number: int, finding: Finding, beside: int
) -> list[Card]:
    """`beside` is the number of other pictures in their row."""
    limit = max(1, MAX_PICTURES // len(finding.clusters))
    examples = [list(_examples(finding, each).items())[:limit] for each in finding.clusters]
    size, cards = card_size(sum(map(len, examples)) + beside), []
    for cluster, own in zip(finding.clusters, examples, strict=True):
        name = f"{number}-typical-{cluster.number}"
        pictures = [
            tracks_picture(analysis, gallery, f"{name}-tracks-{place}", row, lead, size)
            for place, (row, lead) in enumerate(own, 1)
        ]
        title, text = groups.cluster_title(finding, cluster), groups.appearance(cluster)
        if len(finding.table) == 1:
            caption, rows = "Who was where: grey ground is shared.", [cluster.typical]
            pictures.append(map_picture(analysis, gallery, f"{name}-map", rows, caption, size))
            title = ""
        colour = cluster_colour(cluster.number) if groups.is_cut(finding) else ""
        cards.append(Card(title, text, groups.cluster_means(finding, cluster), pictures, colour))
    return cards


def _examples(finding: Finding, cluster: Cluster) -> dict[int, str]:
    """The rows to show, each with the start of its caption."""
    clustering = finding.clustering
    points = pd.DataFrame(clustering.points, finding.table.index, clustering.columns)
    points = points.loc[cluster.rows]
    if len(points) == 1:
        return {cluster.typical: ""}
    if cluster.strategies:
        names = finding.table.loc[cluster.rows, "strategy"].astype(object).fillna("No name")
        kinds = names.value_counts().index
        leads = [f"{kind}: " for kind in kinds] if len(kinds) > 1 else ["The most typical: "]
        return {
            _nearest_centre(points[names == kind]): lead
            for kind, lead in zip(kinds, leads, strict=True)
        }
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
    levels, cards = levels_of(table[condition]), []
    size = card_size(levels.nunique() + 2)  # the plot of the comparison stands beside them
    for place, (level, values) in enumerate(table[measure].groupby(levels), 1):
        row, name = int((values - values.median()).abs().idxmin()), f"level-{place}-tracks"
        picture = tracks_picture(analysis, gallery, name, row, "Near the median: ", size)
        title = f"{level_text(level)} ({counted(len(values), analysis.noun)})"
        aside = f"Median {spoken(measure)} {amount(measure, values.median())}."
        cards.append(Card(title, "", aside, [picture]))
    return cards
