"""Published recordings, against plain readings of the files and the indices' definitions.

The files are not part of the project. Set TRAJORG_TEST_DATA to their folder.
"""

import math
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from trajorg_analysis import InputError, compute_indices, read_scene

BESIDE = Path(__file__).parents[3] / "shared/data/trajectories"
DATA = Path(os.environ.get("TRAJORG_TEST_DATA", BESIDE))
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the published recordings are absent")


def slow_indices(first, second, bounds):
    """Each member is {t: (x, y)}."""
    corner, sides = np.array(bounds[:2]), np.subtract(bounds[2:], bounds[:2])
    length = sides.max()
    shape = np.ceil(sides / length * 10 - 1e-8)
    a, b = (np.array(list(member.values())) for member in (first, second))
    cells = np.minimum(np.floor((np.vstack([a, b]) - corner) / length * 10 + 1e-8), shape - 1)
    near = np.vstack([cdist(part, b) < length / 10 for part in np.array_split(a, 8)])
    distances = [math.dist(first[t], second[t]) for t in first if t in second]
    return (
        len(set(map(tuple, cells.tolist()))) / shape.prod(),
        (near.any(axis=0).mean() + near.any(axis=1).mean()) / 2,
        np.mean(distances) / length,
    )


def check(scene, tracks, members_of=lambda name: name.split("+")):
    everything = np.array([xy for track in tracks.values() for xy in track.values()])
    bounds = (*everything.min(axis=0), *everything.max(axis=0))
    assert scene.region.bounds == pytest.approx(bounds)
    for sample in scene.samples[:40]:
        expected = slow_indices(*(tracks[id] for id in members_of(sample.name)), bounds)
        assert compute_indices(sample, scene.region)[:3] == pytest.approx(expected)


def by_id(rows):
    tracks = defaultdict(dict)
    for id, t, x, y in rows:
        if not np.isnan(x):
            tracks[id if isinstance(id, str) else str(int(id))][t] = x, y
    return tracks


@pytest.mark.parametrize(
    ("folder", "pairs", "groups", "people", "saturated"),
    [
        ("eth_seq_eth", 38, 61, 360, 37),
        ("ucy_zara01", 36, 45, 148, 32),
        ("ucy_students03", 34, 104, 167, None),
    ],
)
def test_street_scenes(folder, pairs, groups, people, saturated):
    scene = read_scene(DATA / folder / "obsmat.txt", groups=DATA / folder / "groups.txt")
    assert (len(scene.samples), len(scene.left_out)) == (pairs, groups - pairs)
    assert f"{people} individuals" in scene.notes[0]
    check(scene, by_id(np.loadtxt(DATA / folder / "obsmat.txt")[:, [1, 0, 2, 4]]))
    overlaps = [compute_indices(sample, scene.region).overlap for sample in scene.samples]
    assert saturated in (None, overlaps.count(1))


def test_zebrafish():
    lost = {"one": 81, "three": 539, "five": 48, "seven": 210, "ten": 526}
    files = [DATA / f"idtracker_zebrafish/pair_{name}.txt" for name in lost]
    scene = read_scene(files, as_recorded=True)
    shared = [compute_indices(sample, scene.region).shared_times for sample in scene.samples]
    assert shared == [6000 - rows for rows in lost.values()]
    tracks = by_id(
        (f"{file.stem}{fish}", t, *row[fish : fish + 2])
        for file in files
        for t, row in enumerate(np.loadtxt(file, skiprows=1))
        for fish in (0, 3)
    )
    check(scene, tracks, lambda name: [f"{name}0", f"{name}3"])


def mot(path):
    frame, id, left, top, width, height = np.loadtxt(path, delimiter=",").T[:6]
    return zip(id, frame, left + width / 2, top + height / 2, strict=True)


def trackmate(path):
    spots = pd.read_csv(path, skiprows=[1, 2, 3])
    spots = spots.drop_duplicates(["TRACK_ID", "FRAME"], keep=False)
    return spots[["TRACK_ID", "FRAME", "POSITION_X", "POSITION_Y"]].to_numpy()


def trackpy(path):
    return pd.read_csv(path)[["particle", "frame", "x", "y"]].to_numpy()


def idtrackerai(path):
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    return [(n, row[0], row[2 * n - 1], row[2 * n]) for row in rows for n in range(1, 9)]


def juelich(path):
    return np.loadtxt(path)[:, :4]


