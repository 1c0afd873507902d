"""Read an MLflow database file in place, and hand one to MLflow.

MLflow takes a second to import, writes to any database that it opens, and refuses some of those
that its earlier releases made. The five tables that we read are the same in all of them, so we
read them with plain SQL.
"""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.garbage import long_import
from trajorg_analysis.studies import record_format as names
from trajorg_analysis.studies.entries import Experiment, RunEntry
from trajorg_analysis.studies.server import import_mlflow

BUSY_SECONDS = 60  # how long to wait for a process that is writing


@contextmanager
def connect(database: Path, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. It never makes a file, and opens a read-only one for reading."""
    if not database.is_file():
        raise InputError(f"There is no MLflow database at {database}.")
    with closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        yield connection


def schema_revision(database: Path) -> str:
    """MLflow's name for the layout of the tables. A database of a newer MLflow is refused."""
    with connect(database) as connection:
        (revision,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    if revision is None:
        raise InputError(f"{database} is damaged: MLflow never finished making it.")
    mlflow = find_spec("mlflow")
    if mlflow is None or mlflow.origin is None:  # the analysis alone is installed without it
        return revision
    migrations = Path(mlflow.origin).with_name("store") / "db_migrations" / "versions"
    if revision not in {script.name.partition("_")[0] for script in migrations.glob("*.py")}:
        raise InputError(
            f"{database} was written by a newer MLflow than the one installed here. To open it,"
            " upgrade MLflow: pip install --upgrade mlflow"
        )
    return revision


def list_experiments(database: Path) -> list[Experiment]:
    query = "SELECT experiment_id, name, lifecycle_stage = 'deleted' FROM experiments"
    with connect(database) as connection:
        rows = connection.execute(query).fetchall()
    return [Experiment(str(number), name, bool(deleted)) for number, name, deleted in rows]


def list_runs(database: Path, name: str | None = None) -> list[RunEntry]:
    """All of trajorg's runs, deleted ones too; or only those with that `name` or id."""
    schema_revision(database)
    experiments = {experiment.id: experiment for experiment in list_experiments(database)}
    chosen = (
        "run_uuid IN (SELECT run_uuid FROM tags WHERE key = :tag"
        " AND (:name IS NULL OR :name IN (value, run_uuid)))"
    )
    values = {"tag": names.RUN_TAG, "name": name, "curves": f"{names.CURVE_PREFIX}*"}
    with connect(database) as connection:

        def select(columns: str, table: str, condition: str = "1") -> sqlite3.Cursor:
            query = f"SELECT run_uuid, {columns} FROM {table} WHERE {chosen} AND {condition}"
            return connection.execute(query, values)

        columns = "experiment_id, status, lifecycle_stage = 'deleted', start_time, artifact_uri"
        runs = {
            run_id: RunEntry(run_id, experiments[str(number)], status, bool(deleted), start, uri)
            for run_id, number, status, deleted, start, uri in select(columns, "runs")
        }
        for run_id, key, value in select("key, value", "tags"):
            runs[run_id].tags[key] = value
        for run_id, key, value in select("key, value", "params"):
            runs[run_id].params[key] = value
        final = select("key, value, is_nan", "latest_metrics", "key NOT GLOB :curves")
        for run_id, key, value, is_nan in final:
            runs[run_id].metrics[key] = math.nan if is_nan else value
    return list(runs.values())


def tracking_uri(database: Path) -> str:
    """The address under which MLflow opens this file."""
    from sqlalchemy import URL

    return URL.create("sqlite", database=database.as_posix()).render_as_string()


@contextmanager
def mlflow_client(database: Path) -> Iterator[Any]:
    with long_import():
        client = import_mlflow().MlflowClient(tracking_uri(database))
    try:
        yield client
    finally:  # MLflow would hold the file open for good, even if another took its place
        client._tracking_client.store.engine.dispose()


@contextmanager
def migrated_copy(database: Path) -> Iterator[Path]:
    """A temporary copy that the installed MLflow opens."""
    import_mlflow()
    from mlflow.db import upgrade  # the command `mlflow db upgrade`

    with TemporaryDirectory(prefix="trajorg-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, names.DATABASE_FILE)
        copy_database(database, copy)
        upgrade.callback(tracking_uri(copy))
        yield copy


def copy_database(source: Path, target: Path) -> None:
    """In one transaction, so that neither a writer nor a crash leaves a part."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
