"""Turley's DQN: play a rollout at a falling temperature, then train on it once."""

import math
from typing import Any

import numpy as np
from ray.rllib.core.columns import Columns
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from trajorg_rllib.algorithms.base import ArenaAlgorithm
from trajorg_rllib.algorithms.dqn.learner import NETWORK_COLUMN
from trajorg_rllib.algorithms.dqn.networks import BEST_VALUES
from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.policies.agent import AgentPolicy, describe_spaces, flat_layers, named_layers
from trajorg_rllib.policies.policy import Policy
from trajorg_rllib.policies.q_network import Networks, QPolicy, compute_q


def temperature(dqn: Any, done: int) -> float:
    """Eq. 7, after `done` simulations, for DQN's settings or its config."""
    return dqn.temperature * math.exp(-dqn.cooling * done / dqn.simulations)


class FlockDQN(ArenaAlgorithm):
    """Built by a FlockDQNConfig. There is no replay buffer and no target network."""

    temperature = math.nan  # of the last rollout

    @classmethod
    def get_default_config(cls) -> Any:
        from trajorg_rllib.algorithms.dqn.config import FlockDQNConfig  # which names this class

        return FlockDQNConfig(cls)

    def learn_once(self) -> Rollout:
        self.temperature = temperature(self.config, self.progress.episodes)
        rollout = self.collect(temperature=self.temperature)
        batches = {
            module_id: self.training_batch(rollout, module_id)
            for module_id, group in self.groups.items()
            if self.learner.should_module_be_updated(module_id)
            and rollout.acted[:, group.agents].any()
        }
        self.learner_group.update(batch=MultiAgentBatch(batches, rollout.env_steps()))
        return rollout

    def training_batch(self, rollout: Rollout, module_id: str) -> SampleBatch:
        """A row per step, agent and arena. The targets are r + γ max Q(s'), by the weights that
        played.
        """
        agents, size, like, _ = self.groups[module_id]
        networks: Networks = self.learner.module[module_id].networks
        gamma = self.config.gamma
        acted, stays = rollout.acted[:, agents], rollout.stays[:, agents]

        # The best value of each next state (steps, agents, arenas, sides). Mostly that state is the
        # next row's, which the actor has valued already.
        following = np.roll(rollout.columns[module_id][BEST_VALUES], -1, axis=0)
        steps, arenas = np.nonzero(rollout.cuts())
        last_seen = rollout.next_observations[steps, :, arenas][:, agents, : like.features]
        _, best = compute_q(*networks, np.ascontiguousarray(last_seen.swapaxes(0, 1)))
        following[steps, :, arenas] = best.swapaxes(0, 1)
        following[~stays | rollout.terminated[:, None]] = 0
        targets = rollout.rewards[:, agents][..., None] + gamma * following

        # What an agent earns after it has left goes to the last step at which it acted.
        has_left = ~stays & ~rollout.cuts()[:, None]
        for step in np.flatnonzero(has_left.any(axis=(1, 2)))[::-1]:
            targets[step][has_left[step]] += gamma * targets[step + 1][has_left[step]]

        network_of_agent = np.arange(size)[:, None] % len(networks.weights)
        states = rollout.observations[:, agents, :, : like.features].reshape(-1, like.features)
        return SampleBatch(
            {
                Columns.OBS: np.ascontiguousarray(states),
                Columns.ACTIONS: rollout.actions[:, agents].ravel(),
                Columns.VALUE_TARGETS: targets.reshape(-1, 2).astype(np.float32),
                NETWORK_COLUMN: np.where(acted, network_of_agent, -1).ravel(),
            }
        )

    def exploration(self, rollout: Rollout) -> dict[str, float]:
        return {"temperature": self.temperature, "loss": self.learner.last_loss}

    def policies_of(self, module_id: str) -> list[AgentPolicy]:
        module, group = self.learner.module[module_id], self.groups[module_id]
        about = {"kind": "q"} | describe_spaces(group.like.features, group.like.action_space)
        about |= {name: module.model_config[name] for name in ("hidden", "symmetric", "mirror")}
        members: list[AgentPolicy] = [
            QPolicy(about, named_layers(weights, module.sizes, "q"))
            for weights in module.networks.weights
        ]
        return members * (group.size // len(members))

    def start_from(self, policy: Policy) -> None:
        members = policy.members_for(self.roster)
        for module_id, agents in self.agents_of.items():
            stack = self.learner.module[module_id].networks.weights
            for weights, agent in zip(stack, agents, strict=False):
                weights[...], _ = flat_layers(members[agent].arrays, "q")
