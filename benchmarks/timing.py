"""Time a command on a set number of cores, and watch its processes' memory. Needs Linux."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import pandas as pd
import psutil

TRAJORG = Path(sys.executable).with_name("trajorg")
WATCH_SECONDS = 0.5


@dataclass
class Timing:
    seconds: float  # on the clock
    output: str
    own_memory: list[float]  # MB of the command's own process, every WATCH_SECONDS
    child_memory: float  # MB, the most that any one of its descendants held
    runs: pd.DataFrame | None = None  # a study's runs.csv

    def rate(self, start_up=0.0):
        """Arena steps a second over the whole command, less `start_up` seconds."""
        return self.runs["env_steps"].sum() / (self.seconds - start_up)


def start_pinned(command, cores, output, errors, environment):
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    return subprocess.Popen(
        ["taskset", "--cpu-list", allowed, *map(str, command)],
        stdout=output,
        stderr=errors,
        env=os.environ | {"OMP_NUM_THREADS": "1"} | environment,
    )


def output_of(process, output, errors, status=0):
    """What a process that has ended wrote to its file. Any other `status` ends the benchmark."""
    output.seek(0), errors.seek(0)
    if process.returncode != status:
        sys.exit(f"{process.args} ended with status {process.returncode}:\n{errors.read()}")
    return output.read()


def timed(*command, cores=1, status=0, **environment):
    own, children = [], [0.0]
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = start_pinned(command, cores, output, errors, environment)
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(WATCH_SECONDS)
            with suppress(psutil.NoSuchProcess):
                watched = psutil.Process(process.pid)
                own.append(watched.memory_info().rss / 1e6)
                children += [each.memory_info().rss / 1e6 for each in watched.children(True)]
        seconds = time.perf_counter() - start
        printed = output_of(process, output, errors, status)
        return Timing(seconds, printed, own, max(children))


def timed_study(*arguments, cores=1, **environment):
    """`trajorg run` into a new folder."""
    with TemporaryDirectory() as out:
        timing = timed(TRAJORG, "run", *arguments, "--out", out, cores=cores, **environment)
        timing.runs = pd.read_csv(Path(out, "runs.csv"))
        return timing
