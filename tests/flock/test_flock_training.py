from contextlib import closing
from copy import deepcopy

import numpy as np
import pytest
import torch
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.policy.sample_batch import MultiAgentBatch

from toy_arenas import Script, Signal, finish
from trajorg_analysis.errors import InputError
from trajorg_rllib import FlockDQNConfig, FlockEnv
from trajorg_rllib.algorithms.dqn.networks import Q_SIDES
from trajorg_rllib.policies.stored import policy_from_arrays
from trajorg_rllib.streams import stream
from trajorg_rllib.systems.flock import FLOCK, FlockSettings

pytestmark = pytest.mark.usefixtures("ray_started")


def small(arena=None, test=None, **dqn):
    return FlockSettings(
        arena={"agents": 6, "episode_length": 23, "box": 20} | (arena or {}),
        dqn={"simulations": 4, "hidden": [16, 9]} | dqn,
        test={"simulations": 2} | (test or {}),
    )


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
    algorithm = FLOCK.start(small(**dqn), 5).algorithm
    assert_fused_equals_autograd(algorithm, dqn["minibatches"])


def test_so_it_does_without_a_mirror():
    config = FlockDQNConfig().environment(Signal, env_config={"actions": "choice"})
    assert_fused_equals_autograd(config.training(minibatches=3).debugging(seed=5).build_algo(), 3)


def assert_fused_equals_autograd(algorithm, minibatches):
    module, learner = algorithm.get_module("flock"), algorithm.learner
    reference, start = deepcopy(module), module.networks.weights.copy()
    batch = algorithm.training_batch(algorithm.collect(temperature=1.0), "flock")
    algorithm.learner_group.update(batch=MultiAgentBatch({"flock": batch}, len(batch)))

    own_rows = np.arange(len(batch)).reshape(-1, len(start)).T
    orders = stream(5, "minibatches").permuted(own_rows, axis=1)
    adam, losses = torch.optim.Adam(reference.parameters(), lr=5e-4), []
    for rows in np.split(orders, np.arange(1, minibatches) * orders.shape[1] // minibatches, 1):
        part = {name: torch.tensor(column[rows.ravel()]) for name, column in batch.items()}
        arguments = {"config": None, "batch": part, "fwd_out": reference.forward_train(part)}
        loss = learner.compute_loss_for_module(module_id="flock", **arguments)
        adam.zero_grad()
        loss.backward()
        adam.step()
        losses.append(loss.item() / len(start) * rows.size / orders.size)
    assert abs(reference.networks.weights - start).max() > 5e-4
    np.testing.assert_allclose(module.networks.weights, reference.networks.weights, atol=1e-5)
    assert learner.last_loss == pytest.approx(sum(losses), rel=1e-4)


def test_targets_bootstrap_every_step_and_its_mirror_image():
    algorithm = FLOCK.start(small(symmetric=False), 0).algorithm
    rollout = algorithm.collect(temperature=1.0)
    following = {"obs": torch.tensor(rollout.next_observations).reshape(-1, 80)}
    best = algorithm.get_module("flock").forward_inference(following)[Q_SIDES].numpy().max(axis=2)
    targets = algorithm.training_batch(rollout, "flock")["value_targets"]
    np.testing.assert_allclose(targets, rollout.rewards.reshape(-1, 1) + 0.9 * best, atol=1e-6)


def test_targets_of_a_case_worked_by_hand():
    config = FlockDQNConfig().environment(Script).env_runners(rollout_fragment_length=6)
    algorithm = config.training(gamma=0.5, hidden=[1]).build_algo()
    # Both actions are worth 10 more than the observation.
    algorithm.get_module("flock").networks.weights[0] = 1, 0, 1, 1, 10, 10
    batch = algorithm.training_batch(algorithm.collect(temperature=1.0), "flock")
    targets, learns = (
        batch["value_targets"][:, 0].reshape(6, 2),
        batch["network"].reshape(6, 2) == 0,
    )
    # The third step is truncated, the fifth is terminal, and the second agent leaves at once.
    assert targets[:, 0].tolist() == [1 + 5.5, 2 + 6, 3 + 6.5, 1 + 5.5, 2, 1 + 5.5]
    assert targets[learns[:, 1], 1].tolist() == [1 + 2 / 2 + 3 / 4, 1 + 2 / 2, 1]


@pytest.mark.parametrize("decentralised", [False, True])
def test_a_restored_run_ends_exactly_as_one_left_alone(decentralised):
    settings = small(decentralised=decentralised)
    alone = FLOCK.start(settings, 3)
    expected = finish(alone)
    with closing(FLOCK.start(settings, 3)) as stopped:
        stopped.train_towards(1)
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
    policy = policy_from_arrays(finish(FLOCK.start(settings, 0)).weights)
    assert policy(np.zeros((6, 1, 80))).ravel().tolist() == [1, 2] * 3


def test_stored_networks_are_tested_again_or_trained_further(tmp_path):
    trained, file = finish(FLOCK.start(small(), 1)), str(tmp_path / "weights.npz")
    np.savez(file, **trained.weights)
    assert_same(finish(FLOCK.start(small(simulations=0, weights=file), 1)), trained)

    larger = small(test={"agents": 30, "episode_length": 40}, simulations=0, weights=file)
    points = finish(FLOCK.start(larger, 1)).tables["trajectories"]
    assert (points["id"].nunique(), points["t"].max()) == (30, 40)

    further = finish(FLOCK.start(small(weights=file, decentralised=True, lr=1e-6), 2))
    change = further.weights["agent_5.q.weight0"] - trained.weights["agent_0.q.weight0"]
    assert 0 < abs(change).max() < 1e-3

    with pytest.raises(InputError, match=r"need arena.memory=2 dqn.symmetric=true"):
        FLOCK.check(small({"memory": 3}, weights=file, symmetric=False))
    (tmp_path / "weights.npz").write_text("something else")
    with pytest.raises(InputError, match="holds no trained policy"):
        FLOCK.check(small(weights=file))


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


@pytest.mark.long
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


def test_a_penalty_that_the_reward_does_not_use_is_pointed_out():
    [note] = FLOCK.notes(FlockSettings(arena={"turn_cost": 0.3}))
    assert note.startswith("arena.turn_cost is for the entropy reward")
    assert not FLOCK.notes(FlockSettings(arena={"turn_cost": 0.3, "reward": "entropy"}))
    assert not FLOCK.notes(FlockSettings())
