import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajorg_rllib import CaptureEnv, play
from trajorg_rllib.arenas.capture import layouts
from trajorg_rllib.arenas.capture.arena import CaptureArena
from trajorg_rllib.arenas.capture.physics import time_costs
from trajorg_rllib.arenas.capture.settings import ArenaSettings

UP = math.pi / 2
MODES = ["cooperative", "mixed", "competitive"]
STRAIGHT = {"agent_0": [0.0], "agent_1": [0.0]}


def scene(positions, headings=(UP, UP), targets=(), **settings):
    env = CaptureEnv(settings)
    options = {"positions": positions, "headings": headings, "targets": targets}
    return env, env.reset(seed=0, options=options)[0]


def fly_straight(env):
    total, steps, ended = np.zeros(2), 0, False
    while not ended:
        _, rewards, terminated, truncated, _ = env.step(STRAIGHT)
        total, steps, ended = total + list(rewards.values()), steps + 1, terminated["__all__"]
        assert not truncated["__all__"]
    return total, steps


@pytest.mark.parametrize(
    ("length", "cost", "digits"), [(100, 1.05086, 5), (50, 1.21, 2), (30, 1.66, 2)]
)
def test_time_cost_of_a_whole_episode(length, cost, digits):
    env, _ = scene([[0.1, 0.1], [0.9, 0.1]], episode_length=length, exit_penalty=0)
    total, steps = fly_straight(env)
    assert steps == length
    assert round(-total[0], digits) == round(-total[1], digits) == cost


def test_time_cost_of_half_an_episode_and_at_extreme_k():
    assert 5 * time_costs(100, 5, 10)[:50].sum() == pytest.approx(0.00681, abs=5e-6)
    assert time_costs(1, 1, 1e5) == pytest.approx([1e5])
    assert time_costs(2, 1, 1e-12) == pytest.approx([0.5, 1])  # w(x) tends to 2x


@pytest.mark.parametrize("hero", [0, 1])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [("cooperative", (0.1, 0.1)), ("mixed", (0.1, 0)), ("competitive", (0.1, -9))],
)
def test_rewards_when_one_agent_captures_and_exits(mode, expected, hero):
    order = slice(None, None, -1 if hero else 1)
    env, _ = scene([[0.5, 0.785], [0.1, 0.1]][order], targets=[[0.5, 0.9]], mode=mode)
    total, steps = fly_straight(env)
    assert steps == 4  # y passes 0.95 in the 17th time-step
    cost = np.repeat(time_costs(100, 5, 10), 5)[:17].sum()
    assert total[order] == pytest.approx(np.array(expected) - cost, abs=1e-12)


@pytest.mark.parametrize("mode", MODES)
def test_both_pay_when_time_runs_out(mode):
    total, _ = fly_straight(scene([[0.1, 0.1], [0.9, 0.1]], mode=mode)[0])
    assert total == pytest.approx([-10.05086] * 2, abs=1e-5)


def test_the_nearer_agent_takes_a_shared_target_and_a_shared_exit():
    env, _ = scene([[0.48, 0.945], [0.51, 0.945]], targets=[[0.49, 0.96]], mode="competitive")
    assert fly_straight(env)[0] == pytest.approx([0.1 - 9, 0], abs=1e-4)


def test_a_target_at_exactly_the_radius_is_not_captured():
    at_the_wall = {"positions": [[0.25, 0], [1, 0]], "headings": [-UP, -UP], "capture_radius": 0.25}
    for y, captured in ((0.25, False), (0.2499, True)):
        env, _ = scene(targets=[[0.25, y]], **at_the_wall)
        assert (env.step(STRAIGHT)[1]["agent_0"] > 0) == captured


