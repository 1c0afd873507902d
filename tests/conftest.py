import os
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
# Ray's workers and the commands under test import systems from these.
os.environ["PYTHONPATH"] = f"{Path(__file__).parent}:{Path(__file__).parents[1] / 'examples'}"

import pytest
from hypothesis import settings

from trajorg_rllib import ray_session

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def ray_started():
    with ray_session(cpus=2):
        yield
