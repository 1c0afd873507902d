import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flock.flock_references import (
    covers,
    exact_cover,
    random_scene,
    sampled_cover,
    silhouettes,
    views_of,
)
from trajorg_rllib.arenas.flock.retina import ANGLE_ERROR, look, make_retina
from trajorg_rllib.arenas.flock.union import Union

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
@given(scenes, st.sampled_from([2, 7, 40, 100, 1024]))
def test_equals_the_sorted_union_on_every_sensor(scene, sensors):
    cover = covers(exact_cover, *scene, sensors=sensors)
    assert (views_of(*scene, sensors=sensors) == (cover > 0.5)).all()


@pytest.mark.parametrize("discs", [63, 64, 65, 256, 257])
@pytest.mark.parametrize("sensors", [3, 40])
def test_flocks_that_just_fill_a_sorting_table_or_just_do_not(discs, sensors):
    scene = random_scene(discs, discs, 1.5 * discs)
    expected = covers(exact_cover, *scene, sensors=sensors) > 0.5
    assert 0 < expected.mean() < 1
    assert (views_of(*scene, sensors=sensors) == expected).all()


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


@pytest.mark.parametrize("sensors", [2, 40, 1024])
@pytest.mark.parametrize("side", [3, 100, 1e5])
def test_the_estimates_keep_the_bound_on_their_error(sensors, side):
    positions, headings = random_scene(sensors, 1000, side)
    retina, view = make_retina(1000, sensors), np.empty(sensors, np.float32)
    tick = 2 * np.pi / (sensors << Union(*retina.union).sensor_bits)
    xs, ys = positions.T.copy()
    for own in range(50):
        look(retina, xs, ys, own, xs[own], ys[own], headings[own], view)
        bearings, halves = silhouettes(positions, positions[own], headings[own])
        for estimates, exact in [
            (retina.starts, bearings - halves),
            (retina.ends, bearings + halves),
        ]:
            errors = np.angle(np.exp(1j * (estimates[:1000] * tick - exact)))
            assert abs(np.delete(errors, own)).max() < ANGLE_ERROR + 2 * tick


@pytest.mark.parametrize("sensor", [0, 7, 39])
@pytest.mark.parametrize("twins", [1, 20])
def test_a_sensor_a_hair_from_half_hidden_is_judged_rightly(sensor, twins):
    """float32 cannot tell these distances apart. Discs in one place hide what one of them does."""
    width = 2 * np.pi / 40
    direction = np.array([np.cos((sensor + 0.5) * width), np.sin((sensor + 0.5) * width)])
    for factor, expected in [(1 - 1e-10, [sensor]), (1 + 1e-10, [])]:
        disc = factor / np.tan(width / 4) * direction
        assert np.flatnonzero(views_of([(0, 0), *[disc] * twins])[0]).tolist() == expected


@pytest.mark.parametrize("far", [1e25, 1e300, np.inf])
def test_a_disc_beyond_float32_hides_nothing(far):
    xs, ys = np.array([0, far, 12.0]), np.array([0, -far, 0.0])
    view = np.empty(40, np.float32)
    look(make_retina(3, 40), xs, ys, 0, 0.0, 0.0, 0.0, view)
    assert np.flatnonzero(view).tolist() == [0, 39]


@pytest.mark.parametrize("discs", [2, 16, 17])
@pytest.mark.parametrize(("gap", "touches"), [(-1e-9, True), (0, False), (1e-9, False)])
def test_touching_is_decided_beyond_the_precision_of_float32(discs, gap, touches):
    xs, ys = 100.0 * np.arange(discs), np.zeros(discs)
    xs[-1] = 2 + gap
    view = np.empty(40, np.float32)
    assert look(make_retina(discs, 40), xs, ys, 0, 0.0, 0.0, 0.3, view) == touches