def test_exact_ties_favour_neither_agent():
    settings = ArenaSettings(mode="competitive", starts=[[0.5, 0.9]] * 2, start_headings=(UP, UP))
    arena = CaptureArena(settings, 4000, np.random.default_rng(0))
    arena.restart(np.ones(4000, bool))
    arena.set_scene({"targets": [[0.5, 0.93]]})
    for _ in range(2):
        arena.step(np.zeros((2, 4000), np.float32))
    for winners in (arena.episodes["exited"], arena.targets["captor"][:, 0]):
        assert set(winners) == {0, 1}
        assert winners.mean() == pytest.approx(0.5, abs=0.03)


def test_observation_by_hand():
    _, seen = scene([[0.2, 0.3], [0.6, 0.1]], [0, 3.5 * math.pi + 0.1], [[0.9, 0.9], [0.2, 0.5]])
    first = [0.3, 0.7, 0, 0.2, 0.7, 0.6, 0, 0, 0.4, -0.2, 0.2, 0.3, -UP, 1]
    assert seen["agent_0"] == pytest.approx(first, abs=1e-6)
    assert seen["agent_1"][12] == pytest.approx(0.1 - math.pi)


def slow_step(settings, positions, headings, targets, actions, step):
    """The rules in plain Python, written apart from the kernels."""
    length, k = settings.episode_length, 50 / (settings.episode_length * 0.05)
    cost = math.expm1(k * step / length) / (math.expm1(k) / k - 1) / (5 * length)
    rewards, exited = np.zeros(2), None
    for _ in range(5):
        headings += np.clip(actions, -1, 1).astype(float) * 0.1
        positions[:] = np.clip(positions + 0.01 * np.c_[np.cos(headings), np.sin(headings)], 0, 1)
        rewards -= cost
        for target in list(targets):
            distances = [math.dist(position, target) for position in positions]
            if min(distances) < settings.capture_radius:
                targets.remove(target)
                rewards[
                    slice(None) if settings.mode == "cooperative" else np.argmin(distances)
                ] += 0.1
        distances = [math.dist(position, (0.5, 1)) for position in positions]
        if min(distances) < settings.exit_radius:
            exited = np.argmin(distances)
            break
    if exited is None and step == length:
        rewards -= 9
    elif exited is not None and settings.mode == "competitive":
        rewards[1 - exited] -= 9
    return rewards, exited is not None or step == length


@given(st.integers(0, 10**6), st.sampled_from(MODES), st.sampled_from(["uniform", "dual"]))
def test_random_episodes_match_a_slow_reference(seed, mode, layout):
    env = CaptureEnv({"mode": mode, "layout": layout, "exit_radius": 0.4, "capture_radius": 0.15})
    env.reset(seed=seed)
    arena, rng = env.arena, np.random.default_rng(seed)
    positions, headings = arena.positions[:, 0].copy(), arena.headings[:, 0].copy()
    targets = arena.targets[0][["x", "y"]].tolist()
    for step in range(1, 101):
        actions = rng.standard_normal(2, np.float32)
        seen, rewards, terminated, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        expected, ended = slow_step(arena.settings, positions, headings, targets, actions, step)
        assert list(rewards.values()) == pytest.approx(expected)
        assert terminated["__all__"] == ended
        for position, observation in zip(positions, seen.values(), strict=True):
            nearest = sorted(
                (np.subtract(target, position) for target in targets), key=np.linalg.norm
            )
            assert observation[2:8] == pytest.approx(
                np.ravel((nearest + [(0, 0)] * 3)[:3]), abs=1e-6
            )
            assert observation[13] == pytest.approx(1 - step / 100)
            assert arena.observation_space.contains(observation)
        if ended:
            break


