"""What a command costs when there is next to nothing to train, beside another install of trajorg.

    python benchmarks/fixed_cost.py OTHER/bin/trajorg [CORES] [ROUNDS]

The two take turns, after a round that fills their caches. CPU time is that of all the command's
processes, looked at 20 times a second.
"""

import os
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    cpu_seconds: dict[int, float] = {}
    with TemporaryDirectory() as out, TemporaryFile() as said:
        start = time.monotonic()
        arguments = [*command, "run", "capture", "ppo.episodes=1", "--out", out]
        # In a checkout, Ray's workers would import its code for the other install too.
        driver = psutil.Popen(arguments, cwd=out, stdout=said, stderr=said)
        while driver.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for process in [driver, *driver.children(recursive=True)]:
                    cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.05)
        if driver.returncode:
            said.seek(0)
            sys.exit(f"{command} failed:\n{said.read().decode()}")
        return time.monotonic() - start, sum(cpu_seconds.values())


def main(other: str, cores: str = "1", rounds: str = "5") -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    commands = [[sys.executable, "-m", "trajorg_rllib"], [str(Path(other).absolute())]]
    _, *timed = ([measure(command) for command in commands] for _ in range(int(rounds) + 1))
    for column, name in enumerate(("clock", "CPU")):
        ours, theirs = ([pair[side][column] for pair in timed] for side in (0, 1))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        print(
            f"{name}: {statistics.median(ours):.1f} s against {statistics.median(theirs):.1f} s;"
            f" ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
