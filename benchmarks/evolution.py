"""Can a small rule that sees only its last two views fly like the planner, if it is evolved to?

python benchmarks/evolution.py [SEEDS]

CMA-ES tunes the rule's 133 numbers on the flock's own measures, so no reward stands between. A seed
takes about four minutes. The tests are those of `trajorg run flock test.box=100`. It needs the
`peers` extra.
"""

import sys

import cma
import numba
import numpy as np
import pandas as pd

from trajorg_analysis.indices.flocking import compute_collective
from trajorg_analysis.inference.intervals import mean_interval
from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.moves import ACTIONS, FAST, LEFT, RIGHT, SLOW
from trajorg_rllib.systems.flock import FlockSettings
from trajorg_rllib.systems.flock_tests import best_scoring, play_tests

SETTINGS = FlockSettings(arena={"box": 100})
LARGE = FlockSettings(arena={"agents": 200, "box": 200}, test={"simulations": 4})
GENERATIONS, POPULATION, STARTS, STEPS = 240, 80, 2, 130
SENSORS = SETTINGS.arena.sensors

# What a dark sensor tells: the width of its patch, since a near disc makes a wide one.
PATTERN_OF_WIDTH = np.array([0, 0, 1, 2, 3, 4, 4, 5])
WAS_DARK, STAYS_DARK, PATTERNS = 6, 7, 8
# Thrust is even in the bearing and steering is odd, so the rule is its own mirror image.
BEARINGS = (np.arange(SENSORS) + 0.5) * 2 * np.pi / SENSORS
HARMONICS = np.arange(4)[:, None]
WAVES = np.array([np.cos(HARMONICS * BEARINGS), np.sin((HARMONICS + 1) * BEARINGS)]) / 10
WAVE_SHAPE = 2, 2, PATTERNS, len(HARMONICS)  # thrust and steering; alone and times the crowding
OFFSETS = np.array([0, 0, 0.1, 0.2, 0])  # see `score_moves`


def rules_of(genes):
    """For genes (rules, 133): weights (rules, PATTERNS, SENSORS, 2, 2) and offsets (rules, 5)."""
    amplitudes = genes[:, len(OFFSETS) :].reshape(-1, *WAVE_SHAPE)
    weights = np.einsum("rdcph,dhs->rpsdc", amplitudes, WAVES)
    return np.ascontiguousarray(weights), OFFSETS + 0.3 * genes[:, : len(OFFSETS)]


@numba.njit
def score_moves(views, weights, offsets):
    """(agents, arenas, ACTIONS) for views (agents, arenas, 2, SENSORS), with a rule per arena."""
    agents, arenas = views.shape[:2]
    scores, widths = np.zeros((agents, arenas, ACTIONS)), np.empty(SENSORS, np.int64)
    for arena in range(arenas):
        rule = arena % len(weights)  # one rule serves all
        bias, crowded_bias, least_thrust, least_steering, crowded_least = offsets[rule]
        for agent in range(agents):
            now, before = views[agent, arena, 0], views[agent, arena, 1]
            measure_patches(now, widths)
            crowding, thrust, steering = (now.sum() - 16) / 10, 0.0, 0.0
            for sensor in range(SENSORS):
                for pattern, dark in (
                    (PATTERN_OF_WIDTH[widths[sensor]], now[sensor]),
                    (WAS_DARK, before[sensor]),
                    (STAYS_DARK, now[sensor] * before[sensor]),
                ):
                    weight = weights[rule, pattern, sensor]
                    thrust += dark * (weight[0, 0] + crowding * weight[0, 1])
                    steering += dark * (weight[1, 0] + crowding * weight[1, 1])
            thrust += bias + crowding * crowded_bias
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


def scorer_of(genes):
    rules = rules_of(genes)
    return lambda arena: score_moves(
        arena.observations.reshape(arena.agents, arena.arenas, 2, SENSORS), *rules
    )


def shortfalls(genes, rng, touching_weight):
    """How far each rule's flock ends from the aim. All fly from one start."""
    arena, scorer = FlockArena(SETTINGS.arena, len(genes), rng), scorer_of(genes)
    arena.restart(np.ones(len(genes), bool))
    arena.set_scene({"positions": arena.positions[:, 0], "headings": arena.headings[:, 0]})
    touching = []
    for _ in range(STEPS):
        arena.step(scorer(arena).argmax(axis=-1))
        touching.append(arena.touching.mean(axis=0))
    end = compute_collective(arena.positions.swapaxes(0, 1), arena.headings.T, SETTINGS.test.link)
    disorder = np.maximum(0.987 - np.nan_to_num(end.order, nan=0.8), 0)
    too_close = np.maximum(np.mean(touching[STEPS // 2 :], axis=0) - 0.012, 0)
    too_close *= np.minimum(end.largest_cluster / 35, 1)  # or else scattering would cure it
    return -end.largest_cluster / arena.agents + 8 * disorder + touching_weight * too_close


def evolve(rng):
    amplitudes = np.zeros(WAVE_SHAPE)
    amplitudes[0, 0, :WAS_DARK, 1] = amplitudes[1, 0, :WAS_DARK, 0] = 0.5  # head for the dark
    options = {"popsize": POPULATION, "seed": rng.integers(1, 2**31), "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.append(0 * OFFSETS, amplitudes), 0.4, options)
    for generation in range(GENERATIONS):
        genes = search.ask()
        touching_weight = min(3 + generation / 15, 14)  # it must learn to gather first
        costs = [shortfalls(np.array(genes), rng, touching_weight) for _ in range(STARTS)]
        search.tell(genes, list(np.mean(costs, axis=0)))
    return search.mean


def one_seed(seed):
    scorer = scorer_of(evolve(np.random.default_rng(seed))[None])
    results, large = (play_tests(s, best_scoring(scorer, seed), seed)[0] for s in (SETTINGS, LARGE))
    return results | {"largest_cluster_of_200": large["largest_cluster"]}


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    results = pd.DataFrame(map(one_seed, range(seeds)))
    results.loc["mean"], results.loc["95%"] = mean_interval(results)
    print(results.round(3).to_string())
