"""A stored run as something that can be tested again. Needs neither Ray nor torch."""

from pkgutil import resolve_name
from typing import Any, cast

from trajorg_analysis.files import read_json
from trajorg_analysis.studies.record_format import SETTINGS_FILE, WEIGHTS_FILE
from trajorg_analysis.studies.stored import StoredRun
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.policies.stored import read_policy
from trajorg_rllib.study.system import System
from trajorg_rllib.systems.training import TrainingJob


def tests_policies(system: System) -> bool:
    """Whether its jobs can test a policy that they have not trained."""
    job = resolve_name(system.job)
    return isinstance(job, type) and issubclass(job, TrainingJob)


def has_policy(run: StoredRun) -> bool:
    return run.finished and run.locate(WEIGHTS_FILE) is not None


def policy_of(run: StoredRun) -> Policy:
    return read_policy(run.artifact(WEIGHTS_FILE))


def sections_of(run: StoredRun) -> dict[str, Any]:
    """Its settings as in a config. Those that are newer than the run are absent."""
    stored = read_json(run.artifact(SETTINGS_FILE))
    return {name: section for name, section in stored.items() if name not in ("system", "seed")}


def testing_job(system: System, sections: dict[str, Any], seed: int) -> TrainingJob:
    """A job whose `test` plays the scenes of that seed."""
    return cast(TrainingJob, system.start(system.settings.model_validate(sections), seed))
