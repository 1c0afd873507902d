"""Claim a study's output folder, and refuse one whose runs would not mix with the config's."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml
from filelock import FileLock, Timeout

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.validation import declarations
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.config import Config

LOCK_FILE = ".lock"
PARTIAL = ".partial"  # ends the name of a file that is still being written
NO_CONTENT = {LOCK_FILE, record_format.STUDY_FILE + PARTIAL, ".DS_Store", "lost+found"}


@dataclass(frozen=True)
class StudyFolder:
    path: Path  # absolute
    id: str
    experiment: str
    tracking_uri: str | None  # None: the database in the folder


@contextmanager
def claim(path: Path, config: Config, tracking_uri: str | None) -> Iterator[StudyFolder]:
    """Hold the folder against other processes; a killed process lets go by itself."""
    path = path.resolve()
    study_file = path / record_format.STUDY_FILE
    if tracking_uri:
        _check_server_address(tracking_uri)
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; --out needs a folder")
    if not study_file.exists() and (
        others := {entry.name for entry in path.glob("*")} - NO_CONTENT
    ):
        raise InputError(
            f"{path} holds {min(others)} but no study; give --out a new or empty folder"
        )
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another trajorg run is working in {path}") from None
    with lock:
        if study_file.exists():
            about = _continued(study_file, config, tracking_uri)
        else:
            about = _new(path, config) | {"tracking_uri": tracking_uri}
        write_whole(study_file, json.dumps(about, indent=2).encode())
        resolved = yaml.safe_dump(config.values, sort_keys=False, default_flow_style=None)
        write_whole(path / record_format.CONFIG_FILE, resolved.encode())
        yield StudyFolder(path, about["id"], about["experiment"], about["tracking_uri"])


def write_whole(path: Path, content: bytes) -> None:
    """A crash or a full disk leaves the old file or the new one, never a part."""
    partial = path.with_name(path.name + PARTIAL)
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_about(path: Path) -> dict[str, Any]:
    """The content of a study folder's study file."""
    from trajorg_analysis.files import check_format, read_json

    if not (path / record_format.STUDY_FILE).is_file():
        raise InputError(f"{path} is not a study folder: it has no {record_format.STUDY_FILE}")
    about = read_json(path / record_format.STUDY_FILE)
    check_format(about.get("format"), path)
    return about


def _new(path: Path, config: Config) -> dict[str, Any]:
    return {
        "format": record_format.FORMAT_VERSION,
        "id": uuid.uuid4().hex,
        "system": config.values["system"],
        "experiment": path.name,
        "tracking_uri": None,
        "settings": config.fixed_settings(),
        "swept": _always_swept(config),
    }


def _always_swept(config: Config) -> list[str]:
    fixed = config.fixed_settings()
    return [key for key, _ in declarations(config.system.settings) if key not in fixed]


def _continued(study_file: Path, config: Config, tracking_uri: str | None) -> dict[str, Any]:
    from trajorg_analysis.studies.store import named_server

    about = read_about(study_file.parent)
    # A setting that is newer than the study was at its default there.
    defaults = {
        key: json.loads(json.dumps(field.default))
        for key, field in declarations(config.system.settings)
    }
    stored = defaults | about["settings"] | dict.fromkeys(about["swept"], "swept")
    wanted = config.fixed_settings() | dict.fromkeys(_always_swept(config), "swept")
    for key in sorted(wanted, key=lambda key: key != "system"):
        if wanted[key] != stored.get(key):
            raise InputError(
                f"{key} is {stored.get(key)} in the study in {study_file.parent}, but {wanted[key]}"
                " here. Unlike runs cannot share a study: change it back, or give another --out."
            )
    if server := named_server(study_file.parent, about, tracking_uri):
        _check_server_address(server)
    return about | {"tracking_uri": server}


def _check_server_address(tracking_uri: str) -> None:
    address = urlsplit(tracking_uri)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise InputError("--tracking-uri should be an MLflow server's http:// or https:// address")
    if address.username:
        raise InputError(
            "--tracking-uri is stored with the study, so it must not hold a password;"
            " set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        )
