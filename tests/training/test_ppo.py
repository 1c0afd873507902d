from copy import deepcopy

import numpy as np
import pytest
import torch
import tree
from hypothesis import given
from hypothesis import strategies as st

from toy_arenas import NAMES, Script, assert_same, finish, start
from trajorg_analysis.errors import InputError
from trajorg_rllib import ArenaPPOConfig, AutogradLearner, load_policy
from trajorg_rllib.algorithms.ppo.learner import learning_rate
from trajorg_rllib.algorithms.ppo.scaling import Scaling
from trajorg_rllib.algorithms.ppo.shuffling import shuffled_orders
from trajorg_rllib.policies.normalise import Moments
from trajorg_rllib.policies.stored import policy_from_arrays
from trajorg_rllib.streams import stream
from trajorg_rllib.study.storage import Storage

pytestmark = pytest.mark.usefixtures("ray_started")
SMALL = {"episodes": 256, "buffer": 128, "arenas": 8, "epochs": 2, "hidden": [16], "warmup": 0}
SIGNAL = {"system": "toy_arenas:Signal", "ppo": SMALL, "test": {"episodes": 20, "rounds": 0}}
LEARNING = "ppo.episodes=2000", "ppo.lr=0.01", "ppo.gamma=0", "ppo.epochs=4", "ppo.entropy=0"
ROLES = "ppo.policies={hawk: hawk, dove: [dove_*]}"
KINDS = [
    ["arena.actions=real"],
    ["arena.actions=real", "ppo.policies=shared", "ppo.activation=relu"],
    ["arena.actions=choice"],
    ["arena.actions=choice", "ppo.policies=shared", "ppo.activation=relu"],
    ["arena.actions=unlike", ROLES, "arena.leaving=0.3"],
]


def learner_state(algorithm, module_id):
    """The weights, then Adam's step counts and moments."""
    state = algorithm.learner.get_state()
    adams = [state["optimizer"][f"{module_id}_{name}"]["state"] for name in ("actor", "critic")]
    parts = [state["rl_module"][module_id], [adam["state"] for adam in adams]]
    return [np.array(part) for part in tree.flatten(parts)]


def assert_solved(policy, offset=0):
    for name in NAMES:
        member = policy[name]
        seen = np.zeros((2, member.features))
        seen[:, 0] = offset - 1, offset + 1
        if "choices" in member.about:
            assert member(seen).tolist() == [1, 2]
        else:
            np.testing.assert_allclose(member(seen), [[-3, 13], [3, 17]], atol=0.6)


@pytest.mark.parametrize("kind", KINDS, ids=" ".join)
def test_the_fused_update_equals_autograd(kind):
    hard = (
        "ppo.hidden=[24,9]",
        "ppo.minibatch=50",
        "ppo.lr=3e-3",
        "ppo.clip=0.02",
        "ppo.head_gain=1",
    )
    config = start(
        SIGNAL, *kind, *hard, "ppo.entropy=0.1", "ppo.entropy_decay=2"
    ).algorithm_config()
    config.training(vf_loss_coeff=0.01)
    fused = config.build_algo()
    autograd = config.learners(learner_class=AutogradLearner).build_algo()
    before = {module_id: learner_state(fused, module_id)[0] for module_id in fused.groups}
    for algorithm in (fused, autograd) * 2:
        algorithm.train()
    assert fused.learner.adams and not autograd.learner.adams
    for module_id in fused.groups:
        states = learner_state(fused, module_id), learner_state(autograd, module_id)
        assert abs(states[0][0] - before[module_id]).max() > 1e-3
        for ours, theirs in zip(*states, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4 * abs(theirs).max())


@pytest.mark.parametrize("kind", KINDS, ids=" ".join)
def test_a_problem_with_a_known_answer_is_solved(kind):
    outcome = finish(start(SIGNAL, *kind, *LEARNING))
    assert_solved(policy_from_arrays(outcome.weights))
    assert outcome.metrics["reward_hawk"] > -0.3
    assert list(outcome.tables["training_rewards"]) == [f"reward_{name}" for name in NAMES]


@pytest.mark.parametrize("kind", KINDS[::2], ids=" ".join)
def test_the_actors_log_probabilities_are_torchs(kind):
    config = start(SIGNAL, *kind).algorithm_config()
    algorithm = config.training(head_gain=2, initial_log_std=-0.5).build_algo()
    rollout = algorithm.collect()
    for module_id, group in algorithm.groups.items():
        batch = algorithm.training_batch(
            rollout, module_id, rollout.rewards[:, group.agents].copy()
        )
        module = algorithm.get_module(module_id)
        inputs = module.forward_inference({"obs": torch.tensor(batch["obs"])})["action_dist_inputs"]
        distribution = module.get_exploration_action_dist_cls().from_logits(inputs)
        logp = distribution.logp(torch.tensor(batch["actions"]))
        np.testing.assert_allclose(batch["action_logp"], logp, atol=1e-4)
        # Samples of a distribution have its entropy as their mean surprise.
        assert -logp.mean() == pytest.approx(distribution.entropy().mean(), abs=0.25)


