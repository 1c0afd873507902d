"""What a learner needs for a fused update: its own generator, and Adam's state as arrays."""

from typing import Any

import torch
from ray.rllib.core.learner.torch.torch_learner import TorchLearner

from trajorg_rllib.dense.matrices import Floats
from trajorg_rllib.streams import stream


class SeededLearner(TorchLearner):
    """Shuffles with `self.rng`, which is checkpointed. RLlib's global generators are not."""

    def build(self) -> None:
        super().build()
        self.rng = stream(self.config.seed, "minibatches")

    def get_state(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return super().get_state(*args, **kwargs) | {"rng": self.rng.bit_generator.state}

    def set_state(self, state: dict[str, Any]) -> None:
        self._weights_seq_no = 0  # RLlib would ignore the weights of an earlier checkpoint
        super().set_state(state)
        if "rng" in state:
            self.rng.bit_generator.state = state["rng"]


def claim_adam_steps(optimizer: torch.optim.Adam, steps: int) -> tuple[Floats, Floats, Floats, int]:
    """For an Adam with one parameter: views of it and its two moments, and the steps so far.

    The caller takes `steps` more on those views, and they are counted here.
    """
    (parameter,) = optimizer.param_groups[0]["params"]
    state = optimizer.state[parameter]
    if not state:
        state["step"] = torch.tensor(0.0)
        state["exp_avg"], state["exp_avg_sq"] = torch.zeros((2, *parameter.shape)).unbind()
    count = state["step"].numpy()  # torch's own arithmetic costs 1% of a run
    taken = int(count)
    count += steps
    return parameter.detach().numpy(), state["exp_avg"].numpy(), state["exp_avg_sq"].numpy(), taken
