"""What an analysis finds. The report, the terminal and `clusters.json` all go by these."""

from dataclasses import dataclass, field

import pandas as pd

from trajorg_analysis.clusters.clustering import Clustering
from trajorg_analysis.data.columns import noun_of
from trajorg_analysis.findings.changes import Changes
from trajorg_analysis.findings.cross_play import CrossPlay
from trajorg_analysis.indices.catalogue import Index
from trajorg_analysis.inference.confounds import Footing
from trajorg_analysis.inference.dependence import Dependence
from trajorg_analysis.sources.opening import Sources
from trajorg_analysis.systems.flock_variants import Variant


@dataclass(frozen=True)
class Cluster:
    number: int
    rows: pd.Index = field(repr=False)  # of the table
    typical: int  # the row nearest its centre
    means: dict[str, float]  # of the indices, the systems' own results, and the duration
    strategies: dict[str, int]  # how many of its runs have each name, the commonest first
    clear: bool  # valleys part it from the rest

    @property
    def strategy(self) -> str | None:
        """The name that more than half of its runs have, if there is one."""
        names = [name for name, count in self.strategies.items() if count > len(self.rows) / 2]
        return names[0] if names else None


@dataclass(frozen=True, repr=False)
class Finding:
    """The samples that are clustered together: all, or one of the setting `groups`."""

    name: str
    table: pd.DataFrame  # their rows of the whole table, with the verdicts
    clustering: Clustering  # its arrays are in the order of those rows
    clusters: list[Cluster]
    dependence: Dependence
    dependence_by_level: dict[str, dict[str, Dependence]]  # for each column of `compare`
    other_scales: dict[float, float]  # factor on the cell size and radius: ARI with the labels
    phases: dict[str, pd.DataFrame]  # by condition: see `cluster_shares`

    @property
    def noun(self) -> str:
        return noun_of(self.table)


@dataclass(frozen=True, repr=False)
class Analysis:
    sources: Sources  # its `sample(row)` and `run(row)` give what lies behind a row
    indices: list[Index]
    table: pd.DataFrame  # as in runs.csv; its index is the rows' numbers
    conditions: list[str]  # the table's columns that describe the set-up
    findings: list[Finding]
    comparisons: pd.DataFrame  # see `compare`; the columns that the user asked for come first
    footings: list[Footing]  # on which unlike recordings were compared
    equalised: pd.DataFrame  # the table on those footings, from which the comparisons are
    variants: list[Variant]  # of the flock's runs
    cross_play: list[CrossPlay]  # for each point of a sweep that has it
    changes: Changes | None  # of an evaluation
    notes: list[str]  # sentences that a reader must see

    @property
    def noun(self) -> str:
        return noun_of(self.table)
