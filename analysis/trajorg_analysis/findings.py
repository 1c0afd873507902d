"""One analysis: a group of samples, its clusters, and all that is said about them."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis import partners, strategies
from trajorg_analysis.clustering import Clustering, find_clusters
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices import INDEX_NAMES
from trajorg_analysis.intervals import mean_interval
from trajorg_analysis.measuring import FACTORS, Measured
from trajorg_analysis.null import MAX_POINTS
from trajorg_analysis.phases import cluster_shares
from trajorg_analysis.scaling import scale
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.tree import at_most, cut_tree

MEANS = [*INDEX_NAMES, "capture_asymmetry", "targets", "duration"]


@dataclass(frozen=True)
class Cluster:
    number: int
    members: list[Measured]
    typical: Measured  # the member nearest the centre
    means: dict[str, float]  # those of MEANS that apply
    strategy: str | None

    @property
    def label(self) -> str:
        return f"{self.number} {self.strategy}" if self.strategy else f"cluster {self.number}"


@dataclass(frozen=True)
class Finding:
    name: str
    members: list[Measured]
    table: pd.DataFrame  # the members' rows
    clustering: Clustering
    clusters: list[Cluster]
    robustness: pd.DataFrame | None  # cell_size, overlap_radius, ari
    partners: pd.DataFrame  # cluster, index, samples, real, shuffled, difference, half_width
    phases: dict[str, pd.DataFrame]  # by setting: see phases.cluster_shares

    @property
    def noun(self) -> str:
        return common_noun(self.members)


def common_noun(members: list[Measured]) -> str:
    nouns = {member.source.noun for member in members}
    return nouns.pop() if len(nouns) == 1 else "sample"


def split_into_groups(
    samples: list[Measured], settings: AnalysisSettings
) -> dict[str, list[Measured]]:
    """The samples that are clustered together, by the name of their analysis."""
    parts: list[list[str]] = [[] for _ in samples]
    for key, groups in settings.groups.items():
        values = [
            sample.row.get(key, sample.entry.run.params.get(key) if sample.entry.run else None)
            for sample in samples
        ]
        if samples and all(value is None for value in values):
            raise InputError(f"analysis.groups names {key}, which no sample has.")
        listed = {_comparable(v): ", ".join(map(str, group)) for group in groups for v in group}
        for part, value in zip(parts, values, strict=True):
            named = listed.get(_comparable(value), value)
            part.append(f"no {key}" if value is None else f"{key} = {named}")
    grouped: dict[str, list[Measured]] = {}
    for sample, part in zip(samples, parts, strict=True):
        grouped.setdefault("; ".join(part) or "all", []).append(sample)
    return grouped


def _comparable(value: Any) -> str | float:
    """MLflow keeps a run's settings as text."""
    with suppress(ValueError):
        return float(str(value))
    return str(value)


def examine(name: str, members: list[Measured], settings: AnalysisSettings) -> Finding:
    """Cluster the members, and enter the result in their rows."""
    table = pd.DataFrame([member.row for member in members])
    steps = np.median([member.steps for member in members], axis=0).tolist()
    clustering = find_clusters(table, settings, steps=steps, scenes=table["scene"])
    table["cluster"] = clustering.labels
    clusters = [
        _describe(number, members, table, clustering, settings)
        for number in range(1, clustering.k + 1)
    ]
    for cluster in clusters:
        for member in cluster.members:
            member.row |= {"analysis": name, "cluster": cluster.number, "clear": clustering.clear}
            member.row["strategy"] = cluster.strategy if _is_capture(member) else None
    keys = dict.fromkeys(key for member in members for key in ["scene", *member.conditions])
    shares = {key: cluster_shares(table[key], table["cluster"]) for key in keys}
    return Finding(
        name,
        members,
        table,
        clustering,
        clusters,
        _vary_scales(members, clustering, steps, settings) if clustering.evidence else None,
        _compare_partners(clusters),
        {key: found for key, found in shares.items() if found is not None and clustering.k > 1},
    )


def _is_capture(member: Measured) -> bool:
    return member.entry.run is not None and "capture_asymmetry" in member.row


