"""Evolve a rule that sees only its sensors, until its flock flies like the planner's.

python benchmarks/evolution.py [SEEDS]

CMA-ES tunes the genes of flock_rule.py on the flock's own measures, so no reward stands between.
A seed takes about 17 minutes of one core. The tests are those of `trajorg run flock`, from starts
that the evolution has not seen. It needs the `peers` extra.
"""

import sys
from multiprocessing import Pool

import cma
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from flock_rule import Rule, first_genes
from trajorg_analysis.indices.flocking import compute_collective
from trajorg_analysis.inference.intervals import mean_interval
from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.systems.flock import FlockSettings
from trajorg_rllib.systems.flock_tests import best_scoring, play_tests

POPULATION = 40
# Only some searches find a good way to fly, and that shows early. So several have a short trial.
SEARCHES, TRIAL_GENERATIONS, GENERATIONS = 6, 50, 150
# Flights, as agents and steps. On short ones alone, it finds flocks that slowly drift apart.
SHORT, LONG, LARGE = (50, 150), (50, 500), (200, 200)
# Agents, steps and simulations. The evolution meets only the first two sizes.
TESTS = [(50, 250, 20), (200, 250, 10), (25, 250, 10), (400, 250, 4), (50, 1000, 10)]


def flock_of(agents, steps, simulations=1):
    """Every size starts with one agent to 200 square radii."""
    arena = {"agents": agents, "box": (200 * agents) ** 0.5, "episode_length": steps}
    return FlockSettings(arena=arena, test={"simulations": simulations})


def shortfalls(genes, agents, steps, touching_weight, rng):
    """How far the flock of each row of genes ends from the aim. All fly from one start."""
    settings, rule = flock_of(agents, steps), Rule(genes)
    arena = FlockArena(settings.arena, len(genes), rng)
    arena.restart(np.ones(len(genes), bool))
    arena.set_scene({"positions": arena.positions[:, 0], "headings": arena.headings[:, 0]})
    touching = []
    for _ in range(steps):
        arena.step(rule(arena).argmax(axis=-1))
        touching.append(arena.touching.mean(axis=0))
    end = compute_collective(arena.positions.swapaxes(0, 1), arena.headings.T, settings.test.link)
    together = end.largest_cluster / agents
    disorder = np.maximum(0.987 - np.nan_to_num(end.order, nan=0.8), 0)
    too_close = np.maximum(np.mean(touching[steps // 2 :], axis=0) - 0.01, 0)
    too_close *= np.minimum(together / 0.7, 1)  # or else scattering would cure it
    return -together + 8 * disorder + touching_weight * too_close


def advance(search, flights, touching_weight, rng):
    """One generation."""
    genes = np.array(search.ask())
    costs = sum(shortfalls(genes, *flight, touching_weight, rng) for flight in flights)
    search.tell(list(genes), list(costs))


def best_of_trials(rng):
    searches = []
    for _ in range(SEARCHES):
        options = {"popsize": POPULATION, "seed": rng.integers(1, 2**31), "verbose": -9}
        searches.append(cma.CMAEvolutionStrategy(first_genes(), 0.4, options))
        for generation in range(TRIAL_GENERATIONS):
            # Touching counts for little at first, since it must learn to gather.
            advance(searches[-1], [SHORT, SHORT], 3 + generation / 15, rng)
    genes = np.array([search.mean for search in searches])
    costs = sum(shortfalls(genes, 50, 250, 14, rng) for _ in range(12))
    return searches[np.argmin(costs)]


def evolve(rng):
    """The genes, as a running mean over the last ten or so generations."""
    search = best_of_trials(rng)
    genes = search.mean
    for generation in range(GENERATIONS):
        flights = [LONG, LARGE] if generation % 2 else [LONG]
        advance(search, flights, min(6 + generation / 10, 16), rng)
        genes = 0.9 * genes + 0.1 * search.mean
    return genes


def one_seed(seed):
    with threadpool_limits(1):
        rule = Rule(evolve(np.random.default_rng(seed))[None])
    rows = []
    for agents, steps, simulations in TESTS:
        settings = flock_of(agents, steps, simulations)
        results, _ = play_tests(settings, best_scoring(rule, seed), seed)
        rows.append({"agents": agents, "steps": steps, "seed": seed} | results)
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False), file=sys.stderr)
    return table


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    with Pool() as pool:
        results = pd.concat(pool.map(one_seed, range(seeds), chunksize=1))
    for (agents, steps), rows in results.groupby(["agents", "steps"], sort=False):
        table = rows.set_index("seed").drop(columns=["agents", "steps"])
        table.loc["mean"], table.loc["95%"] = mean_interval(table)
        print(f"\n{agents} agents, {steps} steps\n{table.round(3).to_string()}")
