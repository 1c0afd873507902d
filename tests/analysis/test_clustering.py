from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score, silhouette_score

from analysis.made_up import BLOBS, CENTRES
from trajorg_analysis import AnalysisSettings, InputError, find_clusters, hull_iou
from trajorg_analysis.tree import cut_tree

CUBE = np.array(list(product([0.0, 1.0], repeat=3)))


def cluster(values, **settings):
    return find_clusters(values, AnalysisSettings(subsets=8, null_draws=99, **settings))


def planted(seed, sizes, spread=0.02):
    truth = np.repeat(range(len(sizes)), sizes)
    return CENTRES[truth] + np.random.default_rng(seed).normal(0, spread, (len(truth), 3)), truth


@pytest.mark.parametrize("sizes", [(40, 10), (12, 12, 12), (20, 6, 10, 15)])
def test_planted_groups_are_recovered_and_numbered_by_spreading(sizes):
    for seed in range(5):
        values, truth = planted(seed, sizes)
        found = cluster(values)
        assert found.clear
        assert found.labels.tolist() == (truth + 1).tolist()


@pytest.mark.parametrize("draw", BLOBS.values(), ids=list(BLOBS))
def test_one_blob_is_not_clear(draw):
    rngs = map(np.random.default_rng, range(8))
    assert not any(cluster(draw(rng, rng.integers(15, 90))).clear for rng in rngs)


def test_two_groups_that_differ_in_one_index_are_not_sliced_by_noise_in_the_others():
    truth = np.repeat([0, 1], 60)
    values = np.random.default_rng(0).normal(0.3, 0.03, (120, 3)) + np.outer(truth, [0, 0.5, 0])
    found = cluster(values)
    assert (found.k, found.clear) == (2, True)
    assert adjusted_rand_score(truth, found.labels) > 0.95


def test_a_set_k_is_kept_and_a_clear_smaller_one_is_named():
    found = cluster(planted(0, (30, 30), 0.04)[0], clusters=8)
    assert (found.k, found.choice, found.clear, found.evidence.clear_at) == (8, "set", False, 2)


def test_an_outlier_is_a_cluster_of_one_and_no_evidence():
    found = cluster(planted(0, (30, 1))[0], clusters=2)
    assert np.bincount(found.labels).tolist() == [0, 30, 1]
    assert not found.clear
    assert found.evidence.hull_iou == {(1, 2): None}


@pytest.mark.parametrize("step", [0.01, 0.05, 0.1])
def test_the_steps_of_a_coarse_index_are_not_clusters(step):
    rng = np.random.default_rng(0)
    values = rng.normal([0.3, 0.6, 0.05], 0.001, (90, 3))
    values[:, 0] = 0.3 + step * rng.integers(0, 3, 90)
    assert not cluster(values).clear


def test_a_saturated_index_is_left_out_unless_it_tells_scenes_apart():
    values = np.random.default_rng(0).normal([0.2, 1, 0.05], [0.04, 0, 0.01], (60, 3))
    values[:8, 1] = 0.8
    found = cluster(values)
    assert [(each.index, each.limit) for each in found.saturated] == [("overlap", 1)]
    assert not found.clear
    scenes = ["agents"] * 8 + ["street"] * 52
    assert not find_clusters(values, AnalysisSettings(clusters=1), scenes=scenes).saturated


def test_the_order_of_the_rows_does_not_matter():
    values = np.random.default_rng(0).random((30, 3)).round(1)
    order = np.random.default_rng(1).permutation(30)
    first, second = cluster(values), cluster(values[order])
    assert first.labels[order].tolist() == second.labels.tolist()
    assert first.evidence.p_value == second.evidence.p_value


@pytest.mark.parametrize("scaling", ["zscore", "range", "none"])
def test_the_scores_are_those_of_the_scaled_indices(scaling):
    values, truth = planted(0, (8, 8, 8))
    points = values / {"zscore": values.std(0), "range": np.ptp(values, 0), "none": 1}[scaling]
    table = pd.DataFrame(values[:, ::-1], columns=["spreading", "overlap", "coverage"])
    scores = cluster(table, scaling=scaling).evidence.scores
    error = sum(8 * points[truth == label].var(axis=0).sum() for label in range(3))
    expected = silhouette_score(points, truth), davies_bouldin_score(points, truth), error
    assert scores.loc[3].tolist() == pytest.approx(expected)
    assert scores.index.tolist() == list(range(1, 11))


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_cuts_agree_with_scipy(method):
    points = np.random.default_rng(0).random((60, 3))
    for k, labels in cut_tree(points, method, [1, 2, 7]).items():
        assert adjusted_rand_score(labels, fcluster(linkage(points, method), k, "maxclust")) == 1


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
    found = cluster(values, clusters=wanted)
    assert (found.k, found.clear) == (k, False)


def test_two_spots_have_no_elbow_and_are_clear():
    found = cluster(CENTRES[[0] * 10 + [2] * 10])
    assert (found.k, found.clear, found.evidence.elbow) == (2, True, None)


@pytest.mark.parametrize(
    ("values", "cause"),
    [(np.zeros((20_001, 3)), "at most 20,000"), ([[0, np.nan, 0]], "Row 0"), ([[0, 0]], "shape")],
)
def test_unusable_indices_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        find_clusters(values)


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
