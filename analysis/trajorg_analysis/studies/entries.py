"""A run as an MLflow store lists it, whether that is a database file or a server."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Experiment:
    id: str
    name: str
    deleted: bool


@dataclass(frozen=True)
class RunEntry:
    id: str
    experiment: Experiment
    status: str
    deleted: bool
    start_time: int  # ms since 1970
    artifact_uri: str
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)  # without the learning curves
    tags: dict[str, str] = field(default_factory=dict)
