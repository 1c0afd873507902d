import runpy
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score, silhouette_score

from analysis.calibration import along, arc
from analysis.made_up import CENTRES
from trajorg_analysis import InputError, find_clusters, hull_iou
from trajorg_analysis.clusters.tree import build_tree, cut_tree

CUBE = np.array(list(product([0.0, 1.0], repeat=3)))
CLOUDS = Path(__file__).parents[3] / "shared" / "cases" / "clouds.py"
INDICES = ["coverage", "overlap", "spreading"]


def planted(seed, sizes, spread=0.02):
    truth = np.repeat(range(len(sizes)), sizes)
    return CENTRES[truth] + np.random.default_rng(seed).normal(0, spread, (len(truth), 3)), truth


@pytest.mark.parametrize("sizes", [(40, 10), (12, 12, 12), (20, 6, 10, 15)])
def test_planted_groups_are_recovered_and_numbered_by_spreading(sizes):
    for seed in range(3):
        values, truth = planted(seed, sizes)
        found = find_clusters(values)
        assert found.clear
        assert found.labels.tolist() == (truth + 1).tolist()


@pytest.mark.skipif(not CLOUDS.exists(), reason="the shared cases are absent")
def test_the_shared_clouds_are_parted_rightly():
    right = 0
    for make in runpy.run_path(str(CLOUDS))["CLOUDS"].values():
        points, truth = make(np.random.default_rng(0))
        found, known = find_clusters(points), truth >= 0
        agreement = adjusted_rand_score(truth[known], found.labels[known])
        right += agreement > 0.95 if truth.max() else found.k == 1
    assert right >= 15


def test_the_papers_cut_stands_beside_the_groups_even_where_there_are_none():
    found = find_clusters(along(arc(np.pi / 2), 100, np.random.default_rng(0)))
    assert (found.k, found.clear, found.doubts) == (1, False, ["no valley parts the samples"])
    evidence = found.evidence
    assert found.paper_labels.max() == evidence.best_silhouette == 2
    assert len(evidence.stability) == 100


def test_the_papers_rule_takes_the_elbow_where_the_silhouette_says_two():
    evidence = find_clusters(
        np.tile(np.linspace(0, 1, 200)[:, None], 3), {"max_clusters": 20}
    ).evidence
    assert (evidence.best_silhouette, evidence.choice) == (2, "elbow")
    assert evidence.k == evidence.elbow > 2


def test_a_set_k_is_kept_and_only_its_whole_groups_are_clear():
    values = planted(0, (30, 8), [[0.05]] * 30 + [[0.005]] * 8)[0]
    found = find_clusters(values, {"clusters": 4})
    assert (found.k, found.choice, found.clear, found.group_count) == (4, "set", False, 2)
    assert found.clear_clusters == [found.labels[-1]]
    assert find_clusters(values, {"clusters": 2}).clear


def test_outliers_are_marked_and_not_absorbed():
    values = np.vstack([planted(0, (30, 30))[0], CENTRES[2], CENTRES[3], CENTRES[3] + 0.01])
    found = find_clusters(values)
    assert found.labels.tolist() == [1] * 30 + [2] * 30 + [0] * 3
    assert repr(found) == "<Clustering: k=2, clear=True, sizes=[30, 30], outliers=3>"
    assert not find_clusters(planted(0, (30, 1))[0], {"clusters": 2}).clear


@pytest.mark.parametrize("step", [0.01, 0.05, 0.1, 0.25])
def test_the_steps_of_a_coarse_index_are_not_groups(step):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal([0.3, 0.6, 0.05], 0.001, (90, 3)), columns=INDICES)
    table["coverage"] = 0.25 + step * rng.integers(0, 3, 90)
    assert not find_clusters(table.assign(cells=4) if step > 0.1 else table).clear


def test_a_saturated_index_is_left_out_of_the_papers_cut_unless_it_tells_scenes_apart():
    values = np.random.default_rng(0).normal([0.2, 1, 0.05], [0.04, 0, 0.01], (60, 3))
    values[:8, 1] = np.linspace(0.6, 0.94, 8)
    table = pd.DataFrame(values, columns=INDICES)
    found = find_clusters(table)
    assert [(each.index, each.limit) for each in found.saturated] == [("overlap", 1)]
    assert (list(found.evidence.divisors), found.clear) == (["coverage", "spreading"], False)
    assert not find_clusters(table.assign(scene=["agents"] * 8 + ["street"] * 52)).saturated


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([1e-6, 1.0, 3e4]))
def test_neither_the_order_of_the_rows_nor_the_unit_of_a_column_matters(seed, width, unit):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(40, width))
    values[:15, 0] += 20
    order, names = rng.permutation(40), list("abcde"[:width])
    first = find_clusters(values, columns=names)
    second = find_clusters(values[order] * unit, columns=names)
    assert first.k >= 2
    assert first.labels[order].tolist() == second.labels.tolist()
    assert first.paper_labels[order].tolist() == second.paper_labels.tolist()


