"""The capture arena as a system. Light to import."""

from typing import Self

from pydantic import Field, model_validator

from trajorg_rllib.arenas.capture.settings import ArenaSettings
from trajorg_rllib.systems.base import System
from trajorg_rllib.systems.settings import PairSettings


class CaptureSettings(PairSettings):
    arena: ArenaSettings = Field(default_factory=ArenaSettings)

    @model_validator(mode="after")
    def _recordable(self) -> Self:
        if self.test.episodes * self.arena.episode_length > 10**7:
            raise ValueError("test.episodes × arena.episode_length should be at most 10,000,000")
        return self


CAPTURE = System(CaptureSettings, "trajorg_rllib.systems.capture_job:CaptureJob")
