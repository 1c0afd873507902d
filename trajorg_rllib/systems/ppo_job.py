"""One run of a two-agent system: train, with test rounds on the way, then test."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis import capture_asymmetry
from trajorg_analysis.studies import record_format
from trajorg_rllib.algorithms.ppo.algorithm import AGENTS, pair_ppo_config
from trajorg_rllib.algorithms.ppo.turns import TakeTurns
from trajorg_rllib.arenas.capture.env import CaptureEnv
from trajorg_rllib.arenas.capture.physics import NOBODY
from trajorg_rllib.arenas.env import ArenaEnv
from trajorg_rllib.policies.play import Episodes, play
from trajorg_rllib.policies.stochastic import PairPolicy
from trajorg_rllib.streams import stream
from trajorg_rllib.study.results import pair_indices
from trajorg_rllib.study.system import Outcome
from trajorg_rllib.systems.training import TrainingJob

FIRST_ROUND = 0.01  # share of the episodes before the first test round of a trained policy


class PairJob(TrainingJob):
    """For `PairSettings`. A subclass names its `env`, and its `region` if not the unit square."""

    env: ClassVar[type[ArenaEnv]]
    region: tuple[float, float, float, float] = (0, 0, 1, 1)

    def algorithm_config(self) -> Any:
        return pair_ppo_config(self.env, self.settings.arena, self.settings.ppo, self.seed)

    def results(self, arena: Any) -> tuple[dict[str, float], dict[str, pd.DataFrame]]:
        """The system's own metrics and tables, from the arena after its test episodes."""
        return {}, {}

    @property
    def progress(self) -> float:
        return min(1, self.algorithm.tally["episodes"] / self.settings.ppo.episodes)

    def advance(self) -> None:
        tally, planned = self.algorithm.tally, self.settings.ppo.episodes
        rounds, played = self.settings.test.rounds, tally.setdefault("emergence", [])
        if rounds and not played:
            played.append(self._test_round())
        # A policy changes fastest early in its training, so the rounds thin out.
        due = np.ceil(planned * np.geomspace(1, FIRST_ROUND, max(rounds, 1)))
        self.algorithm.pause_at = due[due > tally["episodes"]].min(initial=planned)
        super().advance()
        if rounds and tally["episodes"] >= self.algorithm.pause_at:
            played.append(self._test_round())

    def finish(self) -> Outcome:
        tally = self.algorithm.tally
        arena, episodes = self._play("test", self.settings.test.episodes)
        metrics, tables = self.results(arena)
        metrics |= {"reward": episodes.rewards.sum(axis=0).mean(), "env_steps": tally["env_steps"]}
        tables[record_format.TRAJECTORIES] = episodes.trajectories()
        tables[record_format.TRAINING_REWARDS] = pd.DataFrame(
            tally["returns"], columns=["reward_0", "reward_1"]
        )
        if tally["emergence"]:
            tables[record_format.EMERGENCE] = pd.DataFrame(tally["emergence"])
        return Outcome(metrics, tables, self._weights(), self.region)

    def _weights(self) -> dict[str, NDArray[np.float32]]:
        return {
            f"{agent}.{name}": array
            for agent in AGENTS
            for name, array in self.algorithm.learner.module[agent].named_weights().items()
        }

    def _play(self, purpose: str, episodes: int) -> tuple[Any, Episodes]:
        arena = self.env.make_arena(
            self.algorithm.config.env_config, episodes, stream(self.seed, purpose)
        )
        return arena, play(arena, PairPolicy(self._weights()))

    def _test_round(self) -> dict[str, float]:
        """Every round has the same scenes, so that only the policy moves the indices."""
        _, episodes = self._play("test round", self.settings.test.round_episodes)
        done = min(self.algorithm.tally["episodes"], self.settings.ppo.episodes)
        return {"episodes": done} | pair_indices(episodes.trajectories(), self.region)


class CaptureJob(PairJob):
    env = CaptureEnv

    def algorithm_config(self) -> Any:
        config = super().algorithm_config()
        return config.callbacks(TakeTurns) if self.settings.arena.mode == "competitive" else config

    def results(self, arena: Any) -> tuple[dict[str, float], dict[str, pd.DataFrame]]:
        first, second = ((arena.targets["captor"] == agent).sum(axis=1) for agent in range(2))
        metrics = {
            "exit_rate": (arena.episodes["exited"] != NOBODY).mean(),
            "targets": (first + second).mean(),
            "capture_asymmetry": capture_asymmetry(first, second),
        }
        return metrics, {record_format.TARGETS: arena.target_table()}
