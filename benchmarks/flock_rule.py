"""A flight rule of 113 numbers, its genes, for agents that see only their sensors.

An agent adds up two drives, thrust and steering, from the dark patches in its last two views and
from fading traces of its own recent moves. It takes the move that the stronger drive asks for, or
flies straight if both are weak.
"""

import numba
import numpy as np

from trajorg_rllib.arenas.flock.moves import ACTIONS, FAST, LEFT, RIGHT, SLOW

SENSORS = 40
THRUST, STEERING = 0, 1

# What a dark sensor tells: the width of its patch, since a near disc makes a wide one.
PATTERN_OF_WIDTH = np.array([0, 0, 1, 2, 3, 4, 4, 5])
WAS_DARK, STAYS_DARK, PATTERNS = 6, 7, 8
# Thrust is even in the bearing and steering is odd, so the rule is its own mirror image.
BEARINGS = (np.arange(SENSORS) + 0.5) * 2 * np.pi / SENSORS
HARMONICS = np.arange(3)[:, None]
WAVES = np.array([np.cos(HARMONICS * BEARINGS), np.sin((HARMONICS + 1) * BEARINGS)]) / 10

# An agent's traces: of its turns at three rates of fading, its change of speed, and its drives.
FADING = np.array([0, 0.7, 0.93, 0, 0.7, 0.7])
DRIVE_OF_TRACE = np.array([STEERING, STEERING, STEERING, THRUST, THRUST, STEERING])
TRACE_SCALES = np.array([0.3, 0.3, 0.3, 0.3, 0.18, 0.18])[:, None]

# Most weights have two genes: one counts alone, and one times the crowding of the view.
USUAL_OFFSETS = np.array([0, 0, 0.1, 0.2, 0])  # named in `score_moves`
WAVE_SHAPE = 2, 2, PATTERNS, len(HARMONICS)  # the first is the drive


def first_genes():
    """A rule that only heads for the dark."""
    waves = np.zeros(WAVE_SHAPE)
    waves[THRUST, 0, :WAS_DARK, 1] = waves[STEERING, 0, :WAS_DARK, 0] = 0.5
    return np.append(np.zeros(len(USUAL_OFFSETS) + 2 * len(FADING)), waves)


class Rule:
    """Scores each agent's moves in a FlockArena, for genes (arenas, 113), or (1, 113) for all."""

    def __init__(self, genes):
        offsets, traces, waves = np.split(
            genes, np.cumsum([len(USUAL_OFFSETS), 2 * len(FADING)]), 1
        )
        self.offsets = USUAL_OFFSETS + 0.3 * offsets
        self.trace_weights = TRACE_SCALES * traces.reshape(-1, len(FADING), 2)
        by_sensor = np.einsum("rdcph,dhs->rpsdc", waves.reshape(-1, *WAVE_SHAPE), WAVES)
        self.view_weights = np.ascontiguousarray(by_sensor)

    def __call__(self, arena):
        shape = arena.agents, arena.arenas
        if arena.steps[0] == 0:
            self.traces, self.drives = np.zeros((*shape, len(FADING))), np.zeros((*shape, 2))
        else:
            remember(self.traces, arena.actions, self.drives)
        views = arena.observations.reshape(*shape, 2, SENSORS)
        weights = self.view_weights, self.trace_weights, self.offsets
        return score_moves(views, self.traces, *weights, self.drives)


@numba.njit
def remember(traces, actions, drives):
    """Fade the traces (agents, arenas, 6), and add each agent's own last move and drives."""
    for agent, arena in np.ndindex(actions.shape):
        action, (thrust, steering) = actions[agent, arena], drives[agent, arena]
        turn = float((action == LEFT) - (action == RIGHT))
        speeding = float((action == FAST) - (action == SLOW))
        for trace, new in enumerate((turn, turn, turn, speeding, thrust, steering)):
            traces[agent, arena, trace] = FADING[trace] * traces[agent, arena, trace] + new


@numba.njit
def score_moves(views, traces, view_weights, trace_weights, offsets, drives):
    """(agents, arenas, ACTIONS) for views (agents, arenas, 2, SENSORS).

    `drives` (agents, arenas, 2) gets the thrust and steering that the views alone ask for.
    """
    agents, arenas = views.shape[:2]
    scores, widths = np.zeros((agents, arenas, ACTIONS)), np.empty(SENSORS, np.int64)
    for arena in range(arenas):
        rule = arena % len(offsets)
        bias, crowded_bias, least_thrust, least_steering, crowded_least = offsets[rule]
        for agent in range(agents):
            now, before = views[agent, arena, 0], views[agent, arena, 1]
            measure_patches(now, widths)
            crowding = (now.sum() - 16) / 10
            thrust, steering = bias + crowding * crowded_bias, 0.0
            for sensor in range(SENSORS):
                for pattern, dark in (
                    (PATTERN_OF_WIDTH[widths[sensor]], now[sensor]),
                    (WAS_DARK, before[sensor]),
                    (STAYS_DARK, now[sensor] * before[sensor]),
                ):
                    weight = view_weights[rule, pattern, sensor]
                    thrust += dark * (weight[THRUST, 0] + crowding * weight[THRUST, 1])
                    steering += dark * (weight[STEERING, 0] + crowding * weight[STEERING, 1])
            drives[agent, arena, THRUST], drives[agent, arena, STEERING] = thrust, steering

            for trace, drive in enumerate(DRIVE_OF_TRACE):
                alone, crowded = trace_weights[rule, trace]
                push = (alone + crowding * crowded) * traces[agent, arena, trace]
                thrust += push if drive == THRUST else 0
                steering += push if drive == STEERING else 0
            least_steering_here = least_steering + crowding * crowded_least
            scores[agent, arena, FAST] = thrust - least_thrust
            scores[agent, arena, SLOW] = -thrust - least_thrust
            scores[agent, arena, LEFT] = steering - least_steering_here
            scores[agent, arena, RIGHT] = -steering - least_steering_here
    return scores


@numba.njit(inline="always")
def measure_patches(view, widths):
    """Fill `widths` with that of each sensor's dark patch, up to the widest that is told apart."""
    widest, run = len(PATTERN_OF_WIDTH) - 1, 0
    for sensor in range(-widest, SENSORS):
        run = (run + 1) * int(view[sensor])
        widths[sensor] = run
    run = 0
    for sensor in range(widest, -SENSORS - 1, -1):
        run = (run + 1) * int(view[sensor])
        if sensor < 0:
            widths[sensor] = min(max(widths[sensor] + run - 1, 0), widest)
