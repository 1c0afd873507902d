"""The five moves, and their mirror images."""

import numpy as np
from numpy.typing import NDArray

from trajorg_rllib.arenas.flock.settings import FlockArenaSettings

ACTIONS = 5
STRAIGHT, SLOW, FAST, LEFT, RIGHT = range(ACTIONS)
MIRRORED = (STRAIGHT, SLOW, FAST, RIGHT, LEFT)


def move_table(settings: FlockArenaSettings) -> NDArray[np.float64]:
    """(ACTIONS, 2): the turn, which comes first, and the distance of each move."""
    speed, change, turn = settings.speed, settings.speed_change, settings.turn
    return np.array(
        [(0, speed), (0, speed - change), (0, speed + change), (turn, speed), (-turn, speed)], float
    )
