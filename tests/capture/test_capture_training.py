import numpy as np
import pytest

from toy_arenas import assert_same, finish, start
from trajorg_rllib.policies.stored import policy_to_arrays

pytestmark = pytest.mark.usefixtures("ray_started")
SMALL = "ppo.episodes=200", "ppo.buffer=256", "ppo.arenas=8", "ppo.epochs=2", "test.episodes=5"


def test_initial_weights_are_orthogonal_with_their_gains():
    weights = start("capture").algorithm.policy()[0].arrays
    for name in ("actor.weight0", "actor.weight1", "critic.weight1"):
        identity = np.eye(len(weights[name]))
        np.testing.assert_allclose(weights[name] @ weights[name].T, identity, atol=1e-5)
    heads = [np.linalg.norm(weights[f"{network}.weight2"]) for network in ("actor", "critic")]
    assert heads == pytest.approx([0.01, 1])
    assert not any(array.any() for name, array in weights.items() if "weight" not in name)


def test_competitors_take_even_turns():
    arena = "arena.mode=competitive", "arena.episode_length=10"
    algorithm, turns = start("capture", *SMALL, *arena, "ppo.episodes=5000").algorithm, []
    for _ in range(40):
        before = policy_to_arrays(algorithm.policy())
        algorithm.train()
        after = policy_to_arrays(algorithm.policy())
        turns.append(algorithm.progress.episodes // 100 % 2)
        changed = {name.partition(".")[0] for name in after if (after[name] != before[name]).any()}
        assert changed == {f"agent_{turns[-1]}"}
    assert np.mean(turns) == pytest.approx(0.5, abs=0.08)


def test_a_checkpoint_laid_out_as_in_format_1_resumes():
    changes = *SMALL, "arena.mode=competitive", "arena.episode_length=30", "ppo.turn_episodes=20"
    job = start("capture", *changes)
    job.advance()
    job.advance()
    state = job.get_state()
    old, progress = state["algorithm"], state["algorithm"].pop("progress")
    old["tally"] = state["history"] | {name: progress[name] for name in ("episodes", "env_steps")}
    old["learner_group"]["learner"]["should_module_be_updated"] = ["agent_0"]
    runner = old["env_runner"]["arena"]
    del old["scalings"], runner["lengths"], runner["arena"]["arrays"]["present"]
    restored = start("capture", *changes)
    restored.set_state(old)
    assert_same(finish(restored), finish(job))


def test_agents_learn_to_capture_and_not_only_to_exit():
    # Dear targets make it quick. Unpaid agents show what is captured on the way to the exit.
    quick = "ppo.episodes=4000", "ppo.lr=2e-3", "ppo.hidden=[32,32]", "ppo.minibatch=256"
    changes = *quick, "arena.layout=dual", "arena.episode_length=50", "test.rounds=0"
    paid, unpaid = (finish(start("capture", *changes, f"arena.target_reward={a}")) for a in (10, 0))
    assert paid.metrics["exit_rate"] > 0.9 and unpaid.metrics["exit_rate"] > 0.9
    assert paid.metrics["targets"] > unpaid.metrics["targets"] + 3


@pytest.mark.long
def test_they_do_so_at_the_papers_settings():
    metrics = finish(start("capture")).metrics
    assert metrics["exit_rate"] > 0.95 and metrics["targets"] > 7
