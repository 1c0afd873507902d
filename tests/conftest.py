import os

os.environ.setdefault("OMP_NUM_THREADS", "1")
# Ray's workers and the commands under test import the tests' own systems from here.
os.environ["PYTHONPATH"] = os.path.dirname(__file__)  # noqa: PTH120

import pytest
from hypothesis import settings

from trajorg_rllib import ray_session

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def ray_started():
    with ray_session(cpus=2):
        yield