def _describe(
    number: int,
    members: list[Measured],
    table: pd.DataFrame,
    clustering: Clustering,
    settings: AnalysisSettings,
) -> Cluster:
    rows = np.flatnonzero(clustering.labels == number)
    points = clustering.space.points[rows]
    typical = rows[np.square(points - points.mean(axis=0)).sum(axis=1).round(9).argmin()]
    means = table.iloc[rows].filter(MEANS).select_dtypes("number").mean().dropna().to_dict()
    mostly_capture = np.mean([_is_capture(members[row]) for row in rows]) > 0.5
    at_scale = settings.cell_size == settings.overlap_radius == strategies.SCALE
    nameable = mostly_capture and at_scale and "capture_asymmetry" in means
    strategy = strategies.name_strategy(means) if nameable else None
    return Cluster(number, [members[row] for row in rows], members[typical], means, strategy)


def _vary_scales(
    members: list[Measured], clustering: Clustering, steps: list[float], settings: AnalysisSettings
) -> pd.DataFrame:
    """Agreement of the labels with those at other cell sizes and overlap radii, at the same k."""
    from sklearn.metrics import adjusted_rand_score

    rows = at_most(MAX_POINTS, len(members), np.random.default_rng(settings.seed))
    used = {name: INDEX_NAMES.index(name) for name in clustering.space.divisors}
    labels = {}
    for (i, cell), (j, radius) in product(enumerate(FACTORS), repeat=2):
        chosen = [members[row] for row in rows]
        values = np.round([(m.coverages[i], m.overlaps[j], m.row["spreading"]) for m in chosen], 9)
        order = np.lexsort(values.T)
        space = scale(values[order], used, [steps[0] * cell**2, *steps[1:]], settings)
        cut = cut_tree(space.points, settings.linkage, [clustering.k])[clustering.k]
        labels[cell, radius] = cut[np.argsort(order)]
    return pd.DataFrame(
        {
            "cell_size": cell * settings.cell_size,
            "overlap_radius": radius * settings.overlap_radius,
            "ari": adjusted_rand_score(labels[1.0, 1.0], cut),
        }
        for (cell, radius), cut in labels.items()
    )


def _compare_partners(clusters: list[Cluster]) -> pd.DataFrame:
    rows = []
    for cluster, index in product(clusters, ["overlap", "spreading"]):
        found = [member.partners for member in cluster.members if member.partners]
        if not found:
            continue
        table = pd.DataFrame(found, columns=partners.COLUMNS)
        real, shuffled = table[f"{index}_real"], table[f"{index}_shuffled"]
        difference, half_width = map(float, mean_interval(real - shuffled))
        rows.append(
            (
                cluster.number,
                index,
                len(found),
                real.mean(),
                shuffled.mean(),
                difference,
                half_width,
            )
        )
    columns = ["cluster", "index", "samples", "real", "shuffled", "difference", "half_width"]
    return pd.DataFrame(rows, columns=columns)


def as_json(finding: Finding) -> dict[str, Any]:
    """An entry of `clusters.json`. What is undefined is null."""
    clustering, evidence = finding.clustering, finding.clustering.evidence
    entry = {
        "name": finding.name,
        "samples": len(finding.members),
        "k": clustering.k,
        "clear": clustering.clear,
        "k_chosen_by": clustering.choice,
        "saturated": [asdict(found) for found in clustering.saturated],
        "divisors": clustering.space.divisors,
        "clusters": [
            {
                "cluster": cluster.number,
                "strategy": cluster.strategy,
                "size": len(cluster.members),
                **cluster.means,
                "typical": cluster.typical.entry.name,
                "members": [member.entry.name for member in cluster.members],
            }
            for cluster in finding.clusters
        ],
        "partners": _records(finding.partners),
        "phases": {key: _records(shares) for key, shares in finding.phases.items()},
    }
    if evidence:
        entry |= {
            "doubts": evidence.doubts,
            "clear_at_k": evidence.clear_at,
            "silhouette_k": evidence.best_silhouette,
            "elbow_k": evidence.elbow,
            "scores": _records(evidence.scores.reset_index()),
            "gap": evidence.null.gap(clustering.k),
            "p_value": evidence.p_value,
            "islands": evidence.islands,
            "ari": float(evidence.stability["ari"].mean()),
            "nmi": float(evidence.stability["nmi"].mean()),
            "hull_iou": [{"clusters": list(two), "iou": v} for two, v in evidence.hull_iou.items()],
            "null_hull_iou": evidence.null_hull_iou,
            "robustness": _records(finding.robustness),
        }
    return entry


def _records(table: Any) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records"))
