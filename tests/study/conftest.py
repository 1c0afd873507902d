import pytest

from trajorg_rllib.study import findings


@pytest.fixture
def no_report(monkeypatch):
    """For tests of the record alone: the report takes most of the time of a toy study."""
    monkeypatch.setattr(findings, "analyse_and_record", lambda *_: [])
