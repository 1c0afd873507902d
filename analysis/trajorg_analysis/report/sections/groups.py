"""The evidence for the groups, and the paper's cut beside them."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trajorg_analysis.data.columns import is_recording, sample_names
from trajorg_analysis.findings.results import Analysis, Finding
from trajorg_analysis.plots.conditions import plot_comparison
from trajorg_analysis.plots.cut import plot_cut_scores, plot_stability
from trajorg_analysis.plots.space import plot_indices
from trajorg_analysis.plots.style import evenly, true_axis
from trajorg_analysis.report.blocks import (
    Block,
    Claim,
    Facts,
    Folded,
    Heading,
    Picture,
    Pictures,
    Table,
    Text,
)
from trajorg_analysis.report.gallery import PANEL, Gallery
from trajorg_analysis.report.sections.conditions import rows_size
from trajorg_analysis.report.sections.tracks import map_picture
from trajorg_analysis.report.words import groups as words
from trajorg_analysis.report.words.answer import is_all_flock
from trajorg_analysis.report.words.numbers import capital, digits, shown, spoken
from trajorg_analysis.report.words.subject import has_repeated_runs
from trajorg_analysis.wording import counted, listed

MAX_POOLED = 20  # samples in one map
MAX_SCENE_MAPS = 3  # of a cluster
MAX_DURATION_PLOTS = 3
TREND = 0.3  # a weaker rank correlation is not put into words


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    found: list[Block] = []
    for number, finding in enumerate(analysis.findings, 1):
        if len(finding.table) == 1:
            continue
        is_flock = is_all_flock(analysis) and not words.is_cut(finding)
        if is_flock or has_repeated_runs(analysis) or number not in gallery.findings:
            found += _verdict(analysis, finding)
            continue
        lead = f"{finding.name}: " if len(analysis.findings) > 1 else ""
        parts = {
            "": _verdict(analysis, finding),
            "Who was where": _maps(analysis, gallery, number, finding),
            "The paper's cut": _paper_cut(analysis, gallery, number, finding),
            "Is it only duration?": _durations(gallery, number, finding),
        }
        for title, own in parts.items():
            found += [Heading(lead + title)] if own and title else []
            found += own
    return found


def _verdict(analysis: Analysis, finding: Finding) -> list[Block]:
    found: list[Block] = [*words.group_claims(analysis, finding)]
    if outliers := sample_names(finding.table)[finding.table["outlier"]].tolist():
        found.append(Text(words.outliers_sentence(outliers)))
    if scales := finding.other_scales:
        holds = "hold" if min(scales.values()) >= words.AGREES else "do not all hold"
        agreement = listed(f"{ari:.2f} at {factor:g} times" for factor, ari in scales.items())
        sentence = f"The {words.cluster_noun(finding)}s {holds} at other scales."
        support = f"With the cell size and the overlap radius changed, the ARI is {agreement}."
        found.append(Claim(sentence, support))
    return found


def _maps(analysis: Analysis, gallery: Gallery, number: int, finding: Finding) -> list[Block]:
    pictures = []
    for cluster in finding.clusters:
        scenes = pd.Series([analysis.sources.places[row][0].name for row in cluster.rows])
        for place, scene in enumerate(scenes.value_counts().index[:MAX_SCENE_MAPS], 1):
            rows = cluster.rows[(scenes == scene).to_numpy()]
            pooled = rows[evenly(len(rows), MAX_POOLED)].tolist()
            samples = counted(len(rows), finding.noun)
            caption = samples if len(pooled) == len(rows) else f"{len(pooled)} of {samples}"
            if len(analysis.sources.scenes) > 1:
                caption += f" of {scene}"
            if words.is_cut(finding):
                caption = f"{capital(words.cluster_noun(finding))} {cluster.number}: {caption}"
            name = f"{number}-map-{cluster.number}-{place}"
            pictures.append(map_picture(analysis, gallery, name, pooled, f"{caption}."))
    text = (
        "Blue ground is the first member's, orange the others', and grey is shared. Pooling blurs "
        f"a division of space if the members swap roles from one {finding.noun} to the next."
    )
    return [Text(text), Pictures(pictures, small=True), *_asymmetry(gallery, number, finding)]


def _asymmetry(gallery: Gallery, number: int, finding: Finding) -> list[Block]:
    table, noun = finding.table, words.cluster_noun(finding)
    known = table.reindex(columns=["capture_asymmetry"]).select_dtypes("number").dropna()
    if known.empty or not words.is_cut(finding):
        return []
    table = table[table["cluster"] > 0].assign(**{noun: table["cluster"]})
    plot = partial(plot_comparison, table, noun, "capture_asymmetry", noun=noun)
    caption = f"Capture asymmetry, which has no part in finding the {noun}s."
    size = rows_size(finding.clustering.k)
    return [Pictures([gallery.draw(f"{number}-asymmetry", caption, plot, size=size)])]


def _paper_cut(analysis: Analysis, gallery: Gallery, number: int, finding: Finding) -> list[Block]:
    settings, clustering = analysis.sources.settings, finding.clustering
    cut = clustering.evidence
    if cut.scores is None:
        return []
    elbow = f"the elbow is at {cut.elbow}" if cut.elbow else "there is no elbow"
    way = "was set" if cut.is_set else f"was chosen by the {cut.choice}"
    support = (
        f"k = {cut.k} {way}. The silhouette is best at {cut.best_silhouette}, and {elbow}. The "
        f"linkage is {settings.linkage}, on {listed(map(spoken, cut.divisors))}, divided by "
        f"{listed(map(shown, cut.divisors.values()))}."
    )
    found: list[Block] = [Claim(" ".join(words.cut_sentences(analysis, finding)), support)]
    if cut.stability is not None:
        found.append(Facts(_agreement(finding, settings.subsets)))

    scores = cut.scores.reset_index()
    file = gallery.save_table(f"{number}-k-scores", scores)
    pictures = _cut_pictures(gallery, number, finding)
    for score, caption in {
        "silhouette": "The silhouette: higher is better. Dashes mark the k taken.",
        "sse": "The summed squared error, and its elbow if it has one.",
        "davies_bouldin": "The Davies-Bouldin score: lower is better.",
    }.items():
        plot = partial(plot_cut_scores, clustering, score)
        pictures.append(gallery.draw(f"{number}-k-{score}", caption, plot, file))
    scores.columns = pd.Index(["k", "silhouette", "Davies-Bouldin", "squared error"])
    return [*found, Pictures(pictures), Folded("The scores", [Table(scores, file)])]


def _agreement(finding: Finding, subsets: int) -> dict[str, str]:
    cut = finding.clustering.evidence
    assert cut.stability is not None
    ari, nmi = cut.stability.mean()
    facts = {"Stability: mean ARI and NMI": f"{ari:.2f} and {nmi:.2f}, over {subsets:,} subsets"}
    if len(cut.divisors) == 3:
        known = [iou for iou in cut.hull_iou.values() if iou is not None]
        text = "undefined: each two clusters include one with a flat hull"
        if known:
            text = f"{max(known):.3f}; slices of one cloud hardly overlap either"
        if known and (flat := len(cut.hull_iou) - len(known)):
            text += f". A flat hull leaves {flat} of {len(cut.hull_iou)} undefined"
        facts["Largest IoU of two hulls"] = text
    return facts


def _cut_pictures(gallery: Gallery, number: int, finding: Finding) -> list[Picture]:
    clustering, pictures = finding.clustering, []
    names, labels = clustering.columns[-3:], clustering.paper_labels
    if len(names) > 1 and clustering.evidence.k > 1:
        plot = partial(plot_indices, finding.table, labels, columns=names)
        caption = "The clusters of the paper's cut, and their hulls. A flat cluster has none."
        size, projection = ((3.0, 2.7), "3d") if len(names) == 3 else (PANEL, None)
        name = f"{number}-paper-cut"
        pictures.append(gallery.draw(name, caption, plot, size=size, projection=projection))
    if (stability := clustering.evidence.stability) is not None:
        caption = "How well the cut of each random subset agrees with the cut of all."
        plot = partial(plot_stability, clustering)
        pictures.append(gallery.draw(f"{number}-stability", caption, plot, stability))
    return pictures


def _durations(gallery: Gallery, number: int, finding: Finding) -> list[Block]:
    table, names = finding.table, finding.clustering.columns
    duration = table["duration"].astype(float)
    if len(table) < 3 or not duration.max() > 1.05 * duration.min():
        return []
    ranks = table[["duration", *names]].astype(float).corr("spearman")["duration"][names]
    trends = [
        f"{spoken(str(name))} is {'higher' if rank > 0 else 'lower'}"
        for name, rank in ranks.items()
        if abs(rank) >= TREND
    ]
    sentence = f"Episodes last from {digits(duration.min(), 3)} to {digits(duration.max(), 3)}"
    if "scene" in table and table["scene"].nunique() > 1:
        sentence += ", each in its own source's unit of time"
    elif "time_unit" in table:
        sentence += f" {table['time_unit'].iloc[0]}"
    sentence += f". In the longer ones, {listed(trends)}." if trends else ". No index follows that."
    if not is_recording(table).any():
        sentence += " For trained agents, duration is part of the behaviour."
    elif finding.clustering.group_count > 1 and not finding.clustering.confounded_by:
        sentence += " Neither duration nor sampling explains the groups."
    values = [f"{spoken(str(name))} {rank:+z.2f}" for name, rank in ranks.dropna().items()]
    support = f"The rank correlation with duration: {listed(values)}." if values else ""

    pictures = []
    for place in np.argsort(-ranks.abs().fillna(0).to_numpy(), kind="stable")[:MAX_DURATION_PLOTS]:
        plot = partial(_plot_duration, finding, names[place])
        caption = f"{capital(spoken(names[place]))} against duration."
        pictures.append(gallery.draw(f"{number}-duration-{place + 1}", caption, plot))
    return [Claim(sentence, support), Pictures(pictures)]


def _plot_duration(finding: Finding, index: str, ax: Axes) -> None:
    noun = words.cluster_noun(finding)
    plot_indices(finding.table, ax=ax, columns=["duration", index], noun=noun, hulls=False)
    true_axis(ax, finding.table["duration"].to_numpy(float))
