"""Make a study folder's database, or bring it up to the installed MLflow, before it is written."""

import sqlite3
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from trajorg_analysis.errors import InputError
from trajorg_analysis.files import replacing, write_whole
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.database import (
    connect,
    copy_database,
    migrated_copy,
    mlflow_client,
    schema_revision,
)


def prepare_database(database: Path, study_folder: Path) -> list[str]:
    """Leave a database that MLflow opens without changing it. Gives what the user should know.

    By itself MLflow migrates some older databases in place, and refuses others.
    """
    notes = []
    empty, newest_revision = _empty_database()
    if not database.exists():
        write_whole(database, empty)  # MLflow cannot open one whose making was interrupted
    elif (revision := schema_revision(database)) != newest_revision:
        backup = database.with_name(f"{database.name}.before-mlflow-{version('mlflow')}")
        with replacing(backup) as draft:
            copy_database(database, draft)
        with migrated_copy(database) as migrated:
            copy_database(migrated, database)
        notes.append(
            f"The database was migrated from schema {revision} to that of MLflow"
            f" {version('mlflow')}. The old one is kept as {backup}."
        )
    _point_artifacts_at(database, study_folder)
    return notes


def _empty_database() -> tuple[bytes, str]:
    """Its content and its revision. MLflow takes two seconds to make one, so it is cached."""
    cached = user_cache_path("trajorg") / f"empty-mlflow-{version('mlflow')}.db"
    with suppress(InputError, OSError, sqlite3.Error):
        return cached.read_bytes(), schema_revision(cached)
    with TemporaryDirectory(prefix="trajorg-") as scratch:
        made = Path(scratch, record_format.DATABASE_FILE)
        with mlflow_client(made):
            pass
        content, revision = made.read_bytes(), schema_revision(made)
    with suppress(OSError):  # a read-only home
        cached.parent.mkdir(parents=True, exist_ok=True)
        # Under a name of its own first, since the tasks of a job array get here together.
        with TemporaryDirectory(dir=cached.parent) as private:
            write_whole(Path(private, cached.name), content)
            Path(private, cached.name).replace(cached)
    return content, revision


def _point_artifacts_at(database: Path, study_folder: Path) -> None:
    """MLflow stores absolute paths, which are wrong once a study has been moved or copied."""
    root = {"root": (study_folder / record_format.ARTIFACT_FOLDER).as_uri()}
    own = ":root || '/' || run_uuid || '/artifacts'"
    with connect(database, writing=True) as connection:
        connection.execute(
            "UPDATE experiments SET artifact_location = :root WHERE artifact_location != :root",
            root,
        )
        connection.execute(
            f"UPDATE runs SET artifact_uri = {own} WHERE artifact_uri != {own}", root
        )
