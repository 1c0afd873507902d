"""The one interface through which a study knows a system. Light to import."""

from __future__ import annotations  # so that signatures can be read without pandas

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from trajorg_analysis.errors import InputError
from trajorg_analysis.plugins import with_file_and_line
from trajorg_analysis.settings.declare import Settings

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from trajorg_analysis.data.region import Region


@dataclass(frozen=True)
class Outcome:
    """What a finished run leaves. `trajorg_analysis.studies.record_format` names the tables."""

    metrics: dict[str, float]  # under their runs.csv names
    tables: dict[str, pd.DataFrame]
    weights: dict[str, NDArray[Any]] = field(default_factory=dict)
    region: Region | tuple[float, float, float, float] | None = None  # or x0, y0, x1, y1
    notes: list[str] = field(default_factory=list)  # sentences for the run's record


class Job:
    """One run. A system that needs no training overrides only `finish`.

    The result must depend on the settings and the seed alone: not on how often the job is
    advanced, nor on whether it was restored from `get_state` in between.
    """

    name: str | None = None  # the run's, in its study

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings = settings
        self.seed = seed

    @classmethod
    def check(cls, settings: Any, name: str | None = None, local: bool = True) -> None:
        """Raise an InputError if the run of that name could not be made. Starts no Ray.

        A `local` run must fit this machine's cores.
        """

    @classmethod
    def notes(cls, settings: Any) -> list[str]:
        """What the user should know about how such a run is made."""
        return []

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

    def acts_unlike_format_1(self) -> bool:
        """Whether the same settings meant another training in studies of format 1."""
        return False

    def finish(self) -> Outcome:
        """Play the test episodes."""
        raise NotImplementedError

    def close(self) -> None:
        """Release what the job holds."""


@dataclass(frozen=True)
class System:
    """Something that `trajorg run` can sweep. An arena's class is turned into one."""

    settings: type[Settings]  # its fields are the config's sections: arena, ppo, ...
    job: str  # "module:Class", so that a config is read without importing Ray or torch
    kind: Literal["pair", "flock"] = "pair"  # which report applies; "pair" is any but the flock
    quick: bool = False  # a run takes milliseconds, so all are made in one batch, without Ray

    def start(self, settings: Settings, seed: int, name: str | None = None) -> Job:
        """The job of the run with that seed and name."""
        job = resolve_name(self.job)(settings, seed)
        job.name = name
        return job

    def check(self, settings: Settings, name: str | None = None, local: bool = True) -> None:
        """As `Job.check`. An error in a user's code is an InputError with its file and line."""
        try:
            self._job_type().check(settings, name, local)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"a trial of the arena failed. {with_file_and_line(error)}") from error

    def notes(self, settings: Settings) -> list[str]:
        """As `Job.notes`."""
        return self._job_type().notes(settings)

    def _job_type(self) -> type[Job]:
        found = resolve_name(self.job)
        return found if isinstance(found, type) else Job  # a function may make the jobs
