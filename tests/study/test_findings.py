"""What the analysis writes back to MLflow, and the UI that shows it."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing

import pandas as pd
import pytest
from PIL import Image

from study_tools import (
    PATIENCE,
    TRAJORG,
    client_of,
    fetch,
    free_port,
    listening_on,
    started,
    wait_for,
)
from trajorg_analysis import analyse, read_study
from trajorg_rllib import run_study

CONFIG = {
    "system": "morse",
    "seeds": 3,
    "sweep": {"particles.duration": [0.5, 1.0]},
    "particles": {"episodes": 2},
    "analysis": {"clusters": 2, "subsets": 5},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings") / "study"
    run_study(CONFIG, folder)
    return folder


def clusters(folder):
    return {run.name: run.tags.get("cluster") for run in read_study(folder).runs}


def test_each_run_has_its_cluster_and_a_name_that_differs_at_its_start(study):
    table = pd.read_csv(study / "runs.csv", index_col="run")
    assert clusters(study) == table["cluster"].astype(str).to_dict()
    names = [run.info.run_name for run in client_of(study).search_runs(["1"])]
    assert len({name[:6] for name in names}) == len(names) == 6


def test_each_run_has_a_picture_of_its_own_tracks(study):
    pictures = [Image.open(path) for path in study.glob("artifacts/*/artifacts/images/*.png")]
    assert len({picture.tobytes() for picture in pictures}) == 6
    assert all(run.tags["mlflow.loggedImages"] for run in read_study(study).runs)


def test_the_report_is_an_artifact_that_the_experiment_links_to(study):
    (report,) = study.glob("artifacts/*/artifacts/report.html")
    assert report.read_bytes() == (study / "report.html").read_bytes()
    description = client_of(study).get_experiment("1").tags["mlflow.note.content"]
    assert f"{report.parents[1].name}/artifacts/report.html" in description


def test_cutting_again_elsewhere_leaves_the_record_alone(study, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in study.rglob("*")}
    analyse(study, tmp_path, {"clusters": 3})
    assert {path: path.stat().st_mtime_ns for path in study.rglob("*")} == before


def test_running_again_updates_our_tags_and_keeps_the_users(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    client, first = client_of(copy), read_study(copy).runs[0]
    client.set_tag(first.id, "cluster", "mine")
    client.set_experiment_tag("1", "mlflow.note.content", "My notes.")
    run_study(CONFIG, copy, ["analysis.clusters=3"])
    table = pd.read_csv(copy / "runs.csv", index_col="run")
    assert clusters(copy) == table["cluster"].astype(str).to_dict() | {first.name: "mine"}
    assert client.get_experiment("1").tags["mlflow.note.content"] == "My notes."


def test_the_ui_serves_a_moved_study_and_contacts_no_server_that_it_names(study, tmp_path):
    moved, port = shutil.copytree(study, tmp_path / "my moved study é"), free_port()
    own, planted, *_ = read_study(moved).runs
    own.artifact("settings.json").write_text("the copy's own")
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        address = f"http://127.0.0.1:{stranger.getsockname()[1]}/api/2.0/mlflow-artifacts/artifacts"
        model = client_of(moved).create_logged_model("1").model_id
        with closing(sqlite3.connect(moved / "mlflow.db")) as database, database:
            database.execute("UPDATE logged_models SET artifact_location = ?", [address])
            database.execute(
                "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", [address, planted.id]
            )
        secrets = {"MLFLOW_TRACKING_TOKEN": "secret", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
        options = {"cwd": tmp_path, "env": os.environ | secrets, "stderr": subprocess.DEVNULL}
        with started(*TRAJORG, "ui", moved, "--port", port, **options) as process:
            ui = f"http://127.0.0.1:{port}"
            wait_for(lambda: fetch(ui) or process.poll() is not None)
            assert listening_on(process) == {"127.0.0.1"}
            assert b"#/experiments/1/runs?viewStateShareKey=trajorg" in fetch(ui)
            settings = f"{ui}/get-artifact?path=settings.json&run_uuid="
            assert fetch(settings + own.id) == b"the copy's own"
            assert json.loads(fetch(settings + planted.id))["system"] == "morse"
            page = f"{ui}/ajax-api/2.0/mlflow/logged-models/{model}"
            assert address.encode() in fetch(page)
            assert fetch(f"{page}/artifacts/directories") is None
            process.send_signal(signal.SIGTERM)
            assert process.wait(PATIENCE) == 0
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has called
            stranger.accept()
    assert [path.name for path in tmp_path.iterdir()] == [moved.name]


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_bare_address_shows_the_runs_by_cluster_in_a_browser(study, tmp_path):
    from playwright.sync_api import sync_playwright

    copy, port = shutil.copytree(study, tmp_path / "copy"), free_port()
    ui = f"http://127.0.0.1:{port}/"
    client, elsewhere = client_of(copy), []
    notes = client.get_experiment("1").tags["mlflow.note.content"]
    client.set_experiment_tag(
        "1", "mlflow.note.content", f"{notes} ![](http://127.0.0.1:{free_port()}/seen.png)"
    )
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with started(*TRAJORG, "ui", copy, "--port", port), sync_playwright() as playwright:
        wait_for(lambda: fetch(ui))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.set_default_timeout(60_000)
        page.route(
            lambda url: not url.startswith(ui),
            lambda route: elsewhere.append(route.request.url) or route.abort(),
        )
        page.goto(ui)
        cells = page.locator('.ag-cell[col-id="tags.`cluster`"]')
        cells.nth(5).wait_for()
        assert sorted(cells.all_inner_texts()) == sorted(clusters(copy).values())
        page.locator('.ag-cell[col-id="metrics.`overlap`"]').first.wait_for()
        page.goto(f"{page.url}&compareRunsMode=CHART")
        page.wait_for_function("[...document.images].some(i => i.naturalWidth == 360)")
        page.goto(ui + page.get_by_text("The study's report").first.get_attribute("href"))
        report = page.frame_locator("iframe").first
        assert "study" in report.locator("h1").first.inner_text()
    assert not elsewhere
