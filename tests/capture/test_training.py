from copy import deepcopy

import numpy as np
import pytest
import tree
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

from trajorg_rllib import CaptureEnv
from trajorg_rllib.algorithms.ppo.advantages import estimate_advantages
from trajorg_rllib.algorithms.ppo.algorithm import AGENTS, own_policy, pair_ppo_config
from trajorg_rllib.algorithms.ppo.learner import RecipeLearner, learning_rate
from trajorg_rllib.arenas.capture.settings import CAPTURE, CaptureSettings
from trajorg_rllib.streams import stream
from trajorg_rllib.study.storage import Storage

pytestmark = pytest.mark.usefixtures("ray_started")
SMALL = {"episodes": 200, "buffer": 256, "arenas": 8, "epochs": 2}


def start(seed=0, arena=(), **ppo):
    settings = CaptureSettings(
        arena=dict(arena), ppo=SMALL | ppo, test={"episodes": 5, "rounds": 4}
    )
    return CAPTURE.start(settings, seed)


def finish(job):
    while job.progress < 1:
        job.advance()
    outcome = job.finish()
    job.close()
    return outcome


def assert_same(first, second):
    np.testing.assert_equal(first.weights, second.weights)
    assert first.metrics == second.metrics
    assert all(first.tables[name].equals(second.tables[name]) for name in first.tables)


def learner_state(algorithm, agent):
    learner = algorithm.learner
    adams = [adam.state_dict()["state"] for _, adam in learner.get_optimizers_for_module(agent)]
    return [
        tensor.numpy().copy()
        for tensor in tree.flatten([learner.module[agent].state_dict(), adams])
    ]


def test_advantages_on_a_worked_case():
    # Step 1 is terminal, and the buffer cuts the next episode, whose next state is worth 4.
    rewards, values, bootstraps = np.array([[1, 2, 3, 0], [0.5, 1, 2, 1], [0, 0, 0, 4]])[..., None]
    cut = np.array([[False], [True], [False], [True]])
    deltas = [1 + 0.5 * 1 - 0.5, 2 - 1, 3 + 0.5 * 1 - 2, 0 + 0.5 * 4 - 1]
    expected = [deltas[0] + 0.4 * deltas[1], deltas[1], deltas[2] + 0.4 * deltas[3], deltas[3]]
    advantages = estimate_advantages(rewards, values, bootstraps, cut, 0.5, 0.8)
    assert advantages[:, 0] == pytest.approx(expected)


def test_learning_rate_follows_the_episodes():
    rates = [
        learning_rate(n / 50_000, 3e-4, 1e-6, 0.06) for n in (0, 1500, 3000, 26_500, 50_000, 50_040)
    ]
    assert rates == pytest.approx([0, 1.5e-4, 3e-4, 1.505e-4, 1e-6, 1e-6])


def test_initial_weights_are_orthogonal_with_their_gains():
    weights = start().algorithm.get_module("agent_0").named_weights()
    for name in ("actor.weight0", "actor.weight1", "critic.weight1"):
        np.testing.assert_allclose(
            weights[name] @ weights[name].T, np.eye(len(weights[name])), atol=1e-5
        )
    heads = [np.linalg.norm(weights[f"{network}.weight2"]) for network in ("actor", "critic")]
    assert heads == pytest.approx([0.01, 1])
    assert not any(array.any() for name, array in weights.items() if "weight" not in name)


@pytest.mark.parametrize(
    "ppo",
    [
        {},
        {
            "hidden": [24, 70, 9],
            "minibatch": 50,
            "lr": 3e-3,
            "clip": 0.05,
            "entropy": 0.1,
            "entropy_decay": 2,
        },
    ],
)
def test_fused_update_equals_the_autograd_learner(ppo):
    settings = CaptureSettings(ppo=SMALL | {"warmup": 0} | ppo)
    config = pair_ppo_config(CaptureEnv, settings.arena, settings.ppo, seed=3)
    fused, autograd = config.build_algo(), config.learners(learner_class=RecipeLearner).build_algo()
    before = learner_state(fused, "agent_0")
    for algorithm in (fused, autograd):
        algorithm.pause_at = 0
        for _ in range(3):
            algorithm.train()
    assert type(autograd.learner) is RecipeLearner
    assert np.abs(learner_state(fused, "agent_0")[0] - before[0]).max() > 1e-3
    for agent in AGENTS:
        for ours, theirs in zip(
            learner_state(fused, agent), learner_state(autograd, agent), strict=True
        ):
            np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


