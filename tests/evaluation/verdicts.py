"""Made-up cross-play and evaluations whose truth is known, as in analysis/calibration.py."""

from functools import partial

import numpy as np
import pandas as pd

from trajorg_analysis import compare
from trajorg_analysis.findings.changes import compare_changes
from trajorg_analysis.findings.cross_play import CrossPlay, judged


def noise(runs, rng):
    return rng.normal(0, 0.05, (runs, runs))


def unlike_skills(runs, rng):
    """Some runs are better than others in both their agents, whoever the partner is."""
    skill = rng.exponential(1, runs)
    return skill[:, None] + skill + noise(runs, rng)


def chance_clashes(runs, rng):
    """Two impatient agents fail together, but training has not kept them apart."""
    first, second = rng.random((2, runs)) < 0.4
    return noise(runs, rng) - np.outer(first, second)


def two_hands(runs, rng):
    hand = rng.random(runs) < 0.5
    return (hand[:, None] == hand) + noise(runs, rng)


def who_exits(runs, rng):
    """The more a run's first agent leaves to its partner, the more the partner does."""
    share = rng.random(runs)
    return noise(runs, rng) - (share[:, None] - share > 0.2)


def rare_left_hand(runs, rng):
    hand = rng.random(runs) < 0.15
    return (hand[:, None] == hand) + noise(runs, rng)


TRUE_LOSS = {
    noise: 0,
    unlike_skills: 0,
    chance_clashes: 0,
    two_hands: 0.5,
    rare_left_hand: 2 * 0.15 * 0.85,
    who_exits: 0.8**2 / 2,
}


def as_cross_play(matrix):
    first, second = np.indices(matrix.shape).reshape(2, -1)
    table = pd.DataFrame({"first": first, "second": second, "reward": matrix.ravel()})
    return CrossPlay("all", table.assign(scene_seed=0), list(range(len(matrix))), len(matrix))


def claims_conventions(make, runs, points, rng):
    played = [as_cross_play(make(runs, rng)) for _ in range(points)]
    return any(each.conventions for each in judged(played))


def evaluation(runs, effect, rng):
    """Runs differ far more from each other than from one test to the next."""
    own = rng.normal(0, 1, runs)
    run, level = np.indices((runs, 4)).reshape(2, -1)
    columns = {"trained_run": run.astype(str), "change": level.astype(str), "level": level}
    tests = own[run] + effect * level + 0.1 * rng.standard_t(3, (2, len(run)))
    table = pd.DataFrame(columns).assign(half=run % 2, coverage=tests[0], overlap=tests[1])
    table["exit_rate"] = rng.binomial(100, 0.98, len(run)) / 100  # coarse, and skewed
    return table[table["level"] > 0], table[table["level"] == 0].set_index("trained_run")


def claims_a_change(runs, effect, rng):
    tested, trained = evaluation(runs, effect, rng)
    measures = ["coverage", "overlap", "exit_rate"]
    return compare_changes(tested, trained.assign(trained_with=""), measures)["differs"].any()


def claims_a_difference(by, runs, effect, rng):
    return compare(evaluation(runs, effect, rng)[0], by)["differs"].any()


CASES = {
    "conventions": {
        f"{make.__name__.replace('_', ' ')}, {points} × {runs} runs": (
            loss > 0,
            partial(claims_conventions, make, runs, points),
        )
        for make, loss in TRUE_LOSS.items()
        for runs, points in ((5, 1), (8, 2))
    },
    "changes": {
        f"{name}, effect {effect}": (effect > 0, partial(claim, runs, effect))
        for name, claim, runs, effects in (
            ("3 runs against their trained values", claims_a_change, 3, (0, 1)),
            ("12 runs against their trained values", claims_a_change, 12, (0, 0.2)),
            ("between changes", partial(claims_a_difference, "change"), 12, (0, 0.2)),
            ("a trend over changes", partial(claims_a_difference, "level"), 12, (0, 0.2)),
            ("between runs", partial(claims_a_difference, "half"), 12, (0,)),
        )
        for effect in effects
    },
}
