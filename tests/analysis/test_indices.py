import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from analysis.made_up import UNIT
from trajorg_analysis import (
    InputError,
    Region,
    Sample,
    capture_asymmetry,
    compute_indices,
    overlap_map,
    sample_from_arrays,
    sample_from_table,
)
from trajorg_analysis.data.tables import make_track, table_from_sample
from trajorg_analysis.indices.reach import mutual_reach

quick = settings(max_examples=60, deadline=None, derandomize=True)
seeds = st.integers(0, 10**6)
L_SHAPE = Region.polygon([(0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)])


def indices(first, second, region=UNIT, **scales):
    return compute_indices(sample_from_arrays("pair", first, second), region, **scales)


def test_the_hand_case():
    first = [(0.05, 0.05), (0.15, 0.05), (0.25, 0.05)]
    found = indices(first, [(0.05, 0.12), (0.05, 0.55), (0.05, 0.95)])
    assert found[:3] == pytest.approx((0.06, 1 / 3, 0.500619), abs=1e-6)
    assert (found.duration, found.points, found.shared_times) == (2, 6, 3)


@quick
@given(seeds)
def test_ragged_episodes_agree_with_a_slow_reference(seed):
    rng = np.random.default_rng(seed)
    rows = [
        (episode, name, t, *rng.uniform([-0.2, 0], [2.2, 0.9]))
        for episode in (7, 3, 12)
        for name in "ab"
        for t in [0, *rng.choice(np.arange(1, 30), rng.integers(20), replace=False)]
    ]
    table = pd.DataFrame(rows, columns=["episode", "id", "t", "x", "y"])
    expected = []
    for _, episode in table.groupby("episode"):
        a, b = (own.set_index("t")[["x", "y"]] for _, own in episode.groupby("id"))
        cells = {(x // 0.2, y // 0.2) for x, y in [*a.values, *b.values] if 0 <= x <= 2}
        near = cdist(a, b) < 0.2
        distance = np.linalg.norm((a - b).dropna(), axis=1).mean()
        expected.append(
            (len(cells) / 50, (near.any(0).mean() + near.any(1).mean()) / 2, distance / 2)
        )
    sample = sample_from_table("pair", table.sample(frac=1, random_state=seed))
    found = compute_indices(sample, Region.rectangle(0, 0, 2, 0.9))
    assert found[:3] == pytest.approx(np.mean(expected, axis=0))
    assert found.outside == (~table.x.between(0, 2)).sum()


@quick
@given(seeds, st.sampled_from([0.001, 0.3, 37.7, 1920]), st.sampled_from([0, -3.3, 1000]))
def test_the_unit_and_origin_do_not_matter_even_on_cell_edges(seed, unit, origin):
    points = np.random.default_rng(seed).integers(0, 11, (2, 15, 2)) / 10
    for region in (UNIT, L_SHAPE):
        moved = Region.polygon((np.array(region.vertices) + origin) * unit)
        assert indices(*(points + origin) * unit, moved) == pytest.approx(indices(*points, region))


def test_exactly_the_radius_away_is_no_overlap():
    assert indices([(0.2, 0.5)], [(0.3, 0.5)]).overlap == 0  # 0.3 - 0.2 < 0.1 in floating point
    assert indices([(0.2, 0.5)], [(0.2999, 0.5)]).overlap == 1


def test_the_top_right_corner_is_in_the_last_cell_and_beyond_it_is_in_none():
    found = indices([(1, 1), (1.01, 1)], [(0.95, 0.95), (0.95, 0.95)])
    assert (found.coverage, found.outside) == (0.01, 1)


def test_a_polygon_counts_its_own_cells_and_its_outline():
    assert Region.polygon([(0, 0), (1, 0), (0, 1)]).cells(0.1).sum() == 55
    found = indices([(0.75, 0.5), (0.75, 0.45)], [(0.05, 0.05), (0.75, 0.75)], L_SHAPE)
    assert (found.coverage, found.outside) == (2 / 75, 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Region.rectangle(0, 0, 0, 1),
        lambda: Region.rectangle(0, 0, np.inf, 1),
        lambda: Region.polygon([(0, 0), (1, 1), (1, 0), (0, 1)]),
        lambda: Region.polygon([(0, 0), (1, 1)]),
        lambda: make_track([0, 0], [1, 1], [(0, 0), (1, 1)]),
        lambda: sample_from_arrays("pair", np.zeros((5, 3)), np.zeros((5, 2))),
        lambda: indices([(0, 0)], [(0, 0)], cell_size=0),
    ],
)
def test_impossible_input_is_refused(make):
    with pytest.raises(InputError):
        make()


def test_missing_points_are_left_out_and_members_that_never_meet_have_no_spreading():
    found = indices([(0.5, 0.5), (np.nan, 0)], [(np.nan, np.nan), (0.5, 0.5)])
    assert (found.overlap, found.points) == (1, 2)
    assert np.isnan(found.spreading)


def test_an_episode_with_one_member_counts_for_coverage_alone():
    first = make_track([0, 1, 1], [0, 0, 1], [(0.5, 0.5), (0.1, 0.1), (0.9, 0.9)])
    sample = Sample("pair", (first, make_track([0], [0], [(0.55, 0.5)])))
    assert compute_indices(sample, UNIT)[:3] == pytest.approx((0.015, 1, 0.05))
    again = sample_from_table("pair", table_from_sample(sample))
    assert compute_indices(again, UNIT) == compute_indices(sample, UNIT)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(seeds, st.sampled_from(["cloud", "lattice", "ring", "lines"]))
def test_the_search_for_long_tracks_agrees_with_comparing_all_points(seed, shape):
    rng = np.random.default_rng(seed)
    first, second = (rng.normal(0, rng.uniform(0.02, 0.6), (rng.integers(1, 120), 2)) for _ in "ab")
    if shape == "lattice":
        first, second = first // 0.03 * 0.03, second // 0.03 * 0.03
    elif shape == "ring":
        first, second = first / 500, 0.102 * second / np.linalg.norm(second, axis=1)[:, None]
    elif shape == "lines":
        first, second = first[:, [0, 0]], second[:, [0, 0]] + (0.14, 0)
    near = cdist(first, second) < 0.1
    reached = mutual_reach(first, second, 0.1)
    assert [each.tolist() for each in reached] == [near.any(axis).tolist() for axis in (1, 0)]


@pytest.mark.parametrize(("gap", "overlap"), [(0, 1), (0.0999, 1), (0.1001, 0)])
def test_long_still_tracks(gap, overlap):
    still = np.full((50_000, 2), 0.45)
    assert indices(still, still + gap / np.sqrt(2))[1:3] == pytest.approx((overlap, gap))


def test_capture_asymmetry_is_taken_per_episode():
    assert capture_asymmetry([10, 0, 3, 0], [0, 10, 1, 0]) == pytest.approx(2.5 / 4)


def test_an_overlap_map_mixes_blue_and_yellow_by_share():
    sample = sample_from_arrays("pair", [(0.1, 0.1)] * 3 + [(1, 0)], [(0.1, 0.1), (0, 1), (5, 5)])
    expected = [[(0.25, 0.25, 0.75), (0, 0, 1)], [(1, 1, 0), (1, 1, 1)]]
    np.testing.assert_allclose(overlap_map([sample], UNIT, cells=2), expected)