def test_layouts_have_their_geometry():
    def draw(name, **settings):
        points = getattr(layouts, name)(np.random.default_rng(0), 2000, ArenaSettings(**settings))
        return points[..., 0], points[..., 1]

    def span(values):
        return pytest.approx((values.min(), values.max()), abs=1e-3)

    x, y = draw("uniform")
    assert (span(x), span(y)) == ((0.05, 0.95), (0.4, 0.6))
    x, y = draw("gaussian")
    assert (y.mean(), y.std()) == pytest.approx((0.5, 0.05), abs=1e-3)
    x, y = draw("diagonal")
    assert span(y - x) == (-0.1, 0.1)
    x, y = draw("dual")
    assert (span(x[:, :5]), span(x[:, 5:]), span(y)) == ((0.1, 0.3), (0.7, 0.9), (0.2, 0.8))
    assert (draw("dual", targets=3)[0] < 0.5).mean() == pytest.approx(0.5, abs=0.02)


def test_test_episodes_record_the_start_and_every_step_and_no_scene_twice():
    straight = dict.fromkeys(["agent_0", "agent_1"], lambda seen: 0.0)
    (sample,) = play(CaptureEnv({"episode_length": 25}), straight, 300, seed=1).samples
    first, second = sample.members
    points = np.bincount(first.episode)
    assert points.min() < points.max() == 26 and (np.bincount(second.episode) == points).all()
    assert set(first.positions[first.t == 0, 0]) == {0.45}
    assert len(set(first.positions[first.t == 0.05, 0])) == 300


def run_for_the_exit(mode, first_exit):
    """Agent 0 exits in the first step. Agent 1 takes a target in the third, and exits later."""
    env = CaptureEnv({"mode": mode, "first_exit": first_exit, "targets": 1, "episode_length": 20})
    up = math.pi / 2
    scene = {"positions": [(0.5, 0.925), (0.5, 0.505)], "headings": [up, up]}
    env.reset(seed=0, options=scene | {"targets": [(0.5, 0.68)]})
    rewards, ended = [], False
    while not ended:
        _, _, terminated, _, infos = env.step(dict.fromkeys(env.agents, 0.0))
        rewards.append(env.arena.rewards[:, 0].copy())
        ended = terminated["__all__"]
    return env, np.array(rewards), infos


def test_an_agent_that_leaves_is_out_and_its_partner_plays_on():
    env, rewards, infos = run_for_the_exit("mixed", "leaves")
    assert len(rewards) == 9 and not rewards[1:, 0].any()
    assert rewards[2, 1] == pytest.approx(1, abs=1e-3) and rewards[:, 1].sum() > 0.99
    assert env.arena.positions[0, 0] == pytest.approx([0.5, 0.955])
    assert infos == {
        "agent_1": {
            "exit_rate": True,
            "targets": 1,
            "capture_asymmetry": pytest.approx(1),
            "captures": 1,
            "exited": True,
        }
    }
    _, shared, _ = run_for_the_exit("cooperative", "leaves")
    assert (shared[:, 0] == shared[:, 1]).all() and (shared[:, 1] == rewards[:, 1]).all()


@pytest.mark.parametrize("reading", [("mixed", "ends"), ("competitive", "leaves")])
def test_otherwise_the_first_exit_ends_the_episode(reading):
    _, rewards, infos = run_for_the_exit(*reading)
    assert len(rewards) == 1
    assert [info["exited"] for info in infos.values()] == [True, False]


def test_noise_is_rotational_diffusion():
    arena = CaptureArena(ArenaSettings(noise=0.5), 4000, np.random.default_rng(0))
    arena.restart(np.ones(4000, bool))
    start = arena.headings.copy()
    for _ in range(6):
        arena.step(np.zeros((2, 4000), np.float32))
    turned = arena.headings - start
    assert turned.var() == pytest.approx(2 * 0.5 * 6 * 0.05, rel=0.05)
    assert abs(np.corrcoef(turned)[0, 1]) < 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"position": [[0, 0]] * 2},
        {"positions": [0, 0]},
        {"targets": [[2, 0]]},
        {"targets": [[0, 0]] * 11},
    ],
)
def test_a_bad_scene_is_refused_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        CaptureEnv().reset(options=options)
