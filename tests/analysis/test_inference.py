"""The plateau rule, conditions, confounds, dependence and the phase diagram."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis.calibration import pulled, unlike_recordings, walk
from analysis.made_up import UNIT, learning_curve
from trajorg_analysis import (
    InputError,
    Scene,
    compare,
    find_clusters,
    measure,
    reason_to_drop,
    sample_from_arrays,
)
from trajorg_analysis.findings.examine import examine
from trajorg_analysis.inference.intervals import (
    holm,
    mean_interval,
    median_difference_interval,
    share_interval,
)
from trajorg_analysis.inference.phases import cluster_shares
from trajorg_analysis.sources.opening import open_sources

TIME = np.linspace(0, 1, 50_000)


def examined(scene, **settings):
    return examine(open_sources(scene, settings))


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


def test_a_flat_run_that_never_exits_is_dropped_and_a_short_one_is_not_called_converged():
    def run(episodes):
        fields = {"training_rewards": np.full((episodes, 2), -10.0), "results": {"exit_rate": 0}}
        return sample_from_arrays("run", [(0, 0)], [(1, 1)], **fields)

    table = measure(Scene("study", UNIT, [run(50_000), run(4000)], system="own"))
    assert table["converged"].tolist() == [False, None]
    assert "exits in only 0%" in table["dropped"][0] and pd.isna(table["dropped"][1])


def test_a_comparison_by_hand():
    table = pd.DataFrame({"speed": [1.0, 2, 3, 5, 4, 6, 7, 8], "drug": ["control"] * 4 + ["A"] * 4})
    (row,) = compare(table, "drug").to_dict("records")
    assert (row["first"], row["second"], row["n_first"]) == ("control", "A", 4)
    assert (row["median_first"], row["median_second"], row["difference"]) == (2.5, 6.5, 4)
    assert row["effect"] == (15 - 1) / 16
    assert (row["p_value"], row["differs"]) == (pytest.approx(4 / 70), False)


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([(5, 7), (20, 30), (200, 250)]))
def test_p_values_and_effects_agree_with_scipy(seed, sizes):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(0, 1, sizes[0]), rng.normal(0.3, 1, sizes[1])
    dose = rng.integers(0, 5, sum(sizes))
    table = pd.DataFrame({"speed": np.r_[first, second], "side": np.repeat([0, 1], sizes)})
    sides, trend = compare(table.assign(dose=dose), ["side", "dose"]).to_dict("records")
    expected = stats.mannwhitneyu(second, first)
    assert sides["p_raw"] == pytest.approx(expected.pvalue, abs=0.02)
    assert sides["effect"] == pytest.approx(2 * expected.statistic / np.prod(sizes) - 1)
    assert trend["effect"] == pytest.approx(stats.spearmanr(dose, table["speed"]).statistic)


def test_a_sample_given_twice_counts_once_and_too_few_tell_nothing():
    table = pd.DataFrame({"run": list("abcdef"), "speed": range(6), "by": list("xxxyyy")})
    (row,) = compare(pd.concat([table] * 5), "by").to_dict("records")
    assert (row["n_first"], row["p_value"], row["differs"]) == (3, pytest.approx(0.1), None)
    assert row["note"] == "too few samples to tell"


def test_samples_that_share_members_get_no_p_value_across_levels():
    walkers = sample_from_arrays("", *walk(np.random.default_rng(0), (7, 50))).members
    named = [replace(track, name=str(number)) for number, track in enumerate(walkers)]
    pair = sample_from_arrays("", [(0, 0)], [(0, 0)])
    samples = [
        replace(pair, name=f"{a}+{b}", members=(named[a], named[b]), columns={"kin": a == 0})
        for a, b in [(0, 1), (0, 2), (1, 2), (3, 4), (5, 6)]
    ]
    analysis = examined(Scene("herd", UNIT, samples))
    assert analysis.table["cohort"].tolist() == [1, 1, 1, 2, 3]
    assert analysis.comparisons["p_value"].isna().all()
    assert analysis.comparisons["effect"].notna().all()
    assert analysis.findings[0].dependence.samples == 3


def test_a_column_that_is_absent_constant_or_a_verdict_is_refused():
    scene = unlike_recordings(600, 1, 0, np.random.default_rng(0))
    for column, cause in [("bye", "nearest valid one is by"), ("cluster", "by construction")]:
        with pytest.raises(InputError, match=cause):
            examined(scene, compare=column)
    with pytest.raises(InputError, match="fewer than two levels"):
        compare(measure(scene), "episodes")


@pytest.mark.parametrize(("steps", "every", "cause"), [(60, 1, "duration"), (600, 30, "sampling")])
def test_what_only_the_recording_makes_is_named_and_not_claimed(steps, every, cause):
    scene = unlike_recordings(steps, every, 0, np.random.default_rng(0))
    as_recorded = find_clusters(measure(scene))
    assert (as_recorded.k, as_recorded.clear, as_recorded.confounded_by) == (2, False, [cause])
    assert not compare(measure(scene), "by")["differs"].any()
    assert find_clusters(measure(scene, equalise=True)).k == 1

    analysis = examined(scene)
    clustering, coverage = analysis.findings[0].clustering, analysis.comparisons.iloc[0]
    assert (clustering.k, clustering.clear, clustering.confounded_by) == (1, False, [cause])
    assert (coverage["differs"], coverage["confounded_by"]) == (False, cause)


def test_groups_that_survive_a_common_footing_count():
    analysis = examined(unlike_recordings(300, 2, 0.9, np.random.default_rng(0)))
    clustering = analysis.findings[0].clustering
    assert (clustering.k, clustering.clear, clustering.confounded_by) == (2, True, [])
    assert analysis.comparisons.set_index("index").loc["spreading", "differs"]
    assert [(each.interval, each.length) for each in analysis.footings] == [(2, 300)]


def test_dependence_is_tested_for_each_level_and_never_across_arenas():
    rng, samples = np.random.default_rng(0), []
    for number in range(24):
        well = 10 * (number % 6)
        members = np.array(pulled(rng, 0.3 * (number % 2))) + well
        samples.append(sample_from_arrays(str(number), *members, columns={"Kin": number % 2 == 1}))
    everywhere = replace(UNIT, high=(51.0, 51.0))
    by_level = (
        examined(Scene("", everywhere, samples), compare="kin").findings[0].dependence_by_level
    )
    assert {level: test.dependent for level, test in by_level["Kin"].items()} == {
        "False": False,
        "True": True,
    }
    assert (
        examined(Scene("", UNIT, [sample_from_arrays("", *walk(rng, (2, 5)))]))
        .findings[0]
        .dependence.dependent
        is None
    )


def test_intervals_agree_with_scipy_and_holm_with_a_hand_case():
    for hits, trials in [(0, 3), (3, 3), (7, 20)]:
        expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
        assert share_interval(hits, trials) == pytest.approx(expected)
    mean, half_width = mean_interval([1, 2, np.nan, 6])
    assert (mean - half_width, mean + half_width) == pytest.approx(
        stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    )
    rng = np.random.default_rng(0)
    both = rng.normal(size=(2, 101))
    expected = stats.bootstrap(
        both, lambda a, b, axis: np.median(b, axis) - np.median(a, axis), method="percentile"
    )
    assert median_difference_interval(*both, rng) == pytest.approx(
        expected.confidence_interval, abs=0.06
    )
    assert holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


def test_shares_are_per_level_and_a_continuous_setting_is_binned():
    shares = cluster_shares(pd.Series(["a", "a", "a", "b", None]), pd.Series([1, 1, 2, 2, 1]))
    assert shares["share"].tolist() == pytest.approx([2 / 3, 1 / 3, 0, 1])
    strength = pd.Series(np.geomspace(0.01, 10, 80))
    binned = cluster_shares(strength, 1 + (strength > strength.median()))
    assert binned.query("cluster == 2")["share"].tolist() == [0] * 4 + [1] * 4
    assert cluster_shares(pd.Series(list("abcd")), pd.Series([1, 1, 2, 2])) is None
