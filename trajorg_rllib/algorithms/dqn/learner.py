"""One shuffled pass of Q-learning over a simulation and its mirror image, by autograd or fused."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from trajorg_rllib.algorithms.dqn.fused_update import train_pass
from trajorg_rllib.algorithms.dqn.networks import Q_PAIRS, QNetworks
from trajorg_rllib.algorithms.learner import SeededLearner, claim_adam_steps

# Columns with a row per step and agent, in that order. VALUE_TARGETS has two numbers a row: for
# the transition and for its mirror image.
Table = dict[str, NDArray[Any]]


class QLearner(SeededLearner):
    """It serves any device. `learner_config_dict` has `minibatches`."""

    last_loss = 0.0  # the mean over the last pass

    def compute_loss_for_module(
        self, *, module_id: str, config: Any, batch: dict[str, Any], fwd_out: dict[str, Any]
    ) -> torch.Tensor:
        """The sum over the networks of each one's mean Huber loss."""
        actions = batch[Columns.ACTIONS].long()[:, None, None]
        taken = fwd_out[Q_PAIRS].take_along_dim(actions, dim=2)[..., 0]
        loss = torch.nn.functional.huber_loss(taken, batch[Columns.VALUE_TARGETS])
        self._summed_loss += loss.item() * len(taken)
        return loss * len(self.module[module_id].weights)

    def update(self, *, training_data: Any, **kwargs: Any) -> dict[str, Any]:
        for module_id, table in training_data.batch.policy_batches.items():
            module = self.module[module_id]
            own_rows = np.arange(len(table)).reshape(-1, len(module.weights)).T
            orders = self.rng.permuted(np.ascontiguousarray(own_rows), axis=1)
            minibatches = min(self.config.learner_config_dict["minibatches"], orders.shape[1])
            self.last_loss = self.train_module(module_id, table, orders, minibatches)
            if not np.isfinite(self.last_loss + module.networks.weights.sum()):
                raise FloatingPointError("the Q-network's weights turned NaN or infinite")
            self.metrics.log_value((module_id, "qf_loss"), self.last_loss, window=1)
        self._weights_seq_no += 1
        return self.metrics.reduce()

    def train_module(
        self, module_id: str, table: Table, orders: NDArray[np.int64], minibatches: int
    ) -> float:
        """Go once through `orders` (networks, transitions of each). Returns the mean loss."""
        self._summed_loss = 0.0
        cuts = np.arange(1, minibatches) * orders.shape[1] // minibatches
        for rows in np.split(orders, cuts, axis=1):
            minibatch = SampleBatch({name: column[rows.ravel()] for name, column in table.items()})
            batch = MultiAgentBatch({module_id: minibatch}, rows.size)
            super().update(batch=batch, _no_metrics_reduce=True)
        return self._summed_loss / orders.size


class FusedQLearner(QLearner):
    """The same steps in Numba, for the plain QNetworks on a CPU."""

    def train_module(
        self, module_id: str, table: Table, orders: NDArray[np.int64], minibatches: int
    ) -> float:
        module = self.module[module_id]
        if type(module) is not QNetworks or self.device.type != "cpu":
            return super().train_module(module_id, table, orders, minibatches)
        adam = self.get_optimizer(module_id)
        *stacks, taken = claim_adam_steps(adam, minibatches)
        columns = [table[name] for name in (Columns.OBS, Columns.ACTIONS, Columns.VALUE_TARGETS)]
        shared = taken, float(adam.param_groups[0]["lr"]), *module.networks[1:], *columns
        losses = [
            train_pass(*own, *shared, order, minibatches)
            for *own, order in zip(*stacks, orders, strict=True)
        ]
        return sum(losses) / len(losses)
