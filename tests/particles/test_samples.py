import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from trajorg_analysis.studies.record_format import TRAJECTORIES
from trajorg_rllib.arenas.particles.settings import MorseParticles, YukawaParticles
from trajorg_rllib.systems.particles import MORSE, YUKAWA
from trajorg_rllib.systems.particles_job import draw_start, draw_strength


def simulate(system, seed, **particles):
    return system.start(system.settings(particles=particles), seed).finish()


@pytest.mark.parametrize("system", [MORSE, YUKAWA])
def test_a_sample_is_twenty_episodes_fixed_by_its_seed(system):
    outcome = simulate(system, 3)
    table = outcome.tables[TRAJECTORIES]
    assert list(table) == ["episode", "id", "t", "x", "y"]
    assert table.groupby(["episode", "id"]).size().tolist() == [101] * 40
    assert table.t.max() == pytest.approx(5)
    starts = table[table.t == 0][["x", "y"]].to_numpy().reshape(20, 2, 2)
    np.testing.assert_allclose(np.linalg.norm(starts[:, 0] - starts[:, 1], axis=1), 0.1)
    assert outcome.region == (0, 0, 1, 1)
    assert 0 < outcome.metrics["energy_error"] < 1e-3
    assert table.equals(simulate(system, 3).tables[TRAJECTORIES])
    assert outcome.metrics["strength"] != simulate(system, 4).metrics["strength"]


def test_setting_the_drawn_strength_repeats_the_sample():
    drawn = simulate(YUKAWA, 5, episodes=2)
    fixed = simulate(YUKAWA, 5, episodes=2, strength=drawn.metrics["strength"])
    assert fixed.tables[TRAJECTORIES].equals(drawn.tables[TRAJECTORIES])


@pytest.mark.parametrize(
    ("particles", "decades", "repelling"),
    [
        (MorseParticles(), 3, 1),
        (YukawaParticles(), 2, 0.5),
        (YukawaParticles(force="attractive"), 2, 0),
        (YukawaParticles(force="repulsive"), 2, 1),
    ],
)
def test_strengths_are_log_uniform(particles, decades, repelling):
    rng = np.random.default_rng(0)
    drawn = np.array([draw_strength(particles, rng) for _ in range(2000)])
    assert stats.kstest(np.log10(np.abs(drawn)), stats.uniform(-2, decades).cdf).pvalue > 1e-3
    assert (drawn > 0).mean() == pytest.approx(repelling, abs=0.04)


def test_starts_fill_the_middle_of_the_box_at_the_set_speed():
    rng = np.random.default_rng(0)
    particles = MorseParticles(start_speed=2)
    position, velocity = np.stack([draw_start(particles, rng) for _ in range(500)], axis=1)
    assert stats.kstest(position.mean(axis=1).ravel(), stats.uniform(0.2, 0.6).cdf).pvalue > 1e-3
    np.testing.assert_allclose(np.linalg.norm(velocity, axis=2), 2)
    assert np.abs(velocity.mean(axis=0)).max() < 0.25


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        (MorseParticles, {"min_strength": 20}, "min_strength is above"),
        (MorseParticles, {"strength": -1}, "greater than or equal to 0"),
        (MorseParticles, {"start_separation": 0.5}, "could start outside"),
        (MorseParticles, {"record_interval": 0.3}, "whole number"),
        (MorseParticles, {"record_interval": 11}, "whole number"),
        (MorseParticles, {"duration": 1e300, "record_interval": 1e-300}, "1,000,000 points"),
        (MorseParticles, {"episodes": 10**6}, "1,000,000 points"),
        (MorseParticles, {"bond_length": 500}, "time steps"),
        (MorseParticles, {"max_strength": 1e14}, "time steps"),
        (MorseParticles, {"softening": 0.1}, "not permitted"),
        (YukawaParticles, {"softening": 1e-7}, "time steps"),
        (YukawaParticles, {"softening": 1e-200}, "time steps"),
        (YukawaParticles, {"energy_tolerance": 0.1}, "less than or equal"),
    ],
)
def test_unusable_settings_are_refused_by_cause(kind, values, cause):
    with pytest.raises(ValidationError, match=cause):
        kind(**values)
