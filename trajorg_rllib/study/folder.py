"""Claim a study's output folder, and keep its study file."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import DRAFT_SUFFIX, write_whole
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.entries import RunEntry
from trajorg_analysis.studies.store import named_server, read_about, stored_runs, study_entries
from trajorg_analysis.studies.stored import StoredRun
from trajorg_rllib.study.config import Config
from trajorg_rllib.study.shards import Shard

LOCK_FILE = ".lock"
NO_CONTENT = {LOCK_FILE, record_format.STUDY_FILE + DRAFT_SUFFIX, ".DS_Store", "lost+found"}


@dataclass(frozen=True)
class StudyFolder:
    path: Path  # absolute
    about: dict[str, Any]  # the study file's content; `record_format` lists its keys
    is_new: bool

    @property
    def id(self) -> str:
        return self.about["id"]

    @property
    def tracking_uri(self) -> str | None:
        """The server that the user named, or None for the database in the folder."""
        return self.about["tracking_uri"]

    @property
    def database(self) -> Path:
        return self.path / record_format.DATABASE_FILE

    def entries(self) -> list[RunEntry]:
        """What MLflow has of the study at this moment."""
        if not self.tracking_uri and not self.database.exists():
            return []
        return study_entries(self.path, self.about, self.tracking_uri)[0]

    def runs(self, entries: list[RunEntry]) -> list[StoredRun]:
        return stored_runs(entries, self.path, client=None)

    def save(self, config: Config, shard: Shard | None) -> None:
        """Write the study file, once the config has been found to fit the study."""
        shards = [*self.about.get("shards", []), str(shard)] if shard else []
        about = self.about | _settings(config)
        about |= {"runs": len(config.runs), "shards": list(dict.fromkeys(shards))}
        write_whole(self.path / record_format.STUDY_FILE, json.dumps(about, indent=2).encode())


@contextmanager
def claim(path: Path, config: Config, tracking_uri: str | None) -> Iterator[StudyFolder]:
    """Hold the folder against other processes; a killed process lets go by itself."""
    path = path.resolve()
    study_file = path / record_format.STUDY_FILE
    if tracking_uri:
        _check_server_address(tracking_uri)
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; --out needs a folder")
    others = {entry.name for entry in path.glob("*")} - NO_CONTENT
    if others and not study_file.exists():
        raise InputError(
            f"{path} holds {min(others)} but no study; give --out a new or empty folder"
        )
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another trajorg run is working in {path}; each study, and each shard of one, needs"
            " an --out of its own"
        ) from None
    with lock:
        if not study_file.exists():
            about = {"id": uuid.uuid4().hex, "experiment": path.name, "tracking_uri": tracking_uri}
            yield StudyFolder(path, _settings(config) | about, is_new=True)
            return
        about = read_about(path)
        if missing := {"experiment", "settings", "swept"} - about.keys():
            raise InputError(f"{study_file} is damaged: it lacks `{min(missing)}`")
        if server := named_server(path, about, tracking_uri):
            _check_server_address(server)
        yield StudyFolder(path, about | {"tracking_uri": server}, is_new=False)


def _settings(config: Config) -> dict[str, Any]:
    return {
        "format": record_format.FORMAT_VERSION,
        "system": config.values["system"],
        "settings": config.fixed_settings(),
        "swept": config.always_swept,
    }


def _check_server_address(tracking_uri: str) -> None:
    address = urlsplit(tracking_uri)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise InputError("--tracking-uri should be an MLflow server's http:// or https:// address")
    if address.username:
        raise InputError(
            "--tracking-uri is stored with the study, so it must not hold a password;"
            " set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        )
