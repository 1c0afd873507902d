from pathlib import Path

import numpy as np
import pytest
from mpe2 import simple_spread_v4

from toy_arenas import assert_same, finish, start
from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.batched import begin_episodes
from trajorg_rllib.arenas.foreign import ForeignArena
from trajorg_rllib.policies.stored import policy_from_arrays
from trajorg_rllib.study.storage import Storage

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = "ppo.buffer=256", "ppo.arenas=4", "ppo.episodes=10", "test.episodes=2"
CORRIDOR = {"system": "pettingzoo", "arena": {"env": "toy_arenas:Corridor"}}


def test_the_adapter_gives_what_the_env_does_by_hand():
    arena = ForeignArena(simple_spread_v4.parallel_env, 1, np.random.default_rng(0))
    begin_episodes(arena)
    env = simple_spread_v4.parallel_env()
    env.reset(seed=arena.get_state()["seeds"][0])
    for actions in np.random.default_rng(1).integers(5, size=(25, 3)):
        assert not arena.truncated[0]
        arena.step(actions[:, None])
        seen, rewards, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        np.testing.assert_equal(arena.observations[:, 0], list(seen.values()))
        assert arena.rewards[:, 0].tolist() == list(rewards.values())
        np.testing.assert_allclose(arena.positions[:, 0], arena.observations[:, 0, 2:4], atol=1e-6)
    assert arena.truncated[0] and not arena.terminated[0] and arena.present.all()


def test_simple_spread_trains_one_policy_from_its_config(ray_started):
    outcome = finish(start(EXAMPLES / "simple_spread.yaml", *SMALL, "arena.options.N=4"))
    policy = policy_from_arrays(outcome.weights)
    assert len(policy) == 4 and len(set(policy.values())) == 1
    assert len(outcome.tables["trajectories"]) == 2 * 4 * 26 and outcome.region is None


def test_simple_tag_trains_its_roles_and_resumes_to_the_bit(ray_started, tmp_path):
    job, storage = start(EXAMPLES / "simple_tag.yaml", *SMALL), Storage(str(tmp_path))
    job.train_towards(1)
    storage.save_checkpoint("run", 1, job.get_state())
    outcome = finish(job)
    policy = policy_from_arrays(outcome.weights)
    assert [member.features for member in policy.values()] == [16, 16, 16, 14]
    assert {"reward_adversary_2", "reward_agent_0"} <= set(outcome.metrics)
    restored = start(EXAMPLES / "simple_tag.yaml", *SMALL)
    restored.set_state(storage.last_checkpoint("run")[1])
    assert_same(outcome, finish(restored))


def test_a_multi_agent_env_whose_agents_leave_is_solved(ray_started):
    place = "arena.positions=toy_arenas:corridor_positions", "arena.region=[0,0,4,1]"
    learning = "ppo.episodes=500", "ppo.lr=0.01", "ppo.hidden=[8]", "test.rounds=0"
    outcome = finish(start(CORRIDOR, *SMALL, *place, *learning, "test.episodes=40"))
    tracks = outcome.tables["trajectories"].groupby(["episode", "id"]).x
    assert tracks.ngroups == 80 and (tracks.last() == 4).all()
    assert (tracks.size() == 5 - tracks.first()).all()  # straight to the end, and no further
    assert policy_from_arrays(outcome.weights)[1](np.eye(5)[2]) == 1


def test_an_env_without_positions_gives_rewards_alone(ray_started):
    outcome = finish(start(CORRIDOR, *SMALL, "arena.episode_length=1"))
    assert set(outcome.tables) == {"training_rewards"}
    assert outcome.metrics["reward_0"] == pytest.approx(-1, abs=0.05)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("arena.env=null", "env is missing"),
        ("arena.env=mpe2.simple_spread_v4:env", "give its `parallel_env`"),
        ("arena.env=builtins:dict", "should be a PettingZoo parallel env"),
        ("arena.options.in_turns=true", "cannot take turns"),
        ("arena.positions=builtins:vars", "arena.positions should give 2 coordinates"),
        ("arena.periodic=true", "periodic needs a region"),
    ],
)
def test_an_env_that_cannot_be_trained_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        start(CORRIDOR, change)
