"""One shuffled pass of Q-learning over a rollout and its mirror image."""

from typing import Any

import numpy as np
import torch
from ray.rllib.core.columns import Columns

from trajorg_rllib.algorithms.dqn.fused_update import train_pass
from trajorg_rllib.algorithms.dqn.networks import Q_SIDES
from trajorg_rllib.algorithms.learner import ArenaLearner

NETWORK_COLUMN = "network"  # a batch's column: the network that learns from the row, or -1 for none
OPTIMIZER = "default_optimizer"


class QLearner(ArenaLearner):
    """A batch's VALUE_TARGETS has two numbers a row: for the transition and its mirror image."""

    last_loss = 0.0  # the mean over the last pass

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        self.add_adam(module_id, OPTIMIZER, self.module[module_id].weights)

    def compute_loss_for_module(
        self, *, module_id: str, config: Any, batch: dict[str, Any], fwd_out: dict[str, Any]
    ) -> torch.Tensor:
        """In torch, the loss whose gradient `train_pass` follows: each network's mean, summed."""
        actions = batch[Columns.ACTIONS][:, None, None]
        taken = fwd_out[Q_SIDES].take_along_dim(actions, dim=2)[..., 0]
        targets = batch[Columns.VALUE_TARGETS][:, : taken.shape[1]]
        return torch.nn.functional.huber_loss(taken, targets) * len(self.module[module_id].weights)

    def update(self, *, training_data: Any, **kwargs: Any) -> None:
        losses = []
        for module_id, batch in training_data.batch.policy_batches.items():
            losses.append(self._train_module(module_id, batch))
            self.refuse_nan(module_id)
            self.metrics.log_value((module_id, "qf_loss"), losses[-1], window=1)
        self.last_loss = sum(losses) / max(len(losses), 1)
        self._weights_seq_no += 1

    def _train_module(self, module_id: str, batch: Any) -> float:
        weights, *shape = self.module[module_id].networks
        adam = self.adams[f"{module_id}_{OPTIMIZER}"]
        rows = {n: np.flatnonzero(batch[NETWORK_COLUMN] == n) for n in range(len(weights))}
        orders = {n: self.rng.permuted(own) for n, own in rows.items() if len(own)}
        # All take as many steps, since they share Adam's count of them.
        minibatches = min(self.config.minibatches, *map(len, orders.values()))
        columns = [batch[name] for name in (Columns.OBS, Columns.ACTIONS, Columns.VALUE_TARGETS)]
        losses = []
        for n, order in orders.items():
            optimiser = adam.mean[n], adam.mean_square[n], adam.steps, float(self.config.lr)
            losses.append(train_pass(weights[n], *shape, *optimiser, *columns, order, minibatches))
        adam.steps += minibatches
        return sum(losses) / len(losses)
