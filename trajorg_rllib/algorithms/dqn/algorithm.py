"""Turley's DQN: play a simulation at a falling temperature, then train on it once."""

import math
from typing import Any

import numpy as np
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import LEARNER_RESULTS

from trajorg_rllib.algorithms.base import ArenaAlgorithm, use_arena
from trajorg_rllib.algorithms.dqn.fused_update import evaluate
from trajorg_rllib.algorithms.dqn.learner import FusedQLearner
from trajorg_rllib.algorithms.dqn.networks import QNetworks
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.arenas.flock.env import FlockEnv
from trajorg_rllib.arenas.flock.settings import DQNSettings, FlockSettings
from trajorg_rllib.policies.greedy import BEST_VALUES

MODULE = "flock"
TRANSITIONS_PER_ITERATION = 200_000  # spreads RLlib's cost per iteration over many simulations
CURVE_POINTS = 100


class FlockDQNConfig(AlgorithmConfig):
    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class or FlockDQN)

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(QNetworks)

    def get_default_learner_class(self) -> type:
        return FusedQLearner


def flock_dqn_config(settings: FlockSettings, seed: int) -> FlockDQNConfig:
    arena, dqn = settings.arena, settings.dqn
    config = FlockDQNConfig().training(gamma=dqn.gamma, lr=dqn.lr)
    config.learners(learner_config_dict=dqn.model_dump())
    config.framework(torch_skip_nan_gradients=True)  # RLlib would hide NaNs; the learner raises
    config.multi_agent(policies={MODULE}, policy_mapping_fn=hive_mind)
    network = dqn.model_dump(include={"hidden", "symmetric"})
    network |= {"networks": settings.networks, "sensors": arena.sensors, "seed": seed}
    modules = {MODULE: RLModuleSpec(QNetworks, model_config=network)}
    config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=modules))
    return use_arena(config, FlockEnv, arena, seed=seed, arenas=1, steps=arena.episode_length)


def hive_mind(agent_id: str, episode: Any = None, **kwargs: Any) -> str:
    return MODULE


def temperature(dqn: DQNSettings, done: int) -> float:
    """Eq. 7, after `done` simulations."""
    return dqn.temperature * math.exp(-dqn.cooling * done / dqn.simulations)


class FlockDQN(ArenaAlgorithm):
    """A rollout is one whole simulation. There is no replay buffer and no target network."""

    @classmethod
    def get_default_config(cls) -> FlockDQNConfig:
        return FlockDQNConfig(cls)

    def setup(self, config: Any) -> None:
        super().setup(config)
        self.dqn = DQNSettings.model_construct(**self.config.learner_config_dict)
        self.tally |= {"curves": [], "summed_reward": 0.0, "summed_loss": 0.0}

    def training_step(self) -> None:
        transitions = 0
        while True:
            heat = temperature(self.dqn, self.tally["episodes"])
            rollout = self.collect(temperature=heat)
            batch = MultiAgentBatch({MODULE: self.training_table(rollout)}, rollout.env_steps())
            results = self.learner_group.update(batch=batch)
            self._add_to_curves(float(rollout.rewards.mean()), heat)
            transitions += rollout.rewards.size
            del rollout, batch  # or two simulations would be in memory at once
            finished = self.tally["episodes"] >= self.dqn.simulations
            if finished or transitions >= TRANSITIONS_PER_ITERATION:
                return self.metrics.aggregate(results, key=LEARNER_RESULTS)

    def training_table(self, rollout: Rollout) -> SampleBatch:
        """Targets r + γ max Q(s'), by the weights that played. The last step bootstraps too."""
        networks = self.learner.module[MODULE].networks
        _, last = evaluate(*networks, rollout.next_observations[-1])
        following = np.concatenate([rollout.columns[MODULE][BEST_VALUES][1:], last[None]])
        targets = rollout.rewards[..., None] + self.config.gamma * following
        return SampleBatch(
            {
                Columns.OBS: rollout.observations.reshape(-1, networks.sizes[0]),
                Columns.ACTIONS: rollout.actions.reshape(-1),
                Columns.VALUE_TARGETS: targets.reshape(-1, 2).astype(np.float32),
            }
        )

    def _add_to_curves(self, reward: float, heat: float) -> None:
        tally, planned = self.tally, self.dqn.simulations
        tally["summed_reward"] += reward
        tally["summed_loss"] += self.learner.last_loss
        done, last = tally["episodes"], tally["curves"][-1]["step"] if tally["curves"] else 0
        if done * CURVE_POINTS // planned > last * CURVE_POINTS // planned:
            point = {"step": done, "env_steps": tally["env_steps"], "temperature": heat}
            for name in ("reward", "loss"):
                point[name], tally[f"summed_{name}"] = tally[f"summed_{name}"] / (done - last), 0.0
            tally["curves"].append(point)
