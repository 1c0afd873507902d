"""One run of the flock: train, unless there is nothing to learn, then test."""

from dataclasses import replace
from functools import partial
from typing import Any

from trajorg_analysis.errors import InputError
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.arenas.batched import arena_maker, begin_episodes, empty_actions
from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.baselines import BASELINES, plan
from trajorg_rllib.arenas.flock.settings import REWARDS, FlockArenaSettings
from trajorg_rllib.policies.episodes import player_of
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.policies.stored import policy_to_arrays
from trajorg_rllib.systems.base import Outcome
from trajorg_rllib.systems.flock import FlockSettings
from trajorg_rllib.systems.flock_tests import best_scoring, play_tests
from trajorg_rllib.systems.training import TrainingJob

CURVE_POINTS = 100


class FlockJob(TrainingJob):
    section = "dqn"

    def __init__(self, settings: FlockSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self.make_arena = arena_maker(FlockArena, settings.arena)
        self.planned_episodes = settings.dqn.simulations if settings.trains else 0
        self.history |= {"summed_reward": 0.0, "summed_loss": 0.0}  # since the last curve point

    @classmethod
    def check(cls, settings: Any, name: str | None = None, local: bool = True) -> None:
        job = cls(settings, 0)
        job.name = name
        if settings.arena.reward not in REWARDS:  # the user's own
            begin_episodes(job.one_arena)
            job.one_arena.step(empty_actions(job.one_arena))
        job.starting_policy()

    @classmethod
    def notes(cls, settings: Any) -> list[str]:
        # No refusal, since a sweep over rewards may rightly have one value for all.
        arena, defaults = settings.arena, FlockArenaSettings()
        return [
            f"arena.{name} is for the entropy reward, and has no effect on the opacity reward."
            for name in ("turn_cost", "pay_touching")
            if arena.reward == "opacity" and getattr(arena, name) != getattr(defaults, name)
        ]

    def policy_of_each(self) -> dict[str, str]:
        names = [agent.name for agent in self.one_arena.roster]
        return {name: name if self.settings.dqn.decentralised else "flock" for name in names}

    def arena_settings_of(self, policy: Policy) -> dict[str, Any]:
        if not policy[0].about.get("mirror"):
            raise InputError("those networks are not a flock's")
        sensors, _ = policy[0].about["mirror"]
        return {"sensors": sensors, "memory": policy[0].features // sensors}

    def algorithm_config(self) -> Any:
        from trajorg_rllib.algorithms.dqn.config import FlockDQNConfig

        config = FlockDQNConfig().use_settings(self.settings.dqn)
        config.environment(FlockArena, env_config=self.settings.arena.model_dump(mode="json"))
        return config.debugging(seed=self.seed)

    def record(self, rollout: Rollout) -> None:
        history, algorithm = self.history, self.algorithm
        history["summed_reward"] += float(rollout.rewards.mean())
        history["summed_loss"] += algorithm.learner.last_loss
        if not self.curve_point_is_due(CURVE_POINTS):
            return
        point = {"step": self.episodes_done, "env_steps": algorithm.progress.env_steps}
        point["temperature"] = algorithm.temperature
        for name in ("reward", "loss"):
            point[name] = history[f"summed_{name}"] / (self.episodes_done - self.last_curve_step)
            history[f"summed_{name}"] = 0.0
        self.curves().append(point)

    def test(self, policy: Policy) -> Outcome:
        self.refuse_other_arena(policy)
        metrics, tables = play_tests(self.settings, player_of(policy, self.seed), self.seed)
        return Outcome(metrics, tables, policy_to_arrays(policy))

    def finish(self) -> Outcome:
        test, env_steps = self.settings.test, 0
        if self.settings.trains:
            outcome = self.test(self.algorithm.policy())
            env_steps = self.algorithm.progress.env_steps
        elif test.policy == "learned" and (stored := self.starting_policy()):
            outcome = self.test(stored)
        else:
            scores = BASELINES.get(test.policy, partial(plan, depth=test.planner_depth))
            outcome = Outcome(
                *play_tests(self.settings, best_scoring(scores, self.seed), self.seed)
            )
        return replace(outcome, metrics=outcome.metrics | {"env_steps": env_steps})
