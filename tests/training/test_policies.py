import numpy as np
import pytest
import torch
from ray.rllib.algorithms.ppo import PPOConfig

from toy_arenas import NAMES, Corridor, Signal, corridor_positions, finish, start
from trajorg_analysis.data.tables import table_from_sample
from trajorg_analysis.errors import InputError
from trajorg_rllib import CaptureEnv, FlockEnv, load_policy, play
from trajorg_rllib.policies.stored import policy_from_arrays

ARENA = {"episode_length": 12, "noise": 0.1}
AGENTS = ["agent_0", "agent_1"]


@pytest.fixture(scope="module")
def outcomes(ray_started):
    config = {"arena": ARENA, "ppo": {"episodes": 1, "head_gain": 2}}
    return [finish(start(config, "test.episodes=6", "test.rounds=0", seed=s)) for s in (3, 4)]


def points(scene):
    return table_from_sample(scene.samples[0]).sort_values(["episode", "id", "t"]).to_numpy()


def test_play_with_a_runs_seed_repeats_its_test(outcomes):
    scene = play(CaptureEnv(ARENA), policy_from_arrays(outcomes[0].weights), 6, seed=3)
    stored = outcomes[0].tables["trajectories"].drop(columns="heading")
    np.testing.assert_equal(points(scene), stored.to_numpy())
    assert scene.samples[0].results.items() <= outcomes[0].metrics.items()
    assert scene.region.bounds == (0, 0, 1, 1)


def test_strangers_play_alike_as_objects_as_functions_and_as_one_function(outcomes):
    ours, theirs = (policy_from_arrays(outcome.weights) for outcome in outcomes)
    forms = [
        {"agent_0": ours[0], "agent_1": theirs["agent_1"]},
        {"agent_0": ours, "agent_1": theirs},
        {"agent_0": lambda seen: ours[0](seen), "agent_1": theirs[1]},
        lambda seen: ours(seen) | {"agent_1": theirs(seen)["agent_1"]},
    ]
    first, *others = (points(play(CaptureEnv(ARENA), form, 3)) for form in forms)
    for other in others:
        np.testing.assert_equal(other, first)
    assert not np.array_equal(points(play(CaptureEnv(ARENA), ours, 3)), first)


def test_a_policy_takes_arrays_and_dicts(outcomes):
    policy = policy_from_arrays(outcomes[0].weights)
    seen = np.random.default_rng(0).random((2, 5, 14))
    actions = policy(seen)
    assert actions.shape == (2, 5) and (policy[1](seen[1]) == actions[1]).all()
    assert policy({"agent_1": seen[1, 3]})["agent_1"].tolist() == [actions[1, 3]]
    with pytest.raises(ValueError, match=r"\(agents, arenas, 14\)"):
        policy(seen[..., 1:])


@pytest.mark.parametrize(
    ("env", "make_policy", "cause"),
    [
        (CaptureEnv({"observed_targets": 1}), lambda p: p, "sees 10 numbers.*trained for 14"),
        (FlockEnv({"agents": 3}), lambda p: p, "no policy for agent_2"),
        (CaptureEnv(), lambda p: {"agent_0": p[0]}, "agents are agent_0, agent_1"),
        (CaptureEnv(), lambda p: lambda seen: 0, "a dict with an action for agent_0"),
        (Corridor(), lambda p: p, "give `positions`"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(outcomes, env, make_policy, cause):
    with pytest.raises(InputError, match=cause):
        play(env, make_policy(policy_from_arrays(outcomes[0].weights)), 1)


def test_an_arenas_class_is_played_with_its_settings():
    always_1 = dict.fromkeys(NAMES, lambda seen: 1)
    scene = play(Signal, always_1, 50, settings={"actions": "choice"})
    assert scene.region.shape == "box" and len(scene.samples[0].members) == 3
    assert scene.samples[0].results["reward"] == pytest.approx(-2, abs=0.3)  # wrong half the time


def test_a_flock_is_measured_about_its_centre():
    scene = play(
        FlockEnv({"agents": 3, "episode_length": 4}), lambda seen: dict.fromkeys(seen, 0), 1
    )
    assert scene.region.comoving


def test_someone_elses_env_is_played():
    scene = play(Corridor(), dict.fromkeys([0, 1], lambda seen: 1), 4, positions=corridor_positions)
    assert scene.region.inferred and scene.region.high == (4, 1)
    assert all((track.positions[:, 0] == 4).sum() == 4 for track in scene.samples[0].members)


def test_an_env_trains_under_stock_ppo_whose_policy_can_be_played(ray_started):
    config = PPOConfig().environment(CaptureEnv, env_config=ARENA).env_runners(num_env_runners=0)
    config.multi_agent(policies=set(AGENTS), policy_mapping_fn=lambda agent, _: agent)
    config.training(train_batch_size_per_learner=64, minibatch_size=64, num_epochs=1)
    stock = config.build_algo()
    result = stock.train()
    assert all(np.isfinite(result["learners"][agent]["total_loss"]) for agent in AGENTS)

    def mean_action(agent, seen):
        output = stock.get_module(agent).forward_inference({"obs": torch.tensor(seen[None])})
        return output["action_dist_inputs"][0, 0].item()

    by_hand = play(CaptureEnv(ARENA), lambda seen: {a: mean_action(a, seen[a]) for a in seen}, 2)
    for policy in (stock, {agent: stock.get_module(agent) for agent in AGENTS}):
        np.testing.assert_allclose(
            points(play(CaptureEnv(ARENA), policy, 2)), points(by_hand), atol=1e-5
        )


def test_format_1_weights_of_a_pair_load(tmp_path):
    arrays = {}
    for agent, bias in zip(AGENTS, (0.5, -0.5), strict=True):
        layers = {"weight0": [[1], [2]], "bias0": [0], "weight1": [[3]], "bias1": [bias]}
        arrays |= {f"{agent}.actor.{name}": np.float32(array) for name, array in layers.items()}
    np.savez(tmp_path / "weights.npz", **arrays)
    actions = load_policy(tmp_path / "weights.npz")(np.full((2, 1, 2), 0.1))
    expected = np.tanh(3 * np.tanh(0.3) + np.array([0.5, -0.5]))
    np.testing.assert_allclose(actions[:, 0], expected, atol=1e-6)


def test_format_1_weights_of_a_flock_load(tmp_path):
    # The first network turns left and the second right, whatever they see.
    layers = {"weight0": np.zeros((2, 80, 4)), "bias0": np.zeros((2, 4))}
    layers |= {"weight1": np.zeros((2, 4, 5)), "bias1": np.eye(5)[3:]}
    np.savez(tmp_path / "weights.npz", sensors=40, symmetric=False, **layers)
    assert load_policy(tmp_path / "weights.npz")(np.zeros((3, 1, 80))).tolist() == [[3], [4], [3]]


def test_a_damaged_weights_file_is_refused(outcomes, tmp_path):
    weights, file = outcomes[0].weights, tmp_path / "weights.npz"
    np.savez(file, **weights | {"agent_0.actor.weight1": np.zeros((3, 64))})
    with pytest.raises(InputError, match="holds no trained policy"):
        load_policy(file)
