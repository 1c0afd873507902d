"""Chain the steps of an analysis: measure, cluster, test and compare."""

from contextlib import suppress
from typing import Any

import pandas as pd

from trajorg_analysis.clusters.clustering import check_size
from trajorg_analysis.data.columns import CHANGE, NAMES, TRAINED_RUN, VERDICTS, is_kept, noun_of
from trajorg_analysis.findings.changes import examine_changes
from trajorg_analysis.findings.comparisons import compare_conditions, find_columns
from trajorg_analysis.findings.cross_play import examine_cross_play
from trajorg_analysis.findings.groups import examine_groups
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.indices.catalogue import find_index
from trajorg_analysis.inference.confounds import common_footings
from trajorg_analysis.measuring.table import measure_equalised, measure_sources
from trajorg_analysis.sources.opening import Sources
from trajorg_analysis.systems.flock_variants import gather_variants
from trajorg_analysis.wording import listed


def examine(sources: Sources) -> Analysis:
    """Everything that the report says. Nothing is written."""
    check_size(len(sources.places))
    settings, table = sources.settings, measure_sources(sources)
    conditions = [name for name in ["scene", *table.attrs["conditions"]] if name in table]
    table.attrs = {}  # pandas would copy them into every slice
    asked = find_columns(table, settings.compare) if len(table) else []
    names, notes = _usable_indices(table, settings.index_names)
    kept = table[is_kept(table)]
    equalised = measure_equalised(sources, kept)

    findings = [
        examine_groups(name, sources, kept.loc[rows], equalised.loc[rows], names, conditions, asked)
        for name, rows in (_split(sources, kept) if names else {}).items()
    ]
    for column in ("analysis", "cluster", "outlier", "paper_cluster", "clear") if findings else ():
        verdicts = pd.concat([finding.table[column] for finding in findings])
        table[column] = verdicts.convert_dtypes()
    if len(findings) < 2:
        table = table.drop(columns="analysis", errors="ignore")

    # A user's condition may be called `reward` too.
    results = [name for name in sources.compared if name in table and name not in conditions]
    compared = list(dict.fromkeys(names + results))
    comparisons = compare_conditions(kept, equalised, asked, conditions, compared, settings.seed)
    flocks = [run for run in map(sources.run, table.index) if run and run.kind == "flock"]
    cross_play, cross_play_notes = examine_cross_play(sources, table)
    return Analysis(
        sources=sources,
        indices=[find_index(wanted) for wanted in settings.indices],
        table=_in_order(table, conditions, settings.index_names),
        conditions=conditions,
        findings=findings,
        comparisons=comparisons,
        footings=[footing for footing, _ in common_footings(kept)],
        equalised=equalised,
        variants=gather_variants(flocks),
        cross_play=cross_play,
        changes=examine_changes(sources, kept, compared),
        notes=sources.notes + notes + cross_play_notes,
    )


def _usable_indices(table: pd.DataFrame, names: list[str]) -> tuple[list[str], list[str]]:
    """The indices that can be clustered, and a note on others. Rows that lack one are dropped."""
    kept = is_kept(table)
    usable = [name for name in names if table.loc[kept, name].notna().any()]
    notes = []
    if kept.any() and (others := [name for name in names if name not in usable]):
        notes.append(f"Undefined for every {noun_of(table)}, and not clustered: {listed(others)}.")
    for name in usable:
        if (lacks := is_kept(table) & table[name].isna()).any():
            reasons = table.reindex(columns=["dropped"])["dropped"].astype(object)
            table["dropped"] = reasons.mask(lacks, f"its {name} is undefined")
    return usable, notes


def _split(sources: Sources, table: pd.DataFrame) -> dict[str, list[int]]:
    """The rows that are clustered together, by the name of their analysis."""
    parts: dict[int, list[str]] = {row: [] for row in table.index}
    for key, groups in sources.settings.groups.items():
        values = _values_of(key, sources, table)
        names = {_comparable(v): ", ".join(map(str, group)) for group in groups for v in group}
        for row, value in zip(table.index, values, strict=True):
            named = names.get(_comparable(value), value)
            parts[row].append(f"no {key}" if value is None else f"{key} = {named}")
    for row, name in _changes_apart(table).items():
        parts[row].append(name)
    rows: dict[str, list[int]] = {}
    for row, part in parts.items():
        rows.setdefault("; ".join(part) or "all", []).append(row)
    return rows


def _changes_apart(table: pd.DataFrame) -> dict[Any, str]:
    """By row, a name that no two tests of one trained run share, since they would form groups."""
    if TRAINED_RUN not in table:
        return {}
    runs = table[table[TRAINED_RUN].notna()]
    if not runs[TRAINED_RUN].duplicated().any():
        return {}
    names = runs[CHANGE]
    if runs.duplicated([TRAINED_RUN, CHANGE]).any():  # two evaluations have one change in common
        names = runs["scene"] + ": " + names
    return names.to_dict()


def _values_of(key: str, sources: Sources, table: pd.DataFrame) -> list[Any]:
    """A column or, if all runs share its value, a setting."""
    settings = [run.settings.get(key) if run else None for run in map(sources.run, table.index)]
    if key not in table and any(value is not None for value in settings):
        return settings
    (column,) = find_columns(table, [key], "groups")
    return [None if pd.isna(value) else value for value in table[column]]


def _comparable(value: Any) -> str | float:
    """So that 30 in a config is 30.0 or "30" in a table."""
    with suppress(ValueError):
        return float(str(value))
    return str(value)


def _in_order(table: pd.DataFrame, conditions: list[str], indices: list[str]) -> pd.DataFrame:
    """Names, then the set-up, the indices, the verdicts, and last all else."""
    order = [
        *NAMES,
        "scene",
        TRAINED_RUN,
        CHANGE,
        "seed",
        *conditions,
        *indices,
        *VERDICTS,
        *table.columns,
    ]
    always = {"cluster", "paper_cluster", "strategy", "clear"}
    return table.reindex(columns=[c for c in dict.fromkeys(order) if c in table or c in always])
