import pytest

from evaluation.tools import CAPTURE, make_study, trained
from trajorg_rllib import run_study


@pytest.fixture(scope="session")
def capture_study(tmp_path_factory):
    """Two modes of three seeds, briefly trained. Tests only read it."""
    folder = tmp_path_factory.mktemp("trained") / "capture"
    make_study(folder, CAPTURE, trained)
    assert not run_study(CAPTURE, folder).failures
    return folder


@pytest.fixture
def no_report(monkeypatch):
    """For tests of the record alone: the report takes most of the time of a small evaluation."""
    for module in ("evaluation.steps", "study.findings"):
        monkeypatch.setattr(f"trajorg_rllib.{module}.analyse_and_record", lambda *_: [])
