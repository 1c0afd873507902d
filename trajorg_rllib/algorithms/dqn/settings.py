"""The settings of Turley's DQN. Light to import."""

from typing import Annotated

from pydantic import Field

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.algorithms.weights import ABOUT_WEIGHTS, WeightsSource

ROLLOUT_STEPS = 250  # for an arena that states no `longest_episode`


class DQNSettings(Settings):
    simulations: int = setting(10_000, "Training simulations; 0 only tests.", "paper", ge=0)
    temperature: float = setting(10.0, "T0, the first Boltzmann temperature.", "paper", gt=0)
    cooling: float = setting(10.0, "k in T = T0 exp(−k s / simulations).", "paper", ge=0, le=100)
    symmetric: bool = setting(True, "Average Q with its mirror image (eq. 8), if it has one.")
    decentralised: bool = setting(False, "Give each agent a network of its own.", "paper")
    hidden: tuple[Annotated[int, Field(ge=1, le=4096, strict=True)], ...] = setting(
        (64, 64), "Widths of the hidden layers (ReLU).", min_length=1, max_length=16
    )
    lr: float = setting(5e-4, "Adam's learning rate.", gt=0)
    gamma: float = setting(0.9, "Discount.", ge=0, lt=1)
    minibatches: int = setting(25, "Adam steps over one shuffled pass of a rollout.", ge=1)
    weights: WeightsSource | None = setting(None, ABOUT_WEIGHTS)


class ArenaDQNSettings(DQNSettings):
    """For any arena, whose episodes need not be of one length."""

    simulations: int = setting(10_000, "Training episodes.", ge=1, le=10_000_000)
    arenas: int = setting(1, "Arenas that are stepped side by side.", ge=1)
    steps: int = setting(ROLLOUT_STEPS, "Steps of each arena between two updates.", ge=1)
