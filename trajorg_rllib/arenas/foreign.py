"""Others' envs as batched arenas: a PettingZoo parallel env, or an RLlib MultiAgentEnv."""

import re
import weakref
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim, flatten
from numpy.typing import NDArray

from trajorg_analysis.data.region import Region
from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.agents import as_vectors
from trajorg_rllib.arenas.batched import ArenaMaker, BatchedArena, arena_maker, begin_episodes

# From an env to its agents' positions: a dict by agent, or an array (possible agents, 2 or 3).
FindPositions = Callable[[Any], Any]


class ForeignArena(BatchedArena):
    """Steps a list of envs one after another. All agents that are present act at every step.

    Parameters
    ----------
    make_env
        Gives a new env at each call.
    find_positions
        Tells where an env's agents are. Those of the Multi Particle Environments are known.
    episode_length
        Cuts an episode short after so many steps.
    closes
        Whether the envs are closed once this batch is no longer used.
    """

    region: Region | None = None
    test_batch = 32  # each env can hold a whole simulator

    def __init__(
        self,
        make_env: Callable[[], Any],
        arenas: int,
        rng: np.random.Generator,
        find_positions: FindPositions | None = None,
        region: Region | None = None,
        episode_length: int | None = None,
        closes: bool = True,
    ) -> None:
        self.envs = [make_env() for _ in range(arenas)]
        if closes:
            weakref.finalize(self, _close, self.envs)
        self.ids, self._observation_spaces, action_spaces = _agents_and_spaces(self.envs[0])
        super().__init__(
            arenas,
            rng,
            agents=[name_of(agent) for agent in self.ids],
            observation_space=[
                Box(-np.inf, np.inf, (flatdim(space),)) for space in self._observation_spaces
            ],
            action_space=action_spaces,
            region=region,
        )
        self.longest_episode = episode_length
        self._find_positions = find_positions or _known_positions(self.envs[0])
        self.has_positions = self._find_positions is not None
        # An env's state cannot be saved, but its episode can be played again from these.
        self._seeds = [0] * arenas
        self._histories: list[list[NDArray[Any]]] = [[] for _ in range(arenas)]

    def restart(self, which: NDArray[np.bool_]) -> None:
        for arena in np.flatnonzero(which).tolist():
            self._reset(arena, int(self.rng.integers(2**31)))

    def step(self, actions: NDArray[Any]) -> None:
        self.rewards[...] = 0
        for arena in np.flatnonzero(~(self.terminated | self.truncated)).tolist():
            self._step(arena, as_vectors(actions)[:, arena].copy())

    def get_state(self) -> dict[str, Any]:
        histories = [np.array(history) for history in self._histories]
        return {
            "seeds": list(self._seeds),
            "actions": histories,
            "rng": self.rng.bit_generator.state,
        }

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Replays each episode so far, which restores an env whose seed settles all its chance."""
        self.rng.bit_generator.state = state["rng"]
        for arena, (seed, history) in enumerate(zip(state["seeds"], state["actions"], strict=True)):
            self._reset(arena, seed)
            for actions in history:
                self._step(arena, actions)
                if self.terminated[arena] or self.truncated[arena]:  # it went another way
                    begin_episodes(self, np.arange(self.arenas) == arena)
                    break

    def _reset(self, arena: int, seed: int) -> None:
        self._seeds[arena], self._histories[arena] = seed, []
        observations, _ = self.envs[arena].reset(seed=seed)
        self.terminated[arena] = self.truncated[arena] = False
        self.present[:, arena] = [agent in observations for agent in self.ids]
        self._observe(arena, observations)

    def _step(self, arena: int, actions: NDArray[Any]) -> None:
        self._histories[arena].append(actions)
        chosen = {
            self.ids[number]: self._as_action(number, actions[number])
            for number in np.flatnonzero(self.present[:, arena]).tolist()
        }
        observations, rewards, terminated, truncated, _ = self.envs[arena].step(chosen)
        self.rewards[:, arena] = [rewards.get(agent, 0) for agent in self.ids]

        def among(flags: Mapping[Hashable, bool]) -> set[Hashable]:
            return {agent for agent in playing if flags.get(agent) or flags.get("__all__")}

        playing = {*chosen, *observations}
        finished = among(terminated)
        cut_short = among(truncated) - finished
        going_on = playing - finished - cut_short
        if waiting := going_on - set(observations):
            raise InputError(
                f"the env gave {waiting.pop()} no observation, although it has not left."
                " Agents must all act at every step, and cannot take turns"
            )
        out_of_time = len(self._histories[arena]) == self.longest_episode
        self.terminated[arena] = not going_on and not cut_short
        self.truncated[arena] = out_of_time if going_on else bool(cut_short)
        staying = going_on or cut_short
        self.present[:, arena] = [agent in staying for agent in self.ids]
        self._observe(arena, observations)

    def _as_action(self, number: int, numbers: NDArray[Any]) -> Any:
        agent = self.roster[number]
        if isinstance(agent.action_space, Discrete):
            return int(numbers[0])
        return numbers[: agent.action_size].astype(agent.action_space.dtype)

    def _observe(self, arena: int, observations: Mapping[Hashable, Any]) -> None:
        for number, (agent, space) in enumerate(
            zip(self.ids, self._observation_spaces, strict=True)
        ):
            if agent in observations:
                seen: Any = observations[agent]
                seen = np.ravel(seen) if isinstance(space, Box) else flatten(space, seen)
                self.observations[number, arena, : self.roster[number].features] = seen
        if self._find_positions:
            self._place(arena, self._find_positions(self.envs[arena]))

    def _place(self, arena: int, found: Any) -> None:
        by_agent = found if isinstance(found, Mapping) else dict(zip(self.ids, found, strict=False))
        for number, agent in enumerate(self.ids):
            if agent not in by_agent and not self.present[number, arena]:
                continue
            point: Any = by_agent.get(agent)
            if np.shape(point) == (3,) and self.region is None and self.positions.shape[2] == 2:
                self.positions = np.zeros((self.agents, self.arenas, 3))
            if np.shape(point) != self.positions.shape[2:]:
                raise InputError(
                    f"arena.positions should give {self.positions.shape[2]} coordinates for each"
                    f" agent, but gave {point!r} for {agent}"
                )
            self.positions[number, arena] = point


def name_of(agent: Hashable) -> str:
    """An env's id for an agent, as a name that columns and files can carry."""
    return re.sub(r"[^\w-]", "_", str(agent))


