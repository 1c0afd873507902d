import runpy
from pathlib import Path

import numpy as np
import pandas as pd

from trajorg_analysis import read_study
from trajorg_rllib import FlockEnv, load_policy, run_study

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_an_own_layout_places_the_targets(ray_started, tmp_path):
    run_study("capture", tmp_path, ["arena.layout=my_lab.layouts:ring", "ppo.episodes=50"])
    targets = read_study(tmp_path).runs[0].table("targets")
    np.testing.assert_allclose(np.hypot(targets.x - 0.5, targets.y - 0.5), 0.3)


def test_an_own_reward_trains_a_flock_whose_loaded_policy_replays_its_test(ray_started, tmp_path):
    arena = {"agents": 8, "episode_length": 40, "box": 30, "reward": "my_lab.rewards:keep_apart"}
    config = {"system": "flock", "arena": arena, "dqn": {"simulations": 5}}
    assert not run_study(config, tmp_path).failures
    env, policy = FlockEnv(arena), load_policy(tmp_path)
    frames = [rows for _, rows in read_study(tmp_path).runs[0].table("trajectories").groupby("t")]
    seen, _ = env.reset(options={"positions": frames[0][["x", "y"]], "headings": frames[0].heading})
    for frame in frames[1:]:
        seen, *_ = env.step(policy(seen))
        assert (env.arena.positions[:, 0] == frame[["x", "y"]].to_numpy()).all()

    env = FlockEnv(arena | {"agents": 2})
    env.reset(options={"positions": [(0, 0), (1, 0)], "headings": [0, 0]})
    _, rewards, *_ = env.step({"agent_0": 0, "agent_1": 0})
    assert env.arena.opacity.min() > 0 and set(rewards.values()) == {0}


def test_an_own_arena_is_swept_trained_and_analysed(ray_started, tmp_path):
    assert not run_study(EXAMPLES / "escort.yaml", tmp_path, ["seeds=1"]).failures
    spreading = pd.read_csv(tmp_path / "runs.csv").set_index("arena.distance").spreading
    assert spreading[0.1] < 0.2 and spreading[0.6] > 0.4


def test_capture_env_trains_under_stock_sac(ray_started):
    result = runpy.run_path(str(EXAMPLES / "stock_sac.py"))["train"](1)
    assert all(np.isfinite(result["learners"][f"agent_{n}"]["qf_loss"]) for n in range(2))


def test_the_analysis_of_arrays_finds_the_two_kinds_of_pair(monkeypatch):
    monkeypatch.setattr("sys.argv", ["analyse_arrays.py"])
    clustering = runpy.run_path(str(EXAMPLES / "analyse_arrays.py"))["clustering"]
    assert clustering.clear and clustering.labels.tolist() == [2, 1] * 15
