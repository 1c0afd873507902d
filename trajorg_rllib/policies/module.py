"""Any RLModule as a policy. Of all policies, only this one needs torch and RLlib."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.torch import TorchRLModule

from trajorg_analysis.errors import InputError
from trajorg_analysis.plugins import find
from trajorg_rllib.policies.agent import AgentPolicy, Arrays, bounds_of, describe_spaces, to_bounds

STATE = "state."  # begins the names of the module's own arrays


class ModulePolicy(AgentPolicy):
    """The module's `forward_inference`, at the mode of its distribution.

    Unless `about["stretch"]` is false, a real action of ±1 stands for its bounds, as under
    RLlib's `normalize_actions`.
    """

    def __init__(self, about: Mapping[str, Any], arrays: Arrays, module: Any = None) -> None:
        super().__init__(about, arrays)
        self.module = self._rebuild() if module is None else module
        if self.module.is_stateful():
            raise InputError(f"{about['module']} has a memory, which trajorg cannot carry along")

    @classmethod
    def around(cls, module: Any, arrays: Arrays | None = None, **about: Any) -> Self:
        """For a module that exists already. `arrays` and `about` are added to its own."""
        space = module.observation_space
        if not isinstance(space, Box) or len(space.shape) != 1:
            raise InputError(f"a module should observe a flat Box, not {space}; give a function")
        about |= describe_spaces(space.shape[0], module.action_space)
        about |= {"kind": "module", "module": module_name(type(module))}
        state = {STATE + name: np.array(array) for name, array in module.get_state().items()}
        state["observation_bounds"] = bounds_of(module.observation_space)  # it may scale by them
        return cls(about, state | dict(arrays or {}), module)

    def _rebuild(self) -> Any:
        module = find_module(self.about["module"])(
            observation_space=Box(*self.arrays["observation_bounds"].astype(np.float32)),
            action_space=self.action_space,
            model_config=self.about["model_config"],
        )
        load_state(module, self.arrays)
        return module

    def _decide(self, inputs: NDArray[np.float32], draws: NDArray[np.float64]) -> NDArray[Any]:
        was_training = self.module.training
        self.module.eval()
        output = self.module.forward_inference({Columns.OBS: torch.tensor(inputs)})
        self.module.train(was_training)
        if Columns.ACTIONS not in output:
            distribution_type = self.module.get_inference_action_dist_cls()
            distribution = distribution_type.from_logits(output[Columns.ACTION_DIST_INPUTS])
            output[Columns.ACTIONS] = distribution.to_deterministic().sample()
        actions = output[Columns.ACTIONS].numpy(force=True).reshape(len(inputs), -1)
        if isinstance(self.action_space, Discrete):
            return actions
        if self.about.get("stretch", True):
            return to_bounds(np.ascontiguousarray(actions, np.float32), self.bounds)
        return actions.clip(*self.bounds)


def module_name(module_type: type) -> str:
    return f"{module_type.__module__}:{module_type.__qualname__}"


def find_module(name: str) -> type:
    """The RLModule class called `package.module:Class`."""
    found = find(name, {})
    if not (isinstance(found, type) and issubclass(found, TorchRLModule)):
        raise InputError("should name a subclass of RLlib's TorchRLModule")
    return found


def load_state(module: Any, arrays: Arrays) -> None:
    """Give `module` its stored weights. RLlib's own `set_state` skips those that it misses."""
    state = {
        name.removeprefix(STATE): torch.tensor(array)
        for name, array in arrays.items()
        if name.startswith(STATE)
    }
    try:
        module.load_state_dict(state)
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the stored weights do not fit the module's code. {cause}") from error
