"""The steps of `trajorg run`: check the folder, make the runs, analyse them."""

import json
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from trajorg_analysis.errors import InputError
from trajorg_analysis.garbage import long_import
from trajorg_analysis.settings.analysis import as_settings
from trajorg_analysis.studies.record_format import CONTENTS_TAG, FORMAT_TAG
from trajorg_analysis.studies.store import read_study
from trajorg_analysis.studies.stored import DELETED, StoredRun
from trajorg_rllib.study.alike import refuse_unlike_runs, under_stored_names
from trajorg_rllib.study.config import Config, Run
from trajorg_rllib.study.config_file import save_config
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.dispatch import Workers, make_runs, open_storage, tasks_of
from trajorg_rllib.study.folder import claim
from trajorg_rllib.study.lone_run import LoneWorker
from trajorg_rllib.study.plan import make_plan
from trajorg_rllib.study.precheck import try_settings
from trajorg_rllib.study.record import Record, open_record
from trajorg_rllib.study.shards import Shard


@dataclass(frozen=True)
class Places:
    """Where a study is kept and made. `run_study` describes each."""

    out: Path
    cpus: int | None
    address: str | None
    storage: str | None
    tracking_uri: str | None


def make_study(
    config: Config, shard: Shard | None, places: Places, lone: LoneWorker
) -> tuple[list[str], dict[str, str]]:
    """Gives what the analysis found, and the causes of the runs that failed."""
    _say(try_settings(config, local=not places.address))
    contents = Contents()
    for run in config.runs:  # weights that cannot be read are refused before anything is written
        contents.of(run)
    with ExitStack() as stack:
        folder = stack.enter_context(claim(places.out, config, places.tracking_uri))
        if "changes" in folder.about:
            raise InputError(f"{folder.path} holds an evaluation; give --out a new or empty folder")
        entries = [] if folder.is_new else folder.entries()
        stored = folder.runs(entries)
        refuse_unlike_runs(config, folder, stored, contents)
        runs = under_stored_names(config, stored, contents)
        folder.save(config, shard)
        save_config(folder.path, config, _besides(runs, stored))

        storage = open_storage(folder, places.storage)
        plan = make_plan(shard.share(runs) if shard else runs, stored, folder, storage, contents)
        workers = Workers(config.system, places.cpus, places.address, lone)
        stack.callback(lone.close)  # before the folder is let go
        workers.begin(tasks_of(plan, config, storage, contents))
        # A lone run has started by now, so these seconds of importing pass beside its own.
        record = stack.enter_context(open_record(folder, entries, config.system, contents))
        with long_import():
            from trajorg_rllib.study.cross_play import add_cross_play
            from trajorg_rllib.study.findings import analyse_and_record

        _say([*record.notes, *plan.notes])
        _note_contents(record, plan.finished, stored)
        failures = make_runs(plan, workers, record, storage)

        study = read_study(folder.path, folder.tracking_uri)
        if not study.runs:
            return [f"Shard {shard} has no runs: the study has only {len(runs)}."], failures
        settings, notes = config.values["analysis"], []
        if shard and shard.count > 1:  # it has too few runs to compare or to cross-play
            settings = settings | {"compare": []}
        elif len(study.runs) > 1:
            notes = add_cross_play(study, record, as_settings(settings))
            study = read_study(folder.path, folder.tracking_uri)
        return analyse_and_record(study, record, settings) + notes, failures


def _say(notes: list[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)


def _besides(runs: list[Run], stored: list[StoredRun]) -> list[StoredRun]:
    """The study's runs that the config does not ask for."""
    names = {run.name for run in runs}
    return [run for run in stored if run.name not in names and run.status != DELETED]


def _note_contents(record: Record, finished: list[Run], stored: list[StoredRun]) -> None:
    """Format 1 kept no digests. Its runs take those of today, so that later changes are seen."""
    unmarked = {
        run.name: run.id for run in stored if run.tags.get(FORMAT_TAG) == "1" and not run.contents
    }
    for run in finished:
        if run.name in unmarked and (digests := record.contents.of(run)):
            record.set_tags(unmarked[run.name], {CONTENTS_TAG: json.dumps(digests)})
