"""`measure`: the table of all samples."""

from collections.abc import Iterable
from hashlib import blake2b
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.data.columns import NAMES, RAW_SUFFIX, is_kept
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.catalogue import find_index
from trajorg_analysis.indices.motion import Motion, Scales
from trajorg_analysis.inference.confounds import Footing, common_footings, equalised
from trajorg_analysis.measuring.rows import condition_names, make_row, measure_indices, scales_of
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.sources.opening import Source, Sources, open_sources
from trajorg_analysis.systems.known import traits_of


def measure(
    source: Source | Iterable[Source], *, equalise: bool = False, **settings: Any
) -> pd.DataFrame:
    """Measure every sample. Nothing is written.

    Parameters
    ----------
    source
        A `Scene`, a study or its folder, the folder of an earlier analysis, or a list of them.
    equalise
        Thin and cut the recordings to a common sampling interval and length first. Coverage and
        overlap grow with both, so only then can unlike recordings be compared.
    **settings
        Fields of `AnalysisSettings`, such as `indices`, `cell_size` and `overlap_radius`.

    Returns
    -------
    A row per sample, numbered as the samples are: its name, indices, counts and conditions. A
    sample that takes no part in verdicts has the reason in `dropped`. Those that have no row are
    in `table.attrs["left_out"]`, each with its reason.

    Examples
    --------
    >>> pair = sample_from_arrays("pair", [(0, 0), (1, 0)], [(0, 1), (1, 1)])
    >>> scene = Scene("room", Region.rectangle(0, 0, 2, 2), [pair])
    >>> measure(scene, indices=["spreading", "alignment"]).iloc[:, :3]
       pair  spreading  alignment
    0  pair        0.5        1.0
    """
    sources = open_sources(source, settings)
    table = measure_sources(sources)
    return measure_equalised(sources, table) if equalise else table


def measure_sources(sources: Sources) -> pd.DataFrame:
    """The table. Samples that cannot be read, or are copies, go to their scene's `left_out`."""
    indices = [find_index(wanted) for wanted in sources.settings.indices]
    rows: dict[int, dict[str, Any]] = {}
    conditions: dict[str, None] = {}
    individuals: dict[int, list[tuple[str, str]]] = {}
    first_with: dict[bytes, int] = {}  # by the digest of a recording's tracks
    for number, (scene, _) in enumerate(sources.places):
        run = sources.run(number)
        try:
            sample = sources.sample(number)
        except InputError as error:
            assert run is not None
            scene.left_out[run.name] = str(error)
            continue
        original = first_with.setdefault(_digest(sample), number) if not scene.system else number
        copy_of = rows.get(original)
        if copy_of and copy_of["scene"] != scene.name:
            scene.left_out[sample.name] = f"it is {copy_of['pair']} of {copy_of['scene']} again"
            continue
        rows[number] = make_row(sample, scene, indices, _scales(sources, number), sources.settings)
        if copy_of:
            rows[number]["dropped"] = f"it has the same tracks as {copy_of['pair']}"
        conditions |= dict.fromkeys(condition_names(sample, indices))
        individuals[number] = [(scene.name, track.name) for track in sample.members if track.name]

    names = [name for name in NAMES if any(name in row for row in rows.values())]
    names = names or ["run" if sources.studies else "pair"]
    first = [*names, *(index.name for index in indices)]
    table = _as_table(rows, first)
    if cohorts := _cohorts(individuals):
        table["cohort"] = pd.Series(cohorts)
    if len(sources.scenes) == 1:
        table = table.drop(columns="scene", errors="ignore")
    table.attrs = {
        "indices": [index.name for index in indices],
        "conditions": list(conditions),
        "left_out": {name: why for scene in sources.scenes for name, why in scene.left_out.items()},
    }
    return table


def measure_equalised(sources: Sources, table: pd.DataFrame) -> pd.DataFrame:
    """The table, with its recordings measured again on a common footing where they differ."""
    table = table.copy()
    if not (footings := common_footings(table[is_kept(table)])):
        return table
    reasons = table.reindex(columns=["dropped"])["dropped"].astype(object)
    for footing, rows in footings:
        fits = footing.fits(table.loc[rows])
        reasons[rows[~fits]] = f"it is too short or too coarse to be measured {footing}"
        again = measure_again(sources, rows[fits], sources.settings, footing)
        table.loc[again.index, again.columns] = again
        table.loc[again.index, "interval"] = footing.interval
        length = "span" if footing.is_windowed else "duration"
        table.loc[again.index, length] = footing.length - footing.interval
    table = table.drop(columns=[name for name in table if name.endswith(RAW_SUFFIX)])
    return table.assign(dropped=reasons) if reasons.notna().any() else table


def measure_again(
    sources: Sources,
    rows: Iterable[int],
    settings: AnalysisSettings,
    footing: Footing | None = None,
) -> pd.DataFrame:
    """The indices alone, for those rows, with other settings or on a common footing."""
    indices = [find_index(wanted) for wanted in settings.indices]
    values = {}
    for row in rows:
        sample = sources.tracks(row)
        assert sample.region is not None
        motion = Motion(equalised(sample, footing) if footing else sample, sample.region)
        values[row] = measure_indices(motion, indices, _scales(sources, row, settings))
    return pd.DataFrame.from_dict(values, orient="index")


def _scales(sources: Sources, row: int, settings: AnalysisSettings | None = None) -> Scales:
    run, (scene, _) = sources.run(row), sources.places[row]
    own = traits_of(scene.system).distances(run) if run else {}
    return scales_of(settings or sources.settings, own)


def _as_table(rows: dict[int, dict[str, Any]], first: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), index=list(rows))
    table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns])))
    # Whole numbers stay whole where some rows lack them.
    for name in table.select_dtypes(float).columns.difference(first):
        if all(isinstance(row.get(name), Integral | None) for row in rows.values()):
            table[name] = table[name].astype("Int64")
    return table


def _digest(sample: Sample) -> bytes:
    digest = blake2b()
    for track in sample.members:
        digest.update(np.ascontiguousarray(track.positions).data)
        digest.update(np.ascontiguousarray(track.t).data)
    return digest.digest()


def _cohorts(individuals: dict[int, list[tuple[str, str]]]) -> dict[int, int]:
    """By row, a number that samples have in common if they share members. Empty if none do."""
    links = [(row, name) for row, names in individuals.items() for name in names]
    numbers = {name: number for number, name in enumerate({name: None for _, name in links})}
    if len(numbers) == len(links):
        return {}
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = max(individuals) + 1  # the graph's nodes are the rows, and then the individuals
    ends = np.array([(row, offset + numbers[name]) for row, name in links]).T
    graph = coo_array((np.ones(len(links)), ends), shape=(offset + len(numbers),) * 2)
    labels = connected_components(graph, directed=False)[1]
    return {row: int(labels[row]) + 1 for row in individuals}
