"""Play any policy in any env, and hand the tracks to the analysis."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.data.region import Region, inferred_box
from trajorg_analysis.data.samples import Scene
from trajorg_analysis.data.tables import sample_from_table
from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.agents import as_vectors, checked_action
from trajorg_rllib.arenas.batched import BatchedArena, empty_actions
from trajorg_rllib.arenas.foreign import FindPositions, ForeignArena, maker_for, name_of
from trajorg_rllib.policies.agent import AgentPolicy
from trajorg_rllib.policies.episodes import Player, play_episodes, player_of
from trajorg_rllib.policies.policy import Policy


def play(
    env: Any,
    policy: Any,
    episodes: int = 100,
    seed: int = 0,
    *,
    settings: Mapping[str, Any] | None = None,
    positions: FindPositions | None = None,
    region: Region | None = None,
) -> Scene:
    """Play some episodes, and give them as a Scene with one sample.

    With a run's policy, seed and settings, they are that run's test episodes.

    Parameters
    ----------
    env
        One of our envs, such as `CaptureEnv({"layout": "dual"})`; the class of a BatchedArena;
        or a PettingZoo parallel env or RLlib MultiAgentEnv.
    policy
        One from `load_policy`; an RLlib Algorithm or RLModule; or a function from the env's dict
        of observations to its dict of actions. Or a dict by agent, of policies, RLModules or
        functions from one observation to one action. Episodes are played side by side, so a
        function should keep no memory.
    episodes
        How many to play.
    seed
        Settles the scenes, which are then the same for every policy.
    settings
        For an arena's class: its settings, where they are not the defaults.
    positions
        For someone else's env: a function from it to its agents' positions, as a dict by agent.
    region
        Where the agents move, if the arena does not say. Without one it is taken from the tracks.

    Returns
    -------
    Scene
        Its sample has a member for each agent, and as `results` the mean rewards and metrics.

    Examples
    --------
    >>> from trajorg_rllib import CaptureEnv
    >>> circling = {"agent_0": lambda seen: 0.5, "agent_1": lambda seen: -0.5}
    >>> play(CaptureEnv(), circling, episodes=3).samples
    [<Sample 'CaptureArena': members=2, episodes=3>]
    """
    if not isinstance(episodes, int | np.integer) or episodes < 1:
        raise InputError(f"episodes should be a whole number from 1, but is {episodes!r}")
    if settings is not None and not isinstance(env, type):
        raise InputError("`settings` is for an arena's class; an env has its own")
    make_arena, batch = maker_for(env, settings), None
    if make_arena is None:  # there is only this one env, so the episodes take turns in it
        make_arena = partial(
            ForeignArena, lambda: env, find_positions=positions, region=region, closes=False
        )
        batch = 1
    elif positions is not None:
        raise InputError("`positions` is for others' envs; an arena has its own")
    arena = make_arena(1, np.random.default_rng(0))
    if not arena.has_positions:
        raise InputError("give `positions`, a function that tells where the env's agents are")

    player = _as_player(policy, arena, seed)
    played = play_episodes(make_arena, player, episodes, seed, batch=batch)
    assert played.trajectories is not None
    name = type(env if batch else arena).__name__
    sample = sample_from_table(name, played.trajectories, results=played.results())
    return Scene(name, region or arena.region or _region_around(played.trajectories), [sample])


def _as_player(policy: Any, arena: BatchedArena, seed: int) -> Player:
    ids = getattr(arena, "ids", None) or [agent.name for agent in arena.roster]
    if hasattr(policy, "policy") and hasattr(policy, "train"):  # one of our algorithms
        policy = policy.policy()
    elif hasattr(policy, "get_module"):
        policy = _policies_of_algorithm(policy, ids)
    elif hasattr(policy, "forward_inference"):  # an RLModule for all, or one of several by agent
        policy = dict(policy.items()) if hasattr(policy, "items") else dict.fromkeys(ids, policy)
    elif isinstance(policy, AgentPolicy):
        policy = dict.fromkeys(ids, policy)

    if isinstance(policy, Policy):
        return player_of(policy, seed)
    if isinstance(policy, Mapping):
        return _player_by_agent(policy, ids, seed)
    if not callable(policy):
        raise InputError(f"a policy should be callable, or a dict by agent, but is {policy!r}")
    return _player_by_function(policy, ids)


def _policies_of_algorithm(algorithm: Any, ids: Sequence[Any]) -> dict[Any, AgentPolicy]:
    from trajorg_rllib.policies.module import ModulePolicy

    config = algorithm.config
    if config._env_to_module_connector or config._module_to_env_connector:
        raise InputError("play cannot run an algorithm's connectors; give a function that does")
    modules = {agent: algorithm.get_module(config.policy_mapping_fn(agent, None)) for agent in ids}
    return {
        agent: ModulePolicy.around(module, stretch=config.normalize_actions)
        for agent, module in modules.items()
    }


def _player_by_agent(given: Mapping[Any, Any], ids: Sequence[Any], seed: int) -> Player:
    by_name = {name_of(agent): own for agent, own in given.items()}
    names = [name_of(agent) for agent in ids]
    if set(by_name) != set(names):
        raise InputError(
            f"the env's agents are {', '.join(names)}, but there are policies for"
            f" {', '.join(by_name) or 'none'}"
        )
    for name, own in by_name.items():
        if isinstance(own, Policy):
            by_name[name] = own[name]
        elif hasattr(own, "forward_inference"):
            from trajorg_rllib.policies.module import ModulePolicy

            by_name[name] = ModulePolicy.around(own)
    if all(isinstance(own, AgentPolicy) for own in by_name.values()):
        return player_of(Policy(by_name), seed)

    def each_alone(observations: dict[Any, Any]) -> dict[Any, Any]:
        return {agent: by_name[name_of(agent)](seen) for agent, seen in observations.items()}

    return _player_by_function(each_alone, ids)


def _player_by_function(function: Callable[[dict[Any, Any]], Any], ids: Sequence[Any]) -> Player:
    def player(arena: BatchedArena, first: int, running: NDArray[np.bool_]) -> NDArray[Any]:
        actions, roster = empty_actions(arena), arena.roster
        for episode in np.flatnonzero(running):
            seen = arena.observations[:, episode].copy()
            present = np.flatnonzero(arena.present[:, episode]).tolist()
            chosen = function({ids[n]: seen[n, : roster[n].features] for n in present})
            for n in present:
                if not isinstance(chosen, Mapping) or ids[n] not in chosen:
                    raise InputError(f"the policy should give a dict with an action for {ids[n]}")
                action = checked_action(roster[n], chosen[ids[n]])
                as_vectors(actions)[n, episode, : len(action)] = action
        return actions

    return player


def _region_around(trajectories: pd.DataFrame) -> Region:
    points = trajectories.filter(["x", "y", "z"]).to_numpy()
    return inferred_box(points.min(axis=0), points.max(axis=0))
