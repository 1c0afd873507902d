"""What the configs of our algorithms share: the arena, the policies, and what they refuse."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.core.rl_module import MultiRLModuleSpec
from ray.rllib.env.env_context import EnvContext
from ray.rllib.policy.policy import PolicySpec
from ray.rllib.utils import force_list
from ray.rllib.utils.from_config import NotProvided
from ray.util import log_once

from trajorg_analysis.errors import InputError
from trajorg_rllib.algorithms.acting import Actor
from trajorg_rllib.algorithms.runner import BatchedEnvRunner
from trajorg_rllib.algorithms.sharing import agents_by_policy
from trajorg_rllib.arenas.agents import Agent
from trajorg_rllib.arenas.batched import ArenaMaker, BatchedArena
from trajorg_rllib.arenas.foreign import ForeignArena, maker_for

# RLlib's own fields that every algorithm here honours. Any other must keep its default.
HONOURED = {
    *("algo_class", "env", "env_config", "disable_env_checking", "seed", "gamma", "lr"),
    *("policies", "policy_mapping_fn", "policies_to_train"),
    *("num_env_runners", "num_envs_per_env_runner", "num_cpus_per_env_runner"),
    *("custom_resources_per_env_runner", "num_cpus_for_main_process", "placement_strategy"),
    *("custom_resources_for_main_process", "validate_env_runners_after_construction"),
    *("evaluation_interval", "evaluation_duration", "evaluation_config"),
    *("min_time_s_per_iteration", "min_sample_timesteps_per_iteration"),
    *("metrics_num_episodes_for_smoothing", "log_level", "log_sys_usage"),
    *("callbacks_class", "callbacks_on_algorithm_init", "callbacks_on_checkpoint_loaded"),
    *("callbacks_on_sample_end", "callbacks_on_train_result"),
    *("callbacks_on_evaluate_start", "callbacks_on_evaluate_end"),
}
# RLlib and Tune write these for themselves.
INTERNAL = {"class", "_is_frozen", "_is_atari", "simple_optimizer", "_prior_exploration_config"}
INTERNAL |= {"_per_module_overrides", "__stdout_file__", "__stderr_file__"}
# There are no objects for envs and episodes to call these with.
UNCALLED_CALLBACKS = ["on_environment_created", "on_episode_created", "on_episode_start"]
UNCALLED_CALLBACKS += ["on_episode_step", "on_episode_end"]


class PolicyOfAgent:
    """A policy mapping function from a dict, which can be pickled and compared."""

    def __init__(self, policies: Mapping[str, str]) -> None:
        self.policies = dict(policies)

    def __call__(self, agent_id: str, episode: Any = None, **kwargs: Any) -> str:
        return self.policies[agent_id]


class ArenaConfig(AlgorithmConfig):
    """The env is an ArenaEnv or BatchedArena class, or whatever else RLlib takes as a
    multi-agent env.
    """

    honoured: ClassVar[set[str]] = HONOURED

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class)
        self.env_runner_cls = BatchedEnvRunner
        self.num_env_runners = 0
        self.rollout_fragment_length = "auto"
        self.log_sys_usage = False
        # A restarted runner would have lost its arenas. The trial goes back to a checkpoint.
        self.restart_failed_env_runners = False
        self.torch_skip_nan_gradients = True  # RLlib would hide NaNs; our learners raise
        self._dont_auto_sync_env_runner_states = True  # there are no connectors to keep in step

    def validate(self) -> None:
        """Refuses, by name, every field that was changed and would not be honoured."""
        if not self.in_evaluation:  # RLlib derives that copy from one that is checked
            self._refuse_unhonoured()
        # RLlib's notice about its two API stacks does not apply here.
        log_once(f"{self.algo_class.__name__}_on_new_api_stack")
        super().validate()

    def _refuse_unhonoured(self) -> None:
        name, defaults = type(self).__name__, vars(type(self)())
        given = {key: value for key, value in vars(self).items() if key not in INTERNAL}
        refused = [
            key.lstrip("_")
            for key, value in given.items()
            if key not in self.honoured and (key not in defaults or value != defaults[key])
        ]
        for callbacks in force_list(self.callbacks_class):
            refused += [
                f"{callbacks.__name__}.{method}"
                for method in UNCALLED_CALLBACKS
                if getattr(callbacks, method) is not getattr(RLlibCallback, method)
            ]
        if any(map(_has_own_config, getattr(self.policies, "values", tuple)())):
            refused.append("a config in one of the policies")
        if not isinstance(self.evaluation_config or {}, dict):
            refused.append("evaluation_config, except as a dict")
        else:
            changes = {"explore": False} | (self.evaluation_config or {})
            refused += [
                f"evaluation_config[{k!r}]" for k in changes.keys() - {"env_config", "explore"}
            ]
            refused += ["evaluation_config['explore']"] if changes["explore"] else []
        if refused:
            raise InputError(f"{name} would not honour {', '.join(refused)}: leave it as it is")
        if not isinstance(self.evaluation_duration, int):
            raise InputError(f"{name} needs a number of episodes as evaluation_duration")
        if not isinstance(self.lr, int | float):
            raise InputError(f"{name} needs one number as lr, and takes no schedule of RLlib's")

    def _set_given(self, **fields: Any) -> None:
        for name, value in fields.items():
            if value is not NotProvided:
                setattr(self, name, value)

    def arena_maker(self) -> ArenaMaker:
        """Builds batches of this config's env."""
        if self.env is None:
            raise InputError(f"{type(self).__name__} needs an env, as in .environment(CaptureEnv)")
        if ours := maker_for(self.env, self.env_config):
            return ours
        _, create = Algorithm._get_env_id_and_creator(self.env, self)

        def make_env() -> Any:
            return create(EnvContext(self.env_config, worker_index=0))

        # One of ours may have been registered by name.
        return maker_for(make_env()) or partial(ForeignArena, make_env)

    def for_arena(self, arena: BatchedArena) -> Self:
        """A copy that is completed with what was left to the arena, such as the policies."""
        config = self.copy(copy_frozen=False)
        if not self.is_multi_agent and self.policy_mapping_fn == self.DEFAULT_POLICY_MAPPING_FN:
            config.share_policies(self.default_policies(arena.roster))
        return config

    def share_policies(self, policies: Mapping[str, str]) -> Self:
        """Say which policy acts for each agent, by name: a short form of `multi_agent`."""
        return self.multi_agent(
            policies=set(policies.values()), policy_mapping_fn=PolicyOfAgent(policies)
        )

    def agents_by_policy(self, roster: Sequence[Agent]) -> dict[str, list[int]]:
        """Each policy's agents, by their places in the arena's arrays."""
        mapped = {agent.name: self.policy_mapping_fn(agent.name, None) for agent in roster}
        if set(mapped.values()) != set(self.policies):
            raise InputError(
                f"policies are {', '.join(sorted(self.policies))}, but policy_mapping_fn gives"
                f" {', '.join(sorted(set(mapped.values())))}"
            )
        return agents_by_policy(roster, mapped)

    def get_multi_rl_module_spec(self, **kwargs: Any) -> MultiRLModuleSpec:
        """Each module learns its `index` and the `seed`, from which its first weights follow."""
        spec = super().get_multi_rl_module_spec(**kwargs)
        for index, module_id in enumerate(sorted(spec.rl_module_specs)):
            module = spec.rl_module_specs[module_id]
            module.model_config = module.model_config | {"seed": self.seed, "index": index}
        return spec

    def build_learner_connector(self, *args: Any, **kwargs: Any) -> None:
        """None, since our batches are ready for the learner. Building one takes 0.3 s."""

    def default_policies(self, roster: Sequence[Agent]) -> dict[str, str]:
        """Each agent's policy, unless `multi_agent` has been called."""
        raise NotImplementedError

    def rollout_steps(self, arena: BatchedArena) -> int:
        """The steps that each arena takes between two updates."""
        raise NotImplementedError

    def make_actor(
        self, module: Any, rng: np.random.Generator, steps: int, rows: int, **exploring: Any
    ) -> Actor:
        """Acts for `module` during one rollout."""
        raise NotImplementedError


def _has_own_config(policy: Any) -> bool:
    """`policy` is a PolicySpec, or the tuple that RLlib makes of one."""
    return bool(policy.config if isinstance(policy, PolicySpec) else policy and policy[3])
