"""Who is paired with whom, what is left out, and the region that they share."""

import numpy as np
import pandas as pd
import pytest

from trajorg_analysis import InputError, compute_indices, read_scene


def crowd(**times):
    rows = [(id.lstrip("_"), t, t, n) for n, (id, own) in enumerate(times.items()) for t in own]
    return pd.DataFrame(rows, columns=["id", "t", "x", "y"])


FIVE = crowd(_1=[0, 1, 2], _2=[1, 2, 3], _3=[2, 3], _4=[3], _5=[9])


def names(source, **options):
    return [sample.name for sample in read_scene(source, **options).samples]


def test_only_groups_of_two_distinct_ids_who_meet_are_pairs():
    groups = [[2, 1], [1, 2], [3, 4, 4], [1, 2, 3], [3], [4, 77], [1, 5]]
    scene = read_scene(FIVE, groups=groups)
    assert [sample.name for sample in scene.samples] == ["1+2", "3+4"]
    assert scene.left_out == {
        "1+2+3": 'has 3 individuals (1, 2, 3), not two; `members="any"` would take it',
        "3": "has 1 individual (3), not two",
        "4+77": "the recording has no id 77",
        "1+5": "its members are never recorded at the same time",
    }


@pytest.mark.parametrize(
    "text",
    [
        " 2 1\n \n3   4\n",
        "\ufeff1;2;\r\n;;\r\n3;4;\r\n",
        "Groups seen on Monday\n\n1,2\r3,4",
        "# by eye\n[1, 2]\n[3, 4]  # sisters\n",
        "1.0\t2.0\n3E+00\t4,0\n",
        'Title\n"ID 1","ID 2"\n"1","2"\n"3","4"\n',
        "Group members\n1 2\n3 4\n",
        "Groups 1 to 4\n,id_a,id_b\n3,1,2\n4,3,4\n",
        ",first,second\n0,1,2\n1,3,4\n",
    ],
)
def test_a_groups_file_reads_the_same_however_it_is_saved(text, save):
    assert names(FIVE, groups=save(text)) == ["1+2", "3+4"]


@pytest.mark.parametrize(
    "text",
    [
        "Group,ID,light\n2,1,on\n2,2,on\n1,3,off\n1,4,off\n",
        "pair;a;b;light\n2;1;2;on\n1;3;4;off\n",
        "Session 2\nteam,fish 1,fish 2,light\n2,1,2,on\n1,3,4,off\n",
        "group,members,light\n2,1 2,on\n1,3 4,off\n",
    ],
)
def test_a_group_number_is_not_taken_for_a_member(text, save):
    samples = read_scene(FIVE, groups=save(text)).samples
    found = [
        (s.name, s.members[0].positions[0, 1], s.members[1].positions[0, 1], s.columns["light"])
        for s in samples
    ]
    assert found == [("2", 0, 1, "on"), ("1", 2, 3, "off")]


def test_groups_keep_the_names_that_their_file_gives_them(save):
    assert names(FIVE, groups=save("pair,left,right\n1,1,2\n2,3,4\n")) == ["1", "2"]
    assert names(FIVE, groups=save("Pair 1: 1 2\nPair 2: 3, 4\n")) == ["Pair 1", "Pair 2"]


def test_pairs_by_time_together_or_by_name():
    assert names(FIVE, together=2) == ["1+2", "2+3"]
    assert names(FIVE, together=1) == ["1+2", "1+3", "2+3", "2+4", "3+4"]
    assert "not independent" in read_scene(FIVE, together=2).notes[0]
    assert read_scene(FIVE, individuals=[2, 4]).samples[0].members[1].t.tolist() == [3]
    with pytest.raises(InputError, match=r"5 individuals.*`groups`"):
        read_scene(FIVE)


def test_a_crowd_too_large_to_pair_is_refused():
    with pytest.raises(InputError, match="over 100,000 pairs"):
        read_scene(np.zeros((1, 500, 2)), together=1)


def test_ids_are_text(save):
    path = save("id,t,x,y\n7,0,0,0\n07,0,1,1\n1.1,0,2,2\n1.10,0,3,3\n7.0,1,4,4\n")
    assert len(names(path, together=1)) == 6


def test_ids_belong_to_their_recording(save):
    files = [save(FIVE.to_csv(), f"{day}/tracks.csv") for day in ("mon", "tue")]
    groups = [save("1 2", "mon.txt"), save("2 3", "tue.txt")]
    assert names(files, groups=groups) == ["mon/tracks:1+2", "tue/tracks:2+3"]
    with pytest.raises(InputError, match="once for each"):
        read_scene(files, groups=groups[0])
    with pytest.raises(InputError, match="given twice"):
        read_scene([files[0], files[0]])


def test_members_are_joined_on_episode_and_time():
    rows = [("x", "a", 0.1 + 0.2, 0), ("x", "a", 1, 9), ("y", "a", 1, 1)]
    rows += [("y", "b", 1, 4), ("x", "b", 2, 9), ("x", "b", 0.3, 1)]
    table = pd.DataFrame(rows, columns=["episode", "id", "t", "x"]).assign(y=0)
    scene = read_scene(table, region=(0, 0, 10, 10))
    found = compute_indices(scene.samples[0], scene.region)
    assert (found.episodes, found.shared_times, found.points) == (2, 2, 6)
    assert found.spreading == pytest.approx((0.1 + 0.3) / 2)


