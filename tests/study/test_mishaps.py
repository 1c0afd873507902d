import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from mlflow import MlflowClient

from study_tools import TRAJORG, client_of, contents, fetch, free_port, started, wait_for
from trajorg_analysis import InputError, read_study
from trajorg_rllib import run_study
from trajorg_rllib.study import scribe
from trajorg_rllib.study.attempt import Attempt
from trajorg_rllib.study.config import load_config
from trajorg_rllib.study.storage import Storage
from trajorg_rllib.study.viewer import QUIET

TOY = {"system": "toy_system:TOY", "checkpoint_seconds": 0}
QUICK = {"system": "toy_system:QUICK_TOY"}


def test_runs_that_fail_or_die_do_not_harm_the_others(ray_started, tmp_path):
    diary, out = tmp_path / "diary", tmp_path / "out"
    config = TOY | {
        "toy": {"diary": str(diary)},
        "sweep": {"toy.fault": ["none", "raise", "nan", "die"]},
    }
    failures = run_study(config, out).failures
    runs = {run.swept["toy.fault"]: run for run in read_study(out).runs}
    assert {fault: run.error for fault, run in runs.items() if not run.finished} == {
        "raise": "RuntimeError: the toy broke",
        "nan": "FloatingPointError: reward turned NaN or infinite",
    }
    assert len(failures) == 2
    assert "the toy broke" in (out / "report.html").read_text()
    died = runs["die"]
    assert [n for n in diary.read_text().splitlines() if n.split()[0] == died.params["seed"]] == [
        f"{died.params['seed']} {step}" for step in (0, 1, 2, 2, 3)
    ]
    history = client_of(out).get_metric_history(died.id, "train/value")
    assert sorted(point.step for point in history) == [1, 2, 3, 4]

    assert run_study(config, out).failures == failures  # tried again, in the same MLflow runs
    assert {run.id for run in read_study(out).runs} == {run.id for run in runs.values()}
    assert diary.read_text().count(f"{runs['none'].params['seed']} ") == 4


def test_a_failed_run_gives_exit_status_1(tmp_path):
    command = ["run", "capture", "system=toy_system:QUICK_TOY", "toy.fault=nan", "--out", tmp_path]
    result = subprocess.run([*TRAJORG, *command], capture_output=True, text=True)
    assert result.returncode == 1
    assert "turned NaN" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("mishap", ["cut short", "flipped bit", "full disk"])
def test_a_bad_checkpoint_costs_only_the_work_since_the_last_good_one(mishap, tmp_path):
    (run,), storage = load_config(TOY | {"toy": {"steps": 9}}).runs, Storage(str(tmp_path))
    storage.create()
    attempt = Attempt(run, storage, 0)
    for _ in range(4):
        attempt.step()
    (newest,), (older,) = tmp_path.glob("*.even"), tmp_path.glob("*.odd")
    content = bytearray(newest.read_bytes())
    if mishap == "full disk":
        older.unlink()
        older.symlink_to("/dev/full")
        assert [attempt.step().error for _ in range(2)] == [None, None]
        older.unlink()
    else:
        content[len(content) // 2] ^= mishap == "flipped bit"
        newest.write_bytes(content[: -5 if mishap == "cut short" else None])
    report = Attempt(run, storage, 0).step()
    assert len(report.curves) == (5 if mishap == "full disk" else 4)
    assert [row["value"] for row in report.curves] == list(
        np.random.default_rng(run.seed).random(len(report.curves))
    )


def test_a_node_that_cannot_see_the_storage_says_so(tmp_path):
    (run,) = load_config(TOY).runs
    assert "--storage" in Attempt(run, Storage(str(tmp_path / "elsewhere")), 0).step().error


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


def test_an_outage_of_the_mlflow_server_loses_no_finished_run(tmp_path, monkeypatch):
    monkeypatch.setattr(scribe, "RETRY_SECONDS", 0.1)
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
    with pytest.raises(InputError, match="cannot open the MLflow store"):
        run_study(config, out)
    with started(*server, cwd=tmp_path):
        wait_for(lambda: fetch(f"{uri}/health"))
        assert not run_study(config, out).failures
        client = MlflowClient(uri)
        assert len(contents(out, client)) == 3
        assert len(client.list_artifacts(read_study(out).runs[0].id)) == 3
    assert set(Counter(diary.read_text().splitlines()).values()) == {1}  # nothing was trained twice
    assert not (out / "mlflow.db").exists()
