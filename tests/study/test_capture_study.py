import json
import shutil
import signal
from subprocess import PIPE

import numpy as np
import pandas as pd
import pytest

from study_tools import (
    PATIENCE,
    TRAJORG,
    alive,
    client_of,
    contents,
    family,
    started,
    wait_for,
)
from trajorg_analysis import InputError, read_study
from trajorg_rllib import CaptureEnv, load_policy, run_study

SMALL = ["ppo.episodes=1500", "test.episodes=10", "arena.episode_length=30", "checkpoint_seconds=0"]
SMALL += ["sweep.arena.mode=[mixed, competitive]"]


@pytest.fixture(scope="module")
def study(ray_started, tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture") / "study"
    assert not run_study("capture", folder, SMALL).failures
    return folder


def test_each_trial_is_one_whole_mlflow_run(study, tmp_path):
    client = client_of(study)
    runs = {run.data.tags["trajorg.run"]: run for run in client.search_runs(["1"])}
    assert set(runs) == {"mode=mixed,run=0", "mode=competitive,run=0"}
    run = runs["mode=mixed,run=0"]
    assert run.data.params.items() >= {"arena.mode": "mixed", "ppo.lr": "0.0003"}.items()
    assert run.data.tags["version.ray"] == "2.61.0"
    rewards = pd.read_parquet(
        client.download_artifacts(run.info.run_id, "training_rewards.parquet", str(tmp_path))
    )
    curve = sorted(
        client.get_metric_history(run.info.run_id, "train/reward_1"), key=lambda m: m.step
    )
    assert len(rewards) == curve[-1].step == 1500
    assert curve[0].value == pytest.approx(rewards.reward_1[: curve[0].step].mean())

    row = pd.read_csv(study / "runs.csv").set_index("run").loc["mode=mixed,run=0"]
    assert row.seed == int(run.data.params["seed"])
    for name in ("coverage", "overlap", "spreading", "exit_rate", "targets", "env_steps"):
        assert row[name] == pytest.approx(run.data.metrics[name], abs=1e-5)
    assert run.info.run_name == "0: mixed"
    assert json.loads((study / "clusters.json").read_text())[0]["clear"] is False
    assert [path.name for path in (study / "checkpoints").iterdir()] == ["shared"]


def test_a_loaded_policy_replays_the_test_episodes_exactly(study):
    run = read_study(study).runs[0]
    policy, env = load_policy(study, run.name), CaptureEnv({"episode_length": 30})
    targets = run.table("targets")
    for episode, rows in run.table("trajectories").groupby("episode"):
        start = rows[rows.t == 0]
        scene = {"positions": start[["x", "y"]], "headings": start.heading}
        seen, _ = env.reset(
            options=scene | {"targets": targets[targets.episode == episode][["x", "y"]]}
        )
        for _, frame in rows[rows.t > 0].groupby("t"):
            seen, *_ = env.step(policy(seen))
            assert (env.arena.positions[:, 0] == frame[["x", "y"]].to_numpy()).all()


def test_an_interrupted_lone_run_ends_like_a_trial_left_alone(study, tmp_path):
    out, only_one = tmp_path / "out", [*SMALL, "arena.mode=competitive"]

    def checkpoints():
        return {(path, path.stat().st_mtime) for path in out.glob("checkpoints/*.*")}

    with started(*TRAJORG, "run", "capture", *only_one, "--out", out, stderr=PIPE) as process:
        wait_for(checkpoints)
        members = family(process)
        process.send_signal(signal.SIGINT)
        assert len(members) == 2  # and so no Ray
        assert process.wait(PATIENCE) == 130
        assert b"Traceback" not in process.stderr.read()
        wait_for(lambda: not any(map(alive, members)))
    assert checkpoints()
    assert not run_study("capture", out, only_one).failures
    name = "mode=competitive,run=0"
    np.testing.assert_equal(contents(out), {name: contents(study)[name]})


@pytest.mark.long
def test_a_moved_study_grows(study, tmp_path):
    moved = shutil.copytree(study, tmp_path / "moved 100% here")
    before = {run.id for run in read_study(moved).runs}
    run_study("capture", moved, [*SMALL, "sweep.arena.mode=[cooperative, mixed]"])
    after = read_study(moved).runs
    assert len(after) == 3 and before < {run.id for run in after}
    assert all(run.artifact("weights.npz").is_relative_to(moved) for run in after)
    assert len(read_study(study).runs) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("ppo.lr=1e-3", "ppo.lr is 0.0003 in the study .* but 0.001"),
        ("seed=1", "seed is 0"),
        ("sweep.arena.layout=[dual]", "arena.layout is uniform .* but swept"),
        ("sweep=null", "arena.mode is swept"),
    ],
)
def test_a_change_that_would_mix_unlike_runs_is_refused(study, change, message):
    before = (study / "config.yaml").read_text()
    with pytest.raises(InputError, match=message):
        run_study("capture", study, [*SMALL, change])
    assert (study / "config.yaml").read_text() == before


@pytest.mark.long
def test_training_that_turns_nan_fails_with_that_cause(ray_started, tmp_path):
    result = run_study("capture", tmp_path, ["ppo.episodes=500", "ppo.lr=1e30"])
    assert "turned NaN" in result.failures["run=0"]


@pytest.mark.parametrize(
    "changes",
    [
        ["ppo.buffer=1048576", "ppo.arenas=1048576", "arena.targets=1000"],
        ["ppo.buffer=1048576", "sweep.ppo.arenas=[32, 1048576]", "arena.targets=1000"],
    ],
)
def test_a_run_that_would_not_fit_is_refused_before_anything_is_written(changes, tmp_path):
    with pytest.raises(InputError, match="over the limit"):
        run_study("capture", tmp_path / "out", changes)
    assert not list(tmp_path.iterdir())
