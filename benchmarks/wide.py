"""Other sizes than the defaults: training rates, whole commands, and memory in long jobs.

python benchmarks/wide.py [training|commands|memory]
"""

import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from timing import TRAJORG, timed, timed_study
from trajorg_rllib import ray_session
from trajorg_rllib.study.config import load_config

ROUNDS = 3
TRAINING = {
    "capture": [
        "",
        "arena.mode=competitive",
        "ppo.hidden=[32,32]",
        "ppo.hidden=[100,50]",
        "ppo.hidden=[256,256]",
        "ppo.minibatch=16",
        "ppo.minibatch=100",
        "ppo.minibatch=2048",
        "ppo.buffer=20480",
        "ppo.arenas=1",
        "arena.episode_length=1000",
        "arena.targets=100",
    ],
    "swarm": [
        "",
        "arena.actions=discrete",
        "arena.actions=discrete algorithm=dqn dqn.arenas=32",
        "ppo.policies=shared",
        "ppo.activation=relu",
        "ppo.normalise=true",
        "arena.agents=10",
        "arena.agents=10 ppo.policies=shared",
        "arena.agents=100",
        "arena.agents=100 ppo.policies=shared",
    ],
    "flock": [
        "",
        "arena.agents=10",
        "arena.agents=500",
        "arena.agents=1000",
        "arena.memory=8",
        "dqn.hidden=[256,256]",
        "dqn.symmetric=false",
        "dqn.decentralised=true",
        "arena.reward=entropy",
    ],
}


def medians(one_round):
    return pd.DataFrame([one_round() for _ in range(ROUNDS)]).median()


def training_rate(preset, change):
    """Arena steps per CPU second, early in a run."""
    source = {"system": "swarm:Swarm"} if preset == "swarm" else preset
    config = load_config(source, change.split())
    settings = config.system.settings(**config.runs[0].settings)
    with closing(config.system.start(settings, seed=0)) as job:
        job.algorithm.train()
        progress, start = job.algorithm.progress, time.process_time()
        before = progress.env_steps
        job.algorithm.train_while(lambda _: time.process_time() - start < 1)
        return (progress.env_steps - before) / (time.process_time() - start)


def training(_):
    with ray_session(cpus=1):
        for preset, changes in TRAINING.items():
            rates = medians(lambda p=preset, cs=changes: {c: training_rate(p, c) for c in cs})
            table = pd.DataFrame({"steps/s": rates.round(), "of default": rates / rates[""]})
            print(preset, table.round(3).to_string(), sep="\n", flush=True)


def commands(scratch):
    def write_pairs(pairs, frames):
        pair, member, t = np.indices((pairs, 2, frames)).reshape(3, -1)
        walks = np.random.default_rng(0).normal(0, 0.01, (2, 2 * pairs, frames)).cumsum(axis=2)
        x, y = abs(walks.reshape(2, -1) % 2 - 1).round(5)
        path = scratch / f"{pairs}x{frames}.csv"
        pd.DataFrame({"pair": pair, "id": member, "t": t, "x": x, "y": y}).to_csv(path, index=False)
        return path

    def one_round():
        tiny, out = ("capture", "ppo.episodes=1"), ("--out", scratch / "report")
        with TemporaryDirectory() as empty:
            seconds = {"run, cold cache": timed_study(*tiny, NUMBA_CACHE_DIR=empty).seconds}
        seconds["run, warm cache"] = timed_study(*tiny).seconds
        for arguments in (["morse"], ["flock", "test.policy=planner", "test.simulations=2"]):
            seconds[" ".join(arguments)] = timed_study(*arguments).seconds
        for file in files[:2]:
            seconds[f"indices {file.name}"] = timed(TRAJORG, "indices", file).seconds
        for file in files[2:]:
            seconds[f"analyse {file.name}"] = timed(TRAJORG, "analyse", file, *out).seconds
        seconds["animate"] = timed(TRAJORG, "animate", flock, "--out", scratch / "a.gif").seconds
        return seconds

    files = [write_pairs(*size) for size in [(1, 10**5), (1, 10**6), (500, 200), (5000, 200)]]
    timed(TRAJORG, "run", "flock", "dqn.simulations=1", "--out", flock := scratch / "flock")
    print("seconds on one core", medians(one_round).round(1).to_string(), sep="\n", flush=True)


def memory(_):
    for simulations in (80, 800):
        peak = timed_study("flock", f"dqn.simulations={simulations}").child_memory
        print(f"flock, {simulations} simulations: the worker peaks at {peak:.0f} MB", flush=True)
    tiny = "ppo.episodes=1", "test.episodes=2", "test.rounds=0"
    sweep = timed_study("capture", *tiny, "seeds=500", cores=2)
    tenths = [round(np.median(part)) for part in np.array_split(sweep.own_memory, 10)]
    print(f"500 tiny runs in {sweep.seconds:.0f} s; the driver's MB by tenths: {tenths}")
    print(f"a worker peaks at {sweep.child_memory:.0f} MB")


if __name__ == "__main__":
    for part in (training, commands, memory):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with TemporaryDirectory() as folder:
                part(Path(folder))