def test_a_rare_conflict_costs_its_time_and_a_common_one_the_pair():
    table = crowd(a=range(400), b=range(400))
    scene = read_scene(pd.concat([table, table[:1].assign(x=5)]))
    assert scene.samples[0].members[0].t.tolist() == list(range(1, 400))
    assert "2 conflicting points" in scene.notes[0]
    with pytest.raises(InputError, match="id a has 100 conflicting duplicates"):
        read_scene(pd.concat([table, table[:50].assign(x=-1)]))


def test_columns_that_describe_a_pair_are_carried(save):
    text = "pair;id;t;x;y;light;dose;sex;cage;speed\np;a;0;0;0;Dark;0,5;f;007;1\n"
    text += "p;a;1;0;0;;;f;007;2\np;b;0;1;1;dark;0,5;m;007;3\n"
    scene = read_scene(save(text))
    expected = {"light": "Dark", "dose": 0.5, "sex": "f+m", "cage": "007"}
    assert scene.samples[0].columns == expected
    assert "not carried, as they change within an individual: speed" in scene.notes[0]


def walk(frames=300):
    return np.random.default_rng(0).normal(size=(frames, 2, 2)).cumsum(axis=0)


@pytest.mark.parametrize("frames", [12, 300])
@pytest.mark.parametrize("far", [(1e3, 0), (-1e9, 1e9)])
def test_a_wild_point_changes_neither_the_region_nor_the_indices(frames, far):
    lost, wild = walk(frames), walk(frames)
    lost[5, 0], wild[5, 0] = np.nan, far
    expected, scene = read_scene(lost), read_scene(wild)
    assert scene.region.inferred
    assert scene.region.bounds == (*np.nanmin(lost, axis=(0, 1)), *np.nanmax(lost, axis=(0, 1)))
    assert [repair.count for repair in scene.samples[0].repairs] == [1]
    assert compute_indices(scene.samples[0], scene.region) == compute_indices(
        expected.samples[0], expected.region
    )


def test_a_brief_excursion_of_a_still_pair_is_not_wild():
    positions = np.zeros((10_000, 2, 2))
    positions[:40, 0, 0] = np.arange(40, 0, -1)
    assert read_scene(positions).region.length == 40


def test_a_pair_on_one_spot_has_indices():
    scene = read_scene(np.ones((5, 2, 2)))
    assert compute_indices(scene.samples[0], scene.region)[:3] == (0.01, 1, 0)


def test_metres_and_pixels_give_the_same_indices():
    metres, pixels = read_scene(walk()), read_scene(walk() * 137.5 + 900)
    assert compute_indices(pixels.samples[0], pixels.region) == pytest.approx(
        compute_indices(metres.samples[0], metres.region)
    )


def test_samples_of_any_size_come_from_groups_a_pair_column_or_the_whole_file():
    def sizes(source, **options):
        return [len(sample.members) for sample in read_scene(source, **options).samples]

    groups = [[1, 2, 3], [3, 4], [5]]
    assert sizes(FIVE, groups=groups, members="any") == [3, 2]
    assert sizes(FIVE, groups=groups, members=3) == [3]
    assert sizes(FIVE.assign(pair=FIVE.id < "4"), members="any", individuals="1,2,3") == [3]
    assert sizes(FIVE, members="any") == [5]


@pytest.mark.parametrize("later", [0, 100])
def test_trials_are_samples_whether_or_not_their_clock_starts_anew(later):
    first = crowd(a=range(3), b=range(3))
    trials = pd.concat([first.assign(trial="T1"), first.assign(trial="T2", t=first.t + later)])
    assert names(trials) == ["T1", "T2"]
    one, other = read_scene(trials.assign(pair="p")).samples
    assert (one.name, other.name) == ("p:T1", "p:T2")
    assert one.members[0].name == other.members[0].name
    assert names(trials, columns="episode=trial") == ["data1"]


def test_a_chamber_that_is_visited_or_a_file_for_each_makes_no_trials():
    rows = crowd(a=range(4), b=range(4))
    assert names(rows.assign(chamber=["left", "right"] * 4, file=rows.id)) == ["data1"]


def test_ids_in_several_pairs_are_one_individual_unless_they_are_roles():
    def distinct(*pairs):
        rows = [crowd(**dict.fromkeys(ids, range(3))).assign(pair=n) for n, ids in enumerate(pairs)]
        samples = read_scene(pd.concat(rows)).samples
        return len({track.name for sample in samples for track in sample.members})

    assert distinct("ab", "ab", "ab") == 6
    assert distinct("ab", "bc", "ca") == 3


def test_every_column_is_named_as_used_carried_or_not_used():
    rows = crowd(a=range(50), b=range(50)).assign(area=np.arange(100) / 7, diet="rich")
    scene = read_scene(rows)
    assert "not used: area" in scene.notes[0]
    assert scene.samples[0].columns == {"diet": "rich"}
