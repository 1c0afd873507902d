"""What users do to a study's record: in the MLflow UI, to its files, and by changing MLflow."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from study_tools import QUICK, client_of, ids
from trajorg_analysis import InputError, read_experiment, read_study
from trajorg_analysis.studies.database import schema_revision, tracking_uri
from trajorg_analysis.studies.lookup import find_run
from trajorg_rllib import run_study
from trajorg_rllib.study.viewer import serve

pytestmark = pytest.mark.usefixtures("no_report")
CONFIG = QUICK | {"seeds": 3}


@pytest.fixture
def out(tmp_path, no_report):
    run_study(CONFIG, tmp_path / "my study é %41")
    return tmp_path / "my study é %41"


def execute(out, statement):
    with closing(sqlite3.connect(out / "mlflow.db")) as connection, connection:
        connection.execute(statement)


def test_an_odd_folder_name_gets_no_sibling(out):
    assert list(out.parent.iterdir()) == [out] and len(ids(out)) == 3


def test_a_renamed_experiment_or_run_is_still_the_study(out):
    before, client = ids(out), client_of(out)
    client.rename_experiment("1", "for the paper")
    client.update_run(before["run=1"], name="the odd one")
    assert ids(out) == before and find_run(out, "the odd one").name == "run=1"
    run_study(CONFIG | {"seeds": 4}, out)
    assert ids(out).items() > before.items()
    assert len(client.search_runs(["1"])) == 4 and len(client.search_experiments()) == 2


def test_a_deleted_experiment_is_read_and_then_restored(out, capsys):
    before = ids(out)
    client_of(out).delete_experiment("1")
    assert ids(out) == before and "has been deleted" in read_study(out).notes[0]
    run_study(CONFIG | {"seeds": 4}, out)
    assert "is restored" in capsys.readouterr().err
    assert ids(out).items() > before.items() and not read_study(out).notes


def test_a_run_that_is_deleted_remade_and_restored_counts_once(out, capsys):
    before, client = ids(out), client_of(out)
    client.delete_run(before["run=1"])
    assert "deleted in MLflow" in read_study(out).runs[1].problem
    run_study(CONFIG, out)
    assert "deleted in MLflow are made again (1): run=1" in capsys.readouterr().err
    client.restore_run(before["run=1"])
    assert len(client.search_runs(["1"])) == 4
    for study in (read_study(out), read_experiment(f"sqlite:///{out}/mlflow.db", out.name)):
        assert [run.name for run in study.runs if run.finished] == ["run=0", "run=1", "run=2"]


def test_runs_whose_files_are_lost_or_cut_short_are_made_again(out):
    before, (first, second, _) = ids(out), read_study(out).runs
    tracks = first.artifact("trajectories.parquet").read_bytes()
    shutil.rmtree(first.artifact("settings.json").parent)
    second.artifact("weights.npz").write_bytes(b"PK")
    assert read_study(out).runs[0].has("curves")  # so that a reader reports it, and skips nothing
    run_study(CONFIG, out)
    assert [ids(out)[name] == before[name] for name in before] == [False, False, True]
    assert read_study(out).runs[0].artifact("trajectories.parquet").read_bytes() == tracks


@pytest.mark.parametrize("name", ["reward (%)", "a//b", "train/x", "..", "é" * 300])
def test_a_metric_keeps_a_name_that_mlflow_would_refuse(name, tmp_path):
    assert not run_study(QUICK | {"toy": {"metric": name, "options": {name: 3}}}, tmp_path).failures
    (run,) = read_study(tmp_path).runs
    assert run.metrics[name] == pytest.approx(run.table("curves")[name].sum())
    assert run.settings[f"toy.options.{name}"] == 3


def test_a_database_of_an_older_mlflow_is_read_as_it_is_and_migrated_with_a_backup(out, capsys):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    before, database = ids(out), out / "mlflow.db"
    newest = schema_revision(database)
    command.downgrade(_get_alembic_config(tracking_uri(database)), "-2")
    older, content = schema_revision(database), database.read_bytes()
    assert older != newest and ids(out) == before
    assert len(read_experiment(f"sqlite:///{database}", out.name, "params.index = '1'").runs) == 1
    assert database.read_bytes() == content

    run_study(CONFIG | {"seeds": 4}, out)
    (backup,) = out.glob("mlflow.db.before-*")
    assert backup.name in capsys.readouterr().err
    assert (schema_revision(backup), schema_revision(database)) == (older, newest)
    assert ids(out).items() > before.items()


def test_a_database_of_a_newer_mlflow_is_refused_and_left_alone(out):
    execute(out, "UPDATE alembic_version SET version_num = 'ffffffffffff'")
    content = (out / "mlflow.db").read_bytes()
    for opening in (read_study, lambda out: run_study(CONFIG, out), lambda out: serve(out, 0)):
        with pytest.raises(InputError, match="upgrade MLflow"):
            opening(out)
    assert (out / "mlflow.db").read_bytes() == content


def test_a_study_says_when_it_spans_versions(out):
    assert not read_study(out).notes
    (version,) = read_study(out).versions
    assert len(version.partition("+")[2]) == 8
    client_of(out).set_tag(ids(out)["run=0"], "version.trajorg", "0.1.0")
    assert f"1 by 0.1.0, 2 by {version}" in read_study(out).notes[0]
