import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock.flock_references import covers, exact_cover, random_scene, sampled_cover, views_of

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
scenes = st.builds(
    random_scene, st.integers(0, 10**6), st.integers(2, 60), st.sampled_from([3, 30, 100, 400])
)


def lit(distance, bearing):
    disc = distance * np.array([np.cos(bearing), np.sin(bearing)])
    return np.flatnonzero(views_of([(0, 0), disc])[0]).tolist()


def test_one_disc_lights_the_sensors_worked_out_by_hand():
    assert (lit(12, 0), lit(13, 0)) == ([0, 39], [])
    centre_of_seven = 7.5 * 2 * np.pi / 40
    assert (lit(25, centre_of_seven), lit(26, centre_of_seven)) == ([7], [])


def test_discs_in_line_hide_their_union_and_not_their_sum():
    along = np.array([np.cos(0.08), np.sin(0.08)])
    assert not views_of([(0, 0), 30 * along, 31 * along, 32 * along])[0].any()


def test_a_disc_on_the_viewer_hides_the_front_half_whatever_the_heading():
    for view in views_of([(5, 5), (5, 5)], [0.7, -2.0]):
        assert np.flatnonzero(view).tolist() == [*range(10), *range(30, 40)]


@pytest.mark.parametrize(
    ("agents", "side", "origin"),
    [(50, 100, 0), (50, 250, 0), (50, 6, 0), (120, 60, 0), (50, 100, 1e9), (10, 20, -3e7)],
)
def test_equals_dense_sampling_of_angles(agents, side, origin):
    positions, headings = random_scene(agents + side, agents, side)
    positions += origin
    cover = covers(sampled_cover, positions, headings, 10)
    clear = abs(cover - 0.5) > 0.01  # the sampling itself is no finer
    assert clear.mean() > 0.9
    assert (views_of(positions, headings)[:10] == (cover > 0.5))[clear].all()


@quick
@given(scenes, st.sampled_from([2, 7, 40, 100]))
def test_equals_the_sorted_union_on_every_sensor(scene, sensors):
    cover = covers(exact_cover, *scene, sensors=sensors)
    assert (views_of(*scene, sensors=sensors) == (cover > 0.5)).all()


@pytest.mark.parametrize("side", [500, 1500, 3000])
def test_a_thousand_small_silhouettes_add_up_exactly(side):
    scene = random_scene(side, 1000, side)
    expected = covers(exact_cover, *scene, 40) > 0.5
    assert 0 < expected.mean() < 1
    assert (views_of(*scene)[:40] == expected).all()


@quick
@given(scenes, st.floats(-50, 50), st.floats(-1e5, 1e5), st.floats(-1e5, 1e5))
def test_turning_and_shifting_the_scene_changes_nothing(scene, angle, x, y):
    positions, headings = scene
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    assert (views_of(positions @ rotation + (x, y), headings + angle) == views_of(*scene)).all()


@quick
@given(scenes)
def test_a_mirrored_scene_reverses_the_sensors(scene):
    positions, headings = scene
    assert (views_of(positions * (1, -1), -headings) == views_of(*scene)[:, ::-1]).all()
