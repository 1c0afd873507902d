"""One run of the flock: train, unless there is nothing to learn, then test."""

from functools import partial
from typing import Any

from trajorg_rllib.algorithms.dqn.algorithm import MODULE, flock_dqn_config
from trajorg_rllib.arenas.flock.baselines import BASELINES, plan
from trajorg_rllib.arenas.flock.settings import FlockSettings
from trajorg_rllib.policies.greedy import FlockPolicy, Networks, read_networks
from trajorg_rllib.study.system import Job, Outcome
from trajorg_rllib.systems.flock_tests import play_tests
from trajorg_rllib.systems.training import TrainingJob


def start_flock(settings: FlockSettings, seed: int) -> Job:
    return (FlockTraining if settings.trains else FlockTest)(settings, seed)


class FlockTraining(TrainingJob):
    def __init__(self, settings: FlockSettings, seed: int) -> None:
        start = read_networks(settings) if settings.dqn.weights else None
        super().__init__(settings, seed)
        self.module = self.algorithm.learner.module[MODULE]
        if start is not None:
            self.module.set_state({"weights": start.weights})

    def algorithm_config(self) -> Any:
        return flock_dqn_config(self.settings, self.seed)

    @property
    def progress(self) -> float:
        return min(1, self.algorithm.tally["episodes"] / self.settings.dqn.simulations)

    def finish(self) -> Outcome:
        steps = self.algorithm.tally["env_steps"]
        return _test_networks(self.settings, self.seed, self.module.networks, steps)


class FlockTest(Job):
    """Stored networks, the planner or a baseline."""

    def finish(self) -> Outcome:
        test = self.settings.test
        if test.policy == "learned":
            return _test_networks(self.settings, self.seed, read_networks(self.settings), 0)
        policy = BASELINES.get(test.policy, partial(plan, depth=test.planner_depth))
        metrics, tables = play_tests(self.settings, policy, self.seed)
        return Outcome(metrics | {"env_steps": 0}, tables)


def _test_networks(settings: FlockSettings, seed: int, networks: Networks, steps: int) -> Outcome:
    weights = networks.named()
    policy = FlockPolicy(weights)
    metrics, tables = play_tests(settings, lambda arena: policy.q_values(arena.observations), seed)
    return Outcome(metrics | {"env_steps": steps}, tables, weights)
