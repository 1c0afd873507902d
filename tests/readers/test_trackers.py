"""What trackers really write: binary files, workbooks, body parts, and a file for each animal."""

import gzip
import pickle
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from readers.walks import table, walk
from trajorg_analysis import InputError, read_scene

RNG = np.random.default_rng(0)
PAIR = np.stack([walk(RNG, 120), walk(RNG, 120)], axis=1).round(3)  # (frames, animals, 2)
POSES = PAIR[:, :, None] + np.array([(1, 0), (-1, 0)])  # (frames, animals, nose and tail, 2)
LABELS = [
    ("net", animal, part, coordinate)
    for animal in ("m1", "m2")
    for part in ("nose", "tail")
    for coordinate in ("x", "y", "likelihood")
]
VALUES = np.concatenate([POSES, np.ones((120, 2, 2, 1))], axis=3).reshape(120, -1)


def assert_is_the_pair(source, **options):
    scene = read_scene(source, **options)
    [sample] = scene.samples
    found = np.stack([track.positions for track in sample.members], axis=1)
    np.testing.assert_allclose(found, PAIR, atol=1e-9)
    return scene


def sleap(file):
    file["tracks"] = POSES.transpose(1, 3, 2, 0)
    file["track_names"], file["node_names"] = [b"f", b"m"], [b"nose", b"tail"]


def idtrackerai(file):
    file["trajectories"] = PAIR
    file.attrs["frames_per_second"] = 25


def deeplabcut_fixed(file):
    group = file.create_group("tracks")
    group.attrs.update(pandas_type="frame", nblocks=1, block0_items_nlevels=4)
    group["axis1"], group["block0_values"] = np.arange(120), VALUES
    for level, names in enumerate(zip(*LABELS, strict=True)):
        group[f"block0_items_level{level}"], codes = np.unique_inverse(np.array(names, "S"))
        group[f"block0_items_label{level}"] = codes


