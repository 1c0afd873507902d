"""Data sets in which a verdict is known to be true or false.

CASES maps a verdict and a case to whether the thing is there, and to a function of a random
generator that makes one data set and says whether trajorg claims it.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.metrics import adjusted_rand_score

from analysis.made_up import UNIT
from trajorg_analysis import Scene, compare, find_clusters, sample_from_arrays
from trajorg_analysis.findings.examine import examine
from trajorg_analysis.inference.dependence import find_dependence, rearrange
from trajorg_analysis.sources.opening import open_sources


def count_claims(claim, seeds):
    return sum(bool(claim(np.random.default_rng(seed))) for seed in seeds)


# Groups


def along(corners, size, rng):
    """Points spread evenly along a bent line."""
    corners = np.array(corners, float)
    ends = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    where = rng.uniform(0, ends[-1], size)
    line = np.column_stack([np.interp(where, ends, axis) for axis in corners.T])
    return line + rng.normal(0, 0.015, line.shape)


def arc(turn):
    angles = np.linspace(0, turn, 50)
    return np.column_stack([0.5 + 0.3 * np.cos(angles), 0.5 + 0.3 * np.sin(angles), angles / 40])


U_SHAPE = [(0.2, 0.8, 0.3), (0.2, 0.2, 0.3), (0.8, 0.2, 0.3), (0.8, 0.8, 0.3)]


def is_clear(make, rng):
    return find_clusters(make(rng)).clear


def blobs(sizes, rng, width=0.03):
    """Their centres are 0.35 or more apart."""
    corners = rng.permutation(np.indices((3, 3, 2)).reshape(3, -1).T)[: len(sizes)]
    truth = np.repeat(range(len(sizes)), sizes)
    return 0.15 + 0.35 * corners[truth] + rng.normal(0, width, (len(truth), 3)), truth


def stripes(rng):
    truth = np.arange(150) % 3
    return along([(0.1, 0.1, 0.2), (0.7, 0.6, 0.4)], 150, rng) + np.outer(truth, [0, 0.2, 0]), truth


def gap_in_one_of_six(rng):
    truth = np.arange(80) % 2
    return np.column_stack([rng.random((80, 5)), rng.normal(0.3 + 0.4 * truth, 0.03)]), truth


def is_recovered(make, rng):
    points, truth = make(rng)
    found = find_clusters(points)
    return found.clear and adjusted_rand_score(truth, found.labels) > 0.95


NO_GROUPS = {
    "an even box of 12": lambda rng: rng.random((12, 3)),
    "an even box of 100": lambda rng: rng.random((100, 3)),
    "an even box of 40 in six indices": lambda rng: rng.random((40, 6)),
    "a round cloud of 30": lambda rng: rng.normal(0.5, 0.1, (30, 3)),
    "a skewed cloud of 100": lambda rng: rng.lognormal(-2.5, 0.6, (100, 3)),
    "a line of 60": partial(along, [(0, 0, 0), (1, 1, 0.5)], 60),
    "a half ring of 100": partial(along, arc(np.pi), 100),
    "a U of 100": partial(along, U_SHAPE, 100),
}
GROUPS = {
    "three groups of 6": partial(blobs, [6] * 3),
    "four groups of 5": partial(blobs, [5] * 4),
    "six groups of 15": partial(blobs, [15] * 6),
    "groups of 100 and 10": partial(blobs, [100, 10]),
    "three parallel stripes of 50": stripes,
    "a gap in one of six indices": gap_in_one_of_six,
}


# Dependence


def walk(rng, shape, persistence=0.0, start=None, step=0.03):
    """(*shape, 2): a random walk in the unit square, whose walls reflect it."""
    kicks = rng.normal(0, step * np.sqrt(1 - persistence**2), (*shape, 2))
    steps = lfilter([1], [1, -persistence], kicks, axis=-2)
    start = rng.random((*shape[:-1], 1, 2)) if start is None else start
    return abs((start + steps.cumsum(axis=-2) + 1) % 2 - 1)


def is_dependent(make, samples, rng):
    pairs = [sample_from_arrays("", *make(rng), region=UNIT) for _ in range(samples)]
    return find_dependence([rearrange(pair) for pair in pairs]).dependent


def ragged_episodes(rng):
    members = walk(rng, (2, 8, 60), 0.8, start=0.5)
    for episode in range(8):
        members[:, episode, rng.integers(10, 60) :] = np.nan
    return members


def straight_lines(rng):
    velocities = rng.normal(0, 0.01, (2, 1, 2))
    return abs((rng.random((2, 1, 2)) + velocities * np.arange(60)[:, None] + 1) % 2 - 1)


def pulled(rng, pull, shape=(200,)):
    first, second = walk(rng, (2, *shape), 0.5, step=0.05)
    return first, second + pull * (first - second)


def follower(rng):
    path = walk(rng, (205,), 0.8)
    return path[5:], path[:-5] + rng.normal(0, 0.02, (200, 2))


INDEPENDENT = {
    "30 pairs of walkers": (lambda rng: walk(rng, (2, 200)), 30),
    "30 pairs released together": (lambda rng: walk(rng, (2, 200), start=rng.random(2)), 30),
    "30 pairs that keep their heading": (lambda rng: walk(rng, (2, 200), 0.95, 0.5, 0.02), 30),
    "60 pairs on short, straight paths": (straight_lines, 60),
    "one pair, 2,000 steps": (lambda rng: walk(rng, (2, 2000), 0.8), 1),
    "one slow pair, 200 steps": (lambda rng: walk(rng, (2, 200), 0.8, step=0.005), 1),
    "10 pairs, 8 episodes of unlike length": (ragged_episodes, 10),
    "5 groups of 6": (lambda rng: walk(rng, (6, 200), 0.8), 5),
}
DEPENDENT = {
    "30 pairs, a tenth closer than by chance": (partial(pulled, pull=0.1), 30),
    "30 pairs, half drawn and half repelled": (
        lambda rng: pulled(rng, rng.choice([-0.2, 0.2])),
        30,
    ),
    "one pair, 2,000 steps, a fifth closer": (partial(pulled, pull=0.2, shape=(2000,)), 1),
    "5 pairs, one following the other": (follower, 5),
    "10 pairs, 8 episodes, a tenth closer": (partial(pulled, pull=0.1, shape=(8, 60)), 10),
}


# Conditions


def differs(levels, effect, rng, cohort=None):
    """Three skewed indices that go together, of which the condition may move one."""
    units = np.arange(len(levels)) if cohort is None else cohort
    shared = rng.normal(size=(units.max() + 1, 1))[units]
    values = np.exp(0.3 * (shared + rng.normal(size=(len(levels), 3))))
    values[:, 0] *= np.exp(0.3 * np.sqrt(2) * effect * pd.factorize(pd.Series(levels))[0])
    table = pd.DataFrame(values, columns=["coverage", "overlap", "spreading"]).assign(by=levels)
    table = table if cohort is None else table.assign(cohort=cohort)
    return compare(table, "by")["differs"].any()


CONDITIONS = {
    "10 against 10": (["a", "b"] * 10, 0),
    "5 against 40": (["a"] * 5 + ["b"] * 40, 0),
    "four levels of 12": (list("abcd") * 12, 0),
    "a number at 5 values, 6 each": ([1, 2, 4, 8, 16] * 6, 0),
    "200 against 200": (["a", "b"] * 200, 0),
    "15 against 15, 1.5 deviations apart": (["a", "b"] * 15, 1.5),
    "a trend of half a deviation a step, 5 × 6": ([1, 2, 4, 8, 16] * 6, 0.5),
}


# Confounds, through the whole analysis


def unlike_recordings(steps, every, pull, rng):
    """Twenty pairs. Every other one is recorded differently, and may be drawn together."""
    samples = []
    for number in range(20):
        odd = number % 2
        members = pulled(rng, pull * odd, (steps if odd else 600,))
        sample = sample_from_arrays(str(number), *members, columns={"by": "ab"[odd]})
        kept = slice(None, None, every if odd else 1)
        samples.append(replace(sample, members=tuple(each.take(kept) for each in sample.members)))
    return Scene("room", UNIT, samples)


def finds_something(steps, every, pull, rng):
    analysis = examine(open_sources(unlike_recordings(steps, every, pull, rng)))
    return analysis.findings[0].clustering.clear or analysis.comparisons["differs"].any()


CASES = {
    "groups": {name: (False, partial(is_clear, make)) for name, make in NO_GROUPS.items()}
    | {name: (True, partial(is_recovered, make)) for name, make in GROUPS.items()},
    "dependence": {name: (False, partial(is_dependent, *c)) for name, c in INDEPENDENT.items()}
    | {name: (True, partial(is_dependent, *case)) for name, case in DEPENDENT.items()},
    "conditions": {name: (c[1] > 0, partial(differs, *c)) for name, c in CONDITIONS.items()}
    | {
        "12 cohorts of 5 that share members": (
            False,
            partial(differs, ["a", "b"] * 30, 0, cohort=np.arange(60) % 12),
        )
    },
    "confounds": {
        "half the pairs a sixth as long": (False, partial(finds_something, 100, 1, 0)),
        "half the pairs at every 20th frame": (False, partial(finds_something, 600, 20, 0)),
        "a sixth as long, and twice as close": (True, partial(finds_something, 100, 1, 0.5)),
    },
}
