import numpy as np
import pytest

from flock.flock_references import exact_cover, random_scene
from trajorg_rllib.arenas.flock.planner import count_futures
from trajorg_rllib.arenas.flock.settings import FlockArenaSettings

MOVES = [(0, 10), (0, 8), (0, 12), (0.2, 10), (-0.2, 10)]


def direction(heading):
    return np.stack([np.cos(heading), np.sin(heading)], axis=-1)


def branches(others, velocities, position, heading, depth, path=()):
    """Every sequence of moves that touches nobody, with the view at its end."""
    others = others + velocities
    for action, (turn, distance) in enumerate(MOVES):
        moved = position + distance * direction(heading + turn)
        if np.hypot(*(others - moved).T).min() >= 2:
            yield (*path, action), tuple(exact_cover(others, moved, heading + turn) > 0.5)
            if depth > 1:
                yield from branches(
                    others, velocities, moved, heading + turn, depth - 1, (*path, action)
                )


@pytest.mark.parametrize(("depth", "side"), [(1, 10), (2, 15), (3, 60), (4, 25)])
def test_futures_equal_a_plain_recursion_over_every_branch(depth, side):
    positions, headings = random_scene(depth, 15, side)
    headings *= 0.05
    futures = count_futures(FlockArenaSettings(), positions, headings, depth)
    for agent in range(5):
        others = np.arange(15) != agent
        flock = positions[others], 10 * direction(headings[others])
        found = list(branches(*flock, positions[agent], headings[agent], depth))
        distinct = [len({view for path, view in found if path[0] == first}) for first in range(5)]
        assert futures[agent].tolist() == distinct


def test_a_move_onto_a_neighbour_has_no_future():
    futures = count_futures(FlockArenaSettings(), np.array([(0, 0), (3, 0)]), np.zeros(2), 2)
    assert futures[0, 2] == 0  # fast closes the gap to 1
    assert (np.delete(futures[0], 2) > 0).all()
