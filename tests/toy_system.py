"""A system that trains in no time and misbehaves on request, for testing the study's machinery."""

import os
import resource
import signal
import sys
import time
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
from pydantic import Field

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.study.system import Job, Outcome, System


class Toy(Settings):
    steps: int = setting(4, "Steps of training.")
    fault: str = setting("none", "none, raise, nan, or another that ToyJob knows.")
    metric: str = setting("reward", "The name of its result, and of its learning curve.")
    pause: float = setting(0.0, "Seconds that a step takes.")
    options: dict[str, int] = setting({}, "A setting that is a dict.")
    rule: str = setting("", "A plug-in that gives a number to add to the result.")
    diary: str = setting("", "A file that gets a line for every step taken.")
    victim: int = setting(0, "A process group that the first run to finish kills.")


class Start(Settings):
    weights: str | None = setting(None, "A file, or a study, as in the real systems.")


class ToySettings(Settings):
    toy: Toy = Field(default_factory=Toy)
    ppo: Start = Field(default_factory=Start)


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


class ToyJob(Job):
    def __init__(self, settings, seed):
        super().__init__(settings, seed)
        self.toy, self.rng, self.walk = settings.toy, np.random.default_rng(seed), []

    @property
    def progress(self):
        return len(self.walk) / self.toy.steps

    def advance(self):
        if self.toy.diary:
            diary = Path(self.toy.diary)
            with diary.open("a") as file:
                print(self.seed, len(self.walk), file=file)
            if (
                self.toy.fault == "die"
                and diary.read_text().count(f"{self.seed} 2\n") == 1
                and len(self.walk) == 2
            ):
                die()
        if self.toy.fault == "die always":
            die()
        if self.toy.fault == "use up quota":  # this process can write no further byte
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        time.sleep(self.toy.pause)
        if self.toy.fault == "raise" and len(self.walk) == 2:
            raise RuntimeError("the toy broke")
        self.walk.append(self.rng.random())

    def curves(self):
        return [{"step": step, self.toy.metric: value} for step, value in enumerate(self.walk, 1)]

    def get_state(self):
        return {"walk": self.walk, "rng": self.rng.bit_generator.state}

    def set_state(self, state):
        self.walk, self.rng.bit_generator.state = state["walk"], state["rng"]

    def finish(self):
        if self.toy.victim and not (done := Path(f"{self.toy.diary}.killed")).exists():
            done.touch()
            os.killpg(self.toy.victim, signal.SIGKILL)
        if self.toy.fault == "die on reuse":
            sys.modules["trajorg_rllib.study.sweep"].Trial.reset_config = die
        x, y = self.rng.random((2, 6))
        table = pd.DataFrame(
            {"episode": 0, "id": [0, 0, 0, 1, 1, 1], "t": [0.0, 1, 2] * 2, "x": x, "y": y}
        )
        reward = np.nan if self.toy.fault == "nan" else sum(self.walk)
        if self.toy.rule:
            reward += resolve_name(self.toy.rule)()
        weights = {"walk": np.array(self.walk)}
        return Outcome({self.toy.metric: reward}, {"trajectories": table}, weights, (0, 0, 1, 1))


TOY = System(ToySettings, "toy_system:ToyJob")
QUICK_TOY = System(ToySettings, "toy_system:ToyJob", quick=True)
