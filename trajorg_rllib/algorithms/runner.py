"""The EnvRunner that steps a batch of arenas and returns columns."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import ray
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.env import INPUT_ENV_SINGLE_SPACES, INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils.checkpoints import Checkpointable

from trajorg_rllib.algorithms.acting import Actor, TorchActor
from trajorg_rllib.algorithms.rollout import Rollout, finish_episodes
from trajorg_rllib.arenas.batched import agent_names
from trajorg_rllib.streams import stream

COMPONENT_ARENA = "arena"


class BatchedEnvRunner(EnvRunner, Checkpointable):
    """Runs `num_envs_per_env_runner` arenas of `config.env`, an ArenaEnv class.

    The policy mapping is asked once per agent, so it cannot depend on the episode.
    """

    def __init__(self, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        index = self.worker_index or 0
        arenas = config.num_envs_per_env_runner
        self.arena = config.env.make_arena(
            config.env_config, arenas, stream(config.seed, "arena", index)
        )
        self.arena.restart(np.ones(arenas, np.bool_))
        self.rng = stream(config.seed, "actions", index)
        self.returns = np.zeros((self.arena.agents, arenas))  # of the episodes under way
        agents_of = defaultdict(list)
        for agent, name in enumerate(agent_names(self.arena.agents)):
            agents_of[config.policy_mapping_fn(name, None)].append(agent)
        self.agents_of = {module_id: _as_slice(agents) for module_id, agents in agents_of.items()}
        self.module = config.get_multi_rl_module_spec(spaces=self.get_spaces()).build()

    def sample(self, *, num_timesteps: int | None = None, **exploration: Any) -> Rollout:
        """Step every arena `rollout_fragment_length` times, or `num_timesteps` in all."""
        arena = self.arena
        steps = (
            -(-num_timesteps // arena.arenas)
            if num_timesteps
            else self.config.get_rollout_fragment_length(self.worker_index or 0)
        )
        rollout = Rollout.empty(steps, arena)
        actors = {
            module_id: self._actor(module_id, steps, exploration) for module_id in self.agents_of
        }
        acting = [(actors[module_id].act, agents) for module_id, agents in self.agents_of.items()]
        features = arena.observations.shape[-1]
        for step in range(steps):
            observations, actions = rollout.observations[step], rollout.actions[step]
            observations[...] = arena.observations
            for act, agents in acting:
                chosen = act(step, observations[agents].reshape(-1, features))
                actions[agents] = chosen.reshape(-1, arena.arenas)
            arena.step(actions)
            rollout.next_observations[step] = arena.observations
            rollout.rewards[step] = arena.rewards
            rollout.terminated[step] = arena.terminated
            ended = np.logical_or(arena.terminated, arena.truncated, rollout.ended[step])
            if np.count_nonzero(ended):
                arena.restart(ended)
        rollout.returns = finish_episodes(rollout.rewards, rollout.ended, self.returns)
        rollout.columns = {
            module_id: {
                name: column.reshape(steps, -1, arena.arenas, *column.shape[2:])
                for name, column in actor.columns().items()
            }
            for module_id, actor in actors.items()
        }
        self.num_env_steps_sampled_lifetime += rollout.env_steps()
        return rollout

    def _actor(self, module_id: str, steps: int, exploration: dict[str, Any]) -> Actor:
        module = self.module[module_id]
        if not hasattr(module, "make_actor"):
            return TorchActor(module, self.rng)
        rows = self.returns[self.agents_of[module_id]].size
        return module.make_actor(self.rng, steps, rows, **exploration)

    def get_spaces(self) -> dict[str, Any]:
        spaces = (self.arena.observation_space, self.arena.action_space)
        return dict.fromkeys([INPUT_ENV_SPACES, INPUT_ENV_SINGLE_SPACES, *self.agents_of], spaces)

    def get_metrics(self) -> dict[str, Any]:
        return self.metrics.reduce()

    def assert_healthy(self) -> None:
        assert self.module is not None

    def get_state(
        self,
        components: str | Collection[str] | None = None,
        *,
        not_components: str | Collection[str] | None = None,
        **kwargs: Any,
    ) -> dict[str, Any]:
        state = {}
        if self._check_component(COMPONENT_RL_MODULE, components, not_components):
            state[COMPONENT_RL_MODULE] = self.module.get_state(**kwargs)
        if self._check_component(COMPONENT_ARENA, components, not_components):
            state[COMPONENT_ARENA] = {
                "arena": self.arena.get_state(),
                "rng": self.rng.bit_generator.state,
                "returns": self.returns.copy(),
            }
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        if (weights := state.get(COMPONENT_RL_MODULE)) is not None:
            self.module.set_state(
                ray.get(weights) if isinstance(weights, ray.ObjectRef) else weights
            )
        if own := state.get(COMPONENT_ARENA):
            self.arena.set_state(own["arena"])
            self.rng.bit_generator.state = own["rng"]
            self.returns[...] = own["returns"]

    def get_ctor_args_and_kwargs(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), {"config": self.config, "worker_index": self.worker_index}


def _as_slice(agents: list[int]) -> slice | list[int]:
    """A slice indexes without a copy."""
    adjacent = agents[-1] - agents[0] + 1 == len(agents)
    return slice(agents[0], agents[-1] + 1) if adjacent else agents
