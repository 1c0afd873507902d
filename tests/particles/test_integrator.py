import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.particles.integrator import integrate
from trajorg_rllib.arenas.particles.potentials import energy_and_repulsion
from trajorg_rllib.arenas.particles.settings import MorseParticles, YukawaParticles
from trajorg_rllib.systems.particles_job import draw_start


def morse(depth, r):
    return depth * (1 - np.exp(-10 * (r - 0.1))) ** 2 - depth


def yukawa(coupling, r):
    s = np.sqrt(r**2 + 0.05**2)
    return coupling * np.exp(-s / 0.2) / s


FORMULAS = {MorseParticles: morse, YukawaParticles: yukawa}
EXTREMES = [(MorseParticles, d) for d in (0.01, 0.3, 10.0)] + [
    (YukawaParticles, g) for g in (-1.0, -0.01, 1.0)
]


def slope(formula, strength, r):
    return formula(strength, r + 1e-20j).imag / 1e-20


def reference_path(formula, strength, position, velocity, times):
    """SciPy's adaptive Runge-Kutta, stopped and turned at each wall. Also counts the bounces."""

    def rates(_, state):
        apart = state[:2] - state[2:4]
        r = np.hypot(*apart)
        force = -slope(formula, strength, r) * apart / r
        return [*state[4:], *force, *-force]

    walls = [lambda _, state, i=i: state[i] * (1 - state[i]) for i in range(4)]
    for wall in walls:
        wall.terminal, wall.direction = True, -1
    state, now, path, bounces = np.r_[position.ravel(), velocity.ravel()], 0.0, [], 0
    while True:
        span, ahead = (now, times[-1]), times[len(path) :]
        leg = solve_ivp(rates, span, state, "DOP853", ahead, events=walls, rtol=1e-10, atol=1e-12)
        path.extend(np.transpose(leg.y))
        if leg.status == 0:
            return np.array(path)[:, :4].reshape(-1, 2, 2), bounces
        hit = next(i for i in range(4) if len(leg.t_events[i]))
        now, state = leg.t_events[hit][0], leg.y_events[hit][0]
        state[4 + hit] *= -1
        bounces += 1


@pytest.mark.parametrize(("kind", "strength"), EXTREMES)
def test_potentials_and_forces_follow_the_formulas(kind, strength):
    for r in (0.0, 0.03, 0.1, 0.4, 1.4):
        expected = FORMULAS[kind](strength, r), -slope(FORMULAS[kind], strength, r)
        assert energy_and_repulsion(kind().potential(strength), r) == pytest.approx(expected)


@pytest.mark.parametrize(("kind", "strength"), EXTREMES)
def test_path_with_bounces_equals_an_independent_solver(kind, strength):
    position, velocity = np.array([[0.2, 0.15], [0.12, 0.21]]), np.array([[-0.6, -0.8], [-1, 0.0]])
    path, _ = integrate(kind(duration=0.5, energy_tolerance=1e-7), strength, position, velocity)
    times = np.arange(11) * 0.05
    expected, bounces = reference_path(FORMULAS[kind], strength, position, velocity, times)
    assert bounces >= 2
    np.testing.assert_allclose(path, expected, atol=1e-4)


def test_free_particles_move_as_billiard_balls_through_exact_corners():
    position, velocity = np.array([[0.5, 0.5], [0.25, 0.0]]), np.array([[1.0, 1.0], [-0.7, -0.3]])
    path, error = integrate(MorseParticles(), 0.0, position, velocity)
    unfolded = position + velocity * (np.arange(101) * 0.05)[:, None, None]
    np.testing.assert_allclose(path, 1 - np.abs(unfolded % 2 - 1), atol=1e-9)
    assert error == 0


@pytest.mark.parametrize(("kind", "strength"), EXTREMES)
def test_a_pair_driven_into_a_corner_keeps_its_energy_and_symmetry(kind, strength):
    position, velocity = np.array([[0.1, 0.1], [0.17, 0.17]]), np.full((2, 2), -np.sqrt(0.5))
    path, error = integrate(kind(duration=1), strength, position, velocity)
    assert error <= 2e-4
    np.testing.assert_allclose(path[..., 0], path[..., 1], atol=1e-6)


@pytest.mark.parametrize(("kind", "strength"), EXTREMES)
def test_energy_worked_out_from_the_recorded_positions_is_conserved(kind, strength):
    interval = 5e-5
    particles = kind(record_interval=interval, episodes=1)
    path, _ = integrate(particles, strength, *draw_start(particles, np.random.default_rng(0)))
    kinetic = 0.5 * (((path[2:] - path[:-2]) / (2 * interval)) ** 2).sum(axis=(1, 2))
    path = path[1:-1]
    energy = kinetic + FORMULAS[kind](strength, np.linalg.norm(path[:, 0] - path[:, 1], axis=1))
    in_flight = (np.abs(path - 0.5) < 0.499).all(axis=(1, 2))
    assert not in_flight.all()
    np.testing.assert_allclose(energy[in_flight], 1 + FORMULAS[kind](strength, 0.1), atol=1e-3)


@settings(max_examples=60)
@given(
    shape=st.one_of(
        st.builds(MorseParticles, strength=st.floats(0, 30), steepness=st.floats(1, 40)),
        st.builds(YukawaParticles, strength=st.floats(-2, 2), softening=st.floats(0.03, 0.5)),
    ),
    speed=st.floats(0.3, 5),
    seed=st.integers(0, 10**6),
)
def test_other_settings_stay_in_the_box_and_within_the_tolerance(shape, speed, seed):
    particles = shape.model_copy(update={"start_speed": speed, "duration": 1.0})
    start = draw_start(particles, np.random.default_rng(seed))
    path, error = integrate(particles, particles.strength, *start)
    assert error <= particles.energy_tolerance
    assert ((path >= 0) & (path <= 1)).all()
    np.testing.assert_array_equal(path[0], start[0])


def test_a_narrow_potential_is_not_jumped():
    particles = YukawaParticles(screening_length=1e-4, softening=1e-4, duration=0.2)
    position, velocity = np.array([[0.4513, 0.5], [0.55, 0.5]]), np.array([[1.0, 0], [-1.0, 0]])
    path, _ = integrate(particles, 0.01, position, velocity)
    assert path[-1, :, 0] == pytest.approx([0.35, 0.6513], abs=1e-3)


def test_a_tolerance_out_of_reach_is_an_error():
    particles = YukawaParticles(start_speed=1e-6)
    with pytest.raises(InputError, match="do not hold the energy"):
        integrate(particles, -1.0, *draw_start(particles, np.random.default_rng(0)))
