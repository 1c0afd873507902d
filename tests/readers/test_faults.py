"""Faults are mended, or the sample is left out with its reason. Sound tracks stay as they are."""

import numpy as np
import pytest

from readers.walks import ARENA, corrupt, indices, measured, pair, table, walk
from trajorg_analysis import Region, Scene, read_scene, sample_from_arrays
from trajorg_analysis.preparation.scene import prepare

FAULTS = ["spikes", "swaps", "stuck", "markers", "gaps", "jitter", "thinning"]


def apart(frames=300, seed=0):
    rng = np.random.default_rng(seed)
    return np.stack([walk(rng, frames, 0, 35), walk(rng, frames, 65, 100)], axis=1)


def only_sample(source, **options):
    [sample] = read_scene(source, **{"region": ARENA} | options).samples
    return sample


def repairs(sample):
    return [(repair.member, repair.what, repair.count) for repair in sample.repairs]


def error_after_corruption(seed, faults):
    """The largest error in an index, or None if the sample is left out."""
    rng = np.random.default_rng(seed)
    positions = pair(rng)
    scene = read_scene(corrupt(rng, positions, faults), region=ARENA)
    if scene.samples[0].dropped:
        return None
    return np.abs(indices(scene.samples[0], scene) - measured(positions, as_recorded=True)).max()


@pytest.mark.parametrize("seeds", [100, pytest.param(2000, marks=pytest.mark.long)])
def test_tracks_corrupted_at_random_give_the_true_indices_or_are_left_out(seeds):
    """What was never recorded cannot always be made up for, so one in a hundred may be off."""
    chosen = np.random.default_rng(0).random((seeds, len(FAULTS))) < 0.5
    errors = [error_after_corruption(n, np.compress(row, FAULTS)) for n, row in enumerate(chosen)]
    kept = np.array([error for error in errors if error is not None])
    off = kept[kept > 0.03 + 1e-9]
    print(f"Of {seeds}: {seeds - len(kept)} left out, {len(off)} off, by up to {kept.max():.3f}")
    assert len(kept) >= 0.9 * seeds
    assert len(off) <= 0.01 * seeds


@pytest.mark.parametrize("fault", FAULTS)
def test_one_kind_of_fault_is_mended_rather_than_left_out(fault):
    errors = [error_after_corruption(seed, [fault]) for seed in range(8)]
    assert errors.count(None) <= 1


@pytest.mark.parametrize("darts", [0, 0.005, 0.03])
def test_sound_tracks_are_untouched_even_if_they_dart(darts):
    for seed in range(15):
        positions = pair(np.random.default_rng(seed), darts=darts)
        sample = only_sample(positions)
        assert (sample.repairs, sample.dropped) == ((), None)
        for member, track in enumerate(sample.members):
            assert track.weights is None
            np.testing.assert_array_equal(track.positions, positions[:, member])


@pytest.mark.long
@pytest.mark.parametrize("darts", [0, 0.005, 0.03])
def test_sound_tracks_are_seldom_changed(darts):
    pairs = (pair(np.random.default_rng(seed), darts=darts) for seed in range(5000, 6000))
    changed = sum(bool(each.repairs or each.dropped) for each in map(only_sample, pairs))
    print(f"Of 1000 with darts in {darts:.1%} of the frames: {changed} changed or left out")
    assert changed <= 10


@pytest.mark.parametrize("frames", [slice(100, 101), slice(50, 140), slice(0, 20), slice(200, 300)])
def test_a_swap_of_any_length_is_undone_exactly(frames):
    true, swapped = apart(), apart()
    swapped[frames] = true[frames, ::-1]
    sample = only_sample(swapped)
    np.testing.assert_array_equal(np.stack([m.positions for m in sample.members], axis=1), true)
    count = frames.stop - frames.start
    assert repairs(sample) == [(0, "swapped back", count), (1, "swapped back", count)]
    assert measured(swapped, as_recorded=True)[0, 1] > 0 == measured(swapped)[0, 1]


def test_a_swap_with_someone_outside_the_sample_is_undone():
    rng = np.random.default_rng(1)
    true = np.stack([walk(rng, 300, left, left + 20) for left in (0, 40, 80)], axis=1)
    swapped = true.copy()
    swapped[120:160, 1:] = true[120:160, :0:-1]
    sample = only_sample(swapped, individuals=[0, 1])
    np.testing.assert_array_equal(sample.members[1].positions, true[:, 1])


def test_a_tracker_that_sets_itself_right_as_two_pass_each_other_is_believed():
    x = np.linspace(5, 95, 300)
    true = np.stack([np.c_[x, x * 0 + 48], np.c_[100 - x, x * 0 + 52]], axis=1)
    confused = true.copy()
    confused[140:150] = np.nan
    confused[150:153] = true[
        150:153, ::-1
    ]  # it has them wrong when they reappear, but not for long
    np.testing.assert_array_equal(only_sample(confused).members[0].positions[-1], true[-1, 0])


