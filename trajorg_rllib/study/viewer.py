"""Serve the MLflow UI for a study folder, to this machine alone."""

import os
import socket
import sys
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.database import copy_database, list_runs, mlflow_client, tracking_uri
from trajorg_analysis.studies.store import read_about, store_errors, stored_runs
from trajorg_rllib.study.database import prepare_database
from trajorg_rllib.study.stopping import signals_as_ctrl_c
from trajorg_rllib.study.ui_view import VIEW_TAG, save_view, view_address

HOST = "127.0.0.1"
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # or the server fetches a catalogue of language models
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # processes that only its LLM features need
}
# The bare address would lead to MLflow's home page, which is about language models, and its chat
# panel would open over a quarter of the window.
ON_ARRIVAL = """<script>
if (!location.hash) history.replaceState(null, "", "{first_page}");
localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");
</script>"""
# Nor may the browser fetch a picture that a stranger's notes or artifacts name.
OWN_CONTENT = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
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
            page = _first_page(database, folder, about["id"])
        app = _mlflow_app(database, folder, page)
        print(f"The runs are at http://{HOST}:{port}/ (Ctrl-C stops)", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", loop="asyncio")).run([listener])


def _first_page(database: Path, folder: Path, study_id: str) -> str:
    """The address of the study's view, which is saved if `trajorg run` has not done so."""
    entries = [
        entry
        for entry in list_runs(database)
        if entry.tags.get(record_format.STUDY_TAG) == study_id
    ]
    if not entries:
        raise InputError(f"{folder} has no runs yet")
    experiment = entries[-1].experiment
    if experiment.deleted:
        raise InputError(
            f"the experiment {experiment.name} has been deleted in MLflow. To restore it:"
            f" trajorg run {folder / record_format.CONFIG_FILE} --out {folder}"
        )
    with mlflow_client(database) as client:
        if VIEW_TAG not in client.get_experiment(experiment.id).tags:
            save_view(client, experiment.id, stored_runs(entries, folder, None), verdicts=[])
    return view_address(experiment.id)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot use port {port} ({cause}); give --port") from error


def _mlflow_app(database: Path, folder: Path, first_page: str) -> Any:
    from mlflow import server
    from mlflow.server.handlers import initialize_backend_stores

    store = tracking_uri(database)
    artifacts = (folder / record_format.ARTIFACT_FOLDER).as_uri()
    os.environ[server.BACKEND_STORE_URI_ENV_VAR] = store
    os.environ[server.REGISTRY_STORE_URI_ENV_VAR] = store
    os.environ[server.ARTIFACT_ROOT_ENV_VAR] = artifacts
    sys.addaudithook(_refuse_to_call_out)
    initialize_backend_stores(store, store, artifacts)
    script = ON_ARRIVAL.format(first_page=first_page)
    index = Path(server.app.static_folder, "index.html").read_text("utf-8")
    page = index.replace("<head>", f"<head>{script}")
    server.app.view_functions["serve"] = lambda: (page, {"Content-Security-Policy": OWN_CONTENT})
    with warnings.catch_warnings(action="ignore"):  # of deprecations within MLflow
        from mlflow.server.fastapi_app import app

    return app


def _refuse_to_call_out(event: str, _: Any) -> None:
    """A stranger's database can name servers in many tables: for models, traces and webhooks.

    MLflow would contact them, with the user's credentials. No page of a study needs one.
    """
    if event in CALLING_OUT:
        raise PermissionError("trajorg ui contacts no other server")
