"""Studies recorded in the real MLflow store, and then moved."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from trajorg_analysis.animation import animate
from trajorg_analysis.animation.canvas import BLUE, HEADER, INK, ORANGE, SIDE
from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.store import read_study
from trajorg_rllib.arenas.capture.arena import CaptureArena
from trajorg_rllib.policies.play import play
from trajorg_rllib.study.config import load_config
from trajorg_rllib.study.dispatch import make_runs
from trajorg_rllib.study.folder import claim
from trajorg_rllib.study.record import Record


@pytest.fixture(scope="module")
def morse(tmp_path_factory):
    """Three finished runs and a failed one."""
    home = tmp_path_factory.mktemp("morse")
    config = load_config("morse", ["seeds=3", "particles.episodes=2", "particles.duration=0.5"])
    with claim(home / "made", config, None) as folder:
        assert not make_runs(config, folder, None, None, None)
        Record(folder, "pair").fail(load_config("morse", ["seeds=4"]).runs[3], "out of memory")
    return (home / "made").rename(home / "moved")


def record_one_run(out, config, tables):
    [run] = config.runs
    files = {f"{name}.parquet": table.to_parquet() for name, table in tables.items()}
    files[record_format.SETTINGS_FILE] = json.dumps(run.settings).encode()
    tags = {record_format.REGION_TAG: "[0, 0, 1, 1]"}
    with claim(out, config, None) as folder:
        result = {"curves": [], "metrics": {}, "tags": tags, "files": files}
        Record(folder, config.system.kind).finish(run, result)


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
        ("run=0", {"every": 0}, "--every"),
        ("run=0", {"run": "run=1"}, "not a study folder"),
        ("../absent", {}, "not a study folder"),
    ],
)
def test_an_unusable_choice_is_explained(morse, tmp_path, within, options, cause):
    with pytest.raises(InputError, match=cause):
        animate(morse / within, tmp_path / "pair.gif", **options)
    assert not list(tmp_path.iterdir())


def test_a_capture_run_shows_its_own_exit_and_the_targets_left(tmp_path):
    config = load_config("capture", ["arena.exit=[0.1,0.9]", "arena.episode_length=20"])
    settings = config.system.settings.model_validate(config.runs[0].settings).arena
    arena = CaptureArena(settings, 20, np.random.default_rng(0))
    tables = {"trajectories": play(arena, lambda _: np.zeros((2, 20))).trajectories()}
    targets = tables["targets"] = arena.target_table()
    record_one_run(tmp_path / "study", config, tables)
    episode = targets.groupby("episode").t.count().idxmax()
    targets, out = targets[targets.episode == episode], tmp_path / "capture.gif"
    assert animate(tmp_path / "study", out, episode=episode, every=100) == 2
    first, last = frame_of(out, 0), frame_of(out, 1)
    assert targets.t.notna().any()
    for target in targets.itertuples():
        assert colour_at(first, target.x, target.y) == INK
        assert (colour_at(last, target.x, target.y) == INK) == (target.captor < 0)
    red, green, _ = colour_at(first, 0.1, 0.9)
    assert green > red + 20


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
