"""The analysis at its limits: CPU time and peak memory, and how often its verdict is right.

python benchmarks/analysis_limits.py [frames|runs|samples|verdicts]
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import trajorg_analysis as ta

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from analysis import made_up

FRAMES = 1_000_000
SEEDS = 25


def long_pair(shape):
    rng, along = np.random.default_rng(0), np.linspace(0, 1, FRAMES)[:, None]
    still = np.full((FRAMES, 2), 0.45)
    if shape == "wandering":
        return np.abs(rng.normal(0, 0.003, (2, FRAMES, 2)).cumsum(axis=1) % 2 - 1)
    if shape == "still":
        return still, still
    if shape == "jittering just out of reach":
        return np.array([still, still + 0.0708]) + rng.normal(0, 1e-5, (2, FRAMES, 2))
    circle = np.hstack([np.cos(7 * along), np.sin(7 * along)])
    return still + 1e-7 * circle, still + 0.100001 * circle


def analyse_pair(shape, out):
    pair = ta.sample_from_arrays("pair", *long_pair(shape))
    ta.analyse(ta.Scene(shape, made_up.UNIT, [pair]), out)


def analyse_many(count, out):
    ta.analyse(made_up.scene("many", np.resize(list(made_up.BOWS), count)), out)


def timed(job, *arguments):
    job(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{time.process_time():.1f} s of CPU, {peak:.0f} MB"


def report(name, job, *arguments):
    """In a fresh process, so that imports count."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        print(f"{name}: {pool.submit(timed, job, *arguments).result()}", flush=True)


def frames(out):
    for shape in (
        "wandering",
        "still",
        "jittering just out of reach",
        "circling just out of reach",
    ):
        report(f"a million frames, {shape}", analyse_pair, shape, out)


def runs(out):
    writer = made_up.StudyWriter(out / "study")
    rewards = made_up.learning_curve(writer.rng, 50_000).astype(np.float32)
    for kind in np.resize(list(made_up.BOWS), 1000).tolist():
        writer.add(kind, rewards=rewards, size=(100, 101))
    report("1,000 runs of 100 episodes of 101 steps", ta.analyse_study, writer.folder)


def samples(out):
    report("20,000 pairs", analyse_many, 20_000, out)


def verdicts(_):
    from sklearn.metrics import adjusted_rand_score

    settings = ta.AnalysisSettings(subsets=20)
    for size in (20, 100):
        truth, recovered, fooled = np.arange(size) % 4, 0, 0
        for rng in map(np.random.default_rng, range(1000, 1000 + SEEDS)):
            found = ta.find_clusters(
                made_up.CENTRES[truth] + rng.normal(0, 0.03, (size, 3)), settings
            )
            recovered += found.clear and adjusted_rand_score(truth, found.labels) > 0.95
            fooled += sum(
                ta.find_clusters(blob(rng, size), settings).clear for blob in made_up.BLOBS.values()
            )
        print(
            f"{size} samples: four groups recovered and clear in {recovered} of {SEEDS}, "
            f"one blob called clear in {fooled} of {SEEDS * len(made_up.BLOBS)}",
            flush=True,
        )


if __name__ == "__main__":
    for part in (frames, runs, samples, verdicts):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
