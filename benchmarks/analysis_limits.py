"""The analysis at its limits: CPU time and peak memory, from the imports to the report.

python benchmarks/analysis_limits.py [frames] [runs] [pairs] [group] [--against PYTHON]

PYTHON is that of another installation, such as an earlier release. The two take turns on the same
data, and the ratios are of their medians.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

FRAMES = 1_000_000
PAPER = ["coverage", "overlap", "spreading"]
MORE = ["proximity", "alignment", "lag", "speed", "polarisation", "milling"]
MORE += ["neighbour_distance", "correlation_length"]


def made_up():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from analysis import made_up

    return made_up


def saved(folder, samples):
    """`samples` is (samples, members, times, 2)."""
    np.save(folder / "samples.npy", samples)
    return folder / "samples.npy"


def wander(shape, step):
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 2, (*shape[:-1], 1, 2))
    return np.abs((starts + rng.normal(0, step, (*shape, 2)).cumsum(axis=-2)) % 2 - 1)


def frames(folder):
    still, turn = np.full((FRAMES, 2), 0.45), np.linspace(0, 7, FRAMES)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    yield "a million frames, wandering", saved(folder, wander((1, 2, FRAMES), 0.003)), PAPER
    circling = [[still + 1e-7 * circle, still + 0.100001 * circle]]
    yield "a million frames, circling just out of reach", saved(folder, circling), PAPER


def runs(folder):
    writer = made_up().StudyWriter(folder / "study")
    rewards = made_up().learning_curve(writer.rng, 50_000).astype(np.float32)
    for kind in np.resize(list(made_up().BOWS), 1000).tolist():
        writer.add(kind, rewards=rewards, size=(100, 101))
    yield "1,000 runs of 100 episodes of 101 steps", writer.folder, PAPER


def pairs(folder):
    rng, kinds = np.random.default_rng(0), np.resize(list(made_up().BOWS), 20_000)
    walks = [made_up().walk(kind, rng, episodes=1, steps=45)[:, 0] for kind in kinds]
    yield "20,000 pairs", saved(folder, walks), PAPER


def group(folder):
    source = saved(folder, wander((1, 200, 1000), 0.01))
    yield "200 members over 1,000 steps", source, PAPER
    yield "the same, with eight more indices", source, PAPER + MORE


def analyse(source, out, *indices):
    """In a process of its own, and by names that every release has."""
    import trajorg_analysis as ta

    if source.endswith(".npy"):
        samples = [ta.sample_from_arrays(str(n), *each) for n, each in enumerate(np.load(source))]
        source = ta.Scene("made up", ta.Region.rectangle(0, 0, 1, 1), samples)
    ta.analyse(source, out, {} if list(indices) == PAPER else {"indices": list(indices)})
    print(time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def timed(python, source, indices):
    with TemporaryDirectory() as out:
        command = [python, __file__, "--analyse", source, out, *indices]
        return np.array(subprocess.check_output(command).split(), dtype=float)


def main():
    jobs = {job.__name__: job for job in (frames, runs, pairs, group)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs))
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for job in options.jobs:
        pythons = [sys.executable]
        if options.against and job != "group":  # 0.1.0 has pairs only
            pythons.append(options.against)
        with TemporaryDirectory() as folder:
            for name, source, indices in jobs[job](Path(folder)):
                rounds = [
                    [timed(python, source, indices) for python in pythons]
                    for _ in range(options.rounds)
                ]
                ours, *others = np.median(rounds, axis=0)
                ratios = [" ({:.2f} and {:.2f} times)".format(*ours / other) for other in others]
                print(f"{name}: {ours[0]:.1f} s, {ours[1]:.0f} MB", *ratios, sep="", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--analyse"]:
        analyse(*sys.argv[2:])
    else:
        main()
