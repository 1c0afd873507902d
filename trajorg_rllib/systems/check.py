"""Find out, before Ray starts, whether a run on an arena can be made."""

import os
from itertools import pairwise
from typing import TYPE_CHECKING

from gymnasium.spaces import Discrete

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.analysis import PAPER_INDICES
from trajorg_analysis.studies import record_format
from trajorg_rllib.algorithms.sharing import agents_by_policy, turn_order
from trajorg_rllib.arenas.agents import column_labels
from trajorg_rllib.arenas.batched import BatchedArena, begin_episodes
from trajorg_rllib.arenas.check import arena_bytes, check_arena
from trajorg_rllib.arenas.foreign import ForeignArena
from trajorg_rllib.policies.episodes import MAX_POINTS

if TYPE_CHECKING:
    from trajorg_rllib.systems.arena_job import ArenaJob

MAX_BYTES = 4 * 10**9  # of one run's arrays
MAX_FOREIGN_ENVS = 1024
RUNNERS_PER_CORE = 2  # each is a process of over half a gigabyte, and more would gain nothing
TAKEN_NAMES = {
    *PAPER_INDICES,
    "reward",
    "env_steps",
    "train_seconds",
    "run",
    "seed",
    "index",
    "cluster",
}
TAKEN_TABLES = {
    record_format.TRAJECTORIES,
    record_format.TRAINING_REWARDS,
    record_format.EMERGENCE,
    record_format.CURVES,
}


def check_job(job: ArenaJob, local: bool) -> None:
    """Raises an InputError on the first fault."""
    settings = job.settings
    runners, cores = settings.ppo.env_runners, os.cpu_count() or 1
    if local and runners > RUNNERS_PER_CORE * cores:
        raise InputError(
            f"ppo.env_runners: {runners} processes do not fit this machine's {cores} cores;"
            f" give at most {RUNNERS_PER_CORE * cores}"
        )
    steps = check_arena(job.make_arena) if job.runs_users_code() else 0
    arena = job.one_arena
    if steps:
        _check_names(arena)
    _check_policies(job, arena)
    _check_memory(job, arena)
    points = settings.test.episodes * arena.agents * (arena.longest_episode or steps)
    if points > MAX_POINTS:
        raise InputError(
            f"test.episodes: they would record {points:,} points, over the limit of {MAX_POINTS:,}"
        )
    job.starting_policy()


def _check_names(arena: BatchedArena) -> None:
    begin_episodes(arena)
    labels = column_labels([agent.name for agent in arena.roster])
    taken = TAKEN_NAMES | {f"reward_{label}" for label in labels}
    for name in arena.metrics():
        if not isinstance(name, str) or not name or name in taken:
            raise InputError(
                f"{type(arena).__name__} cannot call a metric {name!r}: give it a name of its own"
            )
    for name in arena.tables():
        if not str(name).isidentifier() or name in TAKEN_TABLES:
            raise InputError(
                f"{type(arena).__name__} cannot call a table {name!r}: give it a name of its own,"
                " of letters, digits and _"
            )


def _check_policies(job: ArenaJob, arena: BatchedArena) -> None:
    if job.section == "dqn":
        for agent in arena.roster:
            if not isinstance(agent.action_space, Discrete):
                raise InputError(
                    f"algorithm: dqn needs discrete actions, but {agent.name} has a Box"
                )
        return
    has_real_actions = not all(isinstance(agent.action_space, Discrete) for agent in arena.roster)
    if job.settings.ppo.initial_log_std and not has_real_actions:
        raise InputError(
            "ppo.initial_log_std: it is for real actions, but all agents' are discrete"
        )
    each, key = job.policy_of_each(), "ppo.policies"
    try:
        policies = list(agents_by_policy(arena.roster, each))
        key = "ppo.turns"
        turn_order(job.settings.ppo.turns, policies, arena.take_turns)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _check_memory(job: ArenaJob, arena: BatchedArena) -> None:
    """From the largest arrays. The parts are named by the settings that they grow with."""
    training, section = job.settings.training, job.section
    if isinstance(arena, ForeignArena) and training.arenas > MAX_FOREIGN_ENVS:
        raise InputError(f"{section}.arenas: should be at most {MAX_FOREIGN_ENVS} for an env")
    features = arena.observations.shape[2]
    if section == "ppo":
        steps, epochs, minibatch = training.buffer, training.epochs, training.minibatch
        rollout, length = "ppo.buffer and ppo.epochs", "ppo.episodes"
    else:
        steps, epochs, minibatch = training.steps * training.arenas, 1, 0
        rollout, length = "dqn.steps and dqn.arenas", "dqn.simulations"
    widths = features, *training.hidden
    weights = sum(inputs * outputs for inputs, outputs in pairwise(widths))
    networks = len(set(job.policy_of_each().values()))
    tested = min(job.settings.test.episodes, arena.test_batch or job.settings.test.episodes)
    parts = {
        f"{section}.arenas": arena_bytes(job.make_arena, training.arenas),
        "test.episodes": arena_bytes(job.make_arena, tested),
        # Three copies of each observation, the other columns, and each epoch's order.
        rollout: steps * arena.agents * (12 * features + 100 + 16 * epochs),
        # Actor and critic, each with Adam's two moments, and a copy of all for a checkpoint.
        f"{section}.hidden": networks * weights * 4 * 12,
        "ppo.minibatch": minibatch * max(widths) * 4 * (len(widths) + 3),
        length: job.planned_episodes * arena.agents * 4 * 3,
    }
    if (total := sum(parts.values())) > MAX_BYTES:
        raise InputError(
            f"a run would need {total / 1e9:.1f} GB, over the limit of {MAX_BYTES / 1e9:.0f} GB."
            f" Most of it grows with {max(parts, key=parts.__getitem__)}"
        )
