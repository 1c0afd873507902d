import re

import numpy as np
import pytest
from ray import tune
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.callbacks.callbacks import RLlibCallback

from toy_arenas import Corridor, Script, Signal
from trajorg_rllib import ArenaPPOConfig, CaptureEnv, FlockDQNConfig, FlockEnv
from trajorg_rllib.policies.stored import policy_to_arrays

pytestmark = pytest.mark.usefixtures("ray_started")


def ppo(**arena):
    config = ArenaPPOConfig().environment(CaptureEnv, env_config={"episode_length": 8} | arena)
    return config.training(train_batch_size_per_learner=320, num_epochs=2).debugging(seed=0)


def dqn():
    arena = {"agents": 4, "episode_length": 8, "box": 15}
    return FlockDQNConfig().environment(FlockEnv, env_config=arena).debugging(seed=0)


def weights(algorithm):
    return policy_to_arrays(algorithm.policy())


class PerEpisode(RLlibCallback):
    def on_episode_end(self, **kwargs):
        pass


def test_returns_and_lengths_are_logged_under_rllibs_keys():
    config = ArenaPPOConfig().environment(Script).env_runners(num_envs_per_env_runner=1)
    config.multi_agent(policies={"both"}, policy_mapping_fn=lambda agent, episode: "both")
    algorithm = config.training(train_batch_size_per_learner=6, minibatch_size=2).build_algo()
    result = algorithm.train()
    assert (
        result["env_runners"].items()
        >= {
            "episode_return_mean": 9,
            "episode_return_min": 6,
            "episode_return_max": 12,
            "episode_len_mean": 2.5,
            "num_episodes": 2,
            "num_env_steps_sampled": 6,
            "agent_episode_returns_mean": {"agent_0": 4.5, "agent_1": 4.5},
            "module_episode_returns_mean": {"both": 9},
            "num_agent_steps_sampled_lifetime": {"agent_0": 6, "agent_1": 3},
        }.items()
    )
    assert np.isfinite(result["learners"]["both"]["vf_loss"])
    result = algorithm.train()
    assert result["num_env_steps_sampled_lifetime"] == 12
    assert result["env_runners"]["num_env_steps_sampled"] == 6


def test_an_iteration_lasts_as_long_as_reporting_asks():
    algorithm = ppo().reporting(min_sample_timesteps_per_iteration=700).build_algo()
    assert [algorithm.train()["num_env_steps_sampled_lifetime"] for _ in range(2)] == [960, 1920]


@pytest.mark.parametrize("make", [ppo, dqn])
def test_evaluation_works_on_request_and_at_intervals_and_leaves_the_training_alone(make):
    changed = {"env_config": {"episode_length": 5}}
    config = make().evaluation(
        evaluation_interval=2, evaluation_duration=7, evaluation_config=changed
    )
    evaluated, plain = config.build_algo(), make().build_algo()
    first, second = evaluated.train(), evaluated.train()
    assert "evaluation" not in first
    found = second["evaluation"]["env_runners"]
    assert (found["num_episodes"], found["episode_len_mean"]) == (7, 5)
    assert evaluated.evaluate()["env_runners"] == found
    for algorithm in (evaluated, plain, plain, plain):
        algorithm.train()
    np.testing.assert_equal(weights(evaluated), weights(plain))
    assert plain.evaluate()["env_runners"]["episode_len_mean"] == 8


@pytest.mark.parametrize("make", [lambda: ppo().training(normalise=True), dqn])
def test_an_algorithm_from_a_checkpoint_goes_on_to_the_same_bits(make, tmp_path):
    algorithm = make().build_algo()
    algorithm.train()
    algorithm.save_to_path(tmp_path)
    expected = algorithm.train()["env_runners"], weights(algorithm)
    algorithm.restore_from_path(tmp_path)
    for restored in (algorithm, Algorithm.from_checkpoint(str(tmp_path))):
        np.testing.assert_equal((restored.train()["env_runners"], weights(restored)), expected)
        assert restored.iteration == 2


