"""Settings of the capture arena. The side L of the square is the unit of length."""

import math
from typing import Annotated, Literal

from pydantic import Field, field_validator

from trajorg_analysis.plugins import checked_name
from trajorg_analysis.settings.declare import Settings, setting

LAYOUTS = {
    name: f"trajorg_rllib.arenas.capture.layouts:{name}"
    for name in ("uniform", "gaussian", "diagonal", "dual")
}
Unit = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Unit, Unit]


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
    noise: float = setting(
        0.0, "Rotational diffusion D: a heading's variance grows by 2D in unit time.", ge=0, le=1e6
    )
    capture_radius: float = setting(0.05, "A target strictly closer is captured.", gt=0, le=2)
    exit_radius: float = setting(0.05, "An agent strictly closer has exited.", gt=0, le=2)
    first_exit: Literal["ends", "leaves"] = setting(
        "ends", "Whether it ends the episode or, except in `competitive`, the partner plays on."
    )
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

    @field_validator("start_headings", "band_span", "dual_span")
    @classmethod
    def _rising(cls, span: tuple[float, float]) -> tuple[float, float]:
        if span[0] > span[1]:
            raise ValueError("should go from low to high")
        return span
