"""RLlib's PPO learner with the paper's recipe (Li et al., Note 5), and its fused form."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.schedules.scheduler import Scheduler

from trajorg_analysis.errors import InputError
from trajorg_rllib.algorithms.learner import ArenaLearner
from trajorg_rllib.algorithms.ppo.fused_update import CATEGORICAL, GAUSSIAN, VALUE, train_network
from trajorg_rllib.algorithms.ppo.networks import is_plain
from trajorg_rllib.algorithms.ppo.shuffling import shuffled_orders
from trajorg_rllib.dense import mlp

Batch = dict[str, NDArray[Any]]  # columns under RLlib's names, a row per transition


def learning_rate(progress: float, peak: float, final: float, warmup: float) -> float:
    """Linear up to `peak` over the `warmup` share of the episodes, then a cosine to `final`."""
    if progress < warmup:
        return peak * progress / warmup
    phase = min(1, (progress - warmup) / (1 - warmup))
    return final + (peak - final) * (1 + math.cos(math.pi * phase)) / 2


class AutogradLearner(ArenaLearner, PPOTorchLearner):
    """An Adam and a gradient clip per network, and schedules that follow the episode count.

    It serves any module. A parameter is the critic's if its name holds `critic` or starts with
    `vf.`, and the actor's otherwise.
    """

    def build(self) -> None:
        super().build()
        for module in self.module.values():
            name = type(module).__name__
            if not isinstance(module, ValueFunctionAPI):
                raise InputError(f"PPO needs a critic: {name} should inherit ValueFunctionAPI")
            if module.is_stateful():
                raise InputError(f"{name} has a memory, which trajorg's PPO cannot train")

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        networks: dict[str, list[Any]] = {}
        for name, parameter in self.module[module_id].named_parameters():
            is_critic = "critic" in name or name.startswith("vf.")
            networks.setdefault("critic" if is_critic else "actor", []).append(parameter)
        for network, parameters in networks.items():
            adam = torch.optim.Adam(parameters, eps=config.adam_epsilon)
            self.register_optimizer(
                module_id=module_id, optimizer_name=network, optimizer=adam, params=parameters
            )

    def update(self, *, training_data: Any, timesteps: dict[str, int], **kwargs: Any) -> None:
        """Train each module of the batch on its part, after `timesteps["episodes"]` episodes."""
        config = self.config
        rate, entropy = config.lr, config.entropy_coeff
        if config.episodes:
            progress = timesteps["episodes"] / config.episodes
            rate = learning_rate(progress, rate, config.final_lr, config.warmup)
            entropy *= math.exp(-config.entropy_decay * progress)
        for module_id, batch in training_data.batch.policy_batches.items():
            orders = shuffled_orders(self.rng, config.num_epochs, len(batch))
            self.train_module(module_id, batch, orders, float(rate), float(entropy))
            self.refuse_nan(module_id)
        self._weights_seq_no += 1

    def train_module(
        self, module_id: str, batch: Batch, orders: NDArray[np.int64], rate: float, entropy: float
    ) -> None:
        """An Adam step for each minibatch of each row of `orders` (epochs, transitions)."""
        for _, optimizer in self.get_optimizers_for_module(module_id):
            optimizer.param_groups[0]["lr"] = rate
        self.entropy_coeff_schedulers_per_module[module_id] = Scheduler(
            fixed_value_or_schedule=entropy, framework=self.framework, device=self.device
        )
        size = self.config.minibatch_size
        for order in orders:
            for rows in np.split(order, range(size, len(order), size)):
                minibatch = SampleBatch({name: column[rows] for name, column in batch.items()})
                by_module = MultiAgentBatch({module_id: minibatch}, len(rows))
                super().update(batch=by_module, _no_metrics_reduce=True)

    def values(self, module_id: str, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        """The critic's values (rows,) of observations (rows, features)."""
        with torch.no_grad():
            values = self.module[module_id].compute_values(
                {Columns.OBS: torch.tensor(observations)}
            )
        return values.numpy(force=True).reshape(len(observations))


class FusedLearner(AutogradLearner):
    """The same steps in Numba for each plain ActorCritic, and by autograd for any other module."""

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        module = self.module[module_id]
        if not is_plain(module):
            return super().configure_optimizers_for_module(module_id, config)
        for network, parameter in module.named_parameters():
            self.add_adam(module_id, network, parameter)

    def train_module(
        self, module_id: str, batch: Batch, orders: NDArray[np.int64], rate: float, entropy: float
    ) -> None:
        module, config = self.module[module_id], self.config
        if not is_plain(module):
            return super().train_module(module_id, batch, orders, rate, entropy)

        def train(network: str, head: int, labels: list[str], weight: float) -> float:
            adam = self.adams[f"{module_id}_{network}"]
            loss = train_network(
                *module.network(network),
                adam.mean,
                adam.mean_square,
                adam.steps,
                head,
                batch[Columns.OBS],
                np.column_stack([batch[name] for name in labels]).astype(np.float32, copy=False),
                orders,
                config.minibatch_size,
                rate,
                float(config.adam_epsilon),
                float(config.grad_clip or math.inf),
                float(config.clip_param),
                float(weight),
            )
            adam.steps += len(orders) * math.ceil(orders.shape[1] / config.minibatch_size)
            return loss

        head = CATEGORICAL if module.is_discrete else GAUSSIAN
        actor_labels = [Columns.ACTION_LOGP, Columns.ADVANTAGES, Columns.ACTIONS]
        policy_loss = train("actor", head, actor_labels, entropy)
        value_loss = train("critic", VALUE, [Columns.VALUE_TARGETS], config.vf_loss_coeff)
        self.metrics.log_value((module_id, "policy_loss"), policy_loss, window=1)
        self.metrics.log_value((module_id, "vf_loss"), value_loss, window=1)

    def _parameter_arrays(self, module_id: str) -> list[NDArray[np.float32]]:
        module = self.module[module_id]
        if not is_plain(module):
            return super()._parameter_arrays(module_id)
        return [module.weights_of(network) for network in module.sizes]

    def values(self, module_id: str, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        module = self.module[module_id]
        if not is_plain(module):
            return super().values(module_id, observations)
        critic, sizes, activation = module.network("critic")
        return mlp.predict(critic, sizes, activation, observations)[:, 0]
