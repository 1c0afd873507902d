"""The RLlib Algorithm that trains on a batched arena."""

import os
import tempfile
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.callbacks.utils import make_callback
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS

from trajorg_analysis.plugins import with_file_and_line
from trajorg_rllib.algorithms.progress import Progress, episode_statistics
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.algorithms.runner import COMPONENT_ARENA, BatchedEnvRunner
from trajorg_rllib.policies.agent import AgentPolicy
from trajorg_rllib.policies.episodes import play_episodes, player_of
from trajorg_rllib.policies.policy import Policy


class RunnerError(RuntimeError):
    """An error in a remote runner, with its place in the user's code."""


class ArenaAlgorithm(Algorithm):
    """A subclass says how it collects a rollout and learns from it, and what its policies are."""

    config: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # RLlib would start Ray itself, open to the network.
        if not ray.is_initialized() and os.environ.get("RAY_ENABLE_AUTO_CONNECT") != "0":
            raise RuntimeError("build the algorithm inside `with trajorg_rllib.ray_session():`")
        # A seed makes RLlib call this, which takes a second to import torch's compiler. On the
        # CPU, torch is deterministic without it.
        with patch("torch.use_deterministic_algorithms"):
            super().__init__(*args, **kwargs)

    def _setup_logdir(self) -> None:
        self._logdir = tempfile.gettempdir()  # nothing is written; Ray would fill ~/ray_results

    def setup(self, config: Any) -> None:
        arena = self.config.arena_maker()(1, np.random.default_rng(0))
        self.config = self.config.for_arena(arena)
        self.config.freeze()
        self.roster = arena.roster
        self.agents_of = self.config.agents_by_policy(self.roster)
        self.progress = Progress(arena.agents, self.config.metrics_num_episodes_for_smoothing)
        self._goes_on: Callable[[Rollout], bool] = lambda rollout: False
        super().setup(self.config)

    def _set_up_metrics(self) -> None:
        """RLlib calls this last in `setup`, just before the users' `on_algorithm_init`."""
        super()._set_up_metrics()
        (result,) = self.learner_group.foreach_learner(lambda learner: learner)
        self.learner = result.get()
        self.env_runner.module = self.learner.module  # nothing to copy after an update
        self.groups = self.env_runner.groups
        self.prepare()

    @classmethod
    def _should_create_evaluation_env_runners(cls, eval_config: Any) -> bool:
        return False  # `evaluate` plays all its episodes side by side, here

    def prepare(self) -> None:
        """Set up the subclass's own state, once the learner and the runners exist."""

    def learn_once(self) -> Rollout:
        """Collect a rollout, and update the policies on it."""
        raise NotImplementedError

    def exploration(self, rollout: Rollout) -> dict[str, float]:
        """How much the agents explored in the last rollout, for a learning curve."""
        raise NotImplementedError

    def policies_of(self, module_id: str) -> list[AgentPolicy]:
        """The policy of each of that module's agents."""
        raise NotImplementedError

    def start_from(self, policy: Policy) -> None:
        """Take over the weights of a policy that fits. The optimisers start afresh."""
        raise NotImplementedError

    def policy(self) -> Policy:
        """A copy of the present policies, which act as in tests. It can be given to `play`."""
        members = {
            agent: member
            for module_id, agents in self.agents_of.items()
            for agent, member in zip(agents, self.policies_of(module_id), strict=True)
        }
        by_agent = {agent.name: members[number] for number, agent in enumerate(self.roster)}
        return Policy(by_agent, self.config.seed or 0)

    def train_while(self, goes_on: Callable[[Rollout], bool]) -> dict[str, Any]:
        """One iteration of many updates: `goes_on` sees each rollout, after its update.

        That spreads RLlib's cost per iteration, which is a few milliseconds.
        """
        with patch.object(self, "_goes_on", goes_on):
            return self.train()

    def training_step(self) -> None:
        episodes, env_steps = self.progress.episodes, self.progress.env_steps
        while self._goes_on(self.learn_once()):
            pass
        self.metrics.aggregate([self.learner.metrics.reduce()], key=LEARNER_RESULTS)
        new = {"num_episodes": self.progress.episodes - episodes}
        new["num_env_steps_sampled"] = self.progress.env_steps - env_steps
        self.metrics.log_dict(new, key=ENV_RUNNER_RESULTS, reduce="sum")
        self._log_progress()

    def _log_progress(self) -> None:
        results = self.progress.results(self.roster, self.agents_of)
        self.metrics.log_dict(results, key=ENV_RUNNER_RESULTS, reduce="item")

    def _run_one_training_iteration(self) -> Any:
        self._log_progress()  # RLlib measures an iteration's steps from the totals before it
        return super()._run_one_training_iteration()

    def collect(self, **exploring: Any) -> Rollout:
        """One rollout with the learner's present weights, after which `on_sample_end` fires."""
        if self.config.num_env_runners == 0:
            rollout = self.env_runner.sample(**exploring)
        else:
            weights = {COMPONENT_RL_MODULE: self.learner.module.get_state()}

            def sample(runner: BatchedEnvRunner) -> Rollout:
                runner.set_state(weights)
                return runner.sample(**exploring)

            rollout = Rollout.side_by_side(self._on_remote_runners(sample))
        if not np.isfinite(rollout.rewards.sum() + rollout.next_observations.sum()):
            name = type(self.env_runner.arena).__name__
            raise FloatingPointError(f"{name} gave a reward or an observation that is not finite")
        self.progress.add(rollout)
        self._call_back("on_sample_end", env_runner=self.env_runner, samples=[rollout])
        return rollout

    def evaluate(self, parallel_train_future: Any = None) -> dict[str, Any]:
        """Play `evaluation_duration` episodes without exploring, on the same scenes each time."""
        self._call_back("on_evaluate_start")
        policy = self.policy()
        played = play_episodes(
            self.evaluation_config.arena_maker(),
            player_of(policy, policy.seed),
            self.config.evaluation_duration,
            policy.seed,
            recorded=0,
        )
        roster = played.arena.roster  # it may have more agents than in training
        agents_of = self.agents_of if roster == self.roster else {}
        found = played.results() | episode_statistics(
            played.returns.T, played.steps, roster, agents_of
        )
        found |= {
            "num_episodes": len(played.steps),
            "num_env_steps_sampled": int(played.steps.sum()),
        }
        results = {ENV_RUNNER_RESULTS: found}
        self._call_back("on_evaluate_end", evaluation_metrics=results)
        return results

    def _call_back(self, event: str, **arguments: Any) -> None:
        arguments |= {"algorithm": self, "metrics_logger": self.metrics}
        functions = getattr(self.config, f"callbacks_{event}")
        make_callback(event, self.callbacks, functions, kwargs=arguments)

    def _on_remote_runners(self, function: Callable[[BatchedEnvRunner], Any]) -> list[Any]:
        """The results in order of the runners' indices, however they arrive."""
        if self.config.num_env_runners == 0:
            return []

        def call(runner: BatchedEnvRunner) -> tuple[int, Any]:
            try:
                return runner.worker_index, function(runner)
            except Exception as error:  # its traceback would stay behind, so it is worded here
                return runner.worker_index, RunnerError(with_file_and_line(error))

        by_index = dict(self.env_runner_group.foreach_env_runner(call, local_env_runner=False))
        results = [by_index[index + 1] for index in range(self.config.num_env_runners)]
        for result in results:
            if isinstance(result, RunnerError):
                raise result
        return results

    def get_state(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        remote = self._on_remote_runners(lambda runner: runner.get_state(COMPONENT_ARENA))
        own = {"progress": self.progress.get_state(), "remote_runners": remote}
        return super().get_state(*args, **kwargs) | own

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        if "progress" in state:
            self.progress.set_state(state["progress"])
        if remote := state.get("remote_runners"):
            self._on_remote_runners(
                lambda runner: runner.set_state(remote[runner.worker_index - 1])
            )
