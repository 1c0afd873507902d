"""Serve the MLflow UI for a study folder, to this machine alone."""

import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.database import copy_database, tracking_uri
from trajorg_analysis.studies.store import read_about, store_errors
from trajorg_rllib.study.database import prepare_database
from trajorg_rllib.study.stopping import signals_as_ctrl_c

HOST = "127.0.0.1"
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # or the server fetches a catalogue of language models
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # processes that only its LLM features need
}
# Windows makes asyncio's own socket pairs by connecting, so there only look-ups are refused.
# HTTP clients begin with one, even for a numeric address.
CALLING_OUT = {"socket.getaddrinfo"} | (set() if os.name == "nt" else {"socket.connect"})


def serve(folder: Path, port: int) -> None:
    """In this process, until Ctrl-C. The process can reach no other server afterwards."""
    folder = folder.resolve()
    about = read_about(folder)
    if server := about.get("tracking_uri"):
        raise InputError(f"this study says that its runs are on the MLflow server {server!r}")
    database = folder / record_format.DATABASE_FILE
    if not database.is_file():
        raise InputError(f"{folder} has no {database.name}")
    os.environ.update(QUIET)
    with ExitStack() as stack:
        stack.enter_context(suppress(KeyboardInterrupt))
        stack.enter_context(signals_as_ctrl_c())
        listener = stack.enter_context(_listen(port))
        with store_errors(database):
            if not (os.access(folder, os.W_OK) and os.access(database, os.W_OK)):
                scratch = TemporaryDirectory(prefix="trajorg-", ignore_cleanup_errors=True)
                copy = Path(stack.enter_context(scratch), database.name)
                copy_database(database, copy)
                database = copy
            for note in prepare_database(database, folder):
                print(note, file=sys.stderr)
        address = f"http://{HOST}:{port}/"
        page = "#/experiments/1/runs?workflowType=machine_learning"
        print(f"The runs are at {address}{page} (Ctrl-C stops)", flush=True)
        _run_server(database, folder, listener)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot use port {port} ({cause}); give --port") from error


def _run_server(database: Path, folder: Path, listener: socket.socket) -> None:
    import uvicorn
    from mlflow import server
    from mlflow.server.handlers import initialize_backend_stores

    store = tracking_uri(database)
    artifacts = (folder / record_format.ARTIFACT_FOLDER).as_uri()
    os.environ[server.BACKEND_STORE_URI_ENV_VAR] = store
    os.environ[server.REGISTRY_STORE_URI_ENV_VAR] = store
    os.environ[server.ARTIFACT_ROOT_ENV_VAR] = artifacts
    sys.addaudithook(_refuse_to_call_out)
    initialize_backend_stores(store, store, artifacts)
    from mlflow.server.fastapi_app import app

    uvicorn.Server(uvicorn.Config(app, log_level="warning", loop="asyncio")).run([listener])


def _refuse_to_call_out(event: str, _: Any) -> None:
    """A stranger's database can name servers in many tables: for models, traces and webhooks.

    MLflow would contact them, with the user's credentials. No page of a study needs one.
    """
    if event in CALLING_OUT:
        raise PermissionError("trajorg ui contacts no other server")
