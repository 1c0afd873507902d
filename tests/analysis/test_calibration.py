"""A few seeds of each case of benchmarks/calibration.py."""

import pytest
from scipy.stats import binom

from analysis.calibration import CASES, count_claims

SEEDS = {"groups": 8, "dependence": 4, "conditions": 8, "confounds": 2}


@pytest.mark.parametrize("verdict", CASES)
def test_a_verdict_is_rarely_claimed_where_there_is_nothing(verdict):
    empty = [claim for is_there, claim in CASES[verdict].values() if not is_there]
    claims = sum(count_claims(claim, range(SEEDS[verdict])) for claim in empty)
    assert claims <= binom.ppf(0.99, len(empty) * SEEDS[verdict], 0.05)


@pytest.mark.parametrize("verdict", CASES)
def test_planted_effects_are_found(verdict):
    planted = [claim for is_there, claim in CASES[verdict].values() if is_there]
    assert sum(count_claims(claim, range(2)) for claim in planted) >= 0.75 * 2 * len(planted)
