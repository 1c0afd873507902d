"""A study and its runs, as they were read."""

import ast
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import read_parquet
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.wording import some

DELETED = "DELETED"  # the status that we give to a run which was deleted in MLflow
NOT_SETTINGS = {"seed", "index"}  # the params that tell the runs at one point of a sweep apart


@dataclass(frozen=True)
class StoredRun:
    """One MLflow run. `record_format` says what it holds."""

    id: str
    name: str
    status: str  # FINISHED, FAILED, RUNNING or another of MLflow's, or DELETED
    params: dict[str, str]
    metrics: dict[str, float]  # the final results, without the learning curves
    tags: dict[str, str]
    locate: Callable[[str], Path | None] = field(repr=False)

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def error(self) -> str | None:
        return self.tags.get(names.ERROR_TAG)

    @property
    def problem(self) -> str | None:
        """Why the run has no results, or None if it has."""
        if self.status == DELETED:
            return "deleted in MLflow: restore it there, or run the study again to remake it"
        if self.status == "FAILED":
            return f"failed: {self.error or 'no cause was recorded'}"
        return None if self.finished else "unfinished: it was interrupted, or is still running"

    @property
    def kind(self) -> str:
        return self.tags.get(names.KIND_TAG, "pair")

    @property
    def version(self) -> str | None:
        """The exact version of trajorg that finished the run."""
        return self.tags.get(names.VERSION_TAG_PREFIX + "trajorg")

    @property
    def swept(self) -> dict[str, Any]:
        return self.json_tag(names.SWEPT_TAG)

    @property
    def contents(self) -> dict[str, str]:
        """By dotted key, a digest of the code or the weights that a setting named."""
        return self.json_tag(names.CONTENTS_TAG)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """`system` and every setting, by dotted key, as numbers, lists, text and so on."""
        return {key: _typed(text) for key, text in self.params.items() if key not in NOT_SETTINGS}

    def json_tag(self, tag: str) -> dict[str, Any]:
        return decode_tag(self.tags, tag)

    def has(self, name: str) -> bool:
        """Whether the run made the table `name`. If it has been lost since, `table` says so."""
        file = f"{name}.parquet"
        made = self.json_tag(names.FILES_TAG)
        return file in made if made else self.locate(file) is not None

    def artifact(self, name: str) -> Path:
        """The local path of a file of the run, fetched from the server if need be."""
        path = self.locate(name)
        if path is None:
            raise InputError(f"The run {self.name} lacks its file {name}.")
        return path

    def table(self, name: str) -> pd.DataFrame:
        return read_parquet(self.artifact(f"{name}.parquet"))


@dataclass(frozen=True)
class Study:
    """Runs in a stable order: by their swept values, then by their index."""

    name: str
    runs: list[StoredRun]
    config: dict[str, Any] = field(default_factory=dict)  # empty for an experiment
    folder: Path | None = None  # None for an experiment, or a study merged from several folders
    about: dict[str, Any] = field(default_factory=dict, repr=False)  # the study file's content
    remarks: list[str] = field(default_factory=list, repr=False)  # from reading and merging it
    parts: list[Study] = field(default_factory=list, repr=False)  # what it was merged from

    @property
    def kind(self) -> str:
        return self.runs[0].kind if self.runs else "pair"

    @property
    def folders(self) -> list[Path]:
        """All the folders that its runs were read from."""
        return [part.folder for part in self.parts or [self] if part.folder]

    @property
    def versions(self) -> dict[str, int]:
        """How many of the finished runs each version of trajorg made."""
        return Counter(run.version for run in self.runs if run.finished and run.version)

    @property
    def notes(self) -> list[str]:
        """What a reader of the study's results has to know, as sentences."""
        notes = list(self.remarks)
        if len(self.versions) > 1:
            shares = ", ".join(f"{count} by {version}" for version, count in self.versions.items())
            notes.append(f"Several versions of trajorg made the runs of {self.name}: {shares}.")
        planned = self.about.get("runs", 0)
        if len(self.runs) < planned:
            cause = _absent_shards(self.about.get("shards", [])) or "the others were never started"
            notes.append(f"{self.name} has {len(self.runs)} of its {planned} runs: {cause}.")
        return notes


def decode_tag(tags: dict[str, str], tag: str) -> dict[str, Any]:
    """A tag that holds JSON. The MLflow UI lets anyone edit it."""
    try:
        return dict(json.loads(tags.get(tag, "{}")))
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The tag {tag} of the run {tags.get(names.RUN_TAG)} has been changed, and is no"
            " longer JSON. Change it back in MLflow."
        ) from error


def place_in_sweep(run: StoredRun) -> tuple[Any, ...]:
    """The key by which a study's runs are sorted."""
    values = [
        (key, value, "") if isinstance(value, int | float) else (key, 0, str(value))
        for key, value in run.swept.items()
    ]
    return values, run.params.get("index", "").zfill(9), run.name, run.id


def _absent_shards(shards: list[str]) -> str | None:
    if not shards:
        return None
    count = int(shards[-1].partition("/")[2])
    absent = [str(number) for number in range(1, count + 1) if f"{number}/{count}" not in shards]
    if not absent:
        return None
    return f"of its {count} shards, these are not among the sources: {some(absent)}"


@lru_cache(maxsize=4096)
def _typed(text: str) -> Any:
    """MLflow keeps a param as the text that `str` makes of it."""
    try:
        return ast.literal_eval(text)
    except ValueError, TypeError, SyntaxError, MemoryError, RecursionError:
        return text