def test_the_training_batch_of_a_case_worked_by_hand():
    config = ArenaPPOConfig().environment(Script).env_runners(num_envs_per_env_runner=1)
    config.training(train_batch_size_per_learner=6, minibatch_size=2, gamma=0.5, lambda_=0.8)
    algorithm = config.build_algo()
    algorithm.learner.values = lambda module_id, seen: 10 + seen[:, 0]
    rollout = algorithm.collect()
    first, second = (
        algorithm.training_batch(rollout, f"agent_{n}", rollout.rewards[:, [n]].copy())
        for n in range(2)
    )
    # The third step is truncated, the fifth is terminal, and the buffer cuts after the sixth.
    assert first["obs"][:, 0].tolist() == [0, 1, 2, 0, 1, 0]
    errors = [1 + 5.5 - 10, 2 + 6 - 11, 3 + 6.5 - 12, 1 + 5.5 - 10, 2 - 11, 1 + 5.5 - 10]
    advantages = np.array(errors)
    for step in (3, 1, 0):
        advantages[step] += 0.4 * advantages[step + 1]
    np.testing.assert_allclose(first["value_targets"], np.add(advantages, [10, 11, 12, 10, 11, 10]))
    standardised = (advantages - advantages.mean()) / advantages.std()
    np.testing.assert_allclose(first["advantages"], standardised, rtol=1e-5)
    # The second agent acts once an episode, and that step gets all that it earns later.
    assert second["value_targets"].tolist() == [1 + 2 / 2 + 3 / 4, 1 + 2 / 2, 1]
    assert rollout.returns.tolist() == [[6, 6], [3, 3]] and rollout.lengths.tolist() == [3, 2]


@given(st.integers(1, 3), st.integers(1, 70) | st.sampled_from([2047, 2048, 2049]), st.integers(0))
def test_the_epochs_are_shuffled_as_numpy_would(epochs, rows, seed):
    ours, numpys = np.random.default_rng(seed), np.random.default_rng(seed)
    expected = [numpys.permutation(rows) for _ in range(epochs)]
    np.testing.assert_equal(shuffled_orders(ours, epochs, rows), expected)
    assert ours.bit_generator.state == numpys.bit_generator.state


def test_the_kernels_follow_a_parameter_that_is_copied_or_replaced():
    module = next(iter(start(SIGNAL).algorithm.learner.module.values()))
    before = module.weights_of("critic").copy()
    copy = deepcopy(module)
    with torch.no_grad():
        copy.critic += 1
    assert (copy.weights_of("critic") == before + 1).all()
    assert (module.weights_of("critic") == before).all()
    torch.nn.utils.vector_to_parameters(torch.zeros(before.size), [module.critic])
    assert not module.weights_of("critic").any()


def test_the_learning_rate_follows_the_episodes():
    done = 0, 1500, 3000, 26_500, 50_000, 50_040
    rates = [learning_rate(episodes / 50_000, 3e-4, 1e-6, 0.06) for episodes in done]
    assert rates == pytest.approx([0, 1.5e-4, 3e-4, 1.505e-4, 1e-6, 1e-6])


@given(st.lists(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=9), min_size=1, max_size=5))
def test_running_moments_are_those_of_all_the_rows(parts):
    moments = Moments.empty(1)
    for part in parts:
        moments = moments.including(np.array(part)[:, None])
    rows = np.concatenate(parts)
    assert moments.mean == pytest.approx(rows.mean(), abs=1e-9)
    assert moments.variance == pytest.approx(rows.var(), abs=1e-6)


def test_rewards_are_scaled_by_the_deviation_of_their_discounted_sums():
    scaling, rewards = Scaling("rewards", 1), np.array([4.0, 2, 6])[:, None, None]
    scaled = scaling.scale(rewards, np.array([[False], [True], [False]]), 0.5, learn=True)
    np.testing.assert_allclose(scaled, rewards / np.std([4, 4, 6]))
    scaled = scaling.scale(rewards[:1], np.array([[False]]), 0.5, learn=True)
    np.testing.assert_allclose(scaled, 4 / np.std([4, 4, 6, 7]))


def test_normalising_solves_a_badly_scaled_problem_and_is_stored_with_the_policy():
    scales = "arena.offset=1000", "arena.stake=1e4", *LEARNING
    assert_solved(
        policy_from_arrays(finish(start(SIGNAL, *scales, "ppo.normalise=true")).weights), 1000
    )
    assert finish(start(SIGNAL, *scales)).metrics["reward"] < -1e4