def test_any_selection_of_columns_is_clustered_and_dropped_rows_are_not():
    table = pd.DataFrame(planted(0, (10, 10))[0], columns=INDICES, index=[7] * 20)
    table["weight"] = np.tile([3.0, 5.0], 10) + np.linspace(0, 0.1, 20)
    table["dropped"] = ["lost"] + [None] * 19
    table.iloc[0, 0] = np.nan
    assert find_clusters(table).labels.tolist() == [-1] + [1] * 9 + [2] * 10
    assert find_clusters(table, columns=["weight"]).labels.tolist() == [-1] + [1, 2] * 9 + [1]


@pytest.mark.parametrize("scaling", ["zscore", "range", "none"])
def test_the_scores_are_those_of_the_scaled_indices(scaling):
    values, truth = planted(0, (8, 8, 8))
    points = values / {"zscore": values.std(0), "range": np.ptp(values, 0), "none": 1}[scaling]
    table = pd.DataFrame(values[:, ::-1], columns=INDICES[::-1])
    scores = find_clusters(table, {"scaling": scaling}).evidence.scores
    error = sum(8 * points[truth == label].var(axis=0).sum() for label in range(3))
    expected = silhouette_score(points, truth), davies_bouldin_score(points, truth), error
    assert scores.loc[3].tolist() == pytest.approx(expected)
    assert scores.index.tolist() == list(range(1, 11))


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_cuts_agree_with_scipy(method):
    points = np.random.default_rng(0).random((60, 3))
    for k in (1, 2, 7):
        expected = fcluster(linkage(points, method), k, "maxclust")
        assert adjusted_rand_score(cut_tree(build_tree(points, method), k), expected) == 1


@pytest.mark.parametrize(
    ("values", "wanted", "k"),
    [
        (CENTRES[:1], None, 1),
        (CENTRES[:1], 4, 1),
        (CENTRES[:2], None, 1),
        (CENTRES[:2], 4, 2),
        (CENTRES[[0] * 20], None, 1),
        (CENTRES[[0] * 20], 4, 1),
        (planted(0, (3, 3))[0], 6, 6),
        (planted(0, (4, 3))[0], 6, 6),
    ],
)
def test_too_few_or_identical_samples_are_not_clear(values, wanted, k):
    found = find_clusters(values, {"clusters": wanted})
    assert (found.k, found.clear) == (k, False)


def test_two_spots_have_no_elbow_and_are_clear():
    found = find_clusters(CENTRES[[0] * 10 + [2] * 10])
    assert (found.k, found.clear, found.evidence.elbow) == (2, True, None)


@pytest.mark.parametrize(
    ("table", "arguments", "cause"),
    [
        (np.zeros((20_001, 3)), {}, "at most 20,000"),
        ([[0, np.nan, 0]], {}, "Row 0 .* overlap"),
        ([0, 0], {}, "shape"),
        ([[0, 0]], {"columns": ["a"]}, "`columns` has 1 names"),
        ([[0, 0]], {"settings": {"cluster": 2}}, "nearest valid one is clusters"),
        (pd.DataFrame({"a": [1]}), {}, "Name its columns in `columns`"),
        (pd.DataFrame({"speed": [1]}), {"columns": ["sped"]}, "nearest valid one is speed"),
        (pd.DataFrame({"a": ["x"]}), {"columns": ["a"]}, "does not hold numbers"),
    ],
)
def test_unusable_input_is_refused_by_its_argument(table, arguments, cause):
    with pytest.raises(InputError, match=cause):
        find_clusters(table, **arguments)


@pytest.mark.parametrize(
    ("other", "iou"),
    [
        (CUBE + 2, 0),
        (CUBE + np.array([1, 0, 0]), 0),
        (CUBE, 1),
        (CUBE / 2 + 0.25, 1 / 8),
        (CUBE + np.array([0.5, 0, 0]), 1 / 3),
        (CUBE * [1, 1, 0], None),
        (CUBE[:3], None),
    ],
    ids=["disjoint", "touching", "same", "nested", "half", "flat", "triangle"],
)
def test_hull_iou_of_cubes_however_they_are_turned(other, iou):
    for turn in (Rotation.identity(), Rotation.from_rotvec([0.3, 0.7, -0.2])):
        assert hull_iou(turn.apply(CUBE), turn.apply(other)) == pytest.approx(iou, abs=1e-9)


def test_hull_iou_agrees_with_counting_random_points():
    rng = np.random.default_rng(0)
    clouds, probes = rng.random((2, 15, 3)), rng.random((100_000, 3))
    a, b = (Delaunay(cloud).find_simplex(probes) >= 0 for cloud in clouds)
    assert hull_iou(*clouds) == pytest.approx((a & b).sum() / (a | b).sum(), abs=0.01)
