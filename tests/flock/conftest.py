import pytest

OWN_REWARDS = """
import numpy as np

def keep_apart(flock):
    return -1.0 * flock.touching

def turn_left(flock):
    return flock.actions == 3

def odd_fast_even_slow(flock):
    return flock.actions == 1 + np.arange(len(flock.actions)) % 2

def one_number(flock):
    return 1.0

def not_a_number(flock):
    return flock.opacity * np.nan

def meddle(flock):
    flock.positions[:] = 0
"""


@pytest.fixture
def own_rewards(tmp_path, monkeypatch):
    """A user's module `own_rewards` on the import path."""
    (tmp_path / "own_rewards.py").write_text(OWN_REWARDS)
    monkeypatch.syspath_prepend(tmp_path)
