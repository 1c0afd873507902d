"""A finding as an entry of `clusters.json`. What is undefined is null."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from trajorg_analysis.clusters.paper_cut import PaperCut
from trajorg_analysis.data.columns import sample_names
from trajorg_analysis.findings.results import Analysis, Finding


def as_json(finding: Finding, analysis: Analysis) -> dict[str, Any]:
    clustering, names = finding.clustering, sample_names(finding.table)
    clusters = [
        {
            "cluster": cluster.number,
            "strategy": cluster.strategy,
            "strategies": cluster.strategies,
            "size": len(cluster.rows),
            "clear": cluster.clear,
            **cluster.means,
            "typical": names[cluster.typical],
            "members": names[cluster.rows].tolist(),
        }
        for cluster in finding.clusters
    ]
    by_level = {
        key: {level: asdict(test) for level, test in tests.items()}
        for key, tests in finding.dependence_by_level.items()
    }
    return {
        "name": finding.name,
        "samples": len(finding.table),
        "indices": clustering.columns,
        "k": clustering.k,
        "k_chosen_by": clustering.choice,
        "clear": clustering.clear,
        "doubts": clustering.doubts,
        "groups": clustering.group_count,
        "p_value": max(clustering.p_values, default=None),
        "confounded_by": confounds_of(finding, analysis),
        "dependent": finding.dependence.dependent,
        "dependence": asdict(finding.dependence) | {"by_level": by_level},
        "clusters": clusters,
        "outliers": names[finding.table["outlier"]].tolist(),
        "saturated": [asdict(each) for each in clustering.saturated],
        "robustness": [{"factor": key, "ari": ari} for key, ari in finding.other_scales.items()],
        "phases": {key: _records(shares) for key, shares in finding.phases.items()},
    } | _paper_cut(clustering.evidence)


def confounds_of(finding: Finding, analysis: Analysis) -> list[str]:
    """What made groups, or a difference between conditions, that is gone on a common footing."""
    named = [name for names in analysis.comparisons["confounded_by"] for name in names.split(", ")]
    return sorted({*finding.clustering.confounded_by, *named} - {""})


def _paper_cut(cut: PaperCut) -> dict[str, Any]:
    stability = {} if cut.stability is None else cut.stability.mean().to_dict()
    return {
        "paper_k": cut.k,
        "paper_k_chosen_by": cut.choice,
        "silhouette_k": cut.best_silhouette,
        "elbow_k": cut.elbow,
        "divisors": cut.divisors,
        "scores": [] if cut.scores is None else _records(cut.scores.reset_index()),
        "ari": stability.get("ari"),
        "nmi": stability.get("nmi"),
        "hull_iou": [{"clusters": list(two), "iou": iou} for two, iou in cut.hull_iou.items()],
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records"))