def test_users_callbacks_are_called_and_the_turns_go_on():
    class Mine(RLlibCallback):
        def on_algorithm_init(self, *, algorithm, **kwargs):
            algorithm.seen = [len(algorithm.policy())]

        def on_sample_end(self, *, algorithm, samples, **kwargs):
            algorithm.seen.append(samples[0].env_steps())

        def on_train_result(self, *, result, **kwargs):
            result["mine"] = True

    algorithm = ppo(mode="competitive").callbacks(Mine).build_algo()
    before = weights(algorithm)
    assert algorithm.train()["mine"] and algorithm.seen == [2, 320]
    changed = {
        name.partition(".")[0]
        for name, array in weights(algorithm).items()
        if (array != before[name]).any()
    }
    assert changed == {"agent_0"}


@pytest.mark.parametrize(
    ("make", "change", "name"),
    [
        (ppo, lambda c: c.training(use_kl_loss=True), "use_kl_loss"),
        (ppo, lambda c: c.training(vf_clip_param=10.0), "vf_clip_param"),
        (ppo, lambda c: c.training(lr=[[0, 1e-3], [9, 0]]), "lr"),
        (ppo, lambda c: c.training(warmup=0.5), "warmup"),
        (ppo, lambda c: c.training(activation="gelu"), "activation"),
        (ppo, lambda c: c.training(train_batch_size_per_learner=100), "train_batch_size_per"),
        (ppo, lambda c: c.env_runners(env_to_module_connector=list), "env_to_module_connector"),
        (ppo, lambda c: c.env_runners(batch_mode="complete_episodes"), "batch_mode"),
        (ppo, lambda c: c.learners(num_learners=2), "num_learners"),
        (ppo, lambda c: c.rl_module(model_config={"fcnet_hiddens": [8]}), "model_config"),
        (ppo, lambda c: c.callbacks(PerEpisode), "PerEpisode.on_episode_end"),
        (ppo, lambda c: c.evaluation(evaluation_config={"explore": True}), "explore"),
        (ppo, lambda c: c.update_from_dict({"learning_rate": 1}), "learning_rate"),
        (dqn, lambda c: c.training(grad_clip=1.0), "grad_clip"),
        (dqn, lambda c: c.training(train_batch_size_per_learner=64), "train_batch_size_per"),
    ],
)
def test_what_would_not_be_honoured_is_refused_by_name(make, change, name):
    make().validate()
    with pytest.raises(ValueError, match=re.escape(name)):
        change(make()).validate()


def test_policies_that_do_not_fit_the_agents_are_refused():
    config = ArenaPPOConfig().environment(Signal, env_config={"actions": "unlike"})
    with pytest.raises(ValueError, match="hawk and dove_0 cannot share"):
        config.multi_agent(policies={"all"}, policy_mapping_fn=lambda *_: "all").build_algo()
    with pytest.raises(ValueError, match="policy_mapping_fn gives all"):
        config.multi_agent(policies={"one", "two"}).build_algo()
    with pytest.raises(ValueError, match="discrete actions"):
        FlockDQNConfig().environment(CaptureEnv).build_algo()


def test_a_registered_env_of_ours_stays_batched_and_another_is_adapted():
    tune.register_env("capture", lambda config: CaptureEnv(config))
    assert (
        type(ppo().environment("capture").build_algo().env_runner.arena).__name__ == "CaptureArena"
    )
    result = ArenaPPOConfig().environment(Corridor).training(num_epochs=1).build_algo().train()
    assert 4 < result["env_runners"]["episode_len_mean"] <= 6


@pytest.mark.long
def test_a_users_tuner_with_asha_stops_the_poor_trial(tmp_path):
    config = ArenaPPOConfig().environment(Signal).debugging(seed=0)
    config.training(lr=tune.grid_search([1e-2, 1e-9]), train_batch_size_per_learner=256, gamma=0)
    asha = tune.schedulers.ASHAScheduler(max_t=8, grace_period=3, reduction_factor=2)
    results = tune.Tuner(
        config.algo_class,
        param_space=config,
        tune_config=tune.TuneConfig(
            "max", "env_runners/episode_return_mean", scheduler=asha, max_concurrent_trials=1
        ),
        run_config=tune.RunConfig(storage_path=str(tmp_path), verbose=0),
    ).fit()
    assert [result.metrics["training_iteration"] for result in results] == [8, 3]
    best = results.get_best_result()
    assert best.config["lr"] == 1e-2
    assert Algorithm.from_checkpoint(best.checkpoint.path).iteration == 8
