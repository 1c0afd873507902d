"""Whether there are groups, and what each is like."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from trajorg_analysis.clusters.groups import MIN_SAMPLES, OUTLIER, VALLEY_LEVEL
from trajorg_analysis.clusters.scaling import NEAR_LIMIT, find_saturated
from trajorg_analysis.data.columns import is_recording
from trajorg_analysis.findings.results import Analysis, Cluster, Finding
from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.report.words.numbers import agreeing, amount, capital, p_text, percent, spoken
from trajorg_analysis.systems.known import traits_of
from trajorg_analysis.wording import counted, listed, some_of

FEW_SAMPLES = 30  # with fewer, groups that lie close together are often missed
AGREES = 0.75  # the least ARI at which two groupings count as much the same


def cluster_noun(finding: Finding) -> str:
    """A group is what valleys part. A cluster is a piece of the paper's cut."""
    return "cluster" if finding.clustering.choice == "set" else "group"


def is_cut(finding: Finding) -> bool:
    return finding.clustering.k > 1


def _verdict(finding: Finding, min_scale: float) -> str:
    clustering, size = finding.clustering, len(finding.table)
    samples = counted(size, finding.noun)
    if size == 1:
        return f"With one {finding.noun}, there is nothing to sort into groups."
    if np.ptp(clustering.points, axis=0).max() < min_scale:
        return f"The {samples} are all alike."
    if size < MIN_SAMPLES:
        return (
            f"The {samples} are too few to tell whether they form groups: it takes {MIN_SAMPLES}."
        )

    counts = np.bincount(clustering.groups)
    outliers = f", with {counted(counts[OUTLIER], 'outlier')}" if counts[OUTLIER] else ""
    if clustering.group_count == 1:
        return f"No separate groups were found among the {samples}{outliers}."
    sizes = listed(f"{count:,}" for count in counts[1:])
    if clustering.is_confounded:
        return (
            f"The {samples} seem to form {clustering.group_count} groups, but those differ in "
            f"{listed(clustering.confounded_by)}, which may have made them."
        )
    footing = "On a common footing, the" if clustering.confounded_by else "The"
    groups = f"{clustering.group_count} clear groups"
    return f"{footing} {samples} fall into {groups}, of {sizes}{outliers}."


def group_claims(analysis: Analysis, finding: Finding) -> list[Claim]:
    """The verdict, how sure it is, and the paper's cut beside it."""
    verdict = _verdict(finding, analysis.sources.settings.min_scale)
    if len(analysis.findings) > 1:
        verdict = f"{finding.name}: {verdict}"
    claims = [Claim(verdict, _valley_support(analysis, finding), "groups")]
    for sentences in (_how_sure(finding), cut_sentences(analysis, finding) + _scale_doubt(finding)):
        claims += [Claim(" ".join(sentences))] if sentences else []
    about_clusters = -1 if finding.clustering.choice == "set" else 0
    claims[about_clusters] = replace(claims[about_clusters], items=_cluster_lines(finding))
    return claims


def _how_sure(finding: Finding) -> list[str]:
    clustering, size = finding.clustering, len(finding.table)
    if size < MIN_SAMPLES or clustering.is_confounded:
        return []
    sentences = []
    if clustering.group_count > 1:
        sentences.append(
            "That is unlikely to be chance: evenly spread samples show so deep a valley at most "
            f"once in {1 / VALLEY_LEVEL:.0f} times."
        )
    elif size < FEW_SAMPLES:
        sentences.append("No valley parts them; with so few, only groups far apart would show.")
    else:
        sentences.append("No valley parts them.")
    if clustering.confounded_by:
        other = "other groups" if clustering.group_count > 1 else "groups"
        sentences.append(
            f"As recorded they seem to form {other}, but those differ in "
            f"{listed(clustering.confounded_by)}, and are not there on a common footing."
        )
    return sentences


def _valley_support(analysis: Analysis, finding: Finding) -> str:
    clustering = finding.clustering
    if len(finding.table) < MIN_SAMPLES:
        return ""
    support = (
        f"Valleys were sought in {listed(map(spoken, clustering.columns))}. Each was tested "
        f"against up to {analysis.sources.settings.null_draws:,} even clouds of the same size "
        f"and shape, and counts at p ≤ {VALLEY_LEVEL}."
    )
    if clustering.p_values:
        support += f" The weakest has {p_text(max(clustering.p_values))}."
    return support


def _scale_doubt(finding: Finding) -> list[str]:
    changed = [factor for factor, ari in finding.other_scales.items() if ari < AGREES]
    if not changed:
        return []
    ways = " or ".join("halved" if factor < 1 else "doubled" for factor in changed)
    noun = cluster_noun(finding)
    return [f"The {noun}s change if the scale of coverage and overlap is {ways}."]


