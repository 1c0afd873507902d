"""Serve the MLflow UI for a study folder, to this machine alone."""

import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_rllib.study.database import database_uri, point_artifacts_at
from trajorg_rllib.study.folder import read_about

HOST = "127.0.0.1"
RUNS_PAGE = "#/experiments/1/runs?workflowType=machine_learning"  # not its view for LLMs
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # or the server fetches a catalogue of language models
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # processes that only its LLM features need
    "PYTHONSAFEPATH": "1",  # never import from the working directory: it may be a stranger's study
}


def serve(folder: Path, port: int) -> None:
    """Becomes the server's process, so that Ctrl-C reaches it."""
    folder = folder.resolve()
    if server := read_about(folder).get("tracking_uri"):
        raise InputError(f"this study's runs are on an MLflow server: open {server}")
    database = folder / record_format.DATABASE_FILE
    if not database.is_file():
        raise InputError(f"{folder} has no {database.name}")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"cannot use port {port} ({os.strerror(error.errno or 0)}); give --port"
        ) from error
    if not (os.access(folder, os.W_OK) and os.access(database, os.W_OK)):
        database = Path(shutil.copyfile(database, Path(tempfile.mkdtemp(), database.name)))
    point_artifacts_at(database, folder)
    print(f"The runs are at http://{HOST}:{port}/{RUNS_PAGE} (Ctrl-C stops)", flush=True)
    options = {
        "--backend-store-uri": database_uri(database),
        "--default-artifact-root": (folder / record_format.ARTIFACT_FOLDER).as_uri(),
        "--host": HOST,
        "--port": port,
        "--workers": 1,
        "--uvicorn-opts": "--log-level warning",
    }
    command = [sys.executable, "-m", "mlflow", "server", "--no-serve-artifacts"]
    command += [f"{option}={value}" for option, value in options.items()]
    os.execve(sys.executable, command, os.environ | QUIET)
