"""The one interface through which a study knows a system. Light to import."""

from __future__ import annotations

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.declare import Settings
from trajorg_rllib.plugins import find

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Outcome:
    """What a finished run leaves. `trajorg_analysis.studies.record_format` names the tables."""

    metrics: dict[str, float]  # under their runs.csv names
    tables: dict[str, pd.DataFrame]
    weights: dict[str, NDArray[Any]] = field(default_factory=dict)
    region: tuple[float, float, float, float] | None = None  # x0, y0, x1, y1, for pairs


class Job:
    """One run. A system that needs no training overrides only `finish`.

    The result must depend on the settings and the seed alone: not on how often the job is
    advanced, nor on whether it was restored from `get_state` in between.
    """

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings = settings
        self.seed = seed

    @property
    def progress(self) -> float:
        """The share of the training that is done."""
        return 1.0

    def advance(self) -> None:
        """Train for a moment, about a second at most."""

    def curves(self) -> list[dict[str, float]]:
        """The learning curves so far: rows with a rising `step`."""
        return []

    def get_state(self) -> dict[str, Any]:
        """All that the training needs to go on: nested arrays and JSON values."""
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from `get_state`."""

    def finish(self) -> Outcome:
        """Play the test episodes."""
        raise NotImplementedError

    def close(self) -> None:
        """Release what the job holds."""


@dataclass(frozen=True)
class System:
    """Something that `trajorg run` can sweep."""

    settings: type[Settings]  # its fields are the config's sections: arena, ppo, ...
    job: str  # "module:Class", so that a config is checked without importing Ray or torch
    kind: Literal["pair", "flock"] = "pair"
    quick: bool = False  # a run takes milliseconds, so all are made in one batch, without Ray

    def start(self, settings: Settings, seed: int) -> Job:
        return resolve_name(self.job)(settings, seed)


BUILT_IN = {
    "capture": "trajorg_rllib.arenas.capture.settings:CAPTURE",
    "flock": "trajorg_rllib.arenas.flock.settings:FLOCK",
    "morse": "trajorg_rllib.arenas.particles.settings:MORSE",
    "yukawa": "trajorg_rllib.arenas.particles.settings:YUKAWA",
}


def find_system(name: str) -> System:
    """The system that a config's `system` names."""
    system = find(name, BUILT_IN)
    if not isinstance(system, System):
        raise InputError(f"system: {name} is not a trajorg_rllib.System")
    return system
