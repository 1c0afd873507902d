"""The `analysis` section of a config. Light to import."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from trajorg_analysis.settings.declare import Settings, setting

Value = str | bool | int | float


class AnalysisSettings(Settings):
    """How pairs are measured, kept and clustered. Lengths are shares of the region's length L."""

    clusters: int | None = setting(
        None, "Number of clusters; null lets the silhouette and the elbow choose.", ge=1, le=20
    )
    max_clusters: int = setting(10, "Largest number of clusters tried.", ge=2, le=20)
    groups: dict[str, list[Annotated[list[Value], Field(min_length=1)]]] = setting(
        {},
        "Which runs are clustered together, as in "
        "{arena.layout: [[uniform, gaussian], [dual]]}; a value not listed is clustered alone.",
    )
    cell_size: float = setting(0.1, "Side of a coverage cell, in L.", "paper", ge=0.005, le=1)
    overlap_radius: float = setting(
        0.1, "A point overlaps if the partner ever came closer, in L.", "paper", ge=0.001, le=2
    )
    scaling: Literal["zscore", "range", "none"] = setting(
        "zscore", "Divide each index by its standard deviation, by its range, or by nothing."
    )
    min_scale: float = setting(0.02, "Least divisor of an index.", gt=0, le=1)
    linkage: Literal["ward", "average", "complete", "single"] = setting(
        "ward", "Distance between clusters."
    )
    subsets: int = setting(100, "Subsets reclustered to measure stability.", ge=1, le=10_000)
    subset_share: float = setting(0.8, "Share of the samples in a subset.", "paper", gt=0, lt=1)
    null_draws: int = setting(
        199, "One-cluster data sets that the clusters are tested against.", ge=99, le=10_000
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

    @field_validator("groups")
    @classmethod
    def _refuse_value_in_two_groups(cls, groups: dict[str, Any]) -> dict[str, Any]:
        for key, lists in groups.items():
            values = [value for listed in lists for value in listed]
            if len(set(values)) < len(values):
                raise ValueError(f"a value of {key} is listed twice")
        return groups
