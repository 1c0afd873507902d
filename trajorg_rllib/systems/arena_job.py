"""One run on any arena: train, with test rounds on the way, then test."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from trajorg_analysis.data.region import Region
from trajorg_analysis.errors import InputError
from trajorg_analysis.studies import record_format
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.algorithms.sharing import policy_of_each, policy_per_kind
from trajorg_rllib.arenas.agents import column_labels
from trajorg_rllib.arenas.batched import BatchedArena, arena_maker
from trajorg_rllib.policies.episodes import Episodes, play_episodes, player_of
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.policies.stored import policy_to_arrays
from trajorg_rllib.systems.base import Outcome
from trajorg_rllib.systems.check import check_job
from trajorg_rllib.systems.indices import as_region, paper_indices
from trajorg_rllib.systems.training import TrainingJob

FIRST_ROUND = 0.01  # share of the episodes before the first test round of a trained policy
CURVE_POINTS = 50


class ArenaJob(TrainingJob):
    """For `PairSettings`, and for the settings that an arena's class makes.

    A subclass names its `arena_type`, or an ArenaEnv as `env`. It may give a `region` in place of
    the arena's, as a Region or as x0, y0, x1, y1.
    """

    arena_type: type[BatchedArena] | None = None
    env: ClassVar[Any] = None
    region: Region | tuple[float, float, float, float] | None = None

    def __init__(self, settings: Any, seed: int) -> None:
        super().__init__(settings, seed)
        self.arena_type = self.arena_type or (self.env or settings).arena_type
        self._make_own_arena = arena_maker(self.arena_type, settings.arena)
        self.make_arena = self._make_arena_in_region
        self.section = getattr(settings, "algorithm", "ppo")
        is_ppo = self.section == "ppo"
        self.planned_episodes = settings.ppo.episodes if is_ppo else settings.dqn.simulations

    def _make_arena_in_region(self, arenas: int, rng: np.random.Generator) -> BatchedArena:
        arena = self._make_own_arena(arenas, rng)
        if self.region is not None:
            arena.region = as_region(self.region)
        return arena

    def results(self, arena: Any) -> tuple[dict[str, float], dict[str, pd.DataFrame]]:
        """Metrics and tables beyond the arena's own, from the arena after its test episodes."""
        return {}, {}

    def runs_users_code(self) -> bool:
        """If not, the arena needs no trial before the training."""
        return True

    @classmethod
    def check(cls, settings: Any, name: str | None = None, local: bool = True) -> None:
        job = cls(settings, 0)
        job.name = name
        check_job(job, local)

    @classmethod
    def notes(cls, settings: Any) -> list[str]:
        if settings.ppo.module is None:
            return []
        return [
            f"{settings.ppo.module} is a module of your own, so it is trained by autograd and acts"
            " through torch, which is many times slower than the fused path."
        ]

    def policy_of_each(self) -> dict[str, str]:
        roster = self.one_arena.roster
        if self.section == "dqn" and not self.settings.dqn.decentralised:
            return policy_per_kind(roster, "flock")
        try:
            return policy_of_each(roster, self.settings.ppo.policies)
        except InputError as error:
            raise InputError(f"ppo.policies: {error}") from None

    def algorithm_config(self) -> Any:
        from ray.rllib.core.rl_module import RLModuleSpec

        from trajorg_rllib.algorithms.dqn.config import FlockDQNConfig
        from trajorg_rllib.algorithms.ppo.config import ArenaPPOConfig
        from trajorg_rllib.policies.module import find_module

        settings = self.settings
        config: Any
        if self.section == "dqn":
            config = FlockDQNConfig().use_settings(settings.dqn)
        else:
            config = ArenaPPOConfig().use_settings(settings.ppo)
            config.share_policies(self.policy_of_each())
            if settings.ppo.module:
                config.rl_module(rl_module_spec=RLModuleSpec(find_module(settings.ppo.module)))
        config.environment(self.arena_type, env_config=settings.arena.model_dump(mode="json"))
        config.env_runners(num_cpus_per_env_runner=0)  # the trial has reserved their cores
        return config.debugging(seed=self.seed)

    def advance(self) -> None:
        planned, rounds = self.planned_episodes, self.settings.test.rounds
        played = self.history.setdefault("emergence", [])
        arena = self.one_arena
        if not (rounds and arena.region and arena.has_positions and arena.agents > 1):
            return super().advance()  # there would be no indices to follow
        if not played:
            played.append(self._test_round())
        # A policy changes fastest early in its training, so the rounds thin out.
        due = np.ceil(planned * np.geomspace(1, FIRST_ROUND, rounds))
        next_due = due[due > self.episodes_done].min(initial=planned)
        self.train_towards(next_due)
        if self.episodes_done >= next_due:
            played.append(self._test_round())

    def _test_round(self) -> dict[str, float]:
        """Every round has the same scenes, so that only the policy moves the indices."""
        episodes = self.settings.test.round_episodes
        played = self.play(self.algorithm.policy(), episodes, "test round")
        indices = paper_indices(played.trajectories, played.arena.region)
        return {"episodes": self.episodes_done} | indices

    def record(self, rollout: Rollout) -> None:
        """Store the finished episodes' returns, and add a point to the curves when one is due."""
        algorithm, done = self.algorithm, self.episodes_done
        if "returns" not in self.history:
            shape = self.planned_episodes, self.one_arena.agents
            self.history["returns"] = np.zeros(shape, np.float32)
        returns = self.history["returns"]
        first = algorithm.progress.episodes - len(rollout.returns)
        returns[first:done] = rollout.returns[: max(done - first, 0)]
        if not self.curve_point_is_due(CURVE_POINTS):
            return
        point = {"step": done, "env_steps": algorithm.progress.env_steps}
        recent = returns[self.last_curve_step : done]
        labels = column_labels(list(algorithm.groups))
        for label, group in zip(labels, algorithm.groups.values(), strict=True):
            point[f"reward_{label}"] = float(recent[:, group.agents].mean())
        self.curves().append(point | algorithm.exploration(rollout))

    def play(self, policy: Policy, episodes: int, purpose: str = "test") -> Episodes:
        """Episodes on this run's scenes for that purpose."""
        player = player_of(policy, self.seed)
        return play_episodes(self.make_arena, player, episodes, self.seed, purpose=purpose)

    def test(self, policy: Policy) -> Outcome:
        self.refuse_other_arena(policy)
        played = self.play(policy, self.settings.test.episodes)
        metrics, tables = self.results(played.arena)
        tables = played.tables | tables
        if played.trajectories is not None:
            tables[record_format.TRAJECTORIES] = played.trajectories
        weights = policy_to_arrays(policy)
        region, notes = played.arena.region, self.notes(self.settings)
        return Outcome(played.results() | metrics, tables, weights, region, notes)

    def finish(self) -> Outcome:
        outcome = self.test(self.algorithm.policy())
        labels = column_labels([agent.name for agent in self.one_arena.roster])
        columns = [f"reward_{label}" for label in labels]
        tables = {
            record_format.TRAINING_REWARDS: pd.DataFrame(self.history["returns"], columns=columns)
        }
        if self.history.get("emergence"):
            tables[record_format.EMERGENCE] = pd.DataFrame(self.history["emergence"])
        metrics = outcome.metrics | {"env_steps": self.algorithm.progress.env_steps}
        return replace(outcome, metrics=metrics, tables=outcome.tables | tables)


PairJob = ArenaJob
