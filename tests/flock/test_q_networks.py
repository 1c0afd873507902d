import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from trajorg_rllib import Policy
from trajorg_rllib.algorithms.dqn.algorithm import temperature
from trajorg_rllib.algorithms.dqn.networks import Q_SIDES, QNetworks
from trajorg_rllib.algorithms.dqn.settings import DQNSettings
from trajorg_rllib.policies.agent import named_layers
from trajorg_rllib.policies.q_network import QPolicy, boltzmann, choose, compute_q

SWAPPED = [0, 1, 2, 4, 3]


def make_module(**config):
    return QNetworks(
        observation_space=gymnasium.spaces.Box(0, 1, (80,)),
        action_space=gymnasium.spaces.Discrete(5),
        model_config={
            "hidden": (64, 33),
            "networks": 1,
            "mirror": [40, SWAPPED],
            "symmetric": True,
            "seed": 0,
            "index": 0,
        }
        | config,
    )


def random_states(agents, arenas):
    return np.random.default_rng(0).integers(2, size=(agents, arenas, 80)).astype(np.float32)


def q_values(module, states):
    return compute_q(*module.networks, states)[0]


def mirror(states):
    return np.concatenate([states[..., 39::-1], states[..., :39:-1]], axis=-1)


@pytest.mark.parametrize("networks", [1, 7])
def test_the_symmetric_network_mirrors_its_q_values_exactly(networks):
    module = make_module(networks=networks)
    states = random_states(7, 19)
    assert (q_values(module, mirror(states))[..., SWAPPED] == q_values(module, states)).all()


def test_the_plain_network_does_not():
    module = make_module(symmetric=False)
    states = random_states(7, 19)
    assert not np.allclose(q_values(module, mirror(states))[..., SWAPPED], q_values(module, states))


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("networks", [1, 7])
def test_fused_values_equal_torchs(networks, symmetric):
    module, states = make_module(networks=networks, symmetric=symmetric), random_states(7, 67)
    pairs = module.forward_inference({"obs": torch.tensor(states).flatten(0, 1)})[Q_SIDES].numpy()
    values, best = compute_q(*module.networks, states)
    np.testing.assert_allclose(values.reshape(-1, 5), pairs[:, 0], atol=1e-6)
    np.testing.assert_allclose(best.reshape(-1, 2), pairs.max(axis=2), atol=1e-6)


def test_a_flock_of_another_size_takes_the_decentralised_networks_in_turn():
    module = make_module(networks=3, symmetric=False)
    about = {"features": 80, "choices": 5} | module.model_config
    layers = [named_layers(weights, module.sizes, "q") for weights in module.networks.weights]
    policy = Policy({f"agent_{n}": QPolicy(about, own) for n, own in enumerate(layers)})
    states = random_states(1, 30)
    own = policy(states.repeat(3, axis=0))
    assert len(np.unique(own, axis=0)) == 3
    assert (own == q_values(module, states.repeat(3, axis=0)).argmax(axis=2)).all()
    for agents in (2, 8):
        assert (policy(states.repeat(agents, axis=0)) == own[np.arange(agents) % 3]).all()


def chances_of(values, heat):
    chances = np.empty(5)
    boltzmann(np.array(values, np.float32), heat, chances)
    return chances


def test_cooling_and_boltzmann_by_hand():
    assert temperature(DQNSettings(), 0) == 10
    assert temperature(DQNSettings(), 10_000) == pytest.approx(4.54e-4, rel=1e-3)
    assert chances_of(2 * np.log([1, 2, 3, 4, 10]), 2.0) == pytest.approx(
        [0.05, 0.1, 0.15, 0.2, 0.5]
    )


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=5, max_size=5))
def test_chances_stay_finite_at_the_lowest_temperature(values):
    chances = chances_of(values, temperature(DQNSettings(), 10_000))
    assert chances.sum() == pytest.approx(1) and chances.min() >= 0
    assert chances[np.argmax(values)] == chances.max()


@pytest.mark.parametrize(
    ("values", "heat", "counts"),
    [
        (np.log([1, 2, 3, 4, 10]), 1.0, [5, 10, 15, 20, 50]),
        ([0, 1, 0, 1, 0], 0.0, [0, 50, 0, 50, 0]),
    ],
)
def test_actions_follow_their_chances_and_greedy_ties_are_shared(values, heat, counts):
    draws = (np.arange(100) + 0.5) / 100
    actions = choose(np.tile(np.float32(values), (100, 1)), heat, draws)
    assert np.bincount(actions.ravel(), minlength=5).tolist() == counts


def test_a_nan_value_raises():
    with pytest.raises(FloatingPointError, match="NaN"):
        chances_of([0, 1, np.nan, 0, 0], 1.0)
