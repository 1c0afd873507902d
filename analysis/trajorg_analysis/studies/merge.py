"""Tell which settings differ between runs, and join the parts of one study."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.evaluations import changes_of
from trajorg_analysis.studies.stored import DELETED, StoredRun, Study, place_in_sweep

DIGEST_SHOWN = 8


def differing_settings(runs: Sequence[StoredRun]) -> dict[str, list[Any]]:
    """The settings that are not the same in all `runs`: by dotted key, each run's value.

    The runs may be of any studies. A setting that is newer than a run was at its default there.
    Code and weights are compared by content: a path that has moved is no difference, and a name
    that stood for two contents is given with their digests.
    """
    defaults = _defaults(runs)
    contents = [run.contents for run in runs]
    differing = {}
    for key in dict.fromkeys(key for run in runs for key in run.settings):
        known = [run.settings[key] for run in runs if key in run.settings]
        values = [run.settings.get(key, defaults.get(key, known[0])) for run in runs]
        if any(key in own for own in contents):
            values = _by_content(values, [_shared_part(own.get(key)) for own in contents])
        if any(value != values[0] for value in values):
            differing[key] = values
    return differing


def merge_studies(studies: Iterable[Study]) -> list[Study]:
    """Join the shards, pilots and copies of each study, and count each run once.

    Studies are parts of one if they agree on every setting that they do not sweep, and either
    share a run or have the same master seed and swept keys. The others come back as they are.
    """
    studies = [part for study in studies for part in study.parts or [study]]
    defaults = _defaults([run for study in studies for run in study.runs])
    groups: list[_Parts] = []
    for study in studies:
        new = _Parts(study)
        group = next((group for group in groups if group.fits(new, defaults)), None)
        if group:
            group.add(new)
        else:
            groups.append(new)
    return [_joined(group.studies) for group in groups]


class _Value(NamedTuple):
    """A setting's value, and the digest of what it names, if that is known."""

    given: Any
    digest: str | None = None

    def equals(self, other: _Value) -> bool:
        if self.digest and other.digest:
            return self.digest == other.digest
        return self.given == other.given


class _Parts:
    """Studies that are parts of one, and what a further part has to agree with."""

    def __init__(self, study: Study) -> None:
        self.studies = [study]
        self.design = _design(study)
        self.runs = {run.name: run for run in study.runs}
        self.fixed: dict[str, _Value] = {}
        self.swept_keys: set[str] = set()
        self.swept_contents: dict[tuple[str, str], str | None] = {}
        for run in {run.tags.get(names.SWEPT_TAG): run for run in study.runs}.values():
            swept, contents = run.swept, run.contents
            for key, given in run.settings.items():
                digest = _shared_part(contents.get(key))
                if not any(key == own or key.startswith(f"{own}.") for own in swept):
                    self.fixed[key] = _Value(given, digest)
                    continue
                self.swept_keys.add(key)
                if digest:
                    self.swept_contents[key, str(given)] = digest

    def fits(self, other: _Parts, defaults: dict[str, Any]) -> bool:
        namesakes = [
            (self.runs[name], run) for name, run in other.runs.items() if name in self.runs
        ]
        if not namesakes and (self.design is None or self.design != other.design):
            return False
        if not all(_same_run(*pair) for pair in namesakes):
            return False
        for named in self.swept_contents.keys() & other.swept_contents.keys():
            if self.swept_contents[named] != other.swept_contents[named]:
                return False
        for key in self.fixed.keys() | other.fixed.keys():
            ours, theirs = self._value(key, defaults), other._value(key, defaults)
            if ours and theirs and not ours.equals(theirs):
                return False
        return True

    def add(self, other: _Parts) -> None:
        self.studies += other.studies
        self.design = self.design or other.design
        self.runs |= other.runs
        self.fixed |= other.fixed
        self.swept_keys |= other.swept_keys
        self.swept_contents |= other.swept_contents

    def _value(self, key: str, defaults: dict[str, Any]) -> _Value | None:
        if key in self.fixed:
            return self.fixed[key]
        newer_than_study = self.runs and key in defaults and key not in self.swept_keys
        return _Value(defaults[key]) if newer_than_study else None


def _design(study: Study) -> str | None:
    """What decides the names and seeds of a study's runs. An experiment does not say."""
    if "settings" not in study.about:
        return None
    master_seed = study.about["settings"].get("seed")
    return json.dumps([study.about.get("system"), master_seed, sorted(study.about["swept"])])


def _same_run(first: StoredRun, second: StoredRun) -> bool:
    ours, theirs = first.contents, second.contents
    same_contents = all(ours[key] == theirs[key] for key in ours.keys() & theirs.keys())
    # A run that is tested with noise is not its namesake which was trained with it.
    same_changes = changes_of(first) == changes_of(second)
    return same_contents and same_changes and first.params.get("seed") == second.params.get("seed")


def _joined(parts: list[Study]) -> Study:
    if len(parts) == 1:
        return parts[0]
    by_size = sorted(parts, key=lambda part: (part.about.get("runs", 0), len(part.runs), part.name))
    largest = by_size[-1]
    every_run = [run for part in by_size for run in part.runs]
    # Of namesakes, the last one stays: a finished one, and from the largest part.
    every_run.sort(key=lambda run: (run.finished, run.status != DELETED))
    runs = sorted({run.name: run for run in every_run}.values(), key=place_in_sweep)

    remarks = list(dict.fromkeys(remark for part in parts for remark in part.remarks))
    if repeats := len(every_run) - len(runs):
        remarks.append(f"Each run counts once. Repeats that were left out: {repeats}.")
    shards = [shard for part in by_size for shard in part.about.get("shards", [])]
    return replace(
        largest,
        name=_common_name(parts) if shards else largest.name,
        runs=runs,
        folder=None,
        about=largest.about | {"shards": shards},
        remarks=remarks,
        parts=parts,
    )


def _common_name(shards: list[Study]) -> str:
    """That of the folder which holds them all."""
    folders = [shard.folder for shard in shards if shard.folder]
    same_drive = len({folder.anchor for folder in folders}) == 1
    return (same_drive and Path(os.path.commonpath(folders)).name) or shards[0].name


def _defaults(runs: Sequence[StoredRun]) -> dict[str, Any]:
    """The default of each setting that one of the runs has changed."""
    distinct = {run.tags.get(names.DEFAULTS_TAG): run for run in runs}
    tables = [run.json_tag(names.DEFAULTS_TAG) for run in distinct.values()]
    return {key: default for table in tables for key, default in table.items()}


def _shared_part(digest: str | None) -> str | None:
    """Runs that start from their namesakes in one other study have that study in common."""
    return digest.partition("/")[0] if digest else None


def _by_content(values: list[Any], digests: list[str | None]) -> list[Any]:
    """Each content under the first name that it had, which gains the digest if it is ambiguous."""
    first_names: dict[str, Any] = {}
    for value, digest in zip(values, digests, strict=True):
        if digest:
            first_names.setdefault(digest, value)
    taken = list(first_names.values())
    shown = {
        digest: name if taken.count(name) == 1 else f"{name} ({digest[:DIGEST_SHOWN]})"
        for digest, name in first_names.items()
    }
    return [
        shown[digest] if digest else value for value, digest in zip(values, digests, strict=True)
    ]