def maker_for(env: Any, settings: Mapping[str, Any] | None = None) -> ArenaMaker | None:
    """For one of our arenas, as a class or as an ArenaEnv. None for anyone else's env."""
    if isinstance(env, type):
        arena_type = getattr(env, "arena_type", env)
        return arena_maker(arena_type, settings) if issubclass(arena_type, BatchedArena) else None
    if isinstance(env, BatchedArena):
        raise InputError(f"give the class {type(env).__name__} and its settings, not a batch of it")
    return env.make_arena if hasattr(env, "arena_type") else None


def _close(envs: list[Any]) -> None:
    for env in envs:
        if hasattr(env, "close"):
            env.close()


def _agents_and_spaces(env: Any) -> tuple[list[Hashable], list[Any], list[Any]]:
    if hasattr(env, "agent_iter"):
        raise InputError("the env takes its agents in turn; give its `parallel_env` instead")
    ids = list(getattr(env, "possible_agents", None) or getattr(env, "agents", ()))
    if not ids:
        raise InputError(
            f"{type(env).__name__} should be a PettingZoo parallel env or an RLlib MultiAgentEnv,"
            " with its `possible_agents`"
        )
    if hasattr(env, "get_observation_space"):
        seen, chosen = env.get_observation_space, env.get_action_space
    else:
        seen, chosen = env.observation_space, env.action_space
    return ids, [seen(agent) for agent in ids], [chosen(agent) for agent in ids]


def _known_positions(env: Any) -> FindPositions | None:
    world = getattr(getattr(env, "unwrapped", None), "world", None)
    return _particle_positions if hasattr(world, "dim_p") else None


def _particle_positions(env: Any) -> dict[str, Any]:
    """For the Multi Particle Environments."""
    return {agent.name: agent.state.p_pos for agent in env.unwrapped.world.agents}
