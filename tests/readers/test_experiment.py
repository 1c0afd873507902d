"""Many recordings, and the table that describes them."""

import numpy as np
import pandas as pd
import pytest
from make_dishes import write_experiment
from typer.testing import CliRunner

from readers.walks import measured, table, walk
from trajorg_analysis import InputError, Region, read_scene
from trajorg_rllib.cli import app

RNG = np.random.default_rng(0)
PAIR = np.stack([walk(RNG, 200), walk(RNG, 200)], axis=1)


def frames(positions, **columns):
    return table(positions, **columns).rename(columns={"t": "frame"}).to_csv(index=False)


@pytest.fixture
def two_videos(save):
    """One pair, filmed again at twice the zoom and elsewhere in the picture."""
    save(frames(PAIR), "a.csv")
    save(frames(PAIR * 2 + 300), "b.csv")


def test_the_indices_depend_neither_on_the_zoom_nor_on_where_the_arena_lay(two_videos, save):
    path = save("file,scale (cm/px),fps,Light\na.csv,0.2,25,Dark\nb.csv,0.1,50,dark\n", "all.csv")
    first, second = measured(None, recordings=path, region=None)
    assert first == pytest.approx(second)
    scene = read_scene(recordings=path)
    assert (scene.length_unit, scene.time_unit) == ("cm", "s")
    assert [sample.members[0].t[-1] for sample in scene.samples] == [199 / 25, 199 / 50]
    assert [sample.columns for sample in scene.samples] == [{"Light": "Dark"}] * 2
    np.testing.assert_allclose(scene.samples[0].members[0].positions, PAIR[:, 0] / 5)


@pytest.mark.parametrize(
    "text",
    [
        'file,region,scale (px/cm)\na.csv,"0,0,100,100",5\nb.csv,300 300 500 500,10\n',
        "Files of Monday\n\nFile name;Region;Scale (cm)\n./a.csv;0,0,100,100;0,2\n;;\n"
        "b.csv;300,300,500,500;0,1\n",
    ],
)
def test_regions_are_in_the_files_own_coordinates(text, two_videos, save):
    scene = read_scene(recordings=save(text, "all.csv"))
    regions = [scene.placed(number).region for number in (0, 1)]
    assert regions == [Region.rectangle(0, 0, 20, 20), Region.rectangle(30, 30, 50, 50)]


def test_sources_may_be_given_as_files_as_their_folder_or_by_name(two_videos, tmp_path):
    listed = pd.DataFrame({"file": ["a.csv", "b.csv"], "dose": [0.5, 2]})
    assert [s.columns["dose"] for s in read_scene(tmp_path, recordings=listed).samples] == [0.5, 2]
    scene = read_scene(tmp_path / "b.csv", recordings=listed)
    assert scene.samples[0].columns == {"dose": 2}
    assert "not given: a.csv" in scene.notes[0]
    assert read_scene({"a.csv": PAIR}, recordings=listed).samples[0].columns == {"dose": 0.5}
    with pytest.raises(InputError, match="has no row for"):
        read_scene([tmp_path / "a.csv", tmp_path / "b.csv"], recordings=listed[:1])


def test_names_and_conditions_are_kept_as_they_are_written(save):
    save(frames(PAIR), "day 1.csv")
    assert read_scene(recordings=save("file\nday 1.csv\n", "all.csv")).name == "day 1"
    scene = read_scene(recordings=save("file,drug,note\nday 1.csv,None,fish # 3\n", "all.csv"))
    assert scene.samples[0].columns == {"drug": "None", "note": "fish # 3"}


def test_one_file_may_be_listed_for_each_of_its_phases(two_videos, save):
    text = "file,fps,start,end,phase\na.csv,10,,0:00:08,before\na.csv,10,0:00:08,,after\n"
    before, after = read_scene(recordings=save(text, "all.csv")).samples
    assert (before.members[0].t[-1], after.members[0].t[0]) == (7.9, 8)
    assert before.name != after.name
    assert before.members[0].name == after.members[0].name


def test_files_of_one_member_each_are_paired_by_the_table(save):
    for name, member in [("f1", 0), ("m1", 1), ("f2", 1), ("m2", 0)]:
        save(frames(PAIR[:, [member]]), f"{name}.csv")
    text = "file,pair,sex\nf1.csv,p1,f\nf2.csv,p2,f\nm1.csv,p1,m\nm2.csv,p2,m\n"
    samples = read_scene(recordings=save(text, "all.csv")).samples
    assert [(s.name, s.columns) for s in samples] == [(p, {"sex": "f+m"}) for p in ("p1", "p2")]
    assert len({track.name for sample in samples for track in sample.members}) == 4


def test_each_arena_of_a_file_may_have_its_own_row(save):
    plate = pd.concat(table(PAIR + 150 * n, pair=f"Arena{n}") for n in range(3))
    save(plate.to_csv(index=False), "plate.csv")
    text = "file,pair,region,drug\nplate.csv,arena0,0 0 100 100,no\n"
    path = save(text + "plate.csv,Arena1,150 150 250 250,yes\n", "all.csv")
    scene = read_scene(recordings=path)
    assert [(s.name, s.columns["drug"]) for s in scene.samples] == [
        ("plate:Arena0", "no"),
        ("plate:Arena1", "yes"),
    ]
    assert "no row of `recordings` names Arena2" in scene.notes[0]
    np.testing.assert_allclose(measured(None, recordings=path), measured(PAIR).repeat(2, axis=0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,fps\na.csv,25\n", "no column named file"),
        ("file\nc.csv\n", "no file .*c.csv"),
        ("file,scale\na.csv,1\nb.csv,\n", "line 3 needs a scale"),
        ("file,fps\na.csv,fast\n", "line 2, column fps: 'fast' is not a number"),
        ("file,region\na.csv,0,0,1,1\n", "needs quotes"),
        ("file,region\na.csv,0 0 100 100\nb.csv,\n", "b.csv has no region"),
        ("file,start\na.csv,500\n", "times run from 0 to 199"),
        ("file,start\na.csv,10:00\n", "hours or minutes"),
        ("file,start (min)\na.csv,2\n", "Write seconds"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(text, cause, two_videos, save):
    with pytest.raises(InputError, match=cause):
        read_scene(recordings=save(text, "all.csv"))


def test_a_frame_rate_is_refused_for_times_in_seconds():
    seconds = table(PAIR).rename(columns={"t": "time (s)"})
    with pytest.raises(InputError, match="Leave its fps"):
        read_scene({"a": seconds}, recordings=pd.DataFrame({"file": ["a"], "fps": [25]}))


def test_the_documented_experiment_shows_its_planted_difference(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_experiment(tmp_path / "dishes")
    command = "analyse --recordings dishes/recordings.csv --window 60 --compare condition --out out"
    CliRunner().invoke(app, command.split(), catch_exceptions=False)
    runs = pd.read_csv("out/runs.csv")
    assert runs.L.tolist() == pytest.approx([9] * 16, abs=0.1)
    found = pd.read_csv("out/comparisons.csv").set_index("index")
    assert found.differs[["overlap", "spreading"]].all()
