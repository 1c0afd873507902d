"""Someone else's env as a system: `system: pettingzoo`."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from pydantic import field_validator, model_validator

from trajorg_analysis.data.region import Region
from trajorg_analysis.plugins import find
from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.arenas.foreign import ForeignArena
from trajorg_rllib.systems.settings import arena_system


class EnvSettings(Settings):
    env: str | None = setting(
        None, "package.module:function that makes a parallel env, or a MultiAgentEnv's class."
    )
    options: dict[str, Any] = setting({}, "The function's keywords, or the class's config.")
    positions: str | None = setting(
        None, "package.module:function from an env to its agents' positions. mpe2 needs none."
    )
    region: tuple[float, ...] | None = setting(
        None, "[X0, Y0, X1, Y1] or [X0, Y0, Z0, X1, Y1, Z1]; null takes it from the tracks."
    )
    periodic: bool = setting(False, "What leaves the region by one side enters by the other.")
    episode_length: int | None = setting(
        None, "Cut an episode short after so many steps; null leaves that to the env.", ge=1
    )

    def make_env(self) -> Any:
        create, options = find(str(self.env), {}), deepcopy(self.options)
        if hasattr(create, "get_observation_space"):  # RLlib's envs take one dict, if any
            return create(options) if options else create()
        return create(**options)

    def make_region(self) -> Region | None:
        if self.region is None:
            return None
        between: Any = Region.rectangle if len(self.region) == 4 else Region.box
        return between(*self.region, periodic=self.periodic)

    @field_validator("env", "positions")
    @classmethod
    def _is_callable(cls, name: str | None) -> str | None:
        if name is not None and not callable(find(name, {})):
            raise ValueError("should name a function or a class")
        return name

    @field_validator("region")
    @classmethod
    def _has_two_corners(cls, region: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if region is not None and len(region) not in (4, 6):
            raise ValueError("should be 4 or 6 numbers")
        return region

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.env is None:
            raise ValueError("env is missing: name one, as in mpe2.simple_spread_v4:parallel_env")
        if self.periodic and self.region is None:
            raise ValueError("periodic needs a region")
        self.make_region()
        return self


class NamedEnvArena(ForeignArena):
    """Copies of the env that the settings name."""

    settings_type = EnvSettings

    def __init__(self, settings: EnvSettings, arenas: int, rng: np.random.Generator) -> None:
        positions = find(settings.positions, {}) if settings.positions else None
        region, length = settings.make_region(), settings.episode_length
        super().__init__(settings.make_env, arenas, rng, positions, region, length)


PETTINGZOO = arena_system(NamedEnvArena)
