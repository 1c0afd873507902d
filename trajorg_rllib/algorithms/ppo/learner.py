"""RLlib's PPO learner with the paper's recipe (Li et al., Note 5), and its fused form."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.columns import Columns
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.schedules.scheduler import Scheduler

from trajorg_rllib.algorithms.learner import SeededLearner, claim_adam_steps
from trajorg_rllib.algorithms.ppo.fused_update import train_network
from trajorg_rllib.algorithms.ppo.networks import ActorCritic
from trajorg_rllib.dense import mlp

Table = dict[str, NDArray[Any]]  # columns under RLlib's names, a row per transition


def learning_rate(progress: float, peak: float, final: float, warmup: float) -> float:
    """Linear up to `peak` over the `warmup` share of the episodes, then a cosine to `final`."""
    if progress < warmup:
        return peak * progress / warmup
    phase = min(1, (progress - warmup) / (1 - warmup))
    return final + (peak - final) * (1 + math.cos(math.pi * phase)) / 2


class RecipeLearner(SeededLearner, PPOTorchLearner):
    """An Adam and a gradient clip per network, and schedules that follow the episode count.

    It serves any module on any device, by autograd. `learner_config_dict` has `episodes`,
    `warmup`, `final_lr`, `entropy_decay` and `adam_epsilon`.
    """

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        networks: dict[str, list[Any]] = {"actor": [], "critic": []}
        for name, parameter in self.module[module_id].named_parameters():
            is_critic = "critic" in name or name.startswith("vf.")
            networks["critic" if is_critic else "actor"].append(parameter)
        for network, parameters in networks.items():
            adam = torch.optim.Adam(parameters, eps=config.learner_config_dict["adam_epsilon"])
            self.register_optimizer(
                module_id=module_id, optimizer_name=network, optimizer=adam, params=parameters
            )

    def update(
        self, *, training_data: Any, timesteps: dict[str, int], report: bool = True, **kwargs: Any
    ) -> dict[str, Any]:
        """Train each module that is not frozen on its buffer, after `timesteps["episodes"]`.

        To `report` is to check the weights and give the metrics, which costs 2% of a buffer.
        """
        config, recipe = self.config, self.config.learner_config_dict
        progress = timesteps["episodes"] / recipe["episodes"]
        rate = learning_rate(progress, config.lr, recipe["final_lr"], recipe["warmup"])
        entropy = config.entropy_coeff * math.exp(-recipe["entropy_decay"] * progress)
        for module_id, table in training_data.batch.policy_batches.items():
            if not self.should_module_be_updated(module_id, training_data.batch):
                continue
            for _, optimizer in self.get_optimizers_for_module(module_id):
                optimizer.param_groups[0]["lr"] = rate
            orders = np.array([self.rng.permutation(len(table)) for _ in range(config.num_epochs)])
            self.train_module(module_id, table, orders, entropy)
        self._weights_seq_no += 1
        if not report:
            return {}
        trained = (weights for module in self.module.values() for weights in module.parameters())
        if not all(weights.isfinite().all() for weights in trained):
            raise FloatingPointError(f"the weights turned NaN by episode {timesteps['episodes']}")
        return self.metrics.reduce()

    def train_module(
        self, module_id: str, table: Table, orders: NDArray[np.int64], entropy: float
    ) -> None:
        """An Adam step for each minibatch of each row of `orders` (epochs, transitions)."""
        self.entropy_coeff_schedulers_per_module[module_id] = Scheduler(
            fixed_value_or_schedule=entropy, framework=self.framework, device=self.device
        )
        size = self.config.minibatch_size
        for order in orders:
            for rows in np.split(order, range(size, len(order), size)):
                minibatch = SampleBatch({name: column[rows] for name, column in table.items()})
                batch = MultiAgentBatch({module_id: minibatch}, len(rows))
                super().update(batch=batch, _no_metrics_reduce=True)

    def values(self, module_id: str, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        """The critic's values (rows,) of observations (rows, features)."""
        batch = {Columns.OBS: torch.from_numpy(observations).to(self.device)}
        with torch.no_grad():
            return self.module[module_id].compute_values(batch).numpy(force=True)


class FusedLearner(RecipeLearner):
    """The same steps in Numba, for the plain ActorCritic on a CPU."""

    def _fused(self, module_id: str) -> bool:
        return type(self.module[module_id]) is ActorCritic and self.device.type == "cpu"

    def train_module(
        self, module_id: str, table: Table, orders: NDArray[np.int64], entropy: float
    ) -> None:
        if not self._fused(module_id):
            return super().train_module(module_id, table, orders, entropy)
        config = self.config
        steps = len(orders) * math.ceil(orders.shape[1] / config.minibatch_size)
        for network, loss_name, labels in (
            ("actor", "policy_loss", (Columns.ACTIONS, Columns.ACTION_LOGP, Columns.ADVANTAGES)),
            ("critic", "vf_loss", (Columns.VALUE_TARGETS,)),
        ):
            adam = self.get_optimizer(module_id, network)
            loss = train_network(
                *claim_adam_steps(adam, steps),
                network == "actor",
                np.column_stack([table[name] for name in labels]),
                self.module[module_id].sizes,
                table[Columns.OBS],
                orders,
                config.minibatch_size,
                adam.param_groups[0]["lr"],
                adam.param_groups[0]["eps"],
                config.grad_clip,
                config.clip_param,
                entropy,
            )
            self.metrics.log_value((module_id, loss_name), loss, window=1)

    def values(self, module_id: str, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        if not self._fused(module_id):
            return super().values(module_id, observations)
        module = self.module[module_id]
        critic = module.critic.detach().numpy()
        return mlp.predict(critic, module.sizes, mlp.TANH, observations)[:, 0]
