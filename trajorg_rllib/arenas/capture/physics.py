"""The capture arena's rules, as kernels over a batch of arenas (Li et al., Notes 3 and 4)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel

Array = NDArray[Any]
NOBODY = -1

# A call into Numba takes longer with each argument, so related values travel as one record.
RULES = np.dtype(
    [
        *[(name, "f8") for name in ("stride", "max_turn", "capture_radius", "exit_radius")],
        *[(name, "f8") for name in ("exit_x", "exit_y", "capture_reward", "exit_penalty")],
        ("starts", "f8", (2, 2)),
        *[(name, "i8") for name in ("time_steps", "episode_length", "observed_targets")],
        *[(name, "?") for name in ("share_targets", "race", "play_on")],
    ],
    align=True,
)
# An episode's ties are settled by coins tossed at its start, so that a step needs no generator.
TARGET = np.dtype(
    [("x", "f8"), ("y", "f8"), ("captor", "i1"), ("tie_winner", "i1"), ("time_step", "i4")],
    align=True,
)
EPISODE = np.dtype(
    [("headings", "f8", 2), ("steps", "i4"), ("exited", "i1"), ("tie_winner", "i1")], align=True
)


def time_costs(episode_length: int, time_steps: int, k: float) -> NDArray[np.float64]:
    """The cost of one time-step in each control step (Eq. S9), finite for any k."""
    x = np.arange(1, episode_length + 1) / episode_length
    # Top and bottom are divided by e^k. For tiny k the bottom cancels, so its series is used.
    top = np.exp(k * (x - 1)) * -np.expm1(-k * x)
    bottom = -math.expm1(-k) / k - math.exp(-k) if k > 1e-5 else k / 2 - k * k / 3
    return top / bottom / (episode_length * time_steps)


@kernel(_nrt=False, forceinline=True)
def _nearer(first: float, second: float, radius: float, tie_winner: int) -> int:
    """Of two squared distances, whose is smaller, if it is strictly within `radius`."""
    if min(first, second) >= radius * radius:
        return NOBODY
    return tie_winner if first == second else int(second < first)


@kernel(_nrt=False, forceinline=True)
def _squared_distance(positions: Array, agent: int, arena: int, x: float, y: float) -> float:
    return (positions[agent, arena, 0] - x) ** 2 + (positions[agent, arena, 1] - y) ** 2


@kernel(_nrt=False, forceinline=True)
def _nearer_agent(
    positions: Array, present: Array, arena: int, x: float, y: float, radius: float, tie: int
) -> int:
    first = _squared_distance(positions, 0, arena, x, y) if present[0, arena] else math.inf
    second = _squared_distance(positions, 1, arena, x, y) if present[1, arena] else math.inf
    return _nearer(first, second, radius, tie)


@kernel
def step(
    all_rules: Array,
    costs: Array,
    actions: Array,
    kicks: Array,
    episodes: Array,
    targets: Array,
    positions: Array,
    headings: Array,
    rewards: Array,
    present: Array,
    terminated: Array,
    observations: Array,
) -> None:
    """One control step of every arena that has not ended. Shapes are those of BatchedArena.

    `kicks` (time-steps, agents, arenas) are random turns, and empty where there is no noise.
    """
    rules, distances = all_rules[0], np.empty(targets.shape[1])
    for arena in range(len(episodes)):
        rewards[0, arena] = rewards[1, arena] = 0
        if terminated[arena]:
            continue
        episode = episodes[arena]
        for tick in range(rules.time_steps):
            for agent in range(2):
                if present[agent, arena] or rules.share_targets:
                    rewards[agent, arena] -= costs[episode.steps]
                if not present[agent, arena]:
                    continue
                headings[agent, arena] += min(max(actions[agent, arena], -1), 1) * rules.max_turn
                if len(kicks):
                    headings[agent, arena] += kicks[tick, agent, arena]
                x = positions[agent, arena, 0] + rules.stride * math.cos(headings[agent, arena])
                y = positions[agent, arena, 1] + rules.stride * math.sin(headings[agent, arena])
                positions[agent, arena, 0] = min(max(x, 0), 1)
                positions[agent, arena, 1] = min(max(y, 0), 1)

            for n in range(targets.shape[1]):
                target = targets[arena, n]
                if target.captor != NOBODY:
                    continue
                radius, tie = rules.capture_radius, target.tie_winner
                captor = _nearer_agent(positions, present, arena, target.x, target.y, radius, tie)
                if captor != NOBODY:
                    target.captor = captor
                    target.time_step = episode.steps * rules.time_steps + tick + 1
                    rewards[captor, arena] += rules.capture_reward
                    if rules.share_targets:
                        rewards[1 - captor, arena] += rules.capture_reward

            x, y, radius = rules.exit_x, rules.exit_y, rules.exit_radius
            leaver = _nearer_agent(positions, present, arena, x, y, radius, episode.tie_winner)
            if leaver == NOBODY:
                continue
            is_first = episode.exited == NOBODY
            if is_first:
                episode.exited = leaver
            if rules.play_on:
                present[leaver, arena] = False
            if not (rules.play_on and is_first):
                terminated[arena] = True
                break

        episode.steps += 1
        terminated[arena] |= episode.steps == rules.episode_length
        for agent in range(2):
            stranded = episode.exited == NOBODY or (rules.race and episode.exited != agent)
            if terminated[arena] and stranded:
                rewards[agent, arena] -= rules.exit_penalty
        observe(all_rules, arena, episodes, targets, positions, headings, observations, distances)


@kernel
def restart(
    all_rules: Array,
    which: Array,
    drawn_episodes: Array,
    drawn_targets: Array,
    used: Array,
    episodes: Array,
    targets: Array,
    positions: Array,
    headings: Array,
    observations: Array,
) -> None:
    """Give each arena in `which` the next scene of those drawn; `used` (1,) counts them."""
    distances = np.empty(targets.shape[1])
    for arena in range(len(episodes)):
        if not which[arena]:
            continue
        episodes[arena] = drawn_episodes[used[0]]
        for n in range(targets.shape[1]):
            targets[arena, n] = drawn_targets[used[0], n]
        used[0] += 1
        for agent in range(2):
            headings[agent, arena] = episodes[arena].headings[agent]
            for axis in range(2):
                positions[agent, arena, axis] = all_rules[0].starts[agent, axis]
        observe(all_rules, arena, episodes, targets, positions, headings, observations, distances)


@kernel(_nrt=False, forceinline=True)
def _take_nearest(distances: Array) -> int:
    """The place of the least finite distance, which is then struck out; or -1 if there is none."""
    nearest, least = -1, math.inf
    for n in range(len(distances)):
        # Choices and not branches, which the processor would often guess wrongly.
        nearest = n if distances[n] < least else nearest
        least = min(least, distances[n])
    if nearest >= 0:
        distances[nearest] = math.inf
    return nearest


@kernel(_nrt=False)
def observe(
    all_rules: Array,
    arena: int,
    episodes: Array,
    targets: Array,
    positions: Array,
    headings: Array,
    observations: Array,
    distances: Array,
) -> None:
    """Exit, nearest targets and the other agent, all relative; position, heading, time left.

    `distances` (targets,) is room to work in.
    """
    rules = all_rules[0]
    for agent in range(2):
        x, y = positions[agent, arena, 0], positions[agent, arena, 1]
        observations[agent, arena, 0] = rules.exit_x - x
        observations[agent, arena, 1] = rules.exit_y - y
        for n in range(targets.shape[1]):
            target = targets[arena, n]
            distance = _squared_distance(positions, agent, arena, target.x, target.y)
            distances[n] = distance if target.captor == NOBODY else math.inf
        at = 2
        for _ in range(rules.observed_targets):
            n = _take_nearest(distances)
            observations[agent, arena, at] = targets[arena, n].x - x if n >= 0 else 0
            observations[agent, arena, at + 1] = targets[arena, n].y - y if n >= 0 else 0
            at += 2
        observations[agent, arena, at] = positions[1 - agent, arena, 0] - x
        observations[agent, arena, at + 1] = positions[1 - agent, arena, 1] - y
        observations[agent, arena, at + 2] = x
        observations[agent, arena, at + 3] = y
        # Measured from straight up, so that the jump at ±π lies opposite the default exit.
        turned = (headings[agent, arena] + math.pi / 2) % math.tau
        observations[agent, arena, at + 4] = turned - math.pi
        observations[agent, arena, at + 5] = 1 - episodes[arena].steps / rules.episode_length
