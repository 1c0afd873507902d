"""The `analysis` section of a config. Light to import."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer, field_validator

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_analysis.settings.validation import validate

Value = str | bool | int | float
PAPER_INDICES = ["coverage", "overlap", "spreading"]


class AnalysisSettings(Settings):
    """How samples are measured, kept, clustered and compared. L is the region's longest side."""

    indices: list[str | Callable[..., float]] = setting(
        PAPER_INDICES,
        "Which indices are measured and clustered; package.module:name is a function of your own.",
        "paper",
        min_length=1,
    )
    compare: list[str] = setting([], "Columns whose levels are compared, before any others.")
    clusters: int | None = setting(
        None, "Number of clusters; null takes the groups that valleys part.", ge=1, le=20
    )
    max_clusters: int = setting(10, "Largest number of clusters in the paper's cut.", ge=2, le=20)
    groups: dict[str, list[Annotated[list[Value], Field(min_length=1)]]] = setting(
        {},
        "Which runs are clustered together, as in "
        "{arena.layout: [[uniform, gaussian], [dual]]}; a value not listed is clustered alone.",
    )
    cell_size: float = setting(0.1, "Side of a coverage cell, in L.", "paper", ge=0.005, le=1)
    overlap_radius: float = setting(
        0.1, "A point overlaps if the partner ever came closer, in L.", "paper", ge=0.001, le=2
    )
    link_distance: float | None = setting(
        None,
        "Members this close, in the unit of their positions, are in one flock; null is the "
        "overlap radius, or a trained flock's own.",
        gt=0,
    )
    touch_distance: float | None = setting(
        None, "Members this close, in the same unit, touch; null is a trained flock's own.", gt=0
    )
    scaling: Literal["zscore", "range", "none"] = setting(
        "zscore", "The paper's cut divides an index by its deviation, its range, or nothing."
    )
    min_scale: float = setting(0.02, "A smaller difference in an index means nothing.", gt=0, le=1)
    linkage: Literal["ward", "average", "complete", "single"] = setting(
        "ward", "Distance between clusters in the paper's cut."
    )
    subsets: int = setting(100, "Subsets reclustered to measure stability.", ge=1, le=10_000)
    subset_share: float = setting(0.8, "Share of the samples in a subset.", "paper", gt=0, lt=1)
    null_draws: int = setting(
        199, "Even clouds that each valley is tested against.", ge=99, le=10_000
    )
    map_cells: int | None = setting(
        None,
        "Cells along L in an overlap map; null is 100, or 30 for a map of under 2,000 points.",
        ge=2,
        le=1000,
    )
    plateau_window: int = setting(1000, "Episodes in the reward's moving average.", "paper", ge=1)
    plateau_share: float = setting(0.3, "Last share of training that must be flat.", gt=0, le=1)
    plateau_tolerance: float = setting(0.1, "Drift in reward that always counts as flat.", gt=0)
    plateau_min_episodes: int = setting(5000, "A shorter run is kept without being judged.", ge=100)
    min_exit_rate: float = setting(0.5, "A run that exits less often is dropped.", ge=0, le=1)
    seed: int = setting(0, "Seed of the subsets, the null and the shuffles.", ge=0)

    @property
    def index_names(self) -> list[str]:
        """The columns that `indices` become."""
        from trajorg_analysis.indices.catalogue import find_index

        return [find_index(wanted).name for wanted in self.indices]

    @field_validator("indices", "compare", mode="before")
    @classmethod
    def _accept_one_name(cls, names: Any) -> Any:
        if isinstance(names, str):
            return [name.strip() for name in names.split(",")]
        return [names] if callable(names) else names

    @field_validator("indices")
    @classmethod
    def _find_indices(cls, wanted: list[Any]) -> list[Any]:
        if wanted == PAPER_INDICES:
            return wanted  # without loading Numba
        from trajorg_analysis.indices.catalogue import INDICES, find_index

        names = [find_index(each).name for each in wanted]
        if len(set(names)) < len(names):
            raise ValueError(f"{max(names, key=names.count)} is listed twice")
        return [name if name in INDICES else own for name, own in zip(names, wanted, strict=True)]

    @field_serializer("indices", when_used="json")
    def _name_functions(self, wanted: list[Any]) -> list[str]:
        return [
            f"{each.__module__}:{getattr(each, '__qualname__', each)}" if callable(each) else each
            for each in wanted
        ]

    @field_validator("groups")
    @classmethod
    def _refuse_value_in_two_groups(cls, groups: dict[str, Any]) -> dict[str, Any]:
        for key, lists in groups.items():
            values = [value for listed in lists for value in listed]
            if len(set(values)) < len(values):
                raise ValueError(f"a value of {key} is listed twice")
        return groups


def as_settings(settings: AnalysisSettings | Mapping[str, Any] | None) -> AnalysisSettings:
    if isinstance(settings, AnalysisSettings):
        return settings
    return validate(AnalysisSettings, dict(settings or {}))
