"""The AlgorithmConfig of our PPO."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.utils.from_config import NotProvided

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.validation import validate
from trajorg_rllib.algorithms.acting import Actor, TorchActor
from trajorg_rllib.algorithms.config import HONOURED, ArenaConfig
from trajorg_rllib.algorithms.ppo.actors import CategoricalActor, GaussianActor
from trajorg_rllib.algorithms.ppo.algorithm import ArenaPPO
from trajorg_rllib.algorithms.ppo.learner import AutogradLearner, FusedLearner
from trajorg_rllib.algorithms.ppo.networks import ActorCritic, is_plain
from trajorg_rllib.algorithms.ppo.settings import PPOSettings
from trajorg_rllib.algorithms.sharing import policy_of_each, turn_order
from trajorg_rllib.arenas.agents import Agent
from trajorg_rllib.arenas.batched import BatchedArena

# The settings that RLlib has fields for, with its names for them.
RLLIB_NAMES = {
    "buffer": "train_batch_size",
    "minibatch": "minibatch_size",
    "epochs": "num_epochs",
    "gamma": "gamma",
    "gae_lambda": "lambda_",
    "clip": "clip_param",
    "lr": "lr",
    "entropy": "entropy_coeff",
    "max_gradient_norm": "grad_clip",
}
# The fields that we add, each with the name of its setting.
NETWORK = ("hidden", "activation", "hidden_gain", "head_gain", "initial_log_std")
SCHEDULE = ("warmup", "final_lr", "entropy_decay")
OWN_FIELDS = (*NETWORK, *SCHEDULE, "adam_epsilon", "normalise", "turns", "turn_episodes")


class ArenaPPOConfig(ArenaConfig, PPOConfig):
    """PPO on a batch of arenas, with the recipe of Li et al. as its defaults.

    Each agent has a policy of its own, unless `multi_agent` says otherwise. The learning rate is
    constant, unless `episodes` is set. `validate` refuses whatever would not be honoured.

    Examples
    --------
    >>> from trajorg_rllib import CaptureEnv, ray_session
    >>> config = ArenaPPOConfig().environment(CaptureEnv, env_config={"layout": "dual"})
    >>> with ray_session():  # doctest: +SKIP
    ...     algorithm = config.training(lr=1e-3, hidden=[32, 32]).build_algo()
    ...     result = algorithm.train()["env_runners"]["episode_return_mean"]
    """

    honoured: ClassVar[set[str]] = HONOURED | {
        *RLLIB_NAMES.values(),
        *OWN_FIELDS,
        *("episodes", "_train_batch_size_per_learner", "rollout_fragment_length", "vf_loss_coeff"),
        *("_rl_module_spec", "_model_config", "_learner_class", "learner_config_dict"),
    }

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class or ArenaPPO)
        self.use_kl_loss = False
        self.vf_clip_param = math.inf
        self.use_settings(PPOSettings())
        self.episodes: int | None = None

    def use_settings(self, ppo: PPOSettings) -> Self:
        """Take over a config file's `ppo` section, but for `policies`, `module` and `weights`."""
        for name in (*RLLIB_NAMES, *OWN_FIELDS, "episodes"):
            setattr(self, RLLIB_NAMES.get(name, name), getattr(ppo, name))
        self.num_env_runners = ppo.env_runners
        self.num_envs_per_env_runner = ppo.arenas // max(ppo.env_runners, 1)
        return self

    def training(
        self,
        *,
        hidden: Sequence[int] = NotProvided,
        activation: str = NotProvided,
        normalise: bool | str = NotProvided,
        episodes: int | None = NotProvided,
        warmup: float = NotProvided,
        final_lr: float = NotProvided,
        entropy_decay: float = NotProvided,
        turns: bool | Sequence[str] | None = NotProvided,
        turn_episodes: int = NotProvided,
        adam_epsilon: float = NotProvided,
        initial_log_std: float = NotProvided,
        hidden_gain: float = NotProvided,
        head_gain: float = NotProvided,
        **kwargs: Any,
    ) -> Self:
        """As `PPOConfig.training`. The added fields mean what the `ppo` settings of their names do.

        `episodes` is the length of the schedules, and does not stop the training.
        """
        given = locals()
        self._set_given(**{name: given[name] for name in (*OWN_FIELDS, "episodes")})
        return super().training(**kwargs)

    def validate(self) -> None:
        super().validate()
        if self.in_evaluation:
            return
        own = {name: getattr(self, name) for name in OWN_FIELDS}
        if self.episodes is not None:
            own |= {"episodes": self.episodes, "lr": self.lr}
        for name in SCHEDULE:
            if self.episodes is None and own[name] != PPOSettings.model_fields[name].default:
                raise InputError(f"{name} needs `episodes`, the length of the schedule")
        checked = validate(PPOSettings, own)
        for name in ("activation", "normalise", "turns"):
            if isinstance(own[name], str) and own[name] != getattr(checked, name):
                raise InputError(f"{name} should be {getattr(checked, name)!r}, not {own[name]!r}")
        if not isinstance(self.entropy_coeff, int | float):
            raise InputError("entropy_coeff should be one number; entropy_decay lets it fall")
        if not isinstance(self.minibatch_size, int):
            raise InputError("minibatch_size should be a whole number")
        self._validate_parts()

    def _validate_parts(self) -> None:
        learner = self.learner_class
        is_own_learner = learner not in (FusedLearner, AutogradLearner)
        if is_own_learner and (
            issubclass(learner, FusedLearner) or not issubclass(learner, AutogradLearner)
        ):
            raise InputError("learner_class should be a subclass of trajorg's AutogradLearner")
        if self.learner_config_dict and not is_own_learner:
            raise InputError("learner_config_dict is read only by a learner_class of your own")
        if self._model_config and self._rl_module_spec is None:
            raise InputError(
                "model_config is read only by an rl_module_spec of your own; for the usual"
                " networks use .training(hidden=..., activation=...)"
            )

    def validate_train_batch_size_vs_rollout_fragment_length(self) -> None:
        arenas, batch = self._all_arenas(), self.train_batch_size_per_learner
        if self.in_evaluation:
            return
        if batch % arenas:
            raise InputError(
                f"train_batch_size_per_learner ({batch}) should be a multiple of the {arenas}"
                " arenas, which num_envs_per_env_runner sets"
            )
        if self.rollout_fragment_length not in ("auto", batch // arenas):
            raise InputError(f"rollout_fragment_length should be 'auto', or {batch // arenas}")

    def _all_arenas(self) -> int:
        return self.num_envs_per_env_runner * max(self.num_env_runners, 1)

    def for_arena(self, arena: BatchedArena) -> Self:
        config = super().for_arena(arena)
        policies = list(config.agents_by_policy(arena.roster))
        if isinstance(self.policies_to_train, list | set | tuple):
            policies = [name for name in policies if name in self.policies_to_train]
        config.turns = turn_order(self.turns, policies, arena.take_turns)
        return config

    def default_policies(self, roster: Sequence[Agent]) -> dict[str, str]:
        return policy_of_each(roster, "separate")

    def rollout_steps(self, arena: BatchedArena) -> int:
        return self.train_batch_size_per_learner // self._all_arenas()

    def make_actor(
        self, module: Any, rng: np.random.Generator, steps: int, rows: int, **exploring: Any
    ) -> Actor:
        if not is_plain(module):
            return TorchActor(module, rng)
        actor_type = CategoricalActor if module.is_discrete else GaussianActor
        return actor_type(module.network("actor"), rng, steps, rows)

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(ActorCritic)

    def get_default_learner_class(self) -> type:
        return FusedLearner

    @property
    def _model_config_auto_includes(self) -> dict[str, Any]:
        network = {name: getattr(self, name) for name in NETWORK}
        network["hidden"] = list(self.hidden)
        # RLlib's own modules read the same under these names.
        network |= {"fcnet_hiddens": list(self.hidden), "fcnet_activation": self.activation}
        return super()._model_config_auto_includes | network
