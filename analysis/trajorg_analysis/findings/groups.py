"""Cluster the samples of one finding, and gather what is said about its clusters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats, random_rows
from trajorg_analysis.clusters.clustering import Clustering, find_clusters
from trajorg_analysis.clusters.groups import OUTLIER
from trajorg_analysis.data.columns import is_kept
from trajorg_analysis.findings.results import Cluster, Finding
from trajorg_analysis.inference.conditions import levels_of
from trajorg_analysis.inference.dependence import Dependence, find_dependence, rearrange
from trajorg_analysis.inference.intervals import LEVEL, holm
from trajorg_analysis.inference.phases import MAX_LEVELS, cluster_shares
from trajorg_analysis.measuring.table import measure_again
from trajorg_analysis.sources.opening import Sources

MAX_REVISITED = 200  # samples that are read again for a test; a random share stands in for more
OTHER_SCALES = (0.5, 2.0)  # factors on the cell size and the overlap radius
SCALED = {"coverage", "overlap", "proximity"}  # the indices that depend on those


def examine_groups(
    name: str,
    sources: Sources,
    table: pd.DataFrame,
    equalised: pd.DataFrame,
    indices: list[str],
    conditions: list[str],
    asked: list[str],
) -> Finding:
    """`equalised` is the table on a common footing; `asked` are the user's columns to compare."""
    settings = sources.settings
    clustering = find_clusters(table, settings, columns=indices)
    if clustering.confounded_by:
        is_usable = is_kept(equalised) & equalised[indices].notna().all(axis="columns")
        usable = equalised.assign(dropped=is_usable.map({False: "not on the common footing"}))
        if is_usable.any():
            clustering = clustering.confirmed_by(find_clusters(usable, settings, columns=indices))
    labels = clustering.labels
    table = table.assign(
        analysis=name,
        cluster=labels,
        outlier=clustering.groups == OUTLIER,
        paper_cluster=clustering.paper_labels,
        clear=np.isin(labels, clustering.clear_clusters) & (clustering.groups != OUTLIER),
    )
    measured = table.drop(columns=conditions)
    clusters = [_describe(n, sources, measured, clustering) for n in range(1, clustering.k + 1)]
    grouped = table[labels != OUTLIER]
    shares = {key: cluster_shares(grouped[key], grouped["cluster"]) for key in conditions}
    return Finding(
        name=name,
        table=table,
        clustering=clustering,
        clusters=clusters,
        dependence=_test_dependence(sources, table.index),
        dependence_by_level={key: _dependence_by_level(sources, table[key]) for key in asked},
        other_scales=_try_other_scales(sources, table, clustering),
        phases={key: each for key, each in shares.items() if each is not None and clustering.k > 1},
    )


def _describe(
    number: int, sources: Sources, table: pd.DataFrame, clustering: Clustering
) -> Cluster:
    is_member = clustering.labels == number
    own, points = table[is_member], clustering.points[is_member]
    nearest = np.square(points - points.mean(axis=0)).sum(axis=1).round(9).argmin()
    shown = dict.fromkeys([*clustering.columns, *sources.compared, "capture_asymmetry", "duration"])
    means = own.filter(shown).select_dtypes("number").mean().dropna()
    names = own.reindex(columns=["strategy"])["strategy"].value_counts()
    return Cluster(
        number,
        own.index,
        int(own.index[nearest]),
        means.astype(float).to_dict(),
        names.to_dict(),
        number in clustering.clear_clusters,
    )


def _test_dependence(sources: Sources, rows: pd.Index) -> Dependence:
    return find_dependence(list(_arrangements(sources, rows)), sources.settings.seed)


def _arrangements(sources: Sources, rows: pd.Index) -> Iterator[Floats]:
    """Of samples that share a member, only the first is taken: they are not independent."""
    rng = np.random.default_rng(sources.settings.seed)
    seen: set[tuple[str, str]] = set()
    for row in rows[random_rows(MAX_REVISITED, len(rows), rng)]:
        sample, (scene, _) = sources.tracks(row), sources.places[row]
        members = {(scene.name, track.name) for track in sample.members if track.name}
        if not members & seen and (values := rearrange(sample)) is not None:
            seen |= members
            yield values


def _dependence_by_level(sources: Sources, values: pd.Series) -> dict[str, Dependence]:
    """A test for each level, corrected for their number. A number with many values has none."""
    levels = levels_of(values)
    if levels.nunique() > MAX_LEVELS:
        return {}
    tests = {
        str(level): _test_dependence(sources, own.index) for level, own in levels.groupby(levels)
    }
    corrected = holm(np.array([test.p_value for test in tests.values()], dtype=float))
    for (level, test), p_value in zip(tests.items(), corrected.tolist(), strict=True):
        if test.p_value is not None:
            tests[level] = replace(test, p_value=p_value, dependent=p_value <= LEVEL)
    return tests


def _try_other_scales(
    sources: Sources, table: pd.DataFrame, clustering: Clustering
) -> dict[float, float]:
    """By factor, how well the clusters agree with those found at that cell size and radius."""
    if clustering.k == 1 or clustering.confounded_by or not SCALED & set(clustering.columns):
        return {}
    from sklearn.metrics import adjusted_rand_score

    settings = sources.settings
    rng = np.random.default_rng(settings.seed)
    table = table.iloc[random_rows(MAX_REVISITED, len(table), rng)]
    agreement = {}
    for factor in OTHER_SCALES:
        lengths = {key: factor * getattr(settings, key) for key in ("cell_size", "overlap_radius")}
        scaled = [name for name in clustering.columns if name in SCALED]
        again = measure_again(
            sources, table.index, settings.model_copy(update=lengths | {"indices": scaled})
        )
        other = table.assign(**again, cells=table["cells"] / factor**2)
        labels = find_clusters(other, settings, columns=clustering.columns).labels
        agreement[factor] = float(adjusted_rand_score(table["cluster"], labels))
    return agreement
