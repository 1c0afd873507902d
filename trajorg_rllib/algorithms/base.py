"""The RLlib Algorithm that trains on a batched arena."""

import tempfile
from copy import deepcopy
from typing import Any

import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.callbacks.utils import make_callback
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME

from trajorg_analysis.settings.declare import Settings
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.algorithms.runner import COMPONENT_ARENA, BatchedEnvRunner
from trajorg_rllib.arenas.env import ArenaEnv


def use_arena(
    config: Any,
    env: type[ArenaEnv],
    arena: Settings,
    *,
    seed: int,
    arenas: int,
    steps: int,
    runners: int = 0,
) -> Any:
    """Make an AlgorithmConfig collect `steps` steps of `arenas` arenas, shared among `runners`."""
    config.environment(env, env_config=arena.model_dump(mode="json"))
    config.env_runners(
        env_runner_cls=BatchedEnvRunner,
        num_env_runners=runners,
        num_envs_per_env_runner=arenas // max(runners, 1),
        rollout_fragment_length=steps,
        num_cpus_per_env_runner=0,  # the trial has reserved their cores
    )
    config.learners(num_learners=0)
    # A restarted runner would have lost its arenas. The trial goes back to a checkpoint instead.
    config.fault_tolerance(restart_failed_env_runners=False)
    config.reporting(min_time_s_per_iteration=None, min_sample_timesteps_per_iteration=0)
    config._dont_auto_sync_env_runner_states = True  # there are no connectors to keep in step
    return config.debugging(seed=seed, log_sys_usage=False)


class ArenaAlgorithm(Algorithm):
    """A subclass writes `training_step` from `collect` and `learner_group.update`.

    What it keeps in `self.tally` (arrays and JSON values) is checkpointed.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if not ray.is_initialized():  # RLlib would start it, open to the network
            raise RuntimeError("build the algorithm inside `with trajorg_rllib.ray_session():`")
        super().__init__(*args, **kwargs)

    def _setup_logdir(self) -> None:
        self._logdir = tempfile.gettempdir()  # nothing is written; Ray would fill ~/ray_results

    def setup(self, config: Any) -> None:
        self.tally: dict[str, Any] = {"episodes": 0, "env_steps": 0}
        super().setup(config)
        (result,) = self.learner_group.foreach_learner(lambda learner: learner)
        self.learner = result.get()
        if self.learner.device.type == "cpu":
            self.env_runner.module = self.learner.module  # nothing to copy after an update

    def collect(self, **exploration: Any) -> Rollout:
        """One rollout with the learner's present weights, after which `on_sample_end` fires."""
        if self.env_runner.module is not self.learner.module:
            self.env_runner.module.set_state(self.learner.module.get_state())
        if self.config.num_env_runners == 0:
            rollout = self.env_runner.sample(**exploration)
        else:
            weights = {COMPONENT_RL_MODULE: self.learner.module.get_state()}

            def sample(runner: BatchedEnvRunner) -> Rollout:
                runner.set_state(weights)
                return runner.sample(**exploration)

            rollout = Rollout.side_by_side(self._on_remote_runners(sample))
        self.tally["episodes"] += len(rollout.returns)
        self.tally["env_steps"] += rollout.env_steps()
        self.metrics.log_value(
            (ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME),
            rollout.env_steps(),
            reduce="lifetime_sum",
        )
        arguments = {"env_runner": self.env_runner, "metrics_logger": self.metrics}
        arguments |= {"samples": [rollout], "algorithm": self}
        make_callback(
            "on_sample_end", self.callbacks, self.config.callbacks_on_sample_end, kwargs=arguments
        )
        return rollout

    def _on_remote_runners(self, function: Any) -> list[Any]:
        """The results in order of the runners' indices, however they arrive."""
        results = self.env_runner_group.foreach_env_runner(
            lambda runner: (runner.worker_index, function(runner)), local_env_runner=False
        )
        by_index = dict(results)
        return [by_index[index + 1] for index in range(self.config.num_env_runners)]

    def get_state(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        remote = self._on_remote_runners(lambda runner: runner.get_state(COMPONENT_ARENA))
        own = {"tally": deepcopy(self.tally), "remote_runners": remote}
        return super().get_state(*args, **kwargs) | own

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.tally = deepcopy(state.get("tally", self.tally))
        if remote := state.get("remote_runners"):
            self._on_remote_runners(
                lambda runner: runner.set_state(remote[runner.worker_index - 1])
            )
