"""A flock reward: `trajorg run flock arena.reward=my_lab.rewards:keep_apart --out apart`."""


def keep_apart(flock):
    """A number per agent: the opacity reward, but nothing while it touches another."""
    return 4 * flock.opacity * (1 - flock.opacity) * ~flock.touching
