"""The SQLite file in which a study folder keeps its MLflow runs."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from trajorg_analysis.studies import record_format
from trajorg_rllib.study.folder import write_whole


def open_database(folder: Path) -> str:
    """The tracking URI of the folder's database, which is made or brought up to date first."""
    database = folder / record_format.DATABASE_FILE
    if not database.exists():
        _create(database)
    point_artifacts_at(database, folder)
    return database_uri(database)


def _create(database: Path) -> None:
    """Elsewhere first: MLflow cannot open a database whose creation was interrupted."""
    from mlflow import MlflowClient

    with TemporaryDirectory() as scratch:
        draft = Path(scratch, database.name)
        MlflowClient(database_uri(draft))._tracking_client.store.engine.dispose()
        write_whole(database, draft.read_bytes())


def point_artifacts_at(database: Path, folder: Path) -> None:
    """MLflow stores absolute paths, which are wrong once a study has been moved or copied."""
    root = {"root": (folder / record_format.ARTIFACT_FOLDER).as_uri()}
    own = ":root || '/' || run_uuid || '/artifacts'"
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        connection.execute(
            "UPDATE experiments SET artifact_location = :root WHERE artifact_location != :root",
            root,
        )
        connection.execute(
            f"UPDATE runs SET artifact_uri = {own} WHERE artifact_uri != {own}", root
        )


def database_uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix(), safe='/:')}"  # a ? or % in the path stays text
