"""PPO's settings, with the recipe of Li et al. (Note 5) as defaults. Light to import."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.algorithms.weights import ABOUT_WEIGHTS, WeightsSource

Width = Annotated[int, Field(ge=1, le=2048)]
RoleName = Annotated[str, Field(pattern=r"^[\w-]+$")]
# A role's agents, by name, pattern or number. A lone one needs no brackets.
Members = Annotated[
    tuple[str | int, ...],
    Field(min_length=1),
    BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given),
]


class PPOSettings(Settings):
    episodes: int = setting(50_000, "Training episodes.", "paper", ge=1, le=10_000_000)
    policies: Literal["separate", "shared"] | dict[RoleName, Members] = setting(
        "separate",
        "separate: one per agent; shared: one for all; or roles, as in {prey: [prey_*]}.",
        "paper",
    )
    hidden: tuple[Width, ...] = setting(
        (64, 64),
        "Widths of the hidden layers of actor and critic.",
        "paper",
        min_length=1,
        max_length=8,
    )
    activation: Literal["tanh", "relu"] = setting("tanh", "Of the hidden layers.", "paper")
    normalise: bool | Literal["observations", "rewards"] = setting(
        False, "Scale by running statistics: observations, rewards, or true for both."
    )
    module: str | None = setting(
        None, "An RLModule of your own, as package.module:Class. It is trained by autograd."
    )
    weights: WeightsSource | None = setting(None, ABOUT_WEIGHTS)
    buffer: int = setting(2048, "Transitions per agent between updates.", "paper", ge=2, le=2**20)
    arenas: int = setting(32, "Arenas that fill the buffer together; the paper has 1.", ge=1)
    minibatch: int = setting(64, "Transitions in one Adam step.", "paper", ge=1)
    epochs: int = setting(10, "Passes over the buffer.", "paper", ge=1, le=1000)
    gamma: float = setting(0.99, "Discount γ.", "paper", ge=0, le=1)
    gae_lambda: float = setting(0.95, "λ of the advantage estimate.", "paper", ge=0, le=1)
    clip: float = setting(0.2, "Clipping range of the probability ratio.", "paper", gt=0, lt=1)
    lr: float = setting(3e-4, "Learning rate at the end of the warm-up.", "paper", gt=0)
    final_lr: float = setting(1e-6, "Learning rate at the end of the cosine.", "paper", ge=0)
    warmup: float = setting(
        0.06, "Share of the episodes in the linear warm-up.", "paper", ge=0, lt=1
    )
    max_gradient_norm: float = setting(0.5, "Clip of each network's gradient.", "paper", gt=0)
    adam_epsilon: float = setting(1e-5, "Adam's ε.", ge=1e-12)
    entropy: float = setting(0.01, "Weight of the entropy bonus.", ge=0)
    entropy_decay: float = setting(
        0.0, "The entropy weight falls as exp(-this × share of the episodes done).", ge=0
    )
    initial_log_std: float = setting(
        0.0, "log σ at the start, in half-widths of the actions' range.", ge=-10, le=5
    )
    hidden_gain: float = setting(1.0, "Gain of the orthogonal initial weights.", gt=0)
    head_gain: float = setting(0.01, "The same for the actor's last layer.", gt=0)
    turns: bool | tuple[str, ...] | None = setting(
        None, "Policies learn in turn: true, false or a list of them. null: in `competitive` only."
    )
    turn_episodes: int = setting(100, "Episodes in one policy's turn.", "paper", ge=1)
    env_runners: int = setting(
        0, "Remote runners that share the arenas, a core each; 0 collects in the trial.", ge=0
    )

    @field_validator("module")
    @classmethod
    def _is_a_module(cls, name: str | None) -> str | None:
        if name is not None:
            from trajorg_rllib.policies.module import find_module  # it needs torch

            find_module(name)
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.buffer % self.arenas:
            raise ValueError(
                f"buffer ({self.buffer}) should be a multiple of arenas ({self.arenas})"
            )
        if self.arenas % max(self.env_runners, 1):
            raise ValueError(
                f"arenas ({self.arenas}) should be a multiple of env_runners ({self.env_runners})"
            )
        if self.minibatch > self.buffer:
            raise ValueError(
                f"minibatch ({self.minibatch}) should not exceed buffer ({self.buffer})"
            )
        if self.final_lr > self.lr:
            raise ValueError(f"final_lr ({self.final_lr}) should not exceed lr ({self.lr})")
        return self
