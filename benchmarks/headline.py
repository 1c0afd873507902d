"""Training and start-up beside rejax and beside release 0.1.0, as ratios from alternating rounds.

python benchmarks/headline.py REJAX_PYTHON [--rounds N] [--only PART ...]

A round takes up to twenty minutes, on one core. `make benchmark` installs rejax and runs this.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd

from turns import Contestant, in_turns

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
while time.process_time() < 25:  # so that both versions are timed over the same turns
    for box in (1000, 2000, 3000, 4000, 5000):
        arena = FlockEnv({"agents": 1000, "box": box}).arena
        arena.restart(np.ones(1, bool))
        start = time.process_time()
        for actions in rng.integers(5, size=(20, 1000, 1)):
            arena.step(actions)
        seconds.append((time.process_time() - start) / 20)
print(np.mean(seconds[5:]))  # the first pass loads the kernels
"""


class Contest:
    """Each public method is a part of the table, and gives its rows for one round."""

    def __init__(self, rejax_python, scratch):
        self.rejax_python, self.scratch = rejax_python, scratch
        archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", RELEASE])
        (release := scratch / "release").mkdir()
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        (release / "configs").rename(release / "trajorg_presets")
        self.release = {"PYTHONPATH": f"{release}:{release / 'analysis'}"}
        self.warmed = set()

    def capture(self):
        ours, whole_command, rejax = self._beside_rejax()
        return {
            "capture, steps/s": ours,
            "rejax, steps/s": rejax,
            "capture over rejax": ours / rejax,
            "the whole command over rejax's training": whole_command / rejax,
        }

    def avx2(self):
        ours, _, rejax = self._beside_rejax(**AVX2)
        return {"capture over rejax, both AVX2": ours / rejax}

    def start(self):
        """One after another: in turns, the waits of 0.1.0 for Ray would pass unseen."""
        warm, added = [], []
        for version in ({}, self.release):
            self._warm_up(TINY_CAPTURE, **version)
            in_turns(study := self._study(TINY_CAPTURE, **version))
            empty = mkdtemp(dir=self.scratch)
            in_turns(cold := self._study(TINY_CAPTURE, NUMBA_CACHE_DIR=empty, **version))
            warm.append(study.seconds)
            added.append(cold.seconds - study.seconds)
        return {
            "fixed cost, s": warm[0],
            "fixed cost, share of 0.1.0's": warm[0] / warm[1],
            "a cold cache adds, s": added[0],
            "a cold cache adds, share of 0.1.0's": added[0] / added[1],
        }

    def flock(self):
        ours, before = (self._pair(FLOCK, TINY_FLOCK, **version) for version in ({}, self.release))
        in_turns(*ours, *before)
        return {"flock, steps/s": rate(*ours), "flock over 0.1.0": rate(*ours) / rate(*before)}

    def large_flock(self):
        command = [sys.executable, "-c", LARGE_FLOCK]
        in_turns(*(both := [Contestant(command, version) for version in ({}, self.release)]))
        ours, before = (float(contestant.output) for contestant in both)
        return {"a step of 1,000 agents, ms": 1000 * ours, "that step over 0.1.0": before / ours}

    def _beside_rejax(self, **environment):
        """Steps a second: ours less the fixed cost, ours with it, and rejax's."""
        study, tiny_study = self._pair(CAPTURE, TINY_CAPTURE, **environment)
        script = CHECKOUT / "benchmarks/peers/rejax_ppo.py"
        in_turns(study, tiny_study, rejax := Contestant([self.rejax_python, script], environment))
        whole_command = steps(study) / study.seconds
        return rate(study, tiny_study), whole_command, float(rejax.output.split()[-1])

    def _pair(self, arguments, tiny_arguments, **environment):
        """A study, and the same with next to no work."""
        self._warm_up(tiny_arguments, **environment)
        return self._study(arguments, **environment), self._study(tiny_arguments, **environment)

    def _warm_up(self, arguments, **environment):
        """Fill Numba's cache, once."""
        if (key := repr([arguments, environment])) not in self.warmed:
            in_turns(self._study(arguments, **environment))
            self.warmed.add(key)

    def _study(self, arguments, **environment):
        out = mkdtemp(dir=self.scratch)
        command = [sys.executable, "-m", "trajorg_rllib", "run", *arguments, "--out", out]
        return Contestant(command, environment)


def steps(study):
    """The arena steps of a study that has run. Its command ends with its folder."""
    return pd.read_csv(Path(study.command[-1], "runs.csv"))["env_steps"].sum()


def rate(study, tiny_study):
    """Steps a second, less the fixed cost."""
    return (steps(study) - steps(tiny_study)) / (study.seconds - tiny_study.seconds)


def main():
    parts = [name for name in vars(Contest) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rejax_python", type=lambda path: Path(path).absolute())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)  # in the checkout, Python would find its code before the release's
        contest = Contest(arguments.rejax_python, Path(scratch))
        rounds = [{} for _ in range(arguments.rounds)]
        for rows in rounds:
            for part in arguments.only:
                rows |= (found := getattr(contest, part)())
                print({name: round(float(x), 2) for name, x in found.items()}, flush=True)
    print(pd.DataFrame(rounds).agg(["median", "min", "max"]).T.round(2).to_string())


if __name__ == "__main__":
    main()
