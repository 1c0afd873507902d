"""List the tests of an evaluation, and refuse those that a policy cannot take."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.plugins import with_file_and_line
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.settings.overrides import split_overrides
from trajorg_analysis.sources.opening import open_sources
from trajorg_analysis.studies.evaluations import (
    ORIGIN_TAG,
    TRAINED_PREFIX,
    Origin,
    identity_of,
    settings_text,
)
from trajorg_analysis.studies.pairings import by_point
from trajorg_analysis.studies.record_format import WEIGHTS_FILE
from trajorg_analysis.studies.stored import StoredRun, Study
from trajorg_analysis.wording import counted, listed, some_runs
from trajorg_rllib.evaluation.changes import Change, analysis_changes, read_changes
from trajorg_rllib.study.config import MAX_RUNS, Config, Run, point_label
from trajorg_rllib.study.system import System, find_system
from trajorg_rllib.study.trained import (
    has_policy,
    policy_of,
    sections_of,
    testing_job,
    tests_policies,
)

KNOWN_ENVS = re.compile(r"(mpe2|pettingzoo\.\w+)\.\w+_v\d+:parallel_env")
STUDY_KEY = "study"  # stands among the swept values if there are several unlike studies


@dataclass(frozen=True)
class Retest:
    """One trained run under one change."""

    trained: StoredRun
    run: Run  # as the evaluation records it
    origin: Origin


@dataclass(frozen=True)
class Evaluation:
    studies: list[Study]
    config: Config  # of one trained run and its changes
    fixed: dict[str, Any]  # the changes that are not swept
    retests: list[Retest]
    analysis: AnalysisSettings
    notes: list[str]  # for the user


def plan_evaluation(folders: Sequence[str | PathLike[str]], overrides: list[str]) -> Evaluation:
    """Nothing is written."""
    sources = open_sources(folders, analysis_changes(overrides))
    if sources.whole_scenes:
        raise InputError(f"{sources.whole_scenes[0].name} holds tracks, and no policies to test")
    system_name = _system_of(sources.studies)
    system = find_system(system_name)
    retests: list[Retest] = []
    fixed: dict[str, Any] = {}
    for study, label in zip(sources.studies, _labels(sources.studies), strict=True):
        for runs in by_point(filter(has_policy, study.runs)):
            _refuse_unnamed_env(system_name, runs[0], overrides)
            config, changes = read_changes(system_name, sections_of(runs[0]), overrides)
            if len(retests) + len(runs) * len(changes) > MAX_RUNS:
                raise InputError(
                    f"runs × changes is over {MAX_RUNS:,}, the most that a study holds"
                )
            for change in changes:
                _refuse_misfit(system, runs[0], change)
                fixed |= change.fixed
            retests += [each for run in runs for each in _retests(run, label, changes)]
    notes = [note for study in sources.studies for note in [*study.notes, *_left_out(study)]]
    analysis = _grouped_as_trained(sources.settings, retests)
    return Evaluation(sources.studies, config, fixed, retests, analysis, notes + sources.notes)


def _system_of(studies: list[Study]) -> str:
    for study in studies:
        if any(ORIGIN_TAG in run.tags for run in study.runs):
            raise InputError(f"{study.name} is an evaluation: name the study that it was made from")
        if not any(map(has_policy, study.runs)):
            raise InputError(f"{study.name} has no finished run with a trained policy to test")
    names = {run.params["system"] for study in studies for run in study.runs if run.finished}
    if len(names) > 1:
        raise InputError(f"the studies are of {listed(sorted(names))}: evaluate one at a time")
    [name] = names
    if not tests_policies(find_system(name)):
        raise InputError(f"{name} has a job of its own, which cannot test a stored policy")
    return name


def _refuse_unnamed_env(system_name: str, run: StoredRun, overrides: list[str]) -> None:
    """A folder names both the env's function and its arguments, so it could run anything."""
    if system_name.lower() != "pettingzoo":
        return
    env = str(sections_of(run).get("arena", {}).get("env"))
    is_named = any(key.lower() == "arena.env" for key, _ in split_overrides(overrides))
    if not is_named and not KNOWN_ENVS.fullmatch(env):
        raise InputError(
            f"the study's env is {env}, which is only called if you name it yourself. If you"
            f" trust it, add arena.env={env}"
        )


def _labels(studies: list[Study]) -> list[dict[str, str]]:
    """What tells their runs' names apart."""
    if len(studies) == 1:
        return [{}]
    labels, seen = [], Counter[str]()
    for study in studies:
        seen[study.name] += 1
        number = seen[study.name]
        labels.append({STUDY_KEY: study.name if number == 1 else f"{study.name} ({number})"})
    return labels


def _refuse_misfit(system: System, run: StoredRun, change: Change) -> None:
    """The runs at one point of a sweep have networks of one shape, so one stands for them all."""
    policy, asked = policy_of(run), settings_text(change.fixed | change.swept) or "its arena today"
    try:
        job = testing_job(system, change.sections, seed=0)
        job.refuse_other_arena(policy)
        policy.members_for(job.one_arena.roster)
    except InputError as error:
        raise InputError(f"the policy of {run.name} cannot take {asked}: {error}") from error
    except Exception as error:
        raise InputError(f"the arena fails with {asked}: {with_file_and_line(error)}") from error


def _retests(trained: StoredRun, label: dict[str, str], changes: list[Change]) -> list[Retest]:
    weights = sha256(trained.artifact(WEIGHTS_FILE).read_bytes()).hexdigest()[:16]
    system, index, seed = (trained.params[name] for name in ("system", "index", "seed"))
    point = label | trained.swept
    retests = []
    for change in changes:
        changed = change.fixed | change.swept
        swept = {
            TRAINED_PREFIX + key if key in changed else key: value for key, value in point.items()
        }
        swept |= change.swept
        name = f"{point_label(swept)}run={index}"
        run = Run(name, system, swept, int(index), int(seed), change.sections, cores=1)
        origin = Origin(trained.name, identity_of(trained), weights, point, changed, change.trained)
        retests.append(Retest(trained, run, origin))
    return retests


def _left_out(study: Study) -> list[str]:
    names = [run.name for run in study.runs if not has_policy(run)]
    if not names:
        return []
    shown = some_runs(names)
    return [f"Left out for want of a policy, {counted(len(names), 'run')} of {study.name}: {shown}"]


def _grouped_as_trained(settings: AnalysisSettings, retests: list[Retest]) -> AnalysisSettings:
    """Runs that were grouped by a setting stay so when it is changed for all of them."""
    swept = {key for retest in retests for key in retest.run.swept}
    groups = {
        TRAINED_PREFIX + key if TRAINED_PREFIX + key in swept else key: values
        for key, values in settings.groups.items()
    }
    return settings.model_copy(update={"groups": groups})
