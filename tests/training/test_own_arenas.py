import subprocess
import sys

import numpy as np
import pytest
from gymnasium.spaces import Box, MultiDiscrete

import toy_arenas
from toy_arenas import Script, finish, start
from trajorg_analysis.errors import InputError
from trajorg_analysis.plugins import with_file_and_line
from trajorg_rllib import ArenaEnv, BatchedArena, PairJob, PairSettings, System
from trajorg_rllib.policies.stored import policy_from_arrays

SIGNAL = {"system": "toy_arenas:Signal"}


@pytest.fixture
def own(monkeypatch):
    """Gives the config of a Script whose `step` goes on with `fault`, or that has other methods."""

    def config(fault=lambda arena: None, **methods):
        def step(self, actions):
            Script.step(self, actions)
            fault(self)

        arena_type = type("Own", (Script,), {"step": step} | methods)
        monkeypatch.setattr(toy_arenas, "Own", arena_type, raising=False)
        return {"system": "toy_arenas:Own"}

    return config


def never_end(arena):
    arena.terminated[:] = arena.truncated[:] = False


def count_in_python(arena):
    arena.count = getattr(arena, "count", 0) + 1
    arena.rewards[...] = arena.count


def restart_all(arena, which):
    Script.restart(arena, which)
    arena.positions[...] = arena.rng.random(arena.positions.shape)


def with_spaces(observation_space, action_space):
    spaces = {"observation_space": observation_space, "action_space": action_space}
    return lambda arena, _, *rest: BatchedArena.__init__(arena, *rest, agents=2, **spaces)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"fault": lambda a: setattr(a, "rewards", a.rewards.T)}, "`rewards` should be an array"),
        ({"fault": lambda a: setattr(a, "terminated", a.episodes)}, "should hold booleans"),
        ({"fault": lambda a: a.observations.fill(np.nan)}, "`observations` holds NaN"),
        ({"fault": lambda a: a.positions.fill(3)}, r"at \[3.0, 3.0\], outside the unit square"),
        ({"fault": lambda a: 1 / 0}, r"ZeroDivisionError.*test_own_arenas.py, line \d+"),
        ({"fault": never_end}, "has not ended after 10,000 steps"),
        ({"fault": count_in_python}, "would not resume"),
        ({"fault": lambda a: a.rewards.fill(np.random.random())}, "would not resume"),
        ({"restart": restart_all}, "that `which` does not mark"),
        ({"metrics": lambda a: {"speed": 1.0}}, "'speed' of Own should be numbers of shape"),
        ({"metrics": lambda a: {"overlap": a.episodes}}, "cannot call a metric 'overlap'"),
        ({"region": (0, 0, 2, 2)}, "should be a Region"),
        ({"__init__": with_spaces(Box(0, 1, (2, 2)), Box(0, 1, (1,)))}, "should be a flat Box"),
        ({"__init__": with_spaces(Box(0, 1, (2,)), MultiDiscrete([2]))}, "action space should"),
        ({"__init__": with_spaces(Box(0, 1, (2,)), Box(0, np.inf, (1,)))}, "finite bounds"),
    ],
)
def test_a_faulty_arena_is_refused_with_the_cause(own, fault, cause):
    with pytest.raises(InputError, match=cause):
        start(own(**fault))


@pytest.mark.parametrize(
    ("config", "changes", "cause"),
    [
        (SIGNAL, "ppo.policies={a: [hawk]}", "ppo.policies: dove_0 has no role"),
        (SIGNAL, "ppo.policies={a: [hawk, owl]}", "owl is no agent; the agents are hawk, dove_0"),
        (SIGNAL, "ppo.policies={a: ['*'], b: [0]}", "hawk has two roles"),
        (SIGNAL, "ppo.policies=shared;arena.actions=unlike", "hawk and dove_0 cannot share"),
        (SIGNAL, "ppo.turns=[hawk, owl]", "ppo.turns: owl cannot take turns"),
        (SIGNAL, "ppo.module=math:pi", "ppo.module: should name a subclass"),
        (SIGNAL, "arena.actions=choice;ppo.initial_log_std=-1", "ppo.initial_log_std"),
        (SIGNAL, "algorithm=dqn", "dqn needs discrete actions"),
        (SIGNAL, "dqn.lr=0.1", "dqn.lr is set, but algorithm is ppo"),
        ("capture", "ppo.buffer=1048576;ppo.arenas=1048576;arena.targets=1000", "GB.*ppo.arenas"),
        ("capture", "ppo.buffer=4096;ppo.arenas=4096;ppo.env_runners=4096", "ppo.env_runners"),
        ({"system": "toy_arenas:Corridor"}, "", "give `system: pettingzoo`"),
    ],
)
def test_a_run_that_cannot_be_made_is_refused_by_name(config, changes, cause):
    with pytest.raises(InputError, match=cause):
        start(config, *filter(None, changes.split(";")))


