"""The sections of a config that trains on an arena. Light to import."""

from functools import cache
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, create_model, model_validator

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.algorithms.dqn.settings import ArenaDQNSettings
from trajorg_rllib.algorithms.ppo.settings import PPOSettings
from trajorg_rllib.systems.base import System


class EvaluationSettings(Settings):
    episodes: int = setting(
        100, "Test episodes after training, with the mean action.", ge=1, le=10_000
    )
    rounds: int = setting(10, "Short test rounds during training, on a log scale.", ge=0, le=1000)
    round_episodes: int = setting(20, "Episodes in each of those rounds.", ge=1, le=1000)


class PairSettings(Settings):
    """A system trained by PPO, of any number of agents. A subclass adds its `arena` section."""

    ppo: PPOSettings = Field(default_factory=PPOSettings)
    test: EvaluationSettings = Field(default_factory=EvaluationSettings)

    @property
    def training(self) -> PPOSettings | ArenaDQNSettings:
        """The section of the algorithm that trains it."""
        return self.ppo

    @property
    def cores(self) -> int:
        return 1 + self.ppo.env_runners


class AnyAlgorithmSettings(PairSettings):
    """The system that an arena's class makes."""

    arena_type: ClassVar[type]
    algorithm: Literal["ppo", "dqn"] = setting("ppo", "dqn needs discrete actions.")
    dqn: ArenaDQNSettings = Field(default_factory=ArenaDQNSettings)

    @property
    def training(self) -> PPOSettings | ArenaDQNSettings:
        return self.ppo if self.algorithm == "ppo" else self.dqn

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        other = "dqn" if self.algorithm == "ppo" else "ppo"
        section = getattr(self, other)
        for name, field in type(section).model_fields.items():
            if getattr(section, name) != field.default:
                raise ValueError(f"{other}.{name} is set, but algorithm is {self.algorithm}")
        return self


@cache
def arena_system(arena_type: Any) -> System:
    """The system that trains on the BatchedArena of that class."""
    section = arena_type.settings_type
    if not (isinstance(section, type) and issubclass(section, Settings)):
        raise InputError(f"{arena_type.__name__}.settings_type should be a subclass of Settings")
    arena = section, Field(default_factory=dict, validate_default=True)
    settings = create_model(
        f"{arena_type.__name__}System", __base__=AnyAlgorithmSettings, arena=arena
    )
    settings.arena_type = arena_type
    return System(settings, "trajorg_rllib.systems.arena_job:ArenaJob")
