"""A user's columns may be called like those of trained runs."""

from dataclasses import replace

import pytest

from analysis.made_up import scene
from evaluation.tools import findings


@pytest.mark.parametrize("levels", [("low", "high"), (1, 2)])
def test_a_condition_called_reward_is_not_taken_for_a_result(levels):
    walks = scene("dishes", ["apart", "straight"] * 3)
    samples = [
        replace(sample, columns={"reward": levels[number % 2]})
        for number, sample in enumerate(walks.samples)
    ]
    analysis = findings(replace(walks, samples=samples), compare="reward")
    assert set(analysis.comparisons["index"]) == {"coverage", "overlap", "spreading"}
    assert "reward" not in analysis.findings[0].clusters[0].means
