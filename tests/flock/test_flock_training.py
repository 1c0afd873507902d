from contextlib import closing

import numpy as np
import pytest
import torch
from ray.rllib.algorithms.dqn import DQNConfig

from trajorg_analysis.errors import InputError
from trajorg_rllib import FlockEnv
from trajorg_rllib.algorithms.dqn import algorithm
from trajorg_rllib.algorithms.dqn.algorithm import MODULE, flock_dqn_config
from trajorg_rllib.algorithms.dqn.learner import FusedQLearner, QLearner
from trajorg_rllib.algorithms.dqn.networks import Q_PAIRS
from trajorg_rllib.arenas.flock.settings import FLOCK, FlockSettings
from trajorg_rllib.policies.greedy import FlockPolicy

pytestmark = pytest.mark.usefixtures("ray_started")


def small(arena=None, test=None, **dqn):
    return FlockSettings(
        arena={"agents": 6, "episode_length": 23, "box": 20} | (arena or {}),
        dqn={"simulations": 4, "hidden": [16, 9]} | dqn,
        test={"simulations": 2} | (test or {}),
    )


def finish(job):
    with closing(job):
        while job.progress < 1:
            job.advance()
        return job.finish()


def assert_same(first, second):
    np.testing.assert_equal(first.weights, second.weights)
    assert all(table.equals(second.tables[name]) for name, table in first.tables.items())


@pytest.mark.parametrize(
    "dqn",
    [
        {"minibatches": 2},
        {"symmetric": False, "minibatches": 2},
        {"decentralised": True, "minibatches": 3},
    ],
)
def test_the_fused_update_equals_autograd(dqn):
    results = []
    for learner in FusedQLearner, QLearner:
        config = flock_dqn_config(small(simulations=2, **dqn), 5).learners(learner_class=learner)
        trained = config.build_algo()
        weights = trained.learner.module[MODULE].networks.weights
        start = weights.copy()
        trained.train()
        results.append((weights - start, trained.learner.last_loss))
        trained.stop()
    (fused, fused_loss), (autograd, loss) = results
    assert abs(autograd).max() > 1e-3
    np.testing.assert_allclose(fused, autograd, atol=1e-5)
    assert fused_loss == pytest.approx(loss, rel=1e-4)


def test_targets_bootstrap_every_step_and_its_mirror_image():
    with closing(FLOCK.start(small(symmetric=False), 0)) as job:
        rollout = job.algorithm.collect(temperature=1.0)
        following = torch.tensor(rollout.next_observations).reshape(-1, 80)
        best = job.module.forward_inference({"obs": following})[Q_PAIRS].numpy().max(axis=2)
        targets = job.algorithm.training_table(rollout)["value_targets"]
    np.testing.assert_allclose(targets, rollout.rewards.reshape(-1, 1) + 0.9 * best, atol=1e-6)


@pytest.mark.parametrize("decentralised", [False, True])
def test_a_restored_run_ends_exactly_as_one_left_alone(decentralised, monkeypatch):
    settings = small(decentralised=decentralised)
    alone = FLOCK.start(settings, 3)
    expected = finish(alone)
    monkeypatch.setattr(algorithm, "TRANSITIONS_PER_ITERATION", 1)
    with closing(FLOCK.start(settings, 3)) as stopped:
        stopped.advance()
        state = stopped.get_state()
        stopped.advance()
    resumed = FLOCK.start(settings, 3)
    resumed.set_state(state)
    assert resumed.progress == 0.25
    assert_same(finish(resumed), expected)
    assert resumed.curves() == alone.curves() and len(alone.curves()) == 4


def test_divergence_raises():
    with pytest.raises(FloatingPointError, match="NaN"):
        finish(FLOCK.start(small(lr=1e30), 0))


def test_own_networks_learn_their_own_rewards(own_rewards):
    arena = {"reward": "own_rewards:odd_fast_even_slow", "box": 1e6}
    settings = small(arena, decentralised=True, simulations=20, lr=0.01, gamma=0)
    policy = FlockPolicy(finish(FLOCK.start(settings, 0)).weights)
    assert policy(np.zeros((6, 1, 80))).ravel().tolist() == [1, 2] * 3


def test_stored_networks_are_tested_again_or_trained_further(tmp_path):
    trained, file = finish(FLOCK.start(small(), 1)), str(tmp_path / "weights.npz")
    np.savez(file, **trained.weights)
    assert_same(finish(FLOCK.start(small(simulations=0, weights=file), 1)), trained)

    larger = small(test={"agents": 30, "episode_length": 40}, simulations=0, weights=file)
    points = finish(FLOCK.start(larger, 1)).tables["trajectories"]
    assert (points["id"].nunique(), points["t"].max()) == (30, 40)

    further = finish(FLOCK.start(small(weights=file, decentralised=True, lr=1e-6), 2))
    assert 0 < abs(further.weights["weight0"] - trained.weights["weight0"]).max() < 1e-3

    with pytest.raises(InputError, match=r"need arena.memory=2 dqn.symmetric=true"):
        FLOCK.start(small({"memory": 3}, weights=file, symmetric=False), 1)
    (tmp_path / "weights.npz").write_text("something else")
    with pytest.raises(InputError, match="holds no flock's networks"):
        FLOCK.start(small(weights=file), 1)


def test_the_planner_holds_an_aligned_flock_that_does_not_touch():
    test = {"policy": "planner", "box": 100, "simulations": 1, "episode_length": 100}
    results = finish(FLOCK.start(FlockSettings(test=test), 0)).metrics
    assert results["largest_cluster"] >= 40 and results["order"] > 0.95
    assert results["touching"] == 0


def test_baselines_start_from_the_policys_scenes():
    outcome = finish(FLOCK.start(small(test={"policy": "straight", "simulations": 21}), 0))
    courses = outcome.tables["time_course"].set_index(["policy", "t", "simulation"]).sort_index()
    assert courses.loc["tested"].equals(courses.loc["straight"])
    assert courses.loc["tested", 0].equals(courses.loc["random", 0])
    assert len(courses.loc["tested", 0].drop_duplicates()) == 21
    assert outcome.metrics["reward"] == pytest.approx(
        courses.loc["tested"].loc[1:, "reward"].mean()
    )


def test_flock_env_trains_under_stock_dqn():
    stock = (
        DQNConfig()
        .environment(FlockEnv, env_config={"agents": 4, "episode_length": 10, "box": 15})
        .multi_agent(policies={"all"}, policy_mapping_fn=lambda *_, **__: "all")
        .training(
            replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer", "capacity": 500},
            num_steps_sampled_before_learning_starts=10,
        )
        .reporting(min_sample_timesteps_per_iteration=25, min_time_s_per_iteration=0)
        .build_algo()
    )
    before = [weights.detach().clone() for weights in stock.get_module("all").parameters()]
    result = stock.train()
    after = list(stock.get_module("all").parameters())
    assert np.isfinite(result["learners"]["all"]["qf_loss"])
    assert result["env_runners"]["episode_len_mean"] == 10
    assert any((old != new).any() for old, new in zip(before, after, strict=True))
    stock.stop()
