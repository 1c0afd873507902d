import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajorg_analysis.animation.arena import TargetsAndExit, arena_frames
from trajorg_analysis.animation.canvas import BLUE, GREEN, HEADER, INK, ORANGE, SIDE, WHITE, tint
from trajorg_analysis.animation.episode import Episode
from trajorg_analysis.animation.flock import camera_path, flock_frames, largest_cluster
from trajorg_analysis.data.region import Region

TIMES = np.arange(11) * 0.05
SQUARE = Region.rectangle(0, 0, 1, 1)


def colour_at(frame, x, y):
    """The unit square is 600 pixels wide, inside a margin of 20."""
    return frame.getpixel((round(20 + 600 * x), round(HEADER + 20 + 600 * (1 - y))))


def walk(heading=None):
    """Member 0 goes right along y = 0.2, and member 1 up along x = 0.8."""
    xy = np.array([[(0.1 + t, 0.2), (0.8, 0.3 + t)] for t in TIMES])
    return Episode(0, TIMES, xy, None if heading is None else np.tile(heading, (11, 1)))


def test_particles_stand_at_their_positions_with_trails_behind_only():
    [frame] = arena_frames(walk(), [6], "", SQUARE)
    assert colour_at(frame, 0.4, 0.2) == BLUE
    assert colour_at(frame, 0.8, 0.6) == ORANGE
    assert colour_at(frame, 0.15, 0.2) != WHITE
    assert colour_at(frame, 0.5, 0.2) == WHITE


@pytest.mark.parametrize(("heading", "ahead"), [(0, (1, 0)), (np.pi / 2, (0, 1)), (np.pi, (-1, 0))])
def test_an_agent_points_along_its_heading(heading, ahead):
    [frame] = arena_frames(walk([heading, 0]), [0], "", SQUARE)
    start, offset = np.array([0.1, 0.2]), 0.012 * np.array(ahead)
    assert colour_at(frame, *(start + offset)) == BLUE
    assert colour_at(frame, *(start - offset)) == WHITE


def test_targets_vanish_when_captured_and_the_exit_has_its_size():
    times = [0.12, np.float32(0.15), 0.16, np.nan]  # the second is rounded up
    targets = pd.DataFrame({"x": [0.1, 0.2, 0.3, 0.4], "y": 0.7, "captor": [0, 1, 0, -1]})
    scene = TargetsAndExit(targets.assign(t=times), (0.3, 1.0), 0.1)
    frames = list(arena_frames(walk([0, 0]), [2, 3, 4, 10], "", SQUARE, scene))
    left = [[colour_at(frame, x, 0.7) == INK for x in targets.x] for frame in frames]
    assert left == [[1, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 0, 1]]
    assert colour_at(frames[0], 0.3, 0.91) == tint(GREEN, 0.25)
    assert colour_at(frames[0], 0.3, 0.89) == colour_at(frames[0], 0.3, 1.02) == WHITE


def test_rows_in_any_order_make_the_episode_and_an_absent_member_is_not_drawn():
    rows = pd.DataFrame({"id": [1, 0, 0, 1], "t": [1, 1, 0, 0], "x": [0.8, 0.6, 0.2, 0.4]})
    rows = rows.assign(y=0.5, episode=0)
    assert Episode.from_table(0, rows).xy[..., 0].tolist() == [[0.2, 0.4], [0.6, 0.8]]
    [frame] = arena_frames(Episode.from_table(0, rows[1:]), [1], "", SQUARE)
    assert (colour_at(frame, 0.6, 0.5), colour_at(frame, 0.8, 0.5)) == (BLUE, WHITE)


def test_no_line_crosses_a_periodic_box():
    unwrapped = walk()._replace(xy=walk().xy + np.array([0.7, 0]))  # member 0 goes from 0.8 to 1.3
    [frame] = arena_frames(unwrapped, [10], "", Region.rectangle(0, 0, 1, 1, periodic=True))
    assert colour_at(frame, 0.3, 0.2) == BLUE
    assert colour_at(frame, 0.85, 0.2) != WHITE
    assert colour_at(frame, 0.6, 0.2) == WHITE


def test_a_travelling_group_is_shown_about_its_centre():
    xy = np.array([(-0.3, 0), (0.3, 0)]) + 100 * TIMES[:, None, None]
    region = Region.rectangle(-0.5, -0.5, 0.5, 0.5, comoving=True)
    [frame] = arena_frames(Episode(0, TIMES, xy, None), [10], "", region)
    assert (colour_at(frame, 0.2, 0.5), colour_at(frame, 0.8, 0.5)) == (BLUE, ORANGE)


def test_the_camera_keeps_a_flying_cluster_in_the_middle_and_ignores_a_stray():
    start = np.array([(-10, 0), (0, 0), (10, 0), (0, 500.0)]) + 1e6
    xy = start + np.arange(60)[:, None, None] * np.array([(6, 8), (6, 8), (6, 8), (-10, 0)])
    centres, half_widths = camera_path(xy, largest_cluster(xy, 25))
    np.testing.assert_allclose(centres, xy[:, 1], rtol=0, atol=1e-6)
    np.testing.assert_allclose(half_widths, 60)
    for frame in flock_frames(Episode(0, np.arange(60.0), xy, None), [0, 59], "", 25):
        assert frame.getpixel((SIDE // 2, HEADER + SIDE // 2)) == BLUE


def test_a_tie_leaves_the_camera_where_it_was():
    before = [(0, 0), (20, 0), (40, 0), (500, 0), (520, 0)]
    after = [(0, 0), (20, 0), (200, 0), (500, 0), (520, 0)]
    for order in (slice(None), slice(None, None, -1)):
        members = largest_cluster(np.array([before, after], float)[:, order], 25)
        assert members[1, order].tolist() == [1, 1, 0, 0, 0]


def test_the_camera_glides_when_another_cluster_becomes_the_largest():
    xy = np.tile([(0.0, 0.0), (1000.0, 0.0)], (80, 1, 1))
    followed = np.repeat([[True, False], [False, True]], 40, axis=0)
    centres, half_widths = camera_path(xy, followed)
    assert centres[[0, -1], 0] == pytest.approx([0, 1000])
    assert (np.abs(np.diff(centres[:, 0])) < 0.15 * half_widths[1:]).all()
    assert np.abs(np.diff(np.log(half_widths))).max() < 0.15


@given(st.integers(1, 70), st.integers(2, 30), st.floats(0.1, 100), st.integers(0, 999))
def test_the_largest_cluster_is_always_in_view(moments, agents, stride, seed):
    xy = np.random.default_rng(seed).normal(0, stride, (moments, agents, 2)).cumsum(axis=0)
    followed = largest_cluster(xy, 25)
    centres, half_widths = camera_path(xy, followed)
    inside = np.abs(xy - centres[:, None]).max(axis=2) < half_widths[:, None]
    assert inside[followed].all()


def test_another_box_is_scaled_to_fit():
    moved = walk()._replace(xy=walk().xy * 10 + (-5, 100))
    [frame] = arena_frames(moved, [6], "", Region.rectangle(-5, 101, 5, 109))
    assert colour_at(frame, 0.4, 0.2) == BLUE
    assert colour_at(frame, 0.5, 0.9) != colour_at(frame, 0.5, 1) == WHITE
