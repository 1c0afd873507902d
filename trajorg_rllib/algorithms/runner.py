"""The EnvRunner that steps a batch of arenas and returns columns."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import ray
from gymnasium.spaces import Box
from numpy.typing import NDArray
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.env import INPUT_ENV_SINGLE_SPACES, INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils.checkpoints import Checkpointable

from trajorg_rllib.algorithms.acting import Actor
from trajorg_rllib.algorithms.rollout import Rollout, finish_episodes
from trajorg_rllib.arenas.agents import Agent, as_vectors
from trajorg_rllib.arenas.batched import begin_episodes, empty_actions, refuse_endless_episode
from trajorg_rllib.policies.agent import bounds_of, to_bounds_into
from trajorg_rllib.policies.normalise import Moments
from trajorg_rllib.streams import stream

COMPONENT_ARENA = "arena"


class PolicyGroup(NamedTuple):
    """The agents of one module."""

    agents: slice | list[int]  # their places in the arena's arrays; a slice needs no copy
    size: int  # how many they are
    like: Agent  # the first of them, whose spaces they all have
    bounds: NDArray[np.float64] | None  # of real actions


class BatchedEnvRunner(EnvRunner, Checkpointable):
    """Runs `num_envs_per_env_runner` arenas for an ArenaConfig.

    The policy mapping is asked once per agent, so it cannot depend on the episode.
    """

    def __init__(self, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        index = self.worker_index or 0
        # Beside remote runners, the local one only tells the spaces.
        is_idle = index == 0 and config.num_env_runners > 0
        arenas = 1 if is_idle else config.num_envs_per_env_runner
        self.arena = config.arena_maker()(arenas, stream(config.seed, "arena", index))
        begin_episodes(self.arena)
        self.rng = stream(config.seed, "actions", index)
        self.returns = np.zeros((self.arena.agents, arenas))  # of the episodes under way
        self.lengths = np.zeros(arenas, np.int64)
        self.groups = {
            module_id: _group(self.arena.roster, agents)
            for module_id, agents in config.agents_by_policy(self.arena.roster).items()
        }
        self.module = config.get_multi_rl_module_spec(spaces=self.get_spaces()).build()

    def sample(self, *, moments: Mapping[str, Moments] | None = None, **exploring: Any) -> Rollout:
        """One rollout. The modules that have `moments` see normalised observations."""
        arena, moments = self.arena, moments or {}
        steps = self.config.rollout_steps(arena)
        rollout = Rollout.empty(steps, arena)
        actors = {
            module_id: self.config.make_actor(
                self.module[module_id], self.rng, steps, group.size * arena.arenas, **exploring
            )
            for module_id, group in self.groups.items()
        }
        actions = empty_actions(arena)
        teams = [
            _ActingGroup(actors[module_id], group, moments.get(module_id), as_vectors(actions))
            for module_id, group in self.groups.items()
        ]
        for step, observations in enumerate(rollout.observations):
            observations[...] = arena.observations
            rollout.acted[step] = arena.present
            for team in teams:
                team.act(step, observations)
            arena.step(actions)
            rollout.next_observations[step] = arena.observations
            rollout.rewards[step] = arena.rewards
            rollout.stays[step] = arena.present
            rollout.terminated[step] = arena.terminated
            ended = np.logical_or(arena.terminated, arena.truncated, rollout.ended[step])
            if np.count_nonzero(ended):
                begin_episodes(arena, ended)

        for team in teams:
            team.record_actions(rollout)
        rollout.returns, rollout.lengths = finish_episodes(
            rollout.rewards, rollout.ended, self.returns, self.lengths
        )
        refuse_endless_episode(arena, self.lengths.max())
        rollout.columns = {
            module_id: {
                name: column.reshape(steps, -1, arena.arenas, *column.shape[2:])
                for name, column in actor.columns().items()
            }
            for module_id, actor in actors.items()
        }
        self.num_env_steps_sampled_lifetime += rollout.env_steps()
        return rollout

    def get_spaces(self) -> dict[str, Any]:
        spaces = {
            module_id: (group.like.observation_space, group.like.action_space)
            for module_id, group in self.groups.items()
        }
        first = next(iter(spaces.values()))
        return spaces | dict.fromkeys([INPUT_ENV_SPACES, INPUT_ENV_SINGLE_SPACES], first)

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
                "lengths": self.lengths.copy(),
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
            self.lengths[...] = own["lengths"]

    def get_ctor_args_and_kwargs(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), {"config": self.config, "worker_index": self.worker_index}


def _group(roster: list[Agent], agents: list[int]) -> PolicyGroup:
    adjacent = agents[-1] - agents[0] + 1 == len(agents)
    like = roster[agents[0]]
    bounds = bounds_of(like.action_space) if isinstance(like.action_space, Box) else None
    return PolicyGroup(
        slice(agents[0], agents[-1] + 1) if adjacent else agents, len(agents), like, bounds
    )


class _ActingGroup:
    """A module's agents during one rollout. What is the same at every step is looked up once."""

    def __init__(
        self, actor: Actor, group: PolicyGroup, moments: Moments | None, vectors: NDArray[Any]
    ) -> None:
        self.actor, self.moments, self.bounds = actor, moments, group.bounds
        self.features, numbers = group.like.features, group.like.action_size
        self.observation_index = group.agents, slice(None), slice(self.features)
        self.action_index = group.agents, slice(None), slice(numbers)
        self.action_shape = group.size, -1, numbers  # (agents, arenas, n)
        self.vectors = vectors  # the arena's actions
        self.stretched = np.empty((group.size * vectors.shape[1], numbers), np.float32)
        self.chosen: list[NDArray[Any]] = []  # in the network's units; an Actor reuses no array

    def act(self, step: int, observations: NDArray[np.float32]) -> None:
        """Choose the team's actions, given the observations of all agents."""
        seen = observations[self.observation_index].reshape(-1, self.features)
        seen = self.moments.normalise(seen) if self.moments else np.ascontiguousarray(seen)
        chosen = self.actor.act(step, seen)
        self.chosen.append(chosen)
        if self.bounds is not None:
            to_bounds_into(chosen, self.bounds, self.stretched)
            chosen = self.stretched
        self.vectors[self.action_index] = chosen.reshape(self.action_shape)

    def record_actions(self, rollout: Rollout) -> None:
        by_step = np.reshape(self.chosen, (len(self.chosen), *self.action_shape))
        rollout.actions[:, *self.action_index] = by_step
