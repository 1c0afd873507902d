"""Time and memory of `trajorg indices` on large recordings, with all checks on.

    python benchmarks/reading.py [--frames 500000] [--pairs 20000] [--against OTHER/bin/trajorg]

The recordings are made up: a DeepLabCut CSV of two animals with 12 body parts each, in which some
frames are swapped or lost, and a plain table of many short pairs. `--against` names another
installation's command. The two then alternate, and the ratios of their best rounds are printed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from multiprocessing import Process
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

PARTS = 12
SIDE = 1000  # pixels


def walks(rng: np.random.Generator, frames: int, members: int) -> np.ndarray:
    """(frames, members, 2), bouncing off the walls."""
    heading = rng.normal(0, 0.2, (frames, members)).cumsum(axis=0)
    steps = rng.gamma(4, 1, (frames, members, 1)) * np.dstack([np.cos(heading), np.sin(heading)])
    path = steps.cumsum(axis=0) + rng.uniform(0, SIDE, (members, 2))
    return SIDE - np.abs(path % (2 * SIDE) - SIDE)


def write_deeplabcut(path: Path, frames: int) -> None:
    rng = np.random.default_rng(0)
    centres = walks(rng, frames, 2)
    for start in rng.integers(frames, size=frames // 5000):
        centres[start : start + 20] = centres[start : start + 20, ::-1].copy()
    columns = {("scorer", "individuals", "bodyparts", "coords"): np.arange(frames)}
    for animal in range(2):
        for part in range(PARTS):
            x, y = (centres[:, animal] + rng.normal(part - PARTS / 2, 1, (frames, 2))).T
            values = {"x": x, "y": y, "likelihood": rng.beta(8, 1, frames)}
            for name, column in values.items():
                columns["net", f"mouse{animal}", f"part{part}", name] = column.round(3)
    with path.open("wb") as file:
        file.writelines(",".join(row).encode() + b"\n" for row in zip(*columns, strict=True))
        table = pa.table(list(columns.values()), names=list(map(str, columns)))
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def write_pairs(path: Path, pairs: int, frames: int = 50) -> None:
    x, y = walks(np.random.default_rng(0), frames, 2 * pairs).round(2).T.reshape(2, -1)
    member, t = np.indices((2 * pairs, frames)).reshape(2, -1)
    table = pd.DataFrame({"pair": member // 2, "id": member % 2, "t": t, "x": x, "y": y})
    table.to_csv(path, index=False)


def cost(command: str, path: Path) -> tuple[float, float]:
    """CPU seconds and peak memory in GB."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([command, "indices", path], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed on {path.name}.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=500_000)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--against", metavar="COMMAND")
    options = parser.parse_args()
    commands = [str(Path(sys.executable).with_name("trajorg")), *filter(None, [options.against])]
    jobs = {
        f"DeepLabCut, {options.frames:,} frames": (write_deeplabcut, options.frames),
        f"{options.pairs:,} pairs of 50 frames": (write_pairs, options.pairs),
    }
    with tempfile.TemporaryDirectory() as folder:
        for title, (write, size) in jobs.items():
            path = Path(folder, "tracks.csv")
            # A child inherits its parent's peak memory, so the file is written by another process.
            writer = Process(target=write, args=(path, size))
            writer.start()
            writer.join()
            rounds = [[cost(command, path) for command in commands] for _ in range(options.rounds)]
            best = np.min(rounds, axis=0)
            print(f"{title} ({path.stat().st_size / 1e6:.0f} MB)")
            for command, (seconds, memory) in zip(commands, best, strict=True):
                print(f"  {seconds:5.1f} CPU s  {memory:.2f} GB  {command}")
            if options.against:
                print("  {:5.2f}×       {:.2f}×".format(*best[0] / best[1]))


if __name__ == "__main__":
    main()