def test_an_arena_is_checked_without_ray_or_torch():
    script = (
        "import sys; sys.modules.update(ray=None, torch=None)\n"
        "from trajorg_rllib.study.config import load_config\n"
        "system = load_config({'system': 'my_lab.hunt:Hunt'}).system\n"
        "system.check(system.settings())"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.long
def test_an_error_in_a_remote_runner_names_the_users_file_and_line(ray_started):
    job = start({"system": "toy_arenas:BreaksLate"}, "ppo.env_runners=1")
    with pytest.raises(RuntimeError, match=r"KeyError: 'late' \(.*toy_arenas.py, line"):
        finish(job)


def test_an_error_late_in_training_names_the_users_file_and_line(ray_started):
    job = start({"system": "toy_arenas:BreaksLate"})
    with pytest.raises(KeyError) as raised:
        finish(job)
    assert with_file_and_line(raised.value).startswith(
        f"KeyError: 'late' ({toy_arenas.__file__}, line "
    )


def test_a_3d_arena_records_those_present_and_its_own_metrics(ray_started):
    outcome = finish(start(SIGNAL, "arena.leaving=0.5", "ppo.episodes=1", "test.rounds=0"))
    points = outcome.tables["trajectories"]
    assert list(points) == ["episode", "id", "t", "x", "y", "z"] and outcome.region.shape == "box"
    counts = points.groupby(["id", "episode"]).size()
    assert set(counts[0]) == {5} and set(counts[2]) == {2, 3, 4, 5}
    assert outcome.metrics["stayed_hawk"] == 1 and outcome.metrics["stayed_dove_1"] < 0.2
    assert "never" not in outcome.metrics


@pytest.mark.parametrize("decentralised", [False, True])
def test_dqn_solves_an_arena_that_is_no_flock(ray_started, decentralised):
    dqn = {"simulations": 400, "arenas": 5, "steps": 6, "lr": 0.01, "gamma": 0.5, "hidden": [16]}
    config = SIGNAL | {"algorithm": "dqn", "dqn": dqn | {"decentralised": decentralised}}
    outcome = finish(start(config, "arena.actions=choice", "arena.leaving=0.3", "test.rounds=0"))
    for member in policy_from_arrays(outcome.weights).values():
        assert member([[-1, 0], [1, 0]]).tolist() == [1, 2]
    assert outcome.metrics["reward"] == 0


class ScriptEnv(ArenaEnv):
    arena_type = Script


class ScriptJob(PairJob):
    env, region = ScriptEnv, (0, 0, 2, 1)

    def results(self, arena):
        return {"played": arena.arenas}, {}


class ScriptStudy(PairSettings):
    arena: Script.settings_type = Script.settings_type()


def test_a_system_made_of_five_classes_still_trains(ray_started, monkeypatch):
    monkeypatch.setattr(toy_arenas, "ScriptJob", ScriptJob, raising=False)
    monkeypatch.setattr(toy_arenas, "FIVE", System(ScriptStudy, "toy_arenas:ScriptJob"), False)
    outcome = finish(start({"system": "toy_arenas:FIVE"}, "ppo.episodes=1", "test.episodes=3"))
    assert outcome.metrics["played"] == 3 and outcome.region.bounds == (0, 0, 2, 1)


def test_the_env_reports_an_agent_that_leaves_once():
    env = ScriptEnv()
    env.reset()
    seen, _, terminated, _, _ = env.step({"agent_0": 0, "agent_1": 1})
    assert terminated == {"agent_0": False, "agent_1": True, "__all__": False} and len(seen) == 2
    seen, rewards, *_ = env.step({"agent_0": 0})
    assert list(seen) == env.agents == ["agent_0"] and rewards == {"agent_0": 2}
