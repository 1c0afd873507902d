import numpy as np
import pytest
from pydantic import ValidationError

from flock.flock_references import arena_with, random_scene, views_of
from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.settings import FlockArenaSettings
from trajorg_rllib.systems.flock import FlockSettings


def step(arena, actions):
    arena.step(np.broadcast_to(actions, arena.agents)[:, None])


def test_the_five_moves_turn_first_and_keep_no_speed():
    arena = arena_with(np.zeros((5, 2)))
    step(arena, range(5))
    left = 10 * np.cos(0.2), 10 * np.sin(0.2)
    first = np.array([(10, 0), (8, 0), (12, 0), left, (left[0], -left[1])])
    assert arena.positions[:, 0] == pytest.approx(first)
    assert arena.headings[:, 0] == pytest.approx([0, 0, 0, 0.2, -0.2])
    step(arena, 0)
    assert arena.positions[:3, 0, 0] == pytest.approx([20, 18, 22])


def test_memory_starts_with_one_view_repeated_and_keeps_the_newest_first():
    arena = arena_with(*random_scene(1, 20, 40), memory=3)
    flock = arena.flocks[0]
    history = [views_of(flock.positions, flock.headings)] * 3
    for _ in range(4):
        assert (arena.observations[:, 0] == np.hstack(history[:3])).all()
        step(arena, np.arange(20) % 5)
        history.insert(0, views_of(flock.positions, flock.headings))


def test_the_reward_is_that_of_the_view_after_the_move():
    scene = [(0, 0), (14, 0), (0, 900)]  # out of sight until the first closes in to 12
    own, shared = arena_with(scene), arena_with(scene, utilitarian=True)
    for arena in own, shared:
        step(arena, [2, 0, 0])
    earned = 1 - 4 * (2 / 40 - 0.5) ** 2
    assert own.rewards[:, 0] == pytest.approx([earned, earned, 0])
    assert shared.rewards[:, 0] == pytest.approx([2 * earned / 3] * 3)


def test_without_its_penalties_the_entropy_reward_is_the_entropy_alone():
    places = [(0, 0), (1, 0), (0, -900)]
    arena = arena_with(places, reward="entropy", pay_touching=True, turn_cost=0)
    step(arena, [0, 0, 3])
    shares = np.array([9, 1, 1, 29]) / 40  # a disc at distance 1 hides a quarter of the view
    touching_one = -(shares * np.log2(shares)).sum() / 2
    assert arena.rewards[:, 0] == pytest.approx([touching_one, touching_one, 0])


def test_the_entropy_reward_by_hand():
    arena = arena_with([(0, 0), (12, 0), (0, 900), (1, 900), (0, -900)], reward="entropy")
    step(arena, [0, 0, 0, 0, 3])
    shares = np.array([1, 1, 1, 37]) / 40  # two neighbouring sensors are on
    seeing_one = -(shares * np.log2(shares)).sum() / 2
    assert arena.rewards[:, 0] == pytest.approx([seeing_one, seeing_one, 0, 0, -0.1])


def test_the_last_step_truncates_and_does_not_terminate():
    arena = arena_with([(0, 0), (9, 9)], episode_length=2)
    step(arena, 0)
    assert not arena.truncated[0]
    step(arena, 0)
    assert arena.truncated[0] and not arena.terminated[0]


def test_starts_follow_the_slides():
    arena = FlockArena(FlockArenaSettings(), 400, np.random.default_rng(0))
    arena.restart(np.ones(400, bool))
    sides = arena.positions.max(axis=(0, 2))
    assert np.quantile(sides, [0, 0.5, 1]) == pytest.approx([50, 150, 250], abs=12)
    assert arena.headings.std() == pytest.approx(0.6, rel=0.03)


def test_arenas_of_a_batch_do_not_see_each_other():
    batch = FlockArena(FlockArenaSettings(box=60), 3, np.random.default_rng(0))
    batch.restart(np.ones(3, bool))
    batch.step(np.random.default_rng(1).integers(5, size=(50, 3)))
    for flock in batch.flocks:
        assert (flock.views[:, 0] == views_of(flock.positions, flock.headings)).all()


@pytest.mark.parametrize("action", [-1, 5])
def test_an_unknown_action_is_refused(action):
    with pytest.raises(ValueError, match="0 to 4"):
        step(arena_with([(0, 0), (9, 9)]), action)


def test_a_users_reward_gets_the_flock(own_rewards):
    arena = arena_with([(0, 0), (1, 0), (50, 0)], reward="own_rewards:keep_apart")
    step(arena, 0)
    assert arena.rewards[:, 0].tolist() == [-1, -1, 0]


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("one_number", InputError, r"one number per agent, shape \(2,\)"),
        ("not_a_number", FloatingPointError, "own_rewards:not_a_number returned NaN"),
        ("meddle", ValueError, "read-only"),
    ],
)
def test_a_faulty_reward_is_named(own_rewards, name, error, cause):
    with pytest.raises(error, match=cause):
        step(arena_with([(0, 0), (9, 9)], reward=f"own_rewards:{name}"), 0)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"arena": {"reward": "opaque"}}, "opacity, entropy"),
        ({"arena": {"reward": "no_such_package:reward"}}, "cannot be imported"),
        ({"arena": {"reward": "math:pi"}}, "name a function"),
        ({"arena": {"speed": 1}}, "backwards"),
        ({"arena": {"agents": 1001}}, "1000"),
        ({"arena": {"episode_length": 10**9}}, "over the limit"),
        ({"test": {"episode_length": 10**9}}, "over the limit"),
        ({"dqn": {"hidden": [4096, 4096], "decentralised": True}}, "weights"),
    ],
)
def test_bad_settings_name_their_cause(config, cause):
    with pytest.raises(ValidationError, match=cause):
        FlockSettings.model_validate(config)


def test_noise_is_rotational_diffusion():
    arena = FlockArena(FlockArenaSettings(noise=0.01), 100, np.random.default_rng(0))
    arena.restart(np.ones(100, bool))
    start = arena.headings.copy()
    for _ in range(4):
        arena.step(np.zeros((50, 100), int))
    assert (arena.headings - start).var() == pytest.approx(2 * 0.01 * 4, rel=0.06)
