"""What the driver and the process that makes a run tell each other. Light to import."""

from collections.abc import Callable
from dataclasses import dataclass, field

from trajorg_rllib.study.config import Run

RETRIES = 8  # of a run whose process or node died; it goes on from its last checkpoint


@dataclass(frozen=True)
class Task:
    """All that a process needs to make one run."""

    run: Run
    contents: dict[str, str]  # the digests of its plug-ins and weights, as the driver found them
    storage: str  # a `Storage`'s location
    checkpoint_seconds: float


@dataclass(frozen=True)
class RunStatus:
    progress: float = 0.0
    curves: list[dict[str, float]] = field(default_factory=list)
    finished: bool = False  # its result is in the storage
    error: str | None = None
    disk_full: bool = False  # no fault of the run's, and the end of all of them

    @property
    def ended(self) -> bool:
        return self.finished or self.disk_full or self.error is not None


def died_too_often(cause: str) -> RunStatus:
    return RunStatus(error=f"its process died {RETRIES + 1} times. {cause}")


OnStatus = Callable[[Run, RunStatus], None]
