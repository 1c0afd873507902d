import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.flocking import cluster_labels, compute_collective


def test_a_chain_is_one_cluster_and_a_link_of_exactly_25_is_none():
    assert cluster_labels([(0, 0), (73, 0), (48, 0), (24, 0)]).tolist() == [0, 1, 0, 0]


def test_hand_case():
    positions = [(500, 0), (0, 0), (1.9, 0), (20, 0), (100, 0), (102, 0)]
    headings = [1.0, 0, 0, np.pi / 2, 2.0, 3.0]
    found = compute_collective([positions], [headings])
    assert np.ravel(found) == pytest.approx([6 / 3, 3, np.sqrt(5) / 3, 2 / 6])


def test_opposed_headings_have_no_order():
    assert compute_collective([[(0, 0), (5, 0)]], [[1, 1 + np.pi]]).order == pytest.approx([0])


@pytest.mark.parametrize("side", [50, 200, 400, 2000])
def test_labels_equal_scipys_components(side):
    positions = np.random.default_rng(side).uniform(0, side, (150, 2))
    expected = connected_components(cdist(positions, positions) < 25)[1]
    assert (cluster_labels(positions) == expected).all()


@pytest.mark.parametrize("positions", [[1, 2], [(1, 2, 3)], [(0, np.nan)], np.zeros((0, 2))])
def test_bad_positions_are_refused(positions):
    with pytest.raises(InputError, match="positions need"):
        cluster_labels(positions)
