"""Studies recorded in the real MLflow store, and then moved."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from study_tools import record_of
from trajorg_analysis import analyse, read_scene
from trajorg_analysis.animation import animate
from trajorg_analysis.animation.canvas import BLUE, HEADER, INK, MEMBER_COLOURS, ORANGE, SIDE
from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.store import read_study
from trajorg_rllib import run_study
from trajorg_rllib.cli import app
from trajorg_rllib.study.config import load_config


@pytest.fixture(scope="module")
def morse(tmp_path_factory):
    """Three finished runs and a failed one."""
    home = tmp_path_factory.mktemp("morse")
    changes = ["particles.episodes=2", "particles.duration=0.5"]
    run_study("morse", home / "made", ["seeds=3", *changes])
    config = load_config("morse", ["seeds=4", *changes])
    with record_of(home / "made", config) as record:
        record.fail(config.runs[3], "out of memory")
    return (home / "made").rename(home / "moved")


def record_one_run(out, config, tables, region="[0, 0, 1, 1]"):
    [run] = config.runs
    files = {f"{name}.parquet": table.to_parquet() for name, table in tables.items()}
    files[record_format.SETTINGS_FILE] = json.dumps(run.settings).encode()
    tags = {record_format.REGION_TAG: region} if region else {}
    with record_of(out, config) as record:
        record.finish(run, {"curves": [], "metrics": {}, "tags": tags, "files": files})


def frame_of(path, index):
    with Image.open(path) as gif:
        gif.seek(index)
        return gif.convert("RGB")


def colour_at(frame, x, y):
    return frame.getpixel((round(20 + 600 * x), round(HEADER + 20 + 600 * (1 - y))))


def test_the_command_draws_the_chosen_episode_without_ray_or_torch(morse, tmp_path):
    run, out = read_study(morse).runs[1], tmp_path / "pair.gif"
    script = (
        "import sys; sys.modules.update(ray=None, torch=None)\n"
        "from trajorg_rllib.cli import main; main()"
    )
    arguments = ["animate", morse, "--run", run.name, "--episode", "1", "--out", out]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"11 frames" in done.stdout
    end = run.table("trajectories").query("episode == 1").groupby("id").last()
    assert [colour_at(frame_of(out, 10), p.x, p.y) for p in end.itertuples()] == [BLUE, ORANGE]


def test_a_run_goes_by_its_name_or_its_id(morse, tmp_path):
    runs = read_study(morse).runs

    def film(source, run=None):
        assert animate(source, tmp_path / "pair.gif", run, every=4) == 4
        return (tmp_path / "pair.gif").read_bytes()

    assert film(morse / runs[2].name) == film(morse, runs[2].id) != film(morse / runs[0].id)


@pytest.mark.parametrize(
    ("within", "options", "cause"),
    [
        (".", {}, r"has 4 runs(?s:.*)run=0  run=1"),
        ("run=9", {}, "no run named run=9"),
        ("run=3", {}, "failed: out of memory"),
        ("run=0", {"episode": 2}, "episodes 0 to 1, not 2"),
        ("run=0", {"every": 0}, "`every`"),
        ("run=0", {"run": "run=1"}, "not a study folder"),
        ("../absent", {}, "not a study folder"),
    ],
)
def test_an_unusable_choice_is_explained(morse, tmp_path, within, options, cause):
    with pytest.raises(InputError, match=cause):
        animate(morse / within, tmp_path / "pair.gif", **options)
    assert not list(tmp_path.iterdir())


def test_a_capture_run_shows_its_own_exit_and_the_targets_left(tmp_path):
    points = {"episode": 0, "id": [0, 0, 1, 1], "t": [0.0, 1, 0, 1], "x": 0.9, "y": 0.1}
    targets = {"episode": 0, "x": [0.4, 0.6], "y": 0.5, "captor": [1, -1], "t": [0.2, np.nan]}
    tables = {"trajectories": pd.DataFrame(points), "targets": pd.DataFrame(targets)}
    record_one_run(tmp_path / "study", load_config("capture", ["arena.exit=[0.1,0.9]"]), tables)
    assert animate(tmp_path / "study", tmp_path / "capture.gif") == 2
    first, last = (frame_of(tmp_path / "capture.gif", index) for index in (0, 1))
    assert (
        colour_at(first, 0.4, 0.5) == colour_at(last, 0.6, 0.5) == INK != colour_at(last, 0.4, 0.5)
    )
    red, green, _ = colour_at(first, 0.1, 0.9)
    assert green > red + 20


def test_a_run_of_three_with_no_region_is_shown_in_the_box_around_it(tmp_path):
    table = pd.DataFrame(
        {"episode": 0, "id": list("abc"), "t": 0.0, "x": [0, 4, 8], "y": [0, 8, 2]}
    )
    config = load_config("morse", ["seeds=1"])
    record_one_run(tmp_path / "study", config, {"trajectories": table}, region=None)
    animate(tmp_path / "study", tmp_path / "three.gif")
    frame = frame_of(tmp_path / "three.gif", 0)
    assert (
        tuple(colour_at(frame, p.x / 8, p.y / 8) for p in table.itertuples()) == MEMBER_COLOURS[:3]
    )


def shoals(frames):
    """Two groups of three in a unit cube. Member n of group g stays at x = n/4, y = g/3."""
    group, member, t = np.indices((2, 3, frames)).reshape(3, -1)
    table = {"pair": group, "id": member, "t": t, "x": (member + 1) / 4, "y": (group + 1) / 3}
    return pd.DataFrame(table | {"z": t / frames})


def test_a_recording_in_three_dimensions_is_seen_from_above(tmp_path):
    shoals(8).to_csv(tmp_path / "tank.csv", index=False)
    out = tmp_path / "tank.gif"
    command = f"animate {tmp_path}/tank.csv --members any --region=0,0,0,1,1,1 --out {out}".split()
    with pytest.raises(InputError, match=r"2 samples\. Choose one with --run NAME:\n0  1"):
        CliRunner().invoke(app, command, catch_exceptions=False)
    result = CliRunner().invoke(app, [*command, "--run", "1", "--window", "4", "--episode", "1"])
    assert "4 frames" in result.stdout
    assert tuple(colour_at(frame_of(out, 3), n / 4, 2 / 3) for n in (1, 2, 3)) == MEMBER_COLOURS[:3]


def test_a_long_recording_is_fitted_into_a_minute(tmp_path, monkeypatch):
    monkeypatch.setattr("trajorg_analysis.animation.film.MOST_FRAMES", 6)
    scene = read_scene(shoals(500), members=3, region="0,0,0,1,1,1")
    assert animate(scene, tmp_path / "long.gif", run="0") == 6


def test_an_analysis_folder_has_its_recordings_and_its_runs(morse, tmp_path):
    scene = read_scene(shoals(3), members=3, axes="xy", region="0,0,1,1")
    analyse([scene, morse], tmp_path / "both")
    out, run = tmp_path / "film.gif", read_study(morse).runs[0]
    assert animate(tmp_path / "both/1", out) == 3
    assert colour_at(frame_of(out, 0), 1 / 4, 2 / 3) == BLUE
    assert animate(tmp_path / "both", out, run.name, every=4) == 4


def test_a_flock_is_clustered_by_the_runs_own_link(tmp_path):
    x = [0, 10, 1000, 1040, 1080]  # the last three are a cluster only by the longer link
    table = pd.DataFrame({"episode": 0, "id": range(5), "t": 0.0, "x": x, "y": 0, "heading": 0})
    record_one_run(
        tmp_path / "study", load_config("flock", ["test.link=50"]), {"trajectories": table}
    )
    assert animate(tmp_path / "study", tmp_path / "flock.gif") == 1
    frame = frame_of(tmp_path / "flock.gif", 0)
    for offset in (-40, 0, 40):
        assert frame.getpixel((round(SIDE * (0.5 + offset / 120)), HEADER + SIDE // 2)) == BLUE
