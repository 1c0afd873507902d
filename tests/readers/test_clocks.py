"""Clocks that differ, uneven sampling, absent rows and windows."""

import numpy as np
import pandas as pd
import pytest

from readers.walks import ARENA, measured, table
from trajorg_analysis import InputError, compute_indices, read_scene


def abreast(first_times, second_times, apart=5.0):
    """Two who go right at one unit of length in ten of time, side by side."""
    members = [("a", first_times, 50), ("b", second_times, 50 + np.asarray(apart))]
    return pd.concat(pd.DataFrame({"id": id, "t": t, "x": t / 10, "y": y}) for id, t, y in members)


def only_sample(source, **options):
    [sample] = read_scene(source, **{"region": ARENA} | options).samples
    return sample


TICKS = np.arange(0, 1000, 10.0)


@pytest.mark.parametrize(
    "other_clock",
    [
        TICKS + 3,
        TICKS + 5,
        TICKS + np.random.default_rng(0).uniform(-3, 3, 100),
        TICKS[:-2] * 1.013,
    ],
)
def test_members_on_different_clocks_are_compared_at_the_same_times(other_clock):
    scene = read_scene(abreast(TICKS, other_clock), region=ARENA)
    found = compute_indices(scene.samples[0], scene.region)
    assert found.spreading == pytest.approx(0.05, abs=1e-4)
    assert found.shared_times >= 95
    assert found.points == 100 + len(other_clock)


def test_as_recorded_they_never_meet():
    with pytest.raises(InputError, match="never recorded at the same time"):
        read_scene(abreast(TICKS, TICKS + 3), as_recorded=True)


def test_nothing_is_interpolated_across_a_long_gap():
    seen = np.r_[TICKS[:30], TICKS[60:]]
    first, second = only_sample(abreast(TICKS + 3, seen)).members
    shared = np.intersect1d(first.t, second.t)
    assert len(shared) >= 68
    assert not ((shared > 300) & (shared < 590)).any()


def test_many_short_gaps_are_filled_and_a_few_are_left():
    second = only_sample(abreast(TICKS, np.delete(TICKS, range(1, 99, 5)))).members[1]
    assert second.t.tolist() == TICKS.tolist()
    np.testing.assert_allclose(second.positions[:, 0], TICKS / 10)
    assert not only_sample(abreast(TICKS, np.delete(TICKS, [10, 50]))).repairs


def test_a_wrap_is_not_interpolated_through_the_box():
    rows = abreast(TICKS * 5, TICKS * 5 + 20)
    found = measured(rows.assign(x=rows.x % 100), periodic=True)
    assert found[0, 2] == pytest.approx(0.05, abs=1e-3)


def test_a_crowd_is_paired_by_times_that_nearly_agree():
    assert len(read_scene(abreast(TICKS, TICKS + 1), together=90).samples) == 1


def test_a_burst_of_fixes_counts_for_its_time_alone():
    t = np.r_[np.arange(0, 500, 10.0), np.arange(500, 600, 0.25), np.arange(600, 1000, 10.0)]
    apart = 30 * np.exp(-(((t - 550) / 30) ** 2))
    rows = abreast(t, t, apart)
    true = 30 * 30 * np.sqrt(np.pi) / 1000 / 100
    assert measured(rows)[0, 2] == pytest.approx(true, abs=1e-3)
    assert measured(rows, as_recorded=True)[0, 2] > 5 * true


def test_nights_without_recording_give_no_weight_to_dusk():
    t = (np.arange(5)[:, None] * 200 + np.arange(50)).ravel() * 1.0
    assert only_sample(abreast(t, t)).members[0].weights is None


@pytest.mark.parametrize("seen", [TICKS[30:70], np.r_[TICKS[:20], TICKS[80:]]])
def test_absent_rows_are_missing_points(seen):
    sample = only_sample(abreast(TICKS, seen))
    assert sample.results["missing_share"] == pytest.approx(0.3)
    assert (sample.repairs, sample.dropped) == ((), None)


def test_members_that_are_seldom_seen_together_take_no_part_in_verdicts():
    sample = only_sample(abreast(TICKS, np.r_[TICKS[:5], TICKS[95:]]))
    assert sample.dropped == "its members are seen together for only 10% of their common time"


def test_windows_are_whole_and_keep_the_recordings_clock():
    sample = only_sample(abreast(TICKS + 7, TICKS + 7), window=300)
    track = sample.members[0]
    assert sample.windowed
    assert np.bincount(track.episode).tolist() == [30, 30, 30]
    assert track.t[track.episode == 1][0] == 307
    assert [repair.count for repair in sample.repairs] == [10, 10]
    assert not only_sample(abreast(TICKS, TICKS), window=500).repairs


def test_a_window_may_have_a_unit_where_times_are_seconds():
    rows = abreast(TICKS, TICKS)
    assert (
        only_sample(rows.rename(columns={"t": "seconds"}), window="5min").members[0].episode[-1]
        == 2
    )
    for window, cause in [
        ("5min", "not known to be seconds"),
        (0, "above 0"),
        ("soon", "above 0"),
        (5, "no longer than the time between two points"),
        (5000, "shorter than one window"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_scene(rows, window=window)


def test_two_cameras_go_by_the_time_and_one_by_the_frame():
    rows = abreast(TICKS, TICKS[::2]).rename(columns={"t": "time"}).reset_index(names="frame")
    assert measured(rows)[0, 2] == pytest.approx(0.05)
    one_camera = abreast(TICKS, TICKS).rename(columns={"t": "time"}).reset_index(names="frame")
    assert read_scene(one_camera).time_unit == "frames"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("00:59.5", "01:01.0"),
        ("0 days 00:00:00", "0 days 00:00:01.500000"),
        ("23:59:59", "00:00:00.5"),
    ],
)
def test_minutes_durations_and_midnight(first, second, save):
    rows = table(np.zeros((2, 2, 2)), [first, first, second, second])
    scene = read_scene(save(rows.to_csv(index=False)))
    assert (np.diff(scene.samples[0].members[0].t).tolist(), scene.time_unit) == ([1.5], "s")
