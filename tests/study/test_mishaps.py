import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from mlflow import MlflowClient

from study_tools import (
    PATIENCE,
    QUICK,
    TOY,
    TRAJORG,
    alive,
    client_of,
    contents,
    family,
    fetch,
    free_port,
    ids,
    listening_on,
    started,
    wait_for,
)
from trajorg_analysis import InputError, read_study
from trajorg_rllib import run_study
from trajorg_rllib.study import lone_run, recorder
from trajorg_rllib.study.config import load_config
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.executor import RunExecutor
from trajorg_rllib.study.storage import Storage, shown_location, study_location
from trajorg_rllib.study.task import Task
from trajorg_rllib.study.viewer import QUIET

pytestmark = pytest.mark.usefixtures("no_report")


def executor_of(run, folder):
    contents = Contents()
    return RunExecutor(Task(run, contents.of(run), str(folder), 0), contents)


def test_runs_that_fail_or_die_do_not_harm_the_others(ray_started, tmp_path):
    diary, out = tmp_path / "diary", tmp_path / "out"
    config = TOY | {
        "toy": {"diary": str(diary)},
        "sweep": {"toy.fault": ["none", "raise", "nan", "die"]},
    }
    failures = run_study(config, out).failures
    runs = {run.swept["toy.fault"]: run for run in read_study(out).runs}
    assert {
        fault: run.error.partition(" (")[0] for fault, run in runs.items() if not run.finished
    } == {
        "raise": "RuntimeError: the toy broke",
        "nan": "FloatingPointError: reward turned NaN or infinite",
    }
    assert len(failures) == 2
    died = runs["die"]
    assert [n for n in diary.read_text().splitlines() if n.split()[0] == died.params["seed"]] == [
        f"{died.params['seed']} {step}" for step in (0, 1, 2, 2, 3)
    ]
    history = client_of(out).get_metric_history(died.id, "train/reward")
    assert sorted(point.step for point in history) == [1, 2, 3, 4]

    assert run_study(config, out).failures == failures  # tried again, in the same MLflow runs
    assert {run.id for run in read_study(out).runs} == {run.id for run in runs.values()}
    assert diary.read_text().count(f"{runs['none'].params['seed']} ") == 4


