import json
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from trajorg_analysis import InputError, analyse_study, read_experiment, read_study
from trajorg_analysis.studies import database, server
from trajorg_analysis.studies.lookup import find_run
from trajorg_rllib import load_policy


def edited(study, tmp_path, **about):
    copy = shutil.copytree(study, tmp_path / "50% of a study? #2")
    record = copy / "study.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | about))
    return copy


def test_a_copy_is_read_from_its_own_files_and_left_as_it_was(study, tmp_path):
    copy = edited(study, tmp_path)
    before = {path: path.stat().st_mtime_ns for path in copy.rglob("*")}
    runs = {run.name: run for run in read_study(copy).runs}
    assert len(runs) == 16
    run = runs["=1+1"]
    assert run.artifact("trajectories.parquet").is_relative_to(copy)
    assert len(run.table("trajectories")) == 2 * 4 * 30
    assert run.swept == {"arena.mode": "apart", "arena.length": 30}
    assert set(run.metrics) == {"exit_rate", "capture_asymmetry", "coverage"}
    assert runs["blown up"].error == "the loss is <b>NaN</b>"
    assert before == {path: path.stat().st_mtime_ns for path in copy.rglob("*")}


def test_an_experiment_is_filtered_page_by_page(study, monkeypatch):
    monkeypatch.setattr(server, "PAGE_SIZE", 4)
    uri = f"sqlite:///{study / 'mlflow.db'}"
    found = read_experiment(uri, "made-up", "params.`arena.mode` = 'straight'")
    assert [run.has("trajectories") for run in found.runs] == [True] * 6
    for experiment, search, cause in [
        ("mad-up", None, "The store has: .*made-up"),
        ("made-up", "params.index = 'none'", "no trajorg runs"),
        ("made-up", "mode is mixed", "Invalid"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_experiment(uri, experiment, search)


def test_a_study_in_a_shared_store_takes_only_its_own_runs(study, tmp_path):
    uri = f"sqlite:///{study / 'mlflow.db'}"
    assert read_study(edited(study, tmp_path / "a", tracking_uri=uri, id="other"), uri).runs == []
    assert len(read_study(edited(study, tmp_path / "b", tracking_uri=uri), uri).runs) == 16


@pytest.mark.parametrize("own_server", [False, True])
def test_a_folder_alone_never_makes_us_contact_a_server(study, tmp_path, monkeypatch, own_server):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "secret")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        address = f"http://127.0.0.1:{stranger.getsockname()[1]}"
        copy = edited(study, tmp_path, tracking_uri=address)
        if own_server:
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{study / 'mlflow.db'}")
            assert len(read_study(copy).runs) == 16
        else:
            for read in (read_study, analyse_study, load_policy):
                with pytest.raises(InputError, match="set MLFLOW_TRACKING_URI"):
                    read(copy)
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has called
            stranger.accept()


@pytest.mark.parametrize(
    ("about", "cause"),
    [
        ({"format": 99}, "format version 99.*Upgrade"),
        ({"format": None}, "format version"),
        ({"id": "x' OR '1"}, "id is missing or not valid"),
        ({"settings": 3}, "`settings` should be a dict"),
        ({"tracking_uri": "plugin://store"}, "set MLFLOW_TRACKING_URI"),
    ],
)
def test_a_study_that_cannot_be_trusted_is_refused(study, tmp_path, about, cause):
    with pytest.raises(InputError, match=cause):
        read_study(edited(study, tmp_path, **about))


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("mlflow.db", "not a database" * 20),
        ("study.json", "{"),
        ("config.yaml", "analysis: !!python/name:os.getcwd"),
    ],
)
def test_a_damaged_file_is_named(study, tmp_path, file, content):
    copy = edited(study, tmp_path)
    (copy / file).write_text(content)
    with pytest.raises(InputError, match=file):
        read_study(copy)


def test_a_missing_database_is_not_created(tmp_path):
    with pytest.raises(InputError, match="no MLflow database"):
        read_experiment(f"sqlite:///{tmp_path / 'typo.db'}", "made-up")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["http://{}/api/2.0/mlflow-artifacts/artifacts", "file://{}{}"])
def test_an_artifact_uri_in_a_strangers_database_is_not_followed_elsewhere(study, tmp_path, form):
    copy = edited(study, tmp_path)
    shutil.rmtree(copy / "artifacts")
    files = find_run(study, "=1+1").artifact("trajectories.parquet").parent
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        uri = form.format(f"127.0.0.1:{stranger.getsockname()[1]}", files)
        with closing(sqlite3.connect(copy / "mlflow.db")) as connection, connection:
            connection.execute("UPDATE runs SET artifact_uri = ?", [uri])
        for found in (read_study(copy), read_experiment(f"sqlite:///{copy}/mlflow.db", "made-up")):
            assert not any(run.has("trajectories") for run in found.runs)
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has called
            stranger.accept()


def test_one_run_is_found_without_the_others_and_without_mlflow(study):
    (entry,) = database.list_runs(study / "mlflow.db", "=1+1")
    script = (
        "import sys, pathlib; sys.modules['mlflow'] = None\n"
        "from trajorg_analysis.studies.lookup import find_run\n"
        "print(find_run(pathlib.Path(sys.argv[1]), '=1+1').id)"
    )
    found = subprocess.check_output([sys.executable, "-c", script, study], text=True)
    assert found.strip() == entry.id
