"""Can a network that sees only its last two views fly like the planner, by imitating it?

python benchmarks/imitation.py [SEEDS]

A seed takes about a minute. The tests are those of `trajorg run flock test.box=100`.
"""

import sys

import numpy as np
import pandas as pd
import torch

from trajorg_analysis.inference.intervals import mean_interval
from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.baselines import plan
from trajorg_rllib.arenas.flock.moves import ACTIONS, MIRRORED
from trajorg_rllib.systems.flock import FlockSettings
from trajorg_rllib.systems.flock_tests import best_scoring, play_tests

SETTINGS = FlockSettings(arena={"box": 100})
SIMULATIONS, STEPS = 30, 100  # that the planner flies, which gives 150,000 examples
SOFTNESS = 3.0  # a move with this many fewer futures is taught to be e times less likely
EPOCHS, MINIBATCH = 10, 500


def watch_planner(rng):
    """The agents' states (examples, inputs), and each move's futures (examples, ACTIONS)."""
    arena = FlockArena(SETTINGS.arena, SIMULATIONS, rng)
    arena.restart(np.ones(SIMULATIONS, bool))
    states, futures = [], []
    for _ in range(STEPS):
        states.append(arena.observations.copy())
        futures.append(plan(arena, SETTINGS.test.planner_depth))
        tie_breaks = rng.random(futures[-1].shape)  # the futures are whole numbers
        arena.step((futures[-1] + tie_breaks).argmax(axis=-1))
    return (torch.tensor(np.array(each)).flatten(0, 2) for each in (states, futures))


def symmetric_scores(network, states):
    """The mean over a state and its mirror image, as in the flock's Q-network."""
    images = states.unflatten(-1, (-1, SETTINGS.arena.sensors)).flip(-1).flatten(-2)
    return (network(states) + network(images)[..., list(MIRRORED)]) / 2


def imitate(states, futures):
    layers = [
        torch.nn.Linear(*sizes) for sizes in [(states.shape[1], 128), (128, 64), (64, ACTIONS)]
    ]
    for layer in layers:
        torch.nn.init.kaiming_normal_(layer.weight)
        torch.nn.init.zeros_(layer.bias)
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    adam = torch.optim.Adam(network.parameters())
    steps = EPOCHS * len(states) // MINIBATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, 2e-3, steps, pct_start=0.05)
    chances = torch.softmax(futures / SOFTNESS, dim=1)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(states)).split(MINIBATCH):
            scores = symmetric_scores(network, states[rows])
            adam.zero_grad()
            torch.nn.functional.cross_entropy(scores, chances[rows]).backward()
            adam.step()
            schedule.step()
    return network


def one_seed(seed):
    torch.manual_seed(seed)
    network = imitate(*watch_planner(np.random.default_rng(seed)))

    def scorer(arena):
        return symmetric_scores(network, torch.tensor(arena.observations)).numpy(force=True)

    return play_tests(SETTINGS, best_scoring(scorer, seed), seed)[0]


if __name__ == "__main__":
    torch.set_num_threads(1)
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    results = pd.DataFrame(map(one_seed, range(seeds)))
    results.loc["mean"], results.loc["95%"] = mean_interval(results)
    print(results.round(3).to_string())