def test_the_recipe_trains_rllibs_own_module_on_the_batched_runner():
    settings = CaptureSettings(ppo=SMALL | {"warmup": 0})
    config = pair_ppo_config(CaptureEnv, settings.arena, settings.ppo, seed=0)
    config._rl_module_spec = None
    config.rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[8], vf_share_layers=False))
    algorithm = config.build_algo()
    algorithm.pause_at = 0
    before = deepcopy(algorithm.get_module("agent_1").get_state())
    algorithm.train()
    after = algorithm.get_module("agent_1").get_state()
    assert all((before[name] != after[name]).any() for name in before if name.endswith("weight"))


def test_agents_take_even_turns_and_the_frozen_one_does_not_change_a_bit():
    algorithm = start(arena={"mode": "competitive", "episode_length": 10}, episodes=5000).algorithm
    algorithm.pause_at, turns = 0, []
    for _ in range(80):
        before = [learner_state(algorithm, agent) for agent in AGENTS]
        algorithm.train()
        turns.append(turn := algorithm.tally["episodes"] // 100 % 2)
        np.testing.assert_equal(learner_state(algorithm, AGENTS[1 - turn]), before[1 - turn])
        assert (learner_state(algorithm, AGENTS[turn])[0] != before[turn][0]).any()
    assert np.mean(turns) == pytest.approx(0.5, abs=0.08)


def test_the_same_seed_gives_the_same_run_and_another_does_not():
    first = finish(start(seed=7))
    assert_same(first, finish(start(seed=7)))
    assert first.metrics != finish(start(seed=8)).metrics


def test_neighbouring_seeds_share_no_random_stream():
    purposes = ("arena", "actions", "minibatches", "weights", "test", "test round")
    streams = [
        stream(seed, purpose, n) for seed in range(20) for purpose in purposes for n in range(4)
    ]
    draws = np.concatenate([generator.integers(2**62, size=100) for generator in streams])
    assert len(set(draws)) == len(draws)


@pytest.mark.parametrize("ppo", [{}, {"arenas": 1}, {"env_runners": 2}])
def test_a_restored_run_ends_exactly_like_one_left_alone(ppo, tmp_path):
    arena = {"mode": "competitive", "episode_length": 30}
    job, storage = start(arena=arena, **ppo), Storage(str(tmp_path))
    job.advance()
    job.advance()
    assert 0 < job.progress < 1
    storage.save_checkpoint("run", 1, job.get_state())
    left_alone = finish(job)
    restored = start(arena=arena, **ppo)
    restored.set_state(storage.last_checkpoint("run")[1])
    assert_same(left_alone, finish(restored))


def test_rllibs_own_checkpoints_restore_the_algorithm(tmp_path):
    algorithm = start().algorithm
    algorithm.pause_at = 0
    algorithm.train()
    algorithm.save_to_path(tmp_path)
    algorithm.train()
    expected = learner_state(algorithm, "agent_0")
    algorithm.restore_from_path(tmp_path)
    algorithm.train()
    np.testing.assert_equal(learner_state(algorithm, "agent_0"), expected)


def test_agents_learn_to_exit():
    job = start(arena={"episode_length": 30}, episodes=5000, buffer=2048, arenas=32, epochs=10)
    outcome = finish(job)
    rewards = outcome.tables["training_rewards"].reward_0
    assert rewards[:500].mean() < -6 and rewards[-500:].mean() > -2
    assert outcome.metrics["exit_rate"] == 1


def test_the_env_trains_under_stock_ppo():
    config = PPOConfig().environment(CaptureEnv, env_config={"episode_length": 20})
    config.multi_agent(policies=set(AGENTS), policy_mapping_fn=own_policy).env_runners(
        num_env_runners=0
    )
    config.training(train_batch_size_per_learner=128, minibatch_size=64, num_epochs=1)
    result = config.build_algo().train()
    assert result["env_runners"]["episode_len_mean"] <= 20
    assert all(np.isfinite(result["learners"][agent]["total_loss"]) for agent in AGENTS)
