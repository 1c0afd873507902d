"""Indices of any number of members, in any region, against brute force and hand cases."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.made_up import UNIT
from trajorg_analysis import InputError, Region, Scene, measure, sample_from_arrays
from trajorg_analysis.indices import ground
from trajorg_analysis.indices.catalogue import INDICES
from trajorg_analysis.indices.reach import mutual_reach

seeds = st.integers(0, 10**6)
TIME = np.arange(100)[:, None]


def measured(members, names, region=UNIT, **options):
    """`members` is a sample, or their arrays."""
    sample = members if hasattr(members, "members") else sample_from_arrays("group", *members)
    return measure(Scene("", region, [sample]), indices=names, **options).loc[0, names].tolist()


def brute_force(members, sides, periodic):
    """For (members, times, dimensions), with the longest side 1."""

    def distance(first, second):
        apart = first - second
        return np.linalg.norm(apart - periodic * sides * np.round(apart / sides), axis=-1)

    seen = [own[~np.isnan(own[:, 0])] for own in members]
    points = np.vstack(seen) % sides if periodic else np.vstack(seen)
    cells = {tuple(point // 0.1) for point in points if ((point >= 0) & (point <= sides)).all()}
    overlaps, spreadings, proximities = [], [], []
    for a, b in combinations(range(len(members)), 2):
        near = distance(seen[a][:, None], seen[b]) < 0.1
        overlaps.append((near.any(axis=0).mean() + near.any(axis=1).mean()) / 2)
        apart = distance(members[a], members[b])
        spreadings.append(np.nanmean(apart))
        proximities.append(np.mean(apart[~np.isnan(apart)] < 0.1))
    everyone = distance(members[:, None], members)
    everyone[np.diag_indices(len(members))] = np.nan
    nearest = np.fmin.reduce(everyone, axis=1)
    coverage = len(cells) / np.ceil(sides / 0.1).prod()
    return coverage, *np.mean([overlaps, spreadings, proximities], axis=1), np.nanmean(nearest)


@given(seeds, st.integers(2, 6), st.sampled_from([2, 3]), st.booleans())
def test_groups_volumes_and_periodic_boxes_equal_brute_force(seed, count, dimensions, periodic):
    rng = np.random.default_rng(seed)
    sides = np.array([1, 0.55, 0.75])[:dimensions]
    steps = rng.normal(0, 0.03, (count, 2, rng.integers(2, 120), dimensions))
    members = rng.uniform(0, sides, (count, 2, 1, dimensions)) + steps.cumsum(axis=2)
    members[:, :, 1:][rng.random(members[:, :, 1:, 0].shape) < 0.2] = np.nan
    build = Region.rectangle if dimensions == 2 else Region.box
    region = build(*np.full(dimensions, 5.0), *(5 + 7 * sides), periodic=periodic)
    names = ["coverage", "overlap", "spreading", "proximity", "neighbour_distance"]
    expected = np.mean([brute_force(members[:, e], sides, periodic) for e in range(2)], axis=0)
    assert measured(5 + 7 * members, names, region) == pytest.approx(expected)


@pytest.mark.parametrize(("dimensions", "periodic"), [(2, False), (2, True), (3, False)])
def test_long_tracks_are_searched_another_way_with_the_same_result(dimensions, periodic):
    rng = np.random.default_rng(0)
    members = 0.5 + rng.normal(0, 0.002, (3, 20_500, dimensions)).cumsum(axis=1)
    members[2, 300:] = np.nan  # so two of the three pairs are short
    assert ground.MAX_COMPARISONS < 20_500**2
    periods = np.ones(dimensions) if periodic else None
    tracks = [own[~np.isnan(own[:, 0])] % (1 if periodic else np.inf) for own in members + 9]
    shares = [
        near.mean()
        for pair in combinations(tracks, 2)
        for near in mutual_reach(*pair, 0.03, periods)
    ]
    build = Region.rectangle if dimensions == 2 else Region.box
    region = build(*[0] * dimensions, *[1] * dimensions, periodic=periodic)
    assert 0.02 < np.mean(shares) < 0.98
    assert measured(members, ["overlap"], region, overlap_radius=0.03) == [
        pytest.approx(np.mean(shares))
    ]


@settings(max_examples=15)
@given(seeds, st.sampled_from([2, 3]), st.booleans())
def test_no_index_depends_on_the_members_order_the_unit_or_a_mirror(seed, dimensions, periodic):
    rng = np.random.default_rng(seed)
    members = rng.random((9, 1, dimensions)) + rng.normal(0, 0.02, (9, 30, dimensions)).cumsum(1)
    build = Region.rectangle if dimensions == 2 else Region.box
    unit_box = build(*[0] * dimensions, *[1] * dimensions, periodic=periodic)
    larger = build(*[-3] * dimensions, *[37] * dimensions, periodic=periodic)
    changed = 40 * (1 - rng.permutation(members)[..., ::-1]) - 3
    if periodic:  # nor on which image of a point is written down
        changed += 40 * rng.integers(-2, 3, changed.shape)
    names = [name for name in INDICES if name != "cluster_order"]  # equal clusters tie
    expected = measured(members, names, unit_box, touch_distance=0.05)
    found = measured(changed, names, larger, touch_distance=2)
    assert found == pytest.approx(expected, nan_ok=True)


def test_side_by_side_crossing_and_opposed_walkers():
    east = [0.1, 0.5] + TIME * [0.004, 0]
    north, west = [0.5, 0.1] + TIME * [0, 0.008], [0.9, 0.9] - TIME * [0.004, 0]
    names = ["alignment", "polarisation", "speed", "lag"]
    assert measured([east, east + 0.05], names) == pytest.approx([1, 1, 0.004, 0])
    assert measured([east, north], names[:3]) == pytest.approx([0, np.sqrt(0.5), 0.006])
    assert measured([east, west, north], names[:2]) == pytest.approx([-1 / 3, 1 / 3])


def test_a_still_member_gives_no_angle_and_a_lone_mover_has_no_order():
    members = [[0.1, 0.5] + TIME * [0.004, 0], np.full((100, 2), 0.2)]
    names = ["alignment", "polarisation", "milling", "lag", "correlation_length", "cluster_order"]
    assert np.isnan(measured(members, names)).all()
    assert measured(members, ["speed"]) == pytest.approx([0.002])


@pytest.mark.parametrize("delay", [0, 7])
def test_lag_is_the_followers_delay_in_units_of_time_whoever_leads(delay):
    path = 0.5 + np.random.default_rng(0).normal(0, 0.01, (107, 2)).cumsum(axis=0)
    for members in ([path[delay:][:100], path[:100]], [path[:100], path[delay:][:100]]):
        sample = sample_from_arrays("pair", *members)
        slow = tuple(replace(track, t=track.t / 4) for track in sample.members)
        assert measured(replace(sample, members=slow), ["lag"]) == [delay / 4]


@pytest.mark.parametrize("centre", [0.5, 0.0], ids=["in the middle", "across the wrap"])
def test_a_mill_has_milling_1_and_no_polarisation(centre):
    angles = 0.002 * TIME.T + np.arange(8)[:, None] * np.pi / 4
    ring = (centre + 0.2 * np.stack([np.cos(angles), np.sin(angles)], axis=-1)) % 1
    names = ["milling", "polarisation", "neighbour_distance"]
    found = measured(ring, names, Region.rectangle(0, 0, 1, 1, periodic=True))
    assert found == pytest.approx([1, 0, 0.4 * np.sin(np.pi / 8)], abs=1e-5)


def test_the_correlation_length_of_a_row_whose_halves_part():
    # d places apart, d of the 10 − d pairs are opposed: C(3) = 1/7 and C(4) = −1/3.
    row = np.column_stack([np.arange(10) * 0.1, np.full(10, 0.5)])
    step = np.outer(np.repeat([1, -1], 5), [0, 1e-7]) + np.array([0.01, 0])
    found = measured(np.stack([row, row + step], axis=1), ["correlation_length"])
    assert found == pytest.approx([0.33])


def test_a_shoals_clusters_are_measured_as_a_trained_flocks_are():
    start = np.array([(500, 0), (0, 0), (1.9, 0), (20, 0), (100, 0), (102, 0)])
    angles = np.array([1.0, 0, 0, np.pi / 2, 2.0, 3.0])
    shoal = np.stack([start, start + 1e-6 * np.c_[np.cos(angles), np.sin(angles)]], axis=1)
    names = ["mean_cluster_size", "largest_cluster_size", "cluster_order", "touching_share"]
    region = Region.rectangle(0, 0, 500, 500)
    found = measured(shoal, names, region, link_distance=25, touch_distance=1.95)
    assert found == pytest.approx([2, 3, np.sqrt(5) / 3, 2 / 6])
    with pytest.raises(InputError, match="touch_distance"):
        measured(shoal, names, region)


def test_a_travelling_group_is_measured_about_its_centre_of_mass():
    flight = TIME * [3.0, 0]
    pair = [flight + np.array([0.25, 0.05]), flight - np.array([0.25, 0.05])]
    region = Region.rectangle(-0.5, -0.5, 0.5, 0.5, comoving=True)
    found = measured(pair, ["coverage", "overlap", "speed", "polarisation"], region)
    assert found == pytest.approx([0.02, 0, 3, 1])


def test_a_wholly_visited_dish_is_covered():
    points = np.random.default_rng(0).uniform(-1, 1, (2, 3000, 2))
    points[np.linalg.norm(points, axis=-1) > 1] = np.nan
    assert Region.circle(0, 0, 1).cells(0.1).sum() == 88
    assert measured(points, ["coverage"], Region.circle(0, 0, 1)) == [1]


def test_uneven_samples_are_weighted_by_time():
    sample = sample_from_arrays("pair", [(0, 0), (0, 0)], [(0.05, 0), (0.85, 0)])
    tracks = tuple(replace(each, weights=np.array([3.0, 1.0])) for each in sample.members)
    found = measured(replace(sample, members=tracks), ["spreading", "overlap", "proximity"])
    assert found == pytest.approx([0.25, (1 + 0.75) / 2, 0.75])


def height(frames):
    """The mean height."""
    return np.nanmean(frames.positions[..., 1])


def test_an_index_of_ones_own_is_averaged_over_episodes():
    members = [[[(0, 2), (0, np.nan)], [(0, 6), (0, 6)]], [[(0, 2), (0, 2)], [(0, 6), (0, 6)]]]
    scene = Scene("", Region.rectangle(0, 0, 10, 10), [sample_from_arrays("pair", *members)])
    for own in (height, "analysis.test_group_indices:height"):
        table = measure(scene, indices=["Spreading", own])
        assert table.loc[0, ["spreading", "height"]].tolist() == pytest.approx([0, 0.4])
    with pytest.raises(InputError, match=r"AttributeError.*test_group_indices.py, line"):
        measure(scene, indices=[lambda frames: frames.heights])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"indices": ["coverge"]}, "no index coverge. Choose from coverage"),
        ({"indices": ["speed", "speed"]}, "speed is listed twice"),
        ({"indices": ["no_such_module:f"]}, "PYTHONPATH"),
        ({"cellsize": 0.2}, "nearest valid one is cell_size"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        measure(Scene("", UNIT, []), **settings)


def test_a_volume_is_not_flattened_in_silence():
    with pytest.raises(InputError, match=r"3 dimensions.*Region\.box"):
        measured(np.zeros((2, 5, 3)), ["coverage"])