def test_a_point_on_a_resting_partner_is_left_out_and_shown():
    positions = apart()
    positions[:, 1] = 90, 50
    positions[77, 0] = 90, 50
    sample = only_sample(positions)
    assert repairs(sample) == [(0, "left out as a jump", 1)]
    assert sample.repairs[0].positions.tolist() == [[90, 50]]
    assert len(sample.members[1].t) == 300


@pytest.mark.parametrize("marker", [(0, 0), (-999, -999), (-1, -1), (720, 1280)])
def test_a_marker_of_lost_points_changes_neither_the_region_nor_the_indices(marker):
    lost = apart() + 400
    lost[:12, 0] = lost[100:160, 0] = lost[200:230, 1] = np.nan
    marked = np.where(np.isnan(lost), marker, lost)
    assert read_scene(marked).region == read_scene(lost).region
    np.testing.assert_array_equal(measured(marked, region=None), measured(lost, region=None))


def test_a_member_that_is_never_found_makes_no_sample():
    positions = apart() + 400
    positions[:, 1] = 0
    scene = read_scene({"sound": apart() + 400, "lost": positions})
    assert list(scene.left_out) == ["lost"]
    assert min(scene.region.low) >= 400


def test_a_swap_is_undone_even_if_one_darts_off_just_then():
    true = np.random.default_rng(0).normal([(20, 50), (80, 50)], 0.02, (200, 2, 2))
    true[100:, 0, 1] += 4
    swapped = np.concatenate([true[:100], true[100:, ::-1]])
    assert measured(swapped) == pytest.approx(measured(true, as_recorded=True))


def test_a_corner_that_is_really_visited_is_no_marker():
    path = np.abs(np.linspace(-30, 30, 121))[:, None] * [1, 0.5]
    assert not only_sample(np.stack([path, path + 20], axis=1)).repairs


def test_a_sample_that_hangs_on_an_unexplained_jump_takes_no_part_in_verdicts():
    positions = apart()
    positions[150:, 0, 0] += 65
    assert only_sample(positions).dropped == (
        "its indices hang on 1 unexplained jump, the first after t = 149"
    )
    assert only_sample(positions, as_recorded=True).dropped is None


def test_a_cut_in_the_film_is_no_fault():
    positions = apart()
    positions[150:] = positions[150:] * [1, 0.4] + [0, 60]
    positions[:150] *= [1, 0.2]
    sample = only_sample(positions)
    assert (sample.repairs, sample.dropped) == ((), None)


def test_points_far_outside_a_given_region_enter_no_index():
    x = np.linspace(50, 150, 101)
    positions = np.stack([np.c_[x, x * 0 + 10], np.c_[x * 0 + 50, x - 50]], axis=1)
    sample = only_sample(positions)
    assert repairs(sample) == [(0, "left out as outside the region", 40)]
    assert sample.members[0].positions[-1, 0] == 110


def test_a_mistyped_time_is_left_out():
    rows = table(apart())
    rows.loc[40, "t"] = 90_000
    sample = only_sample(rows)
    assert repairs(sample) == [(0, "left out for a time far from all others", 1)]
    assert sample.results["missing_share"] == pytest.approx(1 / 600)


def test_fragments_of_one_track_are_joined_but_visitors_who_come_and_go_are_not():
    rows = table(apart())
    later = rows.id.mask((rows.id == "b") & (rows.t >= 30), "c")
    fragments = rows.assign(id=later.mask((later == "c") & (rows.t >= 170), "d"))
    np.testing.assert_array_equal(measured(fragments), measured(rows))
    np.testing.assert_array_equal(measured(fragments, individuals="a,c"), measured(rows))
    strangers = fragments.assign(x=rows.x.mask(fragments.id == "d", rows.x - 40))
    assert len(only_sample(strangers, members="any").members) == 4


def test_scenes_from_arrays_are_prepared_alike_and_not_changed():
    positions = apart()
    positions[100:110] = positions[100:110, ::-1].copy()
    sample = sample_from_arrays("pair", *positions.transpose(1, 0, 2), columns={"dose": 2})
    scene = Scene("room", Region.rectangle(0, 0, 100, 100), [sample])
    [prepared] = prepare(scene).samples
    np.testing.assert_array_equal(prepared.members[0].positions, apart()[:, 0])
    np.testing.assert_array_equal(sample.members[0].positions, positions[:, 0])
    assert (prepared.columns, prepared.region) == ({"dose": 2}, None)
    assert prepare(scene, window=100, as_recorded=True).samples[0].members[0].episode.max() == 2
