"""The tests and intervals of cross-play and of changes, against slow references."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from analysis.calibration import count_claims
from evaluation.verdicts import CASES, as_cross_play, two_hands
from trajorg_analysis.findings.changes import compare_changes
from trajorg_analysis.findings.cross_play import judged
from trajorg_analysis.inference.paired import mean_change_p, signed_rank_p
from trajorg_analysis.inference.partners import loss_error, loss_interval, partner_p

WHOLE = st.integers(-3, 3).map(float)
MATRICES = st.integers(3, 5).flatmap(lambda runs: arrays(float, (runs, runs), elements=WHOLE))


def slow_loss(matrix):
    return matrix.diagonal().mean() - matrix[~np.eye(len(matrix), dtype=bool)].mean()


@given(MATRICES)
def test_the_error_is_the_jackknifes_over_runs_unless_that_is_too_small(matrix):
    runs = len(matrix)
    without = [slow_loss(np.delete(np.delete(matrix, run, 0), run, 1)) for run in range(runs)]
    pseudo_values = runs * slow_loss(matrix) - (runs - 1) * np.array(without)
    swaps = [slow_loss(matrix[np.ix_(two, two)]) for two in combinations(range(runs), 2)]
    errors = [np.std(each, ddof=1) / np.sqrt(len(each)) for each in (pseudo_values, swaps)]
    assert loss_error(matrix) == pytest.approx(max(errors), abs=1e-9)
    loss, low, high = loss_interval(matrix)
    assert loss == pytest.approx(slow_loss(matrix)) and low - 1e-9 <= loss <= high + 1e-9
    assert loss_interval(-matrix) == pytest.approx((-loss, -high, -low))


def test_two_equal_conventions_have_an_interval_that_holds_the_true_loss():
    _, low, high = loss_interval(np.kron(np.eye(2), np.ones((4, 4))))
    assert 0.3 < low < 0.5 < high < 0.9


@given(MATRICES)
def test_the_p_value_counts_all_pairings_and_ignores_skill(matrix):
    runs, rng = range(len(matrix)), np.random.default_rng(0)
    as_good = [matrix[:, order].trace() >= matrix.trace() for order in permutations(runs)]
    skills = rng.random((len(matrix), 1)) + rng.random(len(matrix))
    assert partner_p(matrix) == partner_p(matrix + skills) == np.mean(as_good)


@given(st.lists(WHOLE, min_size=1, max_size=8))
def test_the_signed_rank_test_counts_all_signs(differences):
    moved = np.array([each for each in differences if each])
    ranks = stats.rankdata(abs(moved))
    sums = [abs(ranks @ signs) for signs in product((-1, 1), repeat=len(moved))]
    expected = np.mean(np.array(sums) >= abs(ranks @ np.sign(moved)))
    assert signed_rank_p(np.array(differences)) == pytest.approx(expected)


def test_the_signed_rank_test_of_many_runs_is_scipys():
    differences = np.random.default_rng(0).normal(0.1, 1, 300).round(1)
    assert signed_rank_p(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_a_mean_change_is_tested_as_by_scipy_unless_it_has_no_scatter():
    differences = np.random.default_rng(0).normal(1, 1, 5)
    assert mean_change_p(differences) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    assert mean_change_p(np.full(3, 0.01)) == 0.25 and mean_change_p(np.zeros(3)) == 1
    assert np.isnan(mean_change_p(np.array([20.0, 22.0])))


def test_a_change_that_moves_only_some_ways_of_training_is_found_there():
    runs = pd.Index(range(16), name="trained_run")
    trained = pd.DataFrame({"trained_with": ["race"] * 8 + ["share"] * 8, "targets": 0.0}, runs)
    gains = np.r_[np.zeros(8), np.linspace(2, 3, 8)]
    tested = pd.DataFrame({"trained_run": runs, "change": "more", "targets": gains})
    table = compare_changes(tested, trained, ["targets"]).set_index("trained_with")
    assert table["differs"].to_dict() == {"race": False, "share": True}
    assert table.loc["share", "difference"] == 2.5


def test_three_runs_cannot_tell_and_two_have_no_interval():
    for runs in (2, 3):
        [point] = judged([as_cross_play(np.eye(runs))])
        assert point.conventions is None and "too small to test" in point.sentence
        assert ("interval" in point.sentence) == (runs == 3)
    assert judged([as_cross_play(np.eye(4))])[0].conventions
    assert judged([as_cross_play(np.zeros((4, 4)))])[0].conventions is False


@pytest.mark.parametrize("seed", range(5))
def test_the_order_puts_each_convention_in_one_block(seed):
    [point] = judged([as_cross_play(two_hands(12, np.random.default_rng(seed)))])
    fits_the_first = point.matrix().to_numpy()[0] > 0.5
    assert np.count_nonzero(np.diff(fits_the_first)) == 1


@pytest.mark.parametrize("verdict", CASES)
def test_a_verdict_is_rarely_claimed_falsely_and_is_mostly_found(verdict):
    for wanted, seeds in ((False, range(6)), (True, range(3))):
        claims = [claim for is_there, claim in CASES[verdict].values() if is_there == wanted]
        count, trials = sum(count_claims(each, seeds) for each in claims), len(claims) * len(seeds)
        assert count >= trials / 2 if wanted else count <= stats.binom.ppf(0.99, trials, 0.05)
