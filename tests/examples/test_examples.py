import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from toy_arenas import finish, start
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


def test_the_hunt_fits_on_a_page_and_a_fast_predator_catches_its_prey(ray_started):
    assert len((EXAMPLES / "my_lab/hunt.py").read_text().splitlines()) < 80
    quick = "ppo.episodes=1000", "ppo.lr=2e-3", "ppo.minibatch=256", "test.rounds=0"
    outcome = finish(start(EXAMPLES / "hunt.yaml", "arena.predator_speed=0.08", *quick))
    assert outcome.metrics["caught"] > 1.5 and outcome.region.periodic
    assert outcome.metrics["reward_predator"] > 0 > outcome.metrics["reward_prey_0"]


@pytest.mark.long
def test_each_run_goes_on_from_its_namesake(ray_started, tmp_path):
    small = ["seeds=2", "ppo.episodes=60", "test.episodes=2", "test.rounds=0"]
    assert not run_study("capture", tmp_path / "first", small).failures
    more = [*small, f"ppo.weights={tmp_path / 'first'}", "ppo.lr=1e-6", "arena.targets=20"]
    assert not run_study("capture", tmp_path / "more", more).failures
    for name in ("run=0", "run=1"):
        first, then = (load_policy(tmp_path / study, name)[0].arrays for study in ("first", "more"))
        assert 0 < abs(then["actor.weight0"] - first["actor.weight0"]).max() < 1e-2


@pytest.mark.long
def test_capture_env_trains_under_stock_sac(ray_started):
    result = runpy.run_path(str(EXAMPLES / "stock_sac.py"))["train"](1)
    assert all(np.isfinite(result["learners"][f"agent_{n}"]["qf_loss"]) for n in range(2))


def test_the_analysis_of_arrays_finds_the_two_kinds_of_pair(monkeypatch):
    monkeypatch.setattr("sys.argv", ["analyse_arrays.py"])
    clustering = runpy.run_path(str(EXAMPLES / "analyse_arrays.py"))["clustering"]
    assert clustering.clear and clustering.labels.tolist() == [2, 1] * 15


def test_keep_clear_charges_for_touching_and_for_turning():
    env = FlockEnv({"agents": 3, "reward": "my_lab.clearance:keep_clear"})
    env.reset(options={"positions": [(0, 0), (1, 0), (0, 900)], "headings": [0, 0, 0]})
    _, rewards, *_ = env.step({"agent_0": 0, "agent_1": 0, "agent_2": 3})
    assert list(rewards.values()) == [-1, -1, -0.1]