def deeplabcut_table(file, labels=LABELS):
    group = file.create_group("df_with_missing")
    group.attrs["pandas_type"] = "frame_table"
    rows = np.zeros(120, [("index", int), ("values_block_0", float, (12,))])
    rows["index"], rows["values_block_0"] = np.arange(120), VALUES
    group["table"] = rows
    group["table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(labels, protocol=0))


@pytest.mark.parametrize("write", [sleap, idtrackerai, deeplabcut_fixed, deeplabcut_table])
def test_hdf5(write, tmp_path):
    with h5py.File(tmp_path / "tracks.h5", "w") as file:
        write(file)
    assert_is_the_pair(tmp_path / "tracks.h5")
    (tmp_path / "cut.h5").write_bytes((tmp_path / "tracks.h5").read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged HDF5"):
        read_scene(tmp_path / "cut.h5")


class Trap:
    """Unpickling it writes a file."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def test_no_code_in_a_file_is_run(tmp_path):
    trap = Trap(tmp_path / "sprung")
    with h5py.File(tmp_path / "tracks.h5", "w") as file:
        deeplabcut_table(file, trap)
    np.save(tmp_path / "trajectories.npy", {"trajectories": trap})
    np.savez(tmp_path / "fish.npz", frame=np.array([trap]))
    for name, cause in [
        ("tracks.h5", "Python object .*open"),
        ("trajectories.npy", r"pickled.*trajectories\.h5"),
        ("fish.npz", "plain NumPy arrays"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_scene(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


def test_gzip_and_npy(tmp_path):
    (tmp_path / "tank.csv.gz").write_bytes(gzip.compress(table(PAIR).to_csv().encode()))
    assert assert_is_the_pair(tmp_path / "tank.csv.gz").name == "tank"
    np.save(tmp_path / "tank.npy", PAIR)
    assert_is_the_pair(tmp_path / "tank.npy")


def test_trex_files_are_joined_by_their_video(tmp_path, save):
    files = [save("frame,X#wcentroid (cm),Y#wcentroid (cm)\n", "day0_fish2.csv")]
    for day, fish in np.ndindex(2, 2):
        x, y = PAIR[:, fish].T
        arrays = {"frame": np.arange(120.0), "X#wcentroid": x, "Y#wcentroid": y, "id": [fish]}
        files.append(tmp_path / f"day{day}_fish{fish}.npz")
        np.savez(files[-1], **arrays)
    assert_is_the_pair(files[:3])
    for one_recording in (False, True):
        scene = read_scene(files, one_recording=one_recording)
        assert [sample.name for sample in scene.samples] == ["day0", "day1"]
        assert scene.left_out == {"day0_fish2": "it has no rows"}


def ethovision(subject):
    above = [["Number of header lines:", 7], ["Trial name", "Trial   1"], ["Arena name", "Arena 1"]]
    above += [["Subject name", f"Subject {subject}"], ["Treatment", "saline"]]
    above += [["Trial time", "X center", "Y center", "Area"], ["s", "cm", "cm", "cm²"]]
    return above + [[n / 25, x, y, "-"] for n, (x, y) in enumerate(PAIR[:, subject].tolist())]


def write_workbook(path, sheets):
    """The least that makes an .xlsx."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbers = range(1, len(sheets) + 1)
    listed = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
    link = '<Relationship Id="r{}" Type="' + kind + '/{}" Target="{}"/>'
    links = "".join(link.format(n, "worksheet", f"worksheets/s{n}.xml") for n in numbers)
    book = link.format(0, "officeDocument", "xl/workbook.xml")
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
        file.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>'
        )
        file.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, rows in zip(numbers, sheets, strict=True):
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            sheet = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            file.writestr(f"xl/worksheets/s{n}.xml", sheet)


def test_ethovision_as_text_or_as_a_workbook(tmp_path, save):
    texts = ["\n".join(";".join(map(str, row)) for row in ethovision(n)) for n in (0, 1)]
    files = [save(text, f"track{n}.txt", "utf-16") for n, text in enumerate(texts)]
    write_workbook(tmp_path / "trial.xlsx", [[["Notes"]], ethovision(0), ethovision(1)])
    for source in (files, tmp_path / "trial.xlsx"):
        scene = assert_is_the_pair(source)
        assert scene.samples[0].columns == {"Treatment": "saline"}
        assert (scene.length_unit, scene.time_unit) == ("cm", "s")


def test_anymaze_and_files_that_call_each_animal_the_same(save):
    for header in ("Time,Centre position X,Centre position Y,Speed", "t,x,y,id"):
        rows = [[f"{n},{x},{y},1" for n, (x, y) in enumerate(PAIR[:, m])] for m in (0, 1)]
        files = [save("\n".join([header, *own]), f"{n}.csv") for n, own in enumerate(rows)]
        assert_is_the_pair(files, one_recording=True)


@pytest.mark.parametrize(
    "pattern",
    [
        "{part}_{animal}_{axis}",
        "{axis}_Arena0_Ind{animal}_{part}",
        "{axis}_Arena0_m{animal}_{part}",
    ],
)
def test_the_parts_of_one_animal_are_not_taken_for_a_pair(pattern):
    columns = {
        pattern.format(animal=a + 1, part=("Head", "Tail")[p], axis="xyp"[c]): VALUES[:, n]
        for n, (a, p, c) in enumerate(np.ndindex(2, 2, 3))
    }
    assert_is_the_pair(pd.DataFrame(columns))


def test_animalta_with_a_row_for_each_animal():
    rows = table(PAIR, Arena=0).rename(columns={"id": "Ind", "t": "Frame"})
    assert len(read_scene(pd.concat([rows, rows.assign(Arena=1)])).samples) == 2


def poses_with(extra_part):
    columns = pd.MultiIndex.from_tuples(
        LABELS, names=["scorer", "individuals", "bodyparts", "coords"]
    )
    frame = pd.DataFrame(VALUES, columns=columns)
    for animal in ("m1", "m2"):
        for coordinate, values in zip(("x", "y", "likelihood"), (*extra_part.T, 1), strict=True):
            frame["net", animal, "extra", coordinate] = values
    return frame


def test_a_landmark_among_the_body_parts_is_left_out():
    corner = RNG.normal((100, 0), 0.3, (120, 2))
    assert "left out extra as landmarks" in assert_is_the_pair(poses_with(corner)).notes[0]
    kept = read_scene(poses_with(corner), as_recorded=True).samples[0].members[0]
    np.testing.assert_allclose(kept.positions, (2 * PAIR[:, 0] + corner) / 3)


def test_the_parts_of_a_resting_animal_are_no_landmarks():
    flung = np.where(RNG.random((120, 1)) < 0.2, RNG.uniform(0, 100, (120, 2)), (50, 51))
    frame = poses_with(flung)
    frame.iloc[:, :12] = VALUES[0] + RNG.normal(0, 0.01, (120, 12))
    assert "landmarks" not in read_scene(frame).notes[0]


def test_a_part_at_zero_does_not_pull_the_mean():
    frame = poses_with(np.where(np.arange(120)[:, None] % 3, PAIR[:, 0], 0))
    found = read_scene(frame).samples[0].members[0]
    np.testing.assert_allclose(found.positions, PAIR[:, 0])


def test_single_is_an_animal_if_it_is_named():
    frame = poses_with(PAIR[:, 0]).iloc[:, :12].rename(columns={"m2": "single"})
    assert_is_the_pair(frame, individuals="m1,single")


@pytest.mark.parametrize("column", ["confidence", "score"])
def test_a_confidence_column_is_used(column):
    rows = table(PAIR, **{column: [0.9, 0.1] + [0.9] * 238})
    if column == "score":  # SLEAP's row for each point
        rows = rows.rename(columns={"id": "track", "t": "frame_idx"}).assign(node="thorax")
    sample = read_scene(rows, min_confidence=0.6).samples[0]
    assert [len(track.t) for track in sample.members] == [120, 119]
    assert "not used: the confidence" in read_scene(rows).notes[0]


def test_a_correction_by_hand_wins_in_sleap():
    names = {"id": "track", "t": "frame_idx", "x": "thorax.x", "y": "thorax.y"}
    true = table(PAIR).rename(columns=names)
    predicted = true.assign(**{"instance.score": 0.9})
    predicted.loc[:19, "thorax.x"] += 2
    assert_is_the_pair(pd.concat([predicted, true[:20]]))


def test_movement_in_any_order_of_axes_or_as_its_table(save):
    axes = {
        "time": range(120),
        "individuals": ["a", "b"],
        "keypoints": ["n", "t"],
        "space": ["x", "y"],
    }
    position = xr.DataArray(POSES, axes).transpose("time", "space", "keypoints", "individuals")
    data = xr.Dataset({"position": position, "confidence": xr.ones_like(position.sum("space"))})
    for source in (data, position.mean("keypoints"), save(data.to_dataframe().to_csv())):
        assert_is_the_pair(source)


def test_movebank_is_read_from_its_utm_columns_and_without_its_outliers():
    rows = table(PAIR).set_axis(
        ["individual-local-identifier", "timestamp", "utm-easting", "utm-northing"], axis=1
    )
    rows = rows.assign(
        **{"location-long": 9, "location-lat": 50, "utm-zone": "32N", "visible": True}
    )
    outlier = rows[:1].assign(visible=False, timestamp=0.5)
    assert_is_the_pair(pd.concat([rows, outlier]))
    with pytest.raises(InputError, match="several zones"):
        read_scene(rows.assign(**{"utm-zone": ["32N", "33N"] * 120}))


def test_units_below_or_above_the_header_are_compared(save):
    spots = "TRACK_ID,POSITION_X,POSITION_Y,FRAME\n,(micron),(micron),\n0,1,2,0\n1,5,6,0\n"
    simulated = (
        "#X,Y,Z: the agents coordinates (in metres)\n#ID\tFR\tX\tY\n1\t0\t1\t2\n2\t0\t5\t6\n"
    )
    with pytest.raises(InputError, match="a is in µm and b is in m"):
        read_scene([save(spots, "a.csv"), save(simulated, "b.txt")])


def test_a_simulators_dump_is_pointed_to_arrays(save):
    with pytest.raises(InputError, match=r"LAMMPS.*sample_from_arrays"):
        read_scene(save("ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n2\n"))
