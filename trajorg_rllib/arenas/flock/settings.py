"""Settings of the visual flock. Lengths are in disc radii, and times in steps. Light to import."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trajorg_analysis.plugins import checked_name, find
from trajorg_analysis.settings.declare import Settings, setting

MAX_AGENTS = 1_000
REWARDS = {
    "opacity": "trajorg_rllib.arenas.flock.rewards:opacity_reward",
    "entropy": "trajorg_rllib.arenas.flock.rewards:entropy_reward",
}
Box = Annotated[float, Field(gt=0, le=1e9)] | Literal["drawn"]


class FlockArenaSettings(Settings):
    agents: int = setting(50, "N, the discs in the flock.", "paper", ge=2, le=MAX_AGENTS)
    episode_length: int = setting(250, "Steps of one simulation.", "paper", ge=1)
    box: Box = setting("drawn", "Side of the starting box; drawn: from U(N, 5N).", "paper")
    speed: float = setting(10.0, "v0, the distance covered in a step.", "paper", gt=0, le=1e6)
    speed_change: float = setting(2.0, "Δv of the slow and the fast move.", "paper", ge=0)
    turn: float = setting(0.2, "Δθ of a turn, in radians.", "paper", ge=0, le=3.2)
    noise: float = setting(
        0.0, "Rotational diffusion D: a heading's variance grows by 2D in a step.", ge=0, le=1e6
    )
    sensors: int = setting(40, "Equal sectors of the view.", "paper", ge=2, le=1024)
    memory: int = setting(2, "Views in the state, newest first.", "paper", ge=1, le=1024)
    reward: str = setting(
        "opacity", "opacity, entropy, or a function of your own as package:function.", "paper"
    )
    turn_cost: float = setting(0.1, "What the entropy reward takes off for a turn.", ge=0)
    pay_touching: bool = setting(False, "Pay the entropy reward also to an agent that touches.")
    utilitarian: bool = setting(False, "Give every agent the flock's mean reward.", "paper")

    @property
    def inputs(self) -> int:
        return self.memory * self.sensors

    def reward_function(self) -> Callable[[Any], Any]:
        return find(self.reward, REWARDS)

    @field_validator("reward")
    @classmethod
    def _check_reward(cls, name: str) -> str:
        name = checked_name(name, REWARDS)
        if name not in REWARDS and not callable(find(name, REWARDS)):
            raise ValueError("should name a function")
        return name

    @model_validator(mode="after")
    def _check_speeds(self) -> Self:
        if self.speed_change > self.speed:
            raise ValueError("speed_change is above speed, so the slow move would go backwards")
        return self
