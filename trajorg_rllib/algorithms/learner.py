"""What a learner needs for a fused update: its own generator, and Adam's state as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ray.rllib.core.learner.torch.torch_learner import TorchLearner

from trajorg_rllib.dense.matrices import aligned
from trajorg_rllib.streams import stream


@dataclass
class Adam:
    """The state of Adam for one flat parameter.

    torch's own optimiser would only hold these arrays, and its import takes over a second.
    """

    module_id: str
    mean: NDArray[np.float32]  # of the gradient
    mean_square: NDArray[np.float32]
    steps: int = 0


class ArenaLearner(TorchLearner):
    """Shuffles with `self.rng`, which is checkpointed. RLlib's global generators are not."""

    def build(self) -> None:
        self.adams: dict[str, Adam] = {}  # of the fused updates, by the name that RLlib would give
        super().build()
        self.rng = stream(self.config.seed, "minibatches")

    def add_adam(self, module_id: str, name: str, parameter: Any) -> None:
        mean, mean_square = (aligned(parameter.numel()).reshape(parameter.shape) for _ in range(2))
        mean[...] = mean_square[...] = 0
        self.adams[f"{module_id}_{name}"] = Adam(module_id, mean, mean_square)

    def _parameter_arrays(self, module_id: str) -> list[NDArray[np.float32]]:
        return [parameter.detach().numpy() for parameter in self.module[module_id].parameters()]

    def refuse_nan(self, module_id: str) -> None:
        if not all(np.isfinite(weights).all() for weights in self._parameter_arrays(module_id)):
            raise FloatingPointError(
                f"the weights of {module_id} turned NaN or infinite; try a lower learning rate"
            )

    def get_state(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return super().get_state(*args, **kwargs) | {"rng": self.rng.bit_generator.state}

    def set_state(self, state: dict[str, Any]) -> None:
        self._weights_seq_no = 0  # RLlib would ignore the weights of an earlier checkpoint
        super().set_state(state)
        if "rng" in state:
            self.rng.bit_generator.state = state["rng"]

    def _get_optimizer_state(self) -> dict[str, Any]:
        """Ours are laid out as torch's are."""
        state = super()._get_optimizer_state()
        for name, adam in self.adams.items():
            arrays = {"exp_avg": adam.mean.copy(), "exp_avg_sq": adam.mean_square.copy()}
            own = {"state": {0: {"step": adam.steps, **arrays}}}
            state[name] = {"module_id": adam.module_id, "state": own}
        return state

    def _set_optimizer_state(self, state: dict[str, Any]) -> None:
        super()._set_optimizer_state({k: v for k, v in state.items() if k not in self.adams})
        for name in self.adams.keys() & state.keys():
            # torch's state is empty before the first step.
            stored, adam = state[name]["state"]["state"].get(0, {}), self.adams[name]
            adam.steps = int(stored.get("step", 0))
            adam.mean[...] = stored.get("exp_avg", 0)
            adam.mean_square[...] = stored.get("exp_avg_sq", 0)
