"""The plateau rule, shuffled partners, strategy names and the phase diagram."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.made_up import UNIT, learning_curve
from trajorg_analysis import AnalysisSettings, Scene, reason_to_drop, sample_from_arrays
from trajorg_analysis.intervals import mean_interval, share_interval
from trajorg_analysis.measuring import measure
from trajorg_analysis.phases import cluster_shares
from trajorg_analysis.sources import source_from_scene
from trajorg_analysis.strategies import name_strategy

TIME = np.linspace(0, 1, 50_000)


def test_settled_runs_are_kept_even_when_each_episode_is_a_coin_toss():
    for rng in map(np.random.default_rng, range(20)):
        wins = rng.integers(0, 2, 50_000)
        assert reason_to_drop(learning_curve(rng, 50_000), 1.0) is None
        assert reason_to_drop(-9.0 * np.column_stack([wins, 1 - wins]), 1.0) is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (TIME, "drifts"),
        (0.3 * np.cos(2 * np.pi * TIME / 0.15), "swings"),
        (-9.0 * (TIME > 0.997), "no plateau"),
        (np.where(TIME > 0.5, np.nan, 0), "not a number"),
    ],
    ids=["ramp", "oscillation", "late collapse", "NaN"],
)
def test_a_run_is_dropped_if_either_agent_has_no_plateau(change, cause):
    for agent in (0, 1):
        rewards = learning_curve(np.random.default_rng(0), 50_000)
        rewards[:, agent] += change
        assert cause in reason_to_drop(rewards, 1.0)


def test_a_flat_run_that_never_exits_is_dropped_and_a_short_one_is_not_judged():
    assert "exits in only 0%" in reason_to_drop(np.full(50_000, -10.0), 0.0)
    assert reason_to_drop(TIME[::11] * 9, 0.0) is None


@pytest.mark.parametrize("episodes", [1, 6], ids=["between pairs", "between episodes"])
@pytest.mark.parametrize("follows", [True, False])
def test_shuffling_tells_followers_from_strangers_of_any_length(episodes, follows):
    rng = np.random.default_rng(0)
    samples = []
    for number in range(60):
        first, second = 0.5 + rng.normal(0, 0.03, (2, episodes, 120, 2)).cumsum(axis=2)
        for episode in range(episodes):
            first[episode, rng.integers(5, 120) :] = np.nan
        samples.append(sample_from_arrays(str(number), first, first + 0.01 if follows else second))
    measured, _ = measure(source_from_scene(Scene("", UNIT, samples)), AnalysisSettings(), False)
    table = pd.DataFrame([sample.partners for sample in measured])
    for index in ("overlap", "spreading"):
        mean, half_width = mean_interval(table[f"{index}_real"] - table[f"{index}_shuffled"])
        assert np.isfinite(mean)
        assert (abs(mean) > half_width) == follows


@pytest.mark.parametrize(
    ("means", "name"),
    [
        ((0.29, 0.08, 0.44, 0.16), "Territorial Division"),
        ((0.23, 0.24, 0.29, 0.63), "Task Division"),
        ((0.23, 0.68, 0.13, 0.51), "Following"),
        ((0.18, 0.82, 0.06, 0.00), "Race"),
        ((0.60, 0.90, 0.50, 0.10), None),
        ((0.25, 0.45, 0.20, 0.30), None),
    ],
)
def test_strategy_names(means, name):
    keys = ["coverage", "overlap", "spreading", "capture_asymmetry"]
    assert name_strategy(dict(zip(keys, means, strict=True))) == name


def test_intervals_agree_with_scipy():
    for hits, trials in [(0, 3), (3, 3), (7, 20)]:
        expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
        assert share_interval(hits, trials) == pytest.approx(expected)
    mean, half_width = mean_interval([1, 2, 6])
    assert (mean - half_width, mean + half_width) == pytest.approx(
        stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    )


def test_shares_are_per_level_and_a_continuous_setting_is_binned():
    shares = cluster_shares(pd.Series(["a", "a", "a", "b", None]), pd.Series([1, 1, 2, 2, 1]))
    assert shares["share"].tolist() == pytest.approx([2 / 3, 1 / 3, 0, 1])
    strength = pd.Series(np.geomspace(0.01, 10, 80))
    binned = cluster_shares(strength, 1 + (strength > strength.median()))
    assert binned.query("cluster == 2")["share"].tolist() == [0] * 4 + [1] * 4
    assert cluster_shares(pd.Series(list("abcd")), pd.Series([1, 1, 2, 2])) is None
