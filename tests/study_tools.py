"""Run the real command as a process, and compare what studies hold."""

import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from mlflow import MlflowClient

from trajorg_analysis import read_study
from trajorg_analysis.studies.database import tracking_uri
from trajorg_rllib.study.contents import Contents
from trajorg_rllib.study.folder import claim
from trajorg_rllib.study.record import open_record

TRAJORG = [sys.executable, "-m", "trajorg_rllib"]
TOY = {"system": "toy_system:TOY", "checkpoint_seconds": 0}
QUICK = {"system": "toy_system:QUICK_TOY"}
PATIENCE = 180  # seconds; it ends a test that hangs, and is no measure of speed


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_family(process):
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


@contextmanager
def started(*command, **options):
    # A shell starts background jobs with Ctrl-C ignored, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = psutil.Popen([str(word) for word in command], start_new_session=True, **options)
    try:
        yield process
    finally:
        kill_family(process)


def listening_on(process):
    connections = (
        c for member in family(process) if alive(member) for c in member.net_connections("inet")
    )
    return {
        c.laddr.ip.removeprefix("::ffff:") for c in connections if c.status == psutil.CONN_LISTEN
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def fetch(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=5) as response:
        return response.read()


def run_to_the_end(*arguments):
    result = subprocess.run([*TRAJORG, "run", *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def client_of(folder):
    return MlflowClient(tracking_uri(folder / "mlflow.db"))


@contextmanager
def record_of(folder, config):
    """The study's `Record`, to `finish` or `fail` a run by hand."""
    with claim(folder, config, None) as claimed:
        claimed.save(config, None)
        with open_record(claimed, claimed.entries(), config.system, Contents()) as record:
            yield record


def ids(folder):
    """The MLflow id of each finished run, by name. A run that is made again gets a new one."""
    return {run.name: run.id for run in read_study(folder).runs if run.finished}


def contents(folder, client=None):
    """By run: all that must not depend on how a sweep was spread or interrupted."""
    client, found = client or client_of(folder), {}
    for run in read_study(folder).runs:
        assert run.finished and run.name not in found
        files = run.artifact("settings.json").parent
        found[run.name] = {
            "seed": run.params["seed"],
            "metrics": {key: value for key, value in run.metrics.items() if key != "train_seconds"},
            "tables": {path.name: path.read_bytes() for path in files.glob("*.parquet")},
            "weights": [dict(np.load(path)) for path in files.glob("*.npz")],
            "history": {
                key: sorted(
                    (point.step, point.value) for point in client.get_metric_history(run.id, key)
                )
                for key in client.get_run(run.id).data.metrics
                if key != "train_seconds"
            },
        }
    return found
