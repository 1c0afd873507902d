"""Which settings an evaluation may change, and their values in each test."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.overrides import assignments, split_overrides
from trajorg_rllib.study.config import Config, StudySettings, config_model, load_config
from trajorg_rllib.study.grids import path_of
from trajorg_rllib.study.system import System, find_system

FOR_TRAINING = (
    "is a setting of the training, which evaluate does not repeat. To train on with other"
    " settings, give `trajorg run` the study as ppo.weights or dqn.weights"
)
SAME_RUNS = "cannot be changed: each of the study's runs is tested, on the scenes of its own seed"
OPACITY = "would change nothing: every flock is tested on the opacity reward"
NO_POLICY = "cannot be changed: evaluate tests the stored policy. `trajorg run` tests the others"
# By key or section, why it cannot be changed.
REFUSED = {
    **dict.fromkeys(["ppo", "dqn", "algorithm", "checkpoint_seconds"], FOR_TRAINING),
    **dict.fromkeys(["test.rounds", "test.round_episodes"], FOR_TRAINING),
    **dict.fromkeys(["system", "seed", "seeds"], SAME_RUNS),
}
REFUSED_IN_FLOCK = {
    **dict.fromkeys(["arena.reward", "arena.utilitarian"], OPACITY),
    **dict.fromkeys(["arena.turn_cost", "arena.pay_touching"], OPACITY),
    **dict.fromkeys(["test.policy", "test.planner_depth"], NO_POLICY),
}


@dataclass(frozen=True)
class Change:
    """One way in which a trained run is tested again. All keys are dotted."""

    sections: dict[str, Any]  # all its settings, as in a config
    swept: dict[str, Any]
    fixed: dict[str, Any]  # the other settings that the user gave
    trained: dict[str, Any]  # what all of those were in the training


def analysis_changes(overrides: Iterable[str]) -> dict[str, Any]:
    """The fields of AnalysisSettings that the user gave."""
    given = assignments(StudySettings, dict(split_overrides(overrides)))
    return {
        key.removeprefix("analysis."): value for key, value in given if key.startswith("analysis.")
    }


def read_changes(
    system_name: str, sections: dict[str, Any], overrides: list[str]
) -> tuple[Config, list[Change]]:
    """For a run that was trained with `sections`: a config as in `run`, and its points."""
    system = find_system(system_name)
    given = assignments(config_model(system), dict(split_overrides(overrides)))
    fixed_keys = [key for key, _ in given if key.partition(".")[0] not in ("sweep", "analysis")]
    _refuse_idle_keys(system, fixed_keys)
    config = load_config({"system": system_name} | sections, overrides)
    trained = system.settings.model_validate(sections).model_dump(mode="json")

    changes = []
    for run in config.runs:
        _refuse_idle_keys(system, run.swept)
        own_keys = [key for key in fixed_keys if key not in run.swept]
        fixed = {key: _value_of(system, run.settings, key) for key in own_keys}
        before = {key: _value_of(system, trained, key) for key in fixed | run.swept}
        if system.kind == "flock":
            before = _as_the_flock_was_tested(before, trained, run.settings)
        changes.append(Change(run.settings, run.swept, fixed, before))
    return config, changes


def _refuse_idle_keys(system: System, keys: Iterable[str]) -> None:
    """Those that would make no difference to a test of a stored policy."""
    refused = REFUSED | (REFUSED_IN_FLOCK if system.kind == "flock" else {})
    for key in keys:
        if reason := refused.get(key) or refused.get(key.partition(".")[0]):
            raise InputError(f"{key} {reason}")


def _value_of(system: System, sections: Mapping[str, Any], key: str) -> Any:
    """None for an entry that a dict lacks."""
    *parents, name = path_of(system.settings, key)
    return reduce(getitem, parents, sections).get(name)


def _as_the_flock_was_tested(
    before: dict[str, Any], trained: dict[str, Any], tested: dict[str, Any]
) -> dict[str, Any]:
    """A flock's `test` section overrules some of its arena's settings, unless they are null."""
    values = dict(before)
    for name in ("agents", "episode_length", "box"):
        if f"arena.{name}" in before and tested["test"][name] is not None:
            raise InputError(
                f"arena.{name} would change nothing, since test.{name} overrules it in a test:"
                f" change test.{name}"
            )
        if f"test.{name}" in before and before[f"test.{name}"] is None:
            values[f"test.{name}"] = trained["arena"][name]
    return values
