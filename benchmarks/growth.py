"""Each kind of input, small and ten times larger, through its command and through Python.

python benchmarks/growth.py [JOB ...] [--rounds N] [--keep FOLDER]

The figures are CPU seconds of a whole process, imports included, as medians of alternating rounds.
`analyse` also writes its report, which the steps in Python do not.
"""

import argparse
import resource
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd

from analysis_limits import made_up
from reading import walks, write_pairs
from timing import TRAJORG

CLUSTER = "import trajorg_analysis as ta; ta.find_clusters(ta.measure({}))"
MEASURE = "import trajorg_analysis as ta; ta.measure({})"


def long_table(positions):
    """From (frames, members, 2)."""
    t, member = np.indices(positions.shape[:2]).reshape(2, -1)
    x, y = positions.reshape(-1, 2).round(2).T
    return pd.DataFrame({"t": t, "id": member, "x": x, "y": y})


# Each job writes its input of that size, and gives the command's arguments and the Python code.


def recordings(size):
    rng = np.random.default_rng(0)
    files = [f"dish{number}.csv" for number in range(size)]
    for file in files:
        long_table(walks(rng, 3000, 2)).to_csv(file, index=False)
    table = pd.DataFrame({"file": files, "fps": 25, "drug": np.resize(["no", "yes"], size)})
    table.to_csv("recordings.csv", index=False)
    arguments = "analyse --recordings recordings.csv --compare drug"
    return arguments, CLUSTER.format("ta.read_scene(recordings='recordings.csv')")


def hdf5(size):
    """As SLEAP writes it: (tracks, 2, body parts, frames)."""
    rng = np.random.default_rng(0)
    centres = walks(rng, size, 2).transpose(1, 2, 0)[:, :, None]
    with h5py.File("sleap.h5", "w") as file:
        file["tracks"] = centres + rng.normal(0, 1, (2, 2, 12, size))
        file["node_names"] = [f"part{number}" for number in range(12)]
        file["track_names"] = ["first", "second"]
    return "analyse sleap.h5", MEASURE.format("ta.read_scene('sleap.h5')")


def group(size):
    long_table(walks(np.random.default_rng(0), 500, size)).to_csv("group.csv", index=False)
    scene = "ta.read_scene('group.csv', members='any')"
    return "analyse group.csv --members any", MEASURE.format(scene)


def pairs(size):
    write_pairs(Path("pairs.csv"), size)
    return "analyse pairs.csv", CLUSTER.format("ta.read_scene('pairs.csv')")


def runs(size):
    writer = made_up().StudyWriter(Path("study").absolute())
    rewards = made_up().learning_curve(writer.rng, 50_000).astype(np.float32)
    for kind in np.resize(list(made_up().BOWS), size).tolist():
        writer.add(kind, rewards=rewards, size=(100, 101))
    return "analyse study", CLUSTER.format("'study'")


def cross_play(size):
    training = f"run capture seeds={size} ppo.episodes=1 test.rounds=0 --cpus 1 --out study"
    subprocess.run([TRAJORG, *training.split()], check=True, capture_output=True)
    return "evaluate study", "import trajorg_rllib; trajorg_rllib.evaluate('study', 'out')"


def pettingzoo(size):
    shutil.copy(Path(__file__).parents[1] / "examples/simple_spread.yaml", "spread.yaml")
    changes = ["seeds=1", f"ppo.episodes={size}", "test.episodes=10"]
    code = f"import trajorg_rllib; trajorg_rllib.run_study('spread.yaml', 'out', {changes})"
    return f"run spread.yaml {' '.join(changes)}", code


# Each with its small size, and what that counts.
JOBS = {
    recordings: (50, "files of 3,000 frames"),
    hdf5: (50_000, "frames of two animals with 12 parts"),
    group: (100, "members over 500 frames"),
    pairs: (2000, "pairs of 50 frames"),
    runs: (36, "runs of 100 tests"),
    cross_play: (3, "seeds in cross-play"),
    pettingzoo: (160, "episodes of simple_spread"),
}


def cpu_seconds(command, folder):
    shutil.rmtree(folder / "out", ignore_errors=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_job(job, scratch, rounds):
    small, what = JOBS[job]
    commands = {}
    for size in (small, 10 * small):
        folder = scratch / f"{job.__name__}-{size}"
        folder.mkdir(parents=True)
        with chdir(folder):
            arguments, code = job(size)
        commands["command", size] = [TRAJORG, *arguments.split(), "--out", "out"], folder
        commands["Python", size] = [sys.executable, "-c", code], folder
    cpu_seconds(*commands["command", small])  # fills Numba's cache
    times = [{key: cpu_seconds(*each) for key, each in commands.items()} for _ in range(rounds)]
    medians = {key: np.median([each[key] for each in times]) for key in commands}
    for way in ("command", "Python"):
        few, many = medians[way, small], medians[way, 10 * small]
        growth = f"{few:.1f} s; ten times as many: {many:.1f} s ({many / few:.1f}×)"
        print(f"{small:,} {what}, {way}: {growth}", flush=True)


def main():
    by_name = {job.__name__: job for job in JOBS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(by_name))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a new folder in which the inputs stay")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in options.jobs:
            time_job(by_name[name], (options.keep or Path(scratch)).absolute(), options.rounds)


if __name__ == "__main__":
    main()
