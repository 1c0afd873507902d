"""The trained policies of all the agents of a run."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.agents import Agent, agent_names
from trajorg_rllib.arenas.foreign import name_of
from trajorg_rllib.policies.agent import AgentPolicy, describe_spaces
from trajorg_rllib.streams import stream


class Ties:
    """Chance for choosing among equals. Each episode has a stream, so it can be replayed alone."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._streams: dict[int, np.random.Generator] = {}

    def draw(self, agents: int, episodes: range) -> NDArray[np.float64]:
        """Uniform numbers (agents, episodes)."""
        for episode in episodes:
            if episode not in self._streams:
                self._streams[episode] = stream(self._seed, "ties", episode)
        return np.column_stack([self._streams[episode].random(agents) for episode in episodes])


class Policy(Mapping[str, AgentPolicy]):
    """A run's policies, by agent. Agents that share a network have the same AgentPolicy.

    Call it on an env's dict of observations for its dict of actions, or on an arena's
    observations (agents, arenas, features) for its actions. Index it by an agent's name or number.

    It serves more agents than it was trained with if they all share one network. Of a flock with
    N networks, agent i takes number i mod N.

    Parameters
    ----------
    by_agent
        Each agent's policy, under its name.
    seed
        Settles the choices among equally good actions.

    Examples
    --------
    >>> ours, theirs = (load_policy("out/quickstart", name) for name in names)  # doctest: +SKIP
    >>> strangers = Policy({"agent_0": ours[0], "agent_1": theirs[1]})  # doctest: +SKIP
    """

    def __init__(self, by_agent: Mapping[str, AgentPolicy], seed: int = 0) -> None:
        self._by_agent, self.seed = dict(by_agent), seed
        self._ties = Ties(seed)

    def __getitem__(self, agent: Hashable) -> AgentPolicy:
        if name_of(agent) in self._by_agent:
            return self._by_agent[name_of(agent)]
        if isinstance(agent, int | np.integer) and 0 <= agent < len(self):
            return list(self._by_agent.values())[agent]
        raise KeyError(f"{agent} is not among the policy's agents, {', '.join(self)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_agent)

    def __len__(self) -> int:
        return len(self._by_agent)

    def __call__(self, observations: Mapping[Any, ArrayLike] | ArrayLike) -> Any:
        if isinstance(observations, Mapping):
            return self._act_in_env(observations)
        array = np.asarray(observations, np.float32)
        features = max(member.features for member in self.values())
        if array.ndim != 3 or array.shape[2] != features:
            raise ValueError(
                f"observations should be (agents, arenas, {features}), not {array.shape}"
            )
        names = list(self) if len(array) == len(self) else agent_names(len(array))
        actions = Team(self.members(names), self._ties).act(array)
        return actions[..., 0] if actions.shape[2] == 1 else actions

    def _act_in_env(self, observations: Mapping[Any, ArrayLike]) -> dict[Any, Any]:
        members = self.members([name_of(agent) for agent in observations])
        draws = self._ties.draw(len(members), range(1))
        actions = {}
        for (agent, seen), member, draw in zip(observations.items(), members, draws, strict=True):
            row = np.asarray(seen, np.float32).reshape(1, -1)
            if row.size != member.features:
                raise ValueError(f"{agent} should see {member.features} numbers, not {row.size}")
            action = member.act(row, draw)[0]
            actions[agent] = action[0] if isinstance(member.action_space, Discrete) else action
        return actions

    def members(self, names: Sequence[str]) -> list[AgentPolicy]:
        """The policy that acts for each of those agents, who may be more than it knew."""
        own = list(self._by_agent.values())
        is_flock = all(member.breaks_ties for member in own) and list(self) == agent_names(len(own))
        is_shared = all(member is own[0] for member in own)
        members = []
        for number, name in enumerate(names):
            if name in self._by_agent:
                members.append(self._by_agent[name])
            elif is_flock or is_shared:
                members.append(own[number % len(own)])
            else:
                raise InputError(f"there is no policy for {name}, only for {', '.join(self)}")
        return members

    def members_for(self, roster: Sequence[Agent]) -> list[AgentPolicy]:
        """As `members`, once it is clear that each fits its agent's spaces."""
        members = self.members([agent.name for agent in roster])
        for agent, member in zip(roster, members, strict=True):
            needed = describe_spaces(agent.features, agent.action_space)
            if member.about.get("format") == 1 and agent.action_space.shape == (1,):
                needed |= {"low": [-1], "high": [1]}  # its mean lay there, whatever the bounds
            if needed != describe_spaces(member.features, member.action_space):
                raise InputError(
                    f"{agent.name} sees {agent.features} numbers and acts in {agent.action_space},"
                    f" but its policy was trained for {member.features} and {member.action_space}"
                )
        return members

    def __repr__(self) -> str:
        networks = len({id(member) for member in self.values()})
        return f"<Policy: agents={len(self)}, networks={networks}>"


class Team:
    """A policy for each row of an arena's arrays. Agents that share one act in a single pass."""

    def __init__(self, members: Sequence[AgentPolicy], ties: Ties) -> None:
        self._ties = ties if any(member.breaks_ties for member in members) else None
        self._agents_of: dict[AgentPolicy, list[int]] = {}
        for agent, member in enumerate(members):
            self._agents_of.setdefault(member, []).append(agent)
        vectors = [member.action_space.shape[0] for member in members if member.action_space.shape]
        self._action_size = max(vectors, default=1)
        self._action_type = np.float32 if vectors else np.int64

    def act(self, observations: NDArray[Any], first_episode: int = 0) -> NDArray[Any]:
        """Actions (agents, arenas, n) for observations (agents, arenas, features)."""
        agents, arenas, _ = observations.shape
        draws = np.zeros((agents, arenas))
        if self._ties:
            draws = self._ties.draw(agents, range(first_episode, first_episode + arenas))
        actions = np.zeros((agents, arenas, self._action_size), self._action_type)
        for member, own in self._agents_of.items():
            rows = observations[own, :, : member.features].reshape(-1, member.features)
            chosen = member.act(rows, draws[own].ravel())
            actions[own, :, : chosen.shape[1]] = chosen.reshape(len(own), arenas, -1)
        return actions