@pytest.mark.parametrize(
    ("file", "options", "rows", "individuals", "plain_reading"),
    [
        (
            "eth_seq_eth/biwi_eth_10fps.txt",
            {"columns": "t,id,x,y", "together": 20},
            5492,
            360,
            lambda path: np.loadtxt(path)[:, [1, 0, 2, 3]],
        ),
        ("juelich/traj_UNI_CORR_500_01.txt", {"together": 100}, 6000, 38, juelich),
        ("juelich/uo-050-180-180.txt", {"format": "juelich", "together": 100}, 4000, 26, juelich),
        ("mot/TUD-Campus_gt.txt", {"format": "mot", "together": 5}, 359, 8, mot),
        ("trackmate/spots.csv", {"together": 11}, 800, 75, trackmate),
        ("trackpy/reproduce_v0.3.1.csv", {"groups": [[0, 1], [2, 3]]}, 1881, 412, trackpy),
        ("idtrackerai/trajectories.csv", {"together": 505}, 508, 8, idtrackerai),
    ],
)
def test_crowds(file, options, rows, individuals, plain_reading):
    scene = read_scene(DATA / file, **options)
    assert f" {rows:,} rows" in scene.notes[0]
    assert f" {individuals} individuals" in scene.notes[0]
    check(scene, by_id(plain_reading(DATA / file)))


@pytest.mark.parametrize(
    ("file", "levels", "ids"),
    [("mouse_multi", 4, ["individual1", "individual2"]), ("testDLC_csv_table_multi", 3, "B,W")],
)
def test_deeplabcut(file, levels, ids):
    path = DATA / f"deeplabcut/{file}.csv"
    table = pd.read_csv(path, header=list(range(levels)), index_col=0)
    parts = table.to_numpy().reshape(len(table), 2, -1, 3)
    centres = np.nanmean(np.where(parts[..., 2:] >= 0.6, parts[..., :2], np.nan), axis=2)
    tracks = by_id((n, t, *centres[t, n]) for t in range(len(table)) for n in (0, 1))
    check(read_scene(path, individuals=ids, as_recorded=True), tracks, lambda name: "01")


def test_sleap():
    path = DATA / "sleap/SLEAP_two-flies_sleap-io.analysis.csv"
    table = pd.read_csv(path)
    x, y = (table.filter(regex=rf"\.{axis}$").mean(axis=1) for axis in "xy")
    tracks = by_id(zip(table.track, table.frame_idx, x, y, strict=True))
    check(read_scene(path), tracks, lambda name: ["track_0", "track_1"])


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("gps_goats/01.csv", "holds one individual"),
        ("gps_goats/02.csv", "holds one individual"),
        ("trex/beetle.csv", "holds one individual"),
        ("animalta/single_individual_multi_arena.csv", "Arena0: has 1 individual"),
        ("deeplabcut/testDLC_csv_table_multi.csv", "prefixes of its body parts"),
        ("juelich/uo-050-180-180.txt", "has no header"),
        ("eth_seq_eth/biwi_eth_10fps.txt", "has no header"),
    ],
)
def test_refusals(file, cause):
    with pytest.raises(InputError, match=cause):
        read_scene(DATA / file)


def test_one_swapped_frame_of_the_spiders_is_mended():
    table = pd.read_csv(DATA / "tracktor/spiders.csv")
    swapped = table.assign(
        id=table.id.mask(table.frame == 1000, table.id.map({"A": "B", "B": "A"}))
    )
    sound, mended = read_scene(table), read_scene(swapped)
    assert not sound.samples[0].repairs
    found = [compute_indices(scene.samples[0], scene.region) for scene in (sound, mended)]
    assert found[0] == found[1]


def test_collars_are_put_on_one_clock_and_nothing_else_is_changed():
    scene = read_scene(DATA / "gps_spatsoc/DT.csv", together=100)
    assert len(scene.samples) == 45
    assert all("clock" in repair.what for sample in scene.samples for repair in sample.repairs)
    assert (
        min(compute_indices(sample, scene.region).shared_times for sample in scene.samples) > 1300
    )


def test_cuts_in_the_zebrafish_films_cost_no_pair():
    scene = read_scene(sorted(DATA.glob("idtracker_zebrafish/*.txt")))
    assert [sample.dropped for sample in scene.samples] == [None] * 5


def test_idtrackerai_gives_the_same_as_hdf5_and_as_csv():
    files = "binary/idtrackerai_eight_fish.h5", "idtrackerai/trajectories.csv"
    binary, text = (read_scene(DATA / file, members="any").samples[0] for file in files)
    for one, other in zip(binary.members, text.members, strict=True):
        np.testing.assert_allclose(one.positions, other.positions, atol=1e-3)


def test_three_mice_that_squeeze_past_each_other_keep_their_identities():
    path = DATA / "binary/sleap_three_mice.analysis.h5"
    raw, mended = (
        read_scene(path, members=3, as_recorded=flag).samples[0] for flag in (True, False)
    )
    for before, after in zip(raw.members, mended.members, strict=True):
        assert before.positions[-1].tolist() == after.positions[-1].tolist()