def cut_sentences(analysis: Analysis, finding: Finding) -> list[str]:
    """The paper's cut, and how it stands to the groups."""
    clustering, wanted = finding.clustering, analysis.sources.settings.clusters
    cut = clustering.evidence
    if len(finding.table) == 1 or cut.choice == "too few":
        return []
    clusters = counted(cut.k, "cluster")
    if not cut.is_set:
        sentences = [f"The paper's cut, which only describes the data, gives {clusters}."]
    elif wanted == cut.k:
        sentences = [f"The paper's cut at {clusters} was asked for, and only describes the data."]
    else:
        sentences = [f"The paper's cut was set to {wanted} clusters, but the data allow {cut.k}."]
    if clustering.group_count == 1 or cut.k == 1:
        return sentences

    grouped = clustering.groups > OUTLIER
    counts = pd.crosstab(clustering.paper_labels[grouped], clustering.groups[grouped])
    is_nested = ((counts > 0).sum(axis="columns") == 1).all()
    if is_nested and len(counts) == clustering.group_count:
        return [*sentences, "They match the groups."]
    if not (cut.is_set and is_nested):
        return [*sentences, "They differ from the groups."]
    for _, own in counts.items():
        if len(together := own.index[own > 0].tolist()) > 1:
            sentences.append(f"Clusters {listed(together)} are parts of one group.")
    return sentences


def names_claim(analysis: Analysis, finding: Finding) -> list[Claim]:
    """The strategies, from each run's own behaviour. Only some systems have names for them."""
    names = finding.table.reindex(columns=["strategy"])["strategy"].value_counts()
    if names.empty:
        return []
    traits = [traits_of(analysis.sources.places[row][0].system) for row in finding.table.index]
    if len(traits) == 1:
        name = str(names.index[0])
        return [Claim(f"The run's strategy is {name}: {traits[0].strategies[name]}.")]
    counts = count_names(names.to_dict(), sum(bool(each.strategies) for each in traits))
    return [Claim(f"Named by each run's own behaviour, the strategies are {counts}.")]


def count_names(names: Mapping[str, int], size: int) -> str:
    """As in "9 Territorial Division, 2 Race and 1 with no name"."""
    parts = [f"{count:,} {name}" for name, count in names.items()]
    if unnamed := size - sum(names.values()):
        parts.append(f"{unnamed:,} with no name")
    return listed(parts)


def cluster_title(finding: Finding, cluster: Cluster) -> str:
    """With the count of its runs' own names, if they have any."""
    contents = counted(len(cluster.rows), finding.noun)
    if cluster.strategies:
        contents = count_names(cluster.strategies, len(cluster.rows))
    if not is_cut(finding):
        return contents
    return f"{capital(cluster_noun(finding))} {cluster.number}: {contents}"


def appearance(cluster: Cluster) -> str:
    """Its indices in words, for a cluster whose samples have no names."""
    if cluster.strategies or not cluster.means.keys() >= {"overlap", "spreading"}:
        return ""
    distance = ["stay close", "keep a middling distance", "stay far apart"]
    ground = ["little", "some", "most"]
    return (
        f"On average the members {distance[np.digitize(cluster.means['spreading'], [0.15, 0.35])]}"
        f" and share {ground[np.digitize(cluster.means['overlap'], [1 / 3, 2 / 3])]} of their "
        "ground."
    )


def cluster_means(finding: Finding, cluster: Cluster) -> str:
    """Of what all its samples have: a mean over only some of them would mislead."""
    own = finding.table.loc[cluster.rows, list(cluster.means)].drop(
        columns="duration", errors="ignore"
    )
    means = {name: cluster.means[name] for name in own.dropna(axis="columns")}
    values = ", ".join(f"{spoken(name)} {amount(name, mean)}" for name, mean in means.items())
    return capital(values) + "." if len(cluster.rows) == 1 else f"Mean {values}."


def _cluster_lines(finding: Finding) -> tuple[str, ...]:
    if not is_cut(finding):
        return tuple(cluster_means(finding, cluster) for cluster in finding.clusters)
    return tuple(
        f"{cluster_title(finding, cluster)}. {cluster_means(finding, cluster)}"
        for cluster in finding.clusters
    )


def outliers_sentence(names: list[str]) -> str:
    subject = agreeing(len(names), "The outlier is", "The outliers are")
    return f"{subject} {some_of(names, 12)}."


def saturation(finding: Finding) -> list[str]:
    """Scene by scene, since an index may be saturated in only some."""
    table, cut = finding.table, finding.clustering.evidence
    scenes = dict(list(table.groupby("scene", sort=False))) if "scene" in table else {"": table}
    sentences = []
    for scene, rows in scenes.items():
        values = rows[finding.clustering.columns].astype(float)
        # One long recording is easily saturated. One run at a limit is just that run's behaviour.
        is_recorded = bool(is_recording(rows).all())
        for found in find_saturated(values) if len(rows) > 1 or is_recorded else []:
            if len(rows) == 1 and found.limit == 0:
                continue  # time does not drive an index towards 0
            where = f" in {scene}" if len(scenes) > 1 else ""
            is_left_out = found.index not in cut.divisors and cut.choice != "too few"
            share = f" for {percent(found.share)} of the {finding.noun}s" if len(rows) > 1 else ""
            effect = "the paper's cut leaves it out" if is_left_out else "it says little"
            sentence = (
                f"{capital(spoken(found.index))} is saturated{where}: it is within {NEAR_LIMIT} of "
                f"{found.limit:g}{share}, so {effect}."
            )
            grows_with_time = found.index in ("coverage", "overlap") and found.limit == 1
            if grows_with_time and is_recorded:
                sentence += " If the recordings are long, cut them into episodes with --window."
            sentences.append(sentence)
    return sentences
