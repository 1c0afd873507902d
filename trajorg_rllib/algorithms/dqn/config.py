"""The AlgorithmConfig of Turley's DQN."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium.spaces import Discrete
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.utils.from_config import NotProvided

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.validation import validate
from trajorg_rllib.algorithms.acting import Actor
from trajorg_rllib.algorithms.config import HONOURED, ArenaConfig
from trajorg_rllib.algorithms.dqn.algorithm import FlockDQN
from trajorg_rllib.algorithms.dqn.learner import QLearner
from trajorg_rllib.algorithms.dqn.networks import BoltzmannActor, QNetworks
from trajorg_rllib.algorithms.dqn.settings import ROLLOUT_STEPS, DQNSettings
from trajorg_rllib.algorithms.sharing import policy_per_kind
from trajorg_rllib.arenas.agents import Agent
from trajorg_rllib.arenas.batched import BatchedArena

# The fields that we add, each with the name of its setting.
NETWORK = ("hidden", "symmetric", "decentralised")
OWN_FIELDS = (*NETWORK, "simulations", "temperature", "cooling", "minibatches")


class FlockDQNConfig(ArenaConfig):
    """Turley's DQN, for the flock or any other arena with discrete actions.

    Agents with like spaces share the policy `flock`, unless `multi_agent` says otherwise. A
    rollout is `rollout_fragment_length` steps of each arena: by default its `longest_episode`, or
    250. `validate` refuses whatever would not be honoured.

    Examples
    --------
    >>> from trajorg_rllib import FlockEnv, ray_session
    >>> config = FlockDQNConfig().environment(FlockEnv, env_config={"agents": 20})
    >>> with ray_session():  # doctest: +SKIP
    ...     result = config.training(simulations=600).build_algo().train()
    """

    honoured: ClassVar[set[str]] = HONOURED | {*OWN_FIELDS, "rollout_fragment_length", "_networks"}

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class or FlockDQN)
        self.use_settings(DQNSettings())
        self._networks: dict[str, dict[str, Any]] = {}  # each module's config, from `for_arena`

    def use_settings(self, dqn: DQNSettings) -> Self:
        """Take over a config file's `dqn` section, but for `weights`."""
        for name in (*OWN_FIELDS, "lr", "gamma"):
            setattr(self, name, getattr(dqn, name))
        self.num_envs_per_env_runner = getattr(dqn, "arenas", 1)
        self.rollout_fragment_length = getattr(dqn, "steps", "auto")
        return self

    def training(
        self,
        *,
        simulations: int = NotProvided,
        temperature: float = NotProvided,
        cooling: float = NotProvided,
        minibatches: int = NotProvided,
        hidden: Sequence[int] = NotProvided,
        symmetric: bool = NotProvided,
        decentralised: bool = NotProvided,
        **kwargs: Any,
    ) -> Self:
        """As `AlgorithmConfig.training`. The added fields mean what the `dqn` settings do.

        `simulations` is the length of the cooling, and does not stop the training.
        """
        given = locals()
        self._set_given(**{name: given[name] for name in OWN_FIELDS})
        return super().training(**kwargs)

    def validate(self) -> None:
        super().validate()
        validate(DQNSettings, {name: getattr(self, name) for name in (*OWN_FIELDS, "lr", "gamma")})
        if self.simulations < 1:
            raise InputError("simulations should be 1 or more")

    def for_arena(self, arena: BatchedArena) -> Self:
        for agent in arena.roster:
            if not isinstance(agent.action_space, Discrete):
                raise InputError(f"DQN needs discrete actions, but {agent.name} has a Box")
        config = super().for_arena(arena)
        mirror = arena.mirror and [arena.mirror.sensors, list(arena.mirror.actions)]
        network = {"hidden": list(self.hidden), "symmetric": self.symmetric, "mirror": mirror}
        config._networks = {
            module_id: network | {"networks": len(agents) if self.decentralised else 1}
            for module_id, agents in config.agents_by_policy(arena.roster).items()
        }
        return config

    def get_multi_rl_module_spec(self, **kwargs: Any) -> MultiRLModuleSpec:
        spec = super().get_multi_rl_module_spec(**kwargs)
        for module_id, module in spec.rl_module_specs.items():
            module.model_config = module.model_config | self._networks[module_id]
        return spec

    def default_policies(self, roster: Sequence[Agent]) -> dict[str, str]:
        return policy_per_kind(roster, "flock")

    def rollout_steps(self, arena: BatchedArena) -> int:
        if self.rollout_fragment_length == "auto":
            return arena.longest_episode or ROLLOUT_STEPS
        return int(self.rollout_fragment_length)

    def make_actor(
        self, module: Any, rng: np.random.Generator, steps: int, rows: int, **exploring: Any
    ) -> Actor:
        return BoltzmannActor(module.networks, exploring["temperature"], rng.random((steps, rows)))

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(QNetworks)

    def get_default_learner_class(self) -> type:
        return QLearner