SIGNAL_IN_A_DESTRUCTOR = """
import signal, sys, time
from trajorg_rllib.study.stopping import signals_as_ctrl_c

class Doomed:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
try:
    with signals_as_ctrl_c():
        Doomed()
        time.sleep(20)
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_that_arrives_in_a_destructor_still_stops(number):
    command = [sys.executable, "-c", SIGNAL_IN_A_DESTRUCTOR, str(int(number))]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("stopped\n", "")


def test_a_failed_run_gives_exit_status_1(tmp_path):
    command = ["run", "capture", "system=toy_system:QUICK_TOY", "toy.fault=nan", "--out", tmp_path]
    result = subprocess.run([*TRAJORG, *command], capture_output=True, text=True)
    assert result.returncode == 1
    assert "turned NaN" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("mishap", ["cut short", "flipped bit", "full disk"])
def test_a_bad_checkpoint_costs_only_the_work_since_the_last_good_one(mishap, tmp_path):
    (run,), storage = load_config(TOY | {"toy": {"steps": 9}}).runs, Storage(str(tmp_path))
    storage.create()
    first = executor_of(run, tmp_path)
    for _ in range(4):
        first.step()
    (newest,), (older,) = tmp_path.glob("*.even"), tmp_path.glob("*.odd")
    content = bytearray(newest.read_bytes())
    if mishap == "full disk":
        older.unlink()
        older.symlink_to("/dev/full")
        assert first.step().disk_full and not older.is_symlink()
    else:
        content[len(content) // 2] ^= mishap == "flipped bit"
        newest.write_bytes(content[: -5 if mishap == "cut short" else None])
    status = executor_of(run, tmp_path).step()
    assert len(status.curves) == (5 if mishap == "full disk" else 4)
    assert [row["reward"] for row in status.curves] == list(
        np.random.default_rng(run.seed).random(len(status.curves))
    )


def test_a_node_that_cannot_see_the_storage_says_so(tmp_path):
    (run,) = load_config(TOY).runs
    assert "--storage" in executor_of(run, tmp_path / "elsewhere").step().error


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    for out, message in ((tmp_path, "holds thesis.tex"), (tmp_path / "thesis.tex", "is a file")):
        with pytest.raises(InputError, match=message):
            run_study(QUICK, out)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_study_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "study.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="99"):
        run_study(QUICK, tmp_path)


@pytest.mark.long
def test_an_outage_of_the_mlflow_server_loses_no_finished_run(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "RETRY_SECONDS", 0.1)
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    port, diary, out = free_port(), tmp_path / "diary", tmp_path / "out"
    uri = f"http://127.0.0.1:{port}"
    server = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1]
    server += ["--backend-store-uri", "sqlite:///server.db"]
    with started(*server, cwd=tmp_path) as process:
        wait_for(lambda: fetch(f"{uri}/health"))
        config = QUICK | {"seeds": 3, "toy": {"diary": str(diary), "victim": process.pid}}
        with pytest.raises(OSError, match="MLflow did not take 3 of the runs"):
            run_study(config, out, tracking_uri=uri)
    with pytest.raises(InputError, match="set MLFLOW_TRACKING_URI"):
        run_study(config, out)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(InputError, match="Cannot open the MLflow store"):
        run_study(config, out)
    with started(*server, cwd=tmp_path):
        wait_for(lambda: fetch(f"{uri}/health"))
        assert not run_study(config, out).failures
        client = MlflowClient(uri)
        assert len(contents(out, client)) == 3
        before = ids(out)
        assert len(client.list_artifacts(before["run=0"])) == 4

        # On a server too, the runs are found after edits there, and without the folder's copies.
        experiment = client.get_run(before["run=0"]).info.experiment_id
        client.rename_experiment(experiment, "renamed")
        client.delete_experiment(experiment)
        shutil.rmtree(out / "artifacts")
        assert not run_study(config, out).failures and ids(out) == before
        assert len(read_study(out).runs[0].table("trajectories")) == 6

        # A new study does not bring back the deleted experiment whose name it would have had.
        client.delete_experiment(experiment)
        run_study(QUICK, tmp_path / "renamed", tracking_uri=uri)
        assert client.get_experiment(experiment).lifecycle_stage == "deleted"
        assert len(ids(tmp_path / "renamed")) == 1
    assert set(Counter(diary.read_text().splitlines()).values()) == {1}  # nothing was trained twice
    assert not (out / "mlflow.db").exists()


def test_a_process_that_dies_between_two_runs_is_replaced(ray_started, tmp_path):
    config = TOY | {"seeds": 3, "toy": {"fault": "die on reuse"}}
    assert not run_study(config, tmp_path).failures
    assert len(ids(tmp_path)) == 3


@pytest.mark.long
def test_a_lone_run_goes_on_after_a_death_and_gives_up_after_the_last(tmp_path, monkeypatch):
    monkeypatch.setattr(lone_run, "RETRIES", 1)
    Storage(str(tmp_path)).create()
    diary, ends = tmp_path / "diary", {}
    for fault in ("die", "die always"):
        config = TOY | {"toy": {"diary": str(diary)}, "sweep": {"toy.fault": [fault]}}
        process = lone_run.LoneWorker()
        process.start(executor_of(load_config(config).runs[0], tmp_path).task)
        *_, ends[fault] = process
        process.close()
    assert ends["die"].finished and "exit status was -9" in ends["die always"].error
    steps = [line.split()[1] for line in diary.read_text().splitlines()]
    assert steps == ["0", "1", "2", "2", "3", "0", "0"]


@pytest.mark.parametrize(
    ("number", "whole_group", "seeds"),
    [
        (signal.SIGTERM, True, 20_000),  # as Slurm ends a job, here of the most runs that we allow
        pytest.param(signal.SIGHUP, False, 1, marks=pytest.mark.long),
        pytest.param(signal.SIGINT, True, 2, marks=pytest.mark.long),
        pytest.param(signal.SIGTERM, False, 2, marks=pytest.mark.long),
        pytest.param(signal.SIGHUP, True, 2, marks=pytest.mark.long),
    ],
)
def test_a_signal_stops_a_study_as_ctrl_c_does(number, whole_group, seeds, tmp_path):
    out, scratch = tmp_path / "out", tmp_path / "scratch"
    scratch.mkdir()
    command = ["run", "capture", "system=toy_system:TOY", "toy.steps=9999", "toy.pause=0.05"]
    command += [f"seeds={seeds}", "checkpoint_seconds=0.1", "--cpus=1", "--out", out]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with started(*TRAJORG, *command, stderr=subprocess.PIPE, env=environment) as process:
        wait_for(lambda: list(out.glob("checkpoints/*.even")))
        members = family(process)
        words = " ".join(word for member in members for word in member.cmdline())
        ray_folders = set(re.findall(r"/tmp/trajorg-\w+", words))
        assert len(ray_folders) == (seeds > 1)
        assert listening_on(process) == ({"127.0.0.1"} if seeds > 1 else set())
        with pytest.raises(InputError, match="another trajorg run"):
            run_study(QUICK, out)
        (os.killpg if whole_group else os.kill)(process.pid, number)
        assert process.wait(PATIENCE) == 130
        # Whether the first line and any progress come before the signal depends on the machine.
        said = process.stderr.read().decode().removeprefix(f"Runs: {seeds}\n")
        *progress, last = said.splitlines()
        assert all(f"%  0 of {seeds} runs" in line for line in progress), progress
        assert last == "Stopped. Run the same command again to continue."
        wait_for(lambda: not any(map(alive, members)))
    assert not any(Path(folder).exists() for folder in ray_folders)
    assert not list(scratch.glob("trajorg-*"))
    assert all(run.status == "RUNNING" for run in read_study(out).runs)


def test_a_full_disk_stops_all_trials_and_fails_none(ray_started, tmp_path):
    diary, out = tmp_path / "diary", tmp_path / "out"
    config = TOY | {"seeds": 30, "toy": {"diary": str(diary), "fault": "use up quota"}}
    with pytest.raises(OSError, match=r"no space left for .*checkpoints, so the study has stopped"):
        run_study(config, out)
    assert len(diary.read_text().splitlines()) < 10
    assert not any(run.error for run in read_study(out).runs)


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to mount a small disk")
@pytest.mark.parametrize("kilobytes", [600, 1100, 1300, 1700, 2400])
def test_a_disk_that_really_fills_gives_one_true_message(kilobytes, tmp_path):
    """Each size runs out at another step: the database, a result, an artifact or the report."""
    (tmp_path / "disk").mkdir()
    run = shlex.join([*TRAJORG, "run", "morse", "seeds=30", "--out", "disk/study"])
    script = f"""mount -t tmpfs -o size={kilobytes}k tmpfs disk
        {run} 2> errors; echo $? > status
        mount -o remount,size=100m disk && {run} && cp -r disk/study grown"""
    subprocess.run(["unshare", "-m", "sh", "-c", script], cwd=tmp_path, check=True)
    errors = (tmp_path / "errors").read_text()
    assert (tmp_path / "status").read_text() == "1\n", errors
    assert "no space left" in errors and len(errors.splitlines()) <= 3, errors
    assert len(contents(tmp_path / "grown")) == 30


def test_a_storage_uri_keeps_its_options_at_the_end_and_its_keys_out_of_messages():
    uri = "s3://key:secret@bucket/prefix/?region=eu-west-1&scheme=http"
    location = study_location(uri, "ID")
    assert location == "s3://key:secret@bucket/prefix/ID?region=eu-west-1&scheme=http"
    assert shown_location(location) == "s3://bucket/prefix/ID"
