"""A flock reward that teaches a trained flock to keep clear. docs/results.md has its command."""

LEFT, RIGHT = 3, 4  # the actions that turn


def keep_clear(flock):
    """The opacity reward, but −1 while touching another, and less the cost of a turn."""
    reward = 4 * flock.opacity * (1 - flock.opacity)
    reward[flock.touching] = -1
    turned = (flock.actions == LEFT) | (flock.actions == RIGHT)
    return reward - flock.settings.turn_cost * turned