def test_the_listed_policies_take_turns_and_a_waiting_one_does_not_change_a_bit():
    turns = "ppo.turns=[dove_1, hawk]", "ppo.turn_episodes=50", "ppo.normalise=true"
    algorithm = start(SIGNAL, *turns).algorithm
    for _ in range(6):
        before = {name: learner_state(algorithm, name) for name in NAMES}
        scalings = {name: algorithm.scalings[name].to_arrays() for name in NAMES}
        algorithm.train()
        waiting = ["hawk", "dove_1"][algorithm.progress.episodes // 50 % 2]
        np.testing.assert_equal(learner_state(algorithm, waiting), before.pop(waiting))
        np.testing.assert_equal(algorithm.scalings[waiting].to_arrays(), scalings[waiting])
        assert all((learner_state(algorithm, name)[0] != before[name][0]).any() for name in before)


def test_a_module_of_ones_own_learns_acts_and_loads_as_itself(tmp_path):
    changes = "ppo.module=toy_arenas:Sine", "ppo.policies=shared", "ppo.minibatch=128"
    job = start(SIGNAL, *changes, *LEARNING, "ppo.episodes=1000", "ppo.normalise=observations")
    outcome = finish(job)
    assert "autograd" in outcome.notes[0] and outcome.metrics["reward"] > -0.3
    np.savez(tmp_path / "weights.npz", **outcome.weights)
    loaded = load_policy(tmp_path / "weights.npz")
    assert_solved(loaded)
    assert job.test(loaded).metrics.items() <= outcome.metrics.items()


def test_rllibs_own_module_trains_and_loads():
    module = "ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module:DefaultPPOTorchRLModule"
    job = start(SIGNAL, f"ppo.module={module}", "arena.actions=unlike", ROLES, "ppo.episodes=64")
    before = job.algorithm.policy()
    outcome = finish(job)
    loaded = policy_from_arrays(outcome.weights)
    assert job.test(loaded).metrics.items() <= outcome.metrics.items()
    for name, array in before["hawk"].arrays.items():
        assert "weight" not in name or (array != loaded["hawk"].arrays[name]).any()


@pytest.mark.parametrize(
    "changes",
    [
        [*KINDS[-1], "ppo.normalise=true", "ppo.turns=true", "ppo.arenas=1"],
        ["ppo.module=toy_arenas:Sine", "ppo.policies=shared", "ppo.minibatch=128"],
        pytest.param(["ppo.env_runners=2", "ppo.normalise=true"], marks=pytest.mark.long),
    ],
    ids=" ".join,
)
def test_a_restored_run_ends_exactly_like_one_left_alone(changes, tmp_path):
    job, storage = start(SIGNAL, *changes), Storage(str(tmp_path))
    job.train_towards(70)
    assert 0 < job.progress < 1
    storage.save_checkpoint("run", 1, job.get_state())
    left_alone = finish(job)
    restored = start(SIGNAL, *changes)
    restored.set_state(storage.last_checkpoint("run")[1])
    assert_same(left_alone, finish(restored))


def test_the_same_seed_gives_the_same_run_and_another_does_not():
    first = finish(start(SIGNAL, seed=7))
    assert_same(first, finish(start(SIGNAL, seed=7)))
    assert first.metrics != finish(start(SIGNAL, seed=8)).metrics


def test_neighbouring_seeds_share_no_random_stream():
    purposes = ("arena", "actions", "minibatches", "weights", "test", "test round")
    streams = [
        stream(seed, purpose, n) for seed in range(20) for purpose in purposes for n in range(4)
    ]
    draws = np.concatenate([generator.integers(2**62, size=100) for generator in streams])
    assert len(set(draws)) == len(draws)


def test_training_goes_on_from_stored_weights_that_fit(tmp_path):
    stored = finish(start(SIGNAL, ROLES, "ppo.normalise=true")).weights
    np.savez(tmp_path / "weights.npz", **stored)
    source = f"ppo.weights={tmp_path / 'weights.npz'}"
    started = start(SIGNAL, source, "ppo.normalise=true", seed=1).algorithm.policy()
    assert started["dove_0"] is not started["dove_1"]  # each starts from a copy of the role's
    for name, member in policy_from_arrays(stored).items():
        np.testing.assert_equal(started[name].arrays, member.arrays)
    for changes, cause in [
        (["ppo.hidden=[8]"], r"need ppo.hidden=\[16\] ppo.normalise=true"),
        (["ppo.normalise=true", "ppo.policies=shared"], "would share one"),
        (
            ["ppo.normalise=true", "arena.actions=choice"],
            "hawk sees 2 numbers and acts in Discrete",
        ),
    ]:
        with pytest.raises(InputError, match=f"ppo.weights: .*{cause}"):
            start(SIGNAL, source, *changes)
