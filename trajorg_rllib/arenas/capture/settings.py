"""Every setting of the capture study. The side L of the square is the unit of length."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.plugins import checked_name
from trajorg_rllib.study.system import System

LAYOUTS = {
    name: f"trajorg_rllib.arenas.capture.layouts:{name}"
    for name in ("uniform", "gaussian", "diagonal", "dual")
}
Unit = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Unit, Unit]
Width = Annotated[int, Field(ge=1, le=2048)]


class ArenaSettings(Settings):
    mode: Literal["cooperative", "mixed", "competitive"] = setting(
        "cooperative", "Who gets a target's reward, and who pays for not exiting."
    )
    layout: str = setting(
        "uniform", "Where targets lie: uniform, gaussian, diagonal, dual or your_package:function."
    )
    targets: int = setting(10, "Targets, drawn afresh each episode.", "paper", ge=1, le=1000)
    observed_targets: int = setting(3, "Nearest targets that an agent sees.", "paper", ge=0, le=100)
    episode_length: int = setting(100, "Control steps in a full episode (N).", ge=1, le=10_000)
    control_step: float = setting(0.05, "Time between two actions.", ge=1e-6, le=1000)
    time_steps: int = setting(5, "Time-steps in one control step.", ge=1, le=1000)
    speed: float = setting(
        1.0, "The agents' speed v0, so that τ = 1 / speed.", "paper", ge=1e-6, le=1000
    )
    max_turn_rate: float = setting(10.0, "Angular velocity at action 1, in radians.", gt=0, le=1e6)
    capture_radius: float = setting(0.05, "A target strictly closer is captured.", gt=0, le=2)
    exit_radius: float = setting(0.05, "An agent strictly closer has exited.", gt=0, le=2)
    exit: Point = setting((0.5, 1.0), "The exit's centre.")
    starts: tuple[Point, Point] = setting(((0.45, 0.05), (0.55, 0.05)), "The two starting points.")
    start_headings: tuple[float, float] = setting(
        (0.0, math.pi), "Range of the starting headings, in radians from the x axis."
    )
    target_reward: float = setting(1.0, "Reward for all targets together (A).", "paper", ge=0)
    exit_penalty: float = setting(9.0, "Penalty for not exiting (B).", "paper", ge=0)
    time_cost_growth: float = setting(
        50.0,
        "The time cost's exponent is k = this × τ / the episode's duration.",
        "paper",
        ge=1e-3,
        le=1e6,
    )
    band_span: Point = setting((0.05, 0.95), "Range of x in the single-band layouts.")
    band_half_width: float = setting(0.1, "Half the width of a uniform band.", ge=0, le=1)
    gaussian_width: float = setting(0.05, "Standard deviation of y in `gaussian`.", ge=0, le=1)
    dual_centres: Point = setting((0.2, 0.8), "x of the two bands in `dual`.")
    dual_span: Point = setting((0.2, 0.8), "Range of y in `dual`.")

    @field_validator("layout")
    @classmethod
    def _known_layout(cls, name: str) -> str:
        return checked_name(name, LAYOUTS)

    @field_validator("mode", mode="before")
    @classmethod
    def _any_letter_case(cls, mode: Any) -> Any:
        return mode.lower() if isinstance(mode, str) else mode

    @field_validator("start_headings", "band_span", "dual_span")
    @classmethod
    def _rising(cls, span: tuple[float, float]) -> tuple[float, float]:
        if span[0] > span[1]:
            raise ValueError("should go from low to high")
        return span


class PPOSettings(Settings):
    episodes: int = setting(50_000, "Training episodes.", "paper", ge=1, le=10_000_000)
    hidden: tuple[Width, ...] = setting(
        (64, 64),
        "Widths of the tanh layers of actor and critic.",
        "paper",
        min_length=1,
        max_length=8,
    )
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
    initial_log_std: float = setting(0.0, "log σ of the actions at the start.", ge=-10, le=5)
    hidden_gain: float = setting(1.0, "Gain of the orthogonal initial weights.", gt=0)
    head_gain: float = setting(0.01, "The same for the actor's last layer.", gt=0)
    turn_episodes: int = setting(
        100, "Episodes in one agent's turn, in `competitive`.", "paper", ge=1
    )
    env_runners: int = setting(
        0, "Remote runners that share the arenas, a core each; 0 collects in the trial.", ge=0
    )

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


class EvaluationSettings(Settings):
    episodes: int = setting(
        100, "Test episodes after training, with the mean action.", ge=1, le=10_000
    )
    rounds: int = setting(10, "Short test rounds during training, on a log scale.", ge=0, le=1000)
    round_episodes: int = setting(20, "Episodes in each of those rounds.", ge=1, le=1000)


class PairSettings(Settings):
    """A two-agent system trained by PPO. A subclass adds its own `arena` section."""

    ppo: PPOSettings = Field(default_factory=PPOSettings)
    test: EvaluationSettings = Field(default_factory=EvaluationSettings)

    @property
    def cores(self) -> int:
        return 1 + self.ppo.env_runners


class CaptureSettings(PairSettings):
    arena: ArenaSettings = Field(default_factory=ArenaSettings)

    @model_validator(mode="after")
    def _recordable(self) -> Self:
        if self.test.episodes * self.arena.episode_length > 10**7:
            raise ValueError("test.episodes × arena.episode_length should be at most 10,000,000")
        return self


CAPTURE = System(CaptureSettings, "trajorg_rllib.systems.ppo_job:CaptureJob")
