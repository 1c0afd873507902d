"""The steps of `trajorg evaluate`: check the folder, play the tests, analyse them."""

import json
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trajorg_analysis.plugins import with_file_and_line
from trajorg_analysis.studies.evaluations import ORIGIN_TAG, copy_of_test
from trajorg_analysis.studies.record_format import VERSION_TAG_PREFIX
from trajorg_analysis.studies.store import read_study
from trajorg_analysis.studies.stored import StoredRun
from trajorg_rllib.evaluation.folder import (
    CodeContents,
    refuse_a_study,
    refuse_unlike_tests,
    save_folder,
)
from trajorg_rllib.evaluation.plan import Evaluation, Retest
from trajorg_rllib.study.contents import Contents, exact_version
from trajorg_rllib.study.cross_play import add_cross_play
from trajorg_rllib.study.findings import analyse_and_record
from trajorg_rllib.study.folder import StudyFolder, claim
from trajorg_rllib.study.plan import is_whole
from trajorg_rllib.study.progress import SweepProgress
from trajorg_rllib.study.record import Record, open_record
from trajorg_rllib.study.results import stored_outcome
from trajorg_rllib.study.system import System
from trajorg_rllib.study.task import RunStatus
from trajorg_rllib.study.trained import policy_of, testing_job


def make_evaluation(evaluation: Evaluation, out: Path) -> tuple[list[str], dict[str, str]]:
    """Gives what the analysis found, and the causes of the tests that failed."""
    refuse_a_study(out)
    contents = CodeContents()
    with ExitStack() as stack:
        folder = stack.enter_context(claim(out, evaluation.config, None))
        entries = [] if folder.is_new else folder.entries()
        stored = folder.runs(entries)
        refuse_unlike_tests(evaluation, folder, stored, contents)
        save_folder(evaluation, folder, stored)
        for note in [*evaluation.notes, *_changed_code(evaluation.retests, contents)]:
            print(note, file=sys.stderr)

        system = evaluation.config.system
        record = stack.enter_context(open_record(folder, entries, system, contents))
        _discard_damaged(record, folder, stored)
        failures = _play_tests(evaluation.retests, record)
        notes = add_cross_play(read_study(out), record, evaluation.analysis)
        settings = evaluation.analysis.model_dump(mode="json")
        return analyse_and_record(read_study(out), record, settings) + notes, failures


def _changed_code(retests: list[Retest], contents: Contents) -> list[str]:
    """Editing an arena is one way to change it, but it may have been forgotten."""
    notes = {
        f"The code that {key} names has changed since the training, and is tested as it is now."
        for retest in retests
        for key, digest in contents.of(retest.run).items()
        if key not in retest.origin.changes and retest.trained.contents.get(key, digest) != digest
    }
    return sorted(notes)


def _discard_damaged(record: Record, folder: StudyFolder, stored: list[StoredRun]) -> None:
    for run in stored:
        if run.finished and not is_whole(run, folder):
            record.discard(run.name)


def _play_tests(retests: list[Retest], record: Record) -> dict[str, str]:
    """Those that the record lacks. An error ends its own test alone."""
    waiting = [retest for retest in retests if retest.run.name not in record.finished]
    with SweepProgress(len(retests), len(retests) - len(waiting)) as progress:
        for retest in waiting:
            try:
                result = _play(retest, record.system)
            except Exception as error:
                record.fail(retest.run, cause := with_file_and_line(error))
                progress.show(retest.run, RunStatus(error=cause))
                continue
            record.finish(retest.run, result)
            progress.show(retest.run, RunStatus(1.0, finished=True))
    return progress.failures


def _play(retest: Retest, system: System) -> dict[str, Any]:
    """The result, as a study's run leaves it, with a copy of the trained run's own test."""
    run = retest.run
    outcome = testing_job(system, run.settings, run.seed).test(policy_of(retest.trained))
    result = stored_outcome(run, outcome, curves=[], train_seconds=0.0)
    result["files"] |= copy_of_test(retest.trained)
    result["tags"][ORIGIN_TAG] = json.dumps(asdict(retest.origin))
    result["tags"][VERSION_TAG_PREFIX + "trajorg"] = exact_version()
    return result
