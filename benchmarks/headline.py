"""Training and start-up beside rejax and beside release 0.1.0, as ratios from alternating rounds.

python benchmarks/headline.py REJAX_PYTHON [--rounds N] [--only PART ...] [--cpu]

A round takes five to ten minutes, on one core. `make benchmark` installs rejax and runs this.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from timing import timed

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = "465a872"
AVX2 = {
    "NUMBA_CPU_NAME": "znver3",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
CAPTURE, TINY_CAPTURE = ["capture"], ["capture", "ppo.episodes=1"]
# Long enough to outweigh the scatter of the fixed cost, which is seconds in 0.1.0.
FLOCK, TINY_FLOCK = ["flock", "dqn.simulations=1000"], ["flock", "dqn.simulations=1"]
# Prints the seconds of a step, over starting boxes that span those of the default.
LARGE_FLOCK = """
import time
import numpy as np
from trajorg_rllib import FlockEnv

rng, seconds = np.random.default_rng(0), []
for box in (1000, 1000, 2000, 3000, 4000, 5000):
    arena = FlockEnv({"agents": 1000, "box": box}).arena
    arena.restart(np.ones(1, bool))
    start = time.process_time()
    for actions in rng.integers(5, size=(20, 1000, 1)):
        arena.step(actions)
    seconds.append((time.process_time() - start) / 20)
print(np.mean(seconds[1:]))  # the first loads the kernels
"""


class Contest:
    """Each public method is a part of the table, and gives its rows for one round."""

    def __init__(self, rejax_python, scratch, by_cpu_time):
        self.rejax_python, self.by_cpu_time = rejax_python, by_cpu_time
        archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", RELEASE])
        (release := scratch / "release").mkdir()
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        (release / "configs").rename(release / "trajorg_presets")
        self.release = {"PYTHONPATH": f"{release}:{release / 'analysis'}"}
        self.warmed = set()

    def capture(self):
        ours, whole_command = self._rates(CAPTURE, TINY_CAPTURE)
        rejax = self._rejax()
        return {
            "capture, steps/s": ours,
            "rejax, steps/s": rejax,
            "capture over rejax": ours / rejax,
            "the whole command over rejax's training": whole_command / rejax,
        }

    def avx2(self):
        ours, _ = self._rates(CAPTURE, TINY_CAPTURE, **AVX2)
        return {"capture over rejax, both AVX2": ours / self._rejax(**AVX2)}

    def start(self):
        warm, added = [], []
        for version in ({}, self.release):
            self._warm_up(TINY_CAPTURE, **version)
            warm.append(self._study(TINY_CAPTURE, **version)[0])
            with TemporaryDirectory() as empty:
                cold, _ = self._study(TINY_CAPTURE, NUMBA_CACHE_DIR=empty, **version)
            added.append(cold - warm[-1])
        return {
            "fixed cost, s": warm[0],
            "fixed cost, share of 0.1.0's": warm[0] / warm[1],
            "a cold cache adds, s": added[0],
            "a cold cache adds, share of 0.1.0's": added[0] / added[1],
        }

    def flock(self):
        ours, before = (self._rates(FLOCK, TINY_FLOCK, **v)[0] for v in ({}, self.release))
        return {"flock, steps/s": ours, "flock over 0.1.0": ours / before}

    def large_flock(self):
        ours, before = (
            float(timed(sys.executable, "-c", LARGE_FLOCK, **version).output)
            for version in ({}, self.release)
        )
        return {"a step of 1,000 agents, ms": 1000 * ours, "that step over 0.1.0": before / ours}

    def _rejax(self, **environment):
        script = CHECKOUT / "benchmarks/peers/rejax_ppo.py"
        return float(timed(self.rejax_python, script, **environment).output.split()[-1])

    def _rates(self, study, tiny_study, **environment):
        """Steps a second without the time of a study that has no work, and with it."""
        self._warm_up(tiny_study, **environment)
        fixed_seconds, fixed_steps = self._study(tiny_study, **environment)
        seconds, steps = self._study(study, **environment)
        return (steps - fixed_steps) / (seconds - fixed_seconds), steps / seconds

    def _warm_up(self, study, **environment):
        """Fill Numba's cache, once."""
        if (key := repr([study, environment])) not in self.warmed:
            self._study(study, **environment)
            self.warmed.add(key)

    def _study(self, arguments, **environment):
        """The seconds and the arena steps of `trajorg run`."""
        with TemporaryDirectory() as out:
            command = sys.executable, "-m", "trajorg_rllib", "run", *arguments, "--out", out
            timing = timed(*command, **environment)
            seconds = timing.cpu_seconds if self.by_cpu_time else timing.seconds
            return seconds, pd.read_csv(Path(out, "runs.csv"))["env_steps"].sum()


def main():
    parts = [name for name in vars(Contest) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rejax_python", type=lambda path: Path(path).absolute())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)  # in the checkout, Python would find its code before the release's
        contest = Contest(arguments.rejax_python, Path(scratch), arguments.cpu)
        rounds = [{} for _ in range(arguments.rounds)]
        for rows in rounds:
            for part in arguments.only:
                rows |= (found := getattr(contest, part)())
                print({name: round(float(x), 2) for name, x in found.items()}, flush=True)
    print(pd.DataFrame(rounds).agg(["median", "min", "max"]).T.round(2).to_string())


if __name__ == "__main__":
    main()
