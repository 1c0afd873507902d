"""From files, DataFrames and arrays to one scene of pairs."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Scene
from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.cells import label
from trajorg_analysis.readers.extent import infer_region, parse_region
from trajorg_analysis.readers.formats import Columns, find_layout
from trajorg_analysis.readers.groups import Groups
from trajorg_analysis.readers.pairing import find_candidates
from trajorg_analysis.readers.points import Points, Selection, read_points, stack
from trajorg_analysis.readers.recording import Recording, make_recording
from trajorg_analysis.readers.table import table_from_array, table_from_file, table_from_frame
from trajorg_analysis.readers.wording import count

Source: TypeAlias = str | Path | pd.DataFrame | np.ndarray


def read_scene(
    sources: Source | Sequence[Source] | Mapping[str, Source],
    *,
    groups: Groups | Sequence[Groups] | None = None,
    region: Region | str | ArrayLike | None = None,
    format: str | None = None,
    columns: Columns | None = None,
    together: int | None = None,
    individuals: Sequence[str | int] = (),
    one_recording: bool = False,
    body_parts: Sequence[str] = (),
    min_confidence: float | None = None,
    missing: float | None = None,
    name: str | None = None,
) -> Scene:
    """Read recordings that share a region. The options are those of `trajorg indices`.

    A source is a file, a DataFrame, an array (times, individuals, 2), or an array (rows, columns)
    with `columns`; a mapping names them. `groups` is a file or lists of ids, one per recording.
    """
    given_region = None if region is None else parse_region(region)
    if groups is not None and together is not None:
        raise InputError("Give either --groups or --together, not both.")
    if together is not None and together < 1:
        raise InputError("--together is a number of times, 1 or more.")
    named = _name_sources(sources)
    name = name or _scene_name(named)
    groups_of = _groups_by_recording(groups, 1 if one_recording else len(named))
    chosen = tuple(label(id) or "" for id in individuals)
    selection = Selection(chosen, tuple(body_parts), min_confidence, missing)

    def read(own_name: str) -> Points:
        source = named[own_name]
        with _blaming(source, own_name):
            if isinstance(source, pd.DataFrame):
                table = table_from_frame(source)
            elif isinstance(source, np.ndarray):
                table = table_from_array(source)
            elif isinstance(source, str | Path):
                table = table_from_file(Path(source))
            else:
                raise InputError(f"is a {type(source).__name__}, not a path, DataFrame or array.")
            return read_points(own_name, table, find_layout(table, format, columns), selection)

    recordings, candidates = [], []
    for own_name, own_groups in zip([name] if one_recording else named, groups_of, strict=True):
        points = _join({each: read(each) for each in named}) if one_recording else read(own_name)
        pa.default_memory_pool().release_unused()  # Arrow would hold on to the cells' memory
        with _blaming(None if one_recording else named[own_name], own_name):
            recording = make_recording(own_name, points)
            found = find_candidates(recording, own_groups, chosen, together)
        del points
        recordings.append(recording)
        prefix = f"{own_name}:" * (len(groups_of) > 1)
        candidates += [(prefix + each.name if each.name else own_name, each) for each in found]
    _check_units({recording.name: recording.unit for recording in recordings})

    scene_region, region_note = _settle_region(recordings, given_region)
    samples, left_out = [], {}
    for pair_name, candidate in candidates:
        if fault := candidate.fault():
            left_out[pair_name] = fault
        else:
            samples.append(candidate.sample(pair_name))
    if not samples:
        reasons = "; ".join(f"{pair}: {reason}" for pair, reason in list(left_out.items())[:3])
        more = f"; and {len(left_out) - 3} more" * (len(left_out) > 3)
        raise InputError(f"{name} has no usable pair. {reasons}{more}.")
    notes = [f"{each.name}: {'; '.join(each.notes)}." for each in recordings]
    return Scene(name, scene_region, samples, notes + region_note, left_out)


@contextmanager
def _blaming(source: Source | None, name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source if isinstance(source, str | Path) else name}: {error}") from None


def _name_sources(sources: Source | Sequence[Source] | Mapping[str, Source]) -> dict[str, Source]:
    """A file's name is its stem, with as much more of its path as tells it from the others."""
    if isinstance(sources, Mapping):
        named = {str(name): source for name, source in sources.items()}
    else:
        listed = [sources] if isinstance(sources, Source) else list(sources)
        paths = [
            Path(os.path.abspath(each) if isinstance(each, str | Path) else f"data{number + 1}")  # noqa: PTH100
            for number, each in enumerate(listed)
        ]
        if twice := [path for path, uses in Counter(paths).items() if uses > 1]:
            raise InputError(f"{twice[0]} is given twice.")
        names = [path.stem for path in paths]
        if len(set(names)) < len(names):
            common = Path(os.path.commonpath([path.absolute().parent for path in paths]))
            relative = [path.absolute().relative_to(common) for path in paths]
            names = [path.with_suffix("").as_posix() for path in relative]
            names = names if len(set(names)) == len(names) else [p.as_posix() for p in relative]
        named = dict(zip(names, listed, strict=True))
    if not named:
        raise InputError("No trajectories were given.")
    return named


def _scene_name(named: dict[str, Source]) -> str:
    """The one source's name, or else the files' folder, which also names an `obsmat.txt`."""
    folders = [Path(s).absolute().parent for s in named.values() if isinstance(s, str | Path)]
    first = next(iter(named))
    if folders and (len(named) > 1 or first.lower() in ("obsmat", "trajectories", "gt", "spots")):
        return Path(os.path.commonpath(folders)).resolve().name or first
    return first if len(named) == 1 else "data"


def _groups_by_recording(groups: Groups | Sequence[Groups] | None, recordings: int) -> list:
    if groups is None:
        return [None] * recordings
    listed = [groups] if isinstance(groups, str | Path) else list(groups)
    is_file = [isinstance(each, str | Path) for each in listed]
    if recordings == 1 and not any(is_file):
        return [listed]
    if len(listed) != recordings:
        raise InputError(
            f"Ids belong to their recording, so give --groups once for each trajectory file, "
            f"in the same order: there are {len(listed)} for {count(recordings, 'recording')}."
        )
    return listed


def _join(files: dict[str, Points]) -> Points:
    _check_units({name: points.unit for name, points in files.items()})
    notes = ["; ".join(f"[{name}] {note}" for name, p in files.items() for note in p.notes)]
    unit = next(iter(files.values())).unit
    return Points(stack([points.rows for points in files.values()]), unit, notes)


def _check_units(units: dict[str, str]) -> None:
    stated = {unit: name for name, unit in units.items() if unit}
    if len(stated) > 1:
        listed = " and ".join(f"{name} is in {unit}" for unit, name in stated.items())
        raise InputError(f"Files given together share a region, and so a unit, but {listed}.")


def _settle_region(recordings: list[Recording], given: Region | None) -> tuple[Region, list[str]]:
    """The region and what to say of it. Wild points are taken out of their tracks."""
    if given is not None:
        return given, []
    seen = [(r.name, each) for r in recordings for each in r.individuals if len(each.moments)]
    if not seen:
        return Region.rectangle(0, 0, 1, 1, inferred=True), []  # no pair is usable
    region = infer_region([each.track for _, each in seen])
    corners = ",".join(f"{bound:.6g}" for bound in region.bounds)
    notes = [
        f"The region was inferred as the box around the points: {corners} "
        f"(L = {region.length:.6g}). Give the true one with --region."
    ]
    wild, example = 0, ""
    low, high = np.reshape(region.bounds, (2, 2))
    for name, individual in seen:
        inside = ((individual.track.positions >= low) & (individual.track.positions <= high)).all(
            axis=1
        )
        if not inside.all():
            (x, y), t = (
                individual.track.positions[inside.argmin()],
                individual.track.t[inside.argmin()],
            )
            example = example or f"{name}, id {individual.id}, t = {t:.10g}, at {x:.6g},{y:.6g}"
            wild += int((~inside).sum())
            individual.keep(inside)
    if wild:
        notes.append(
            f"Left out {count(wild, 'wild point')}, far from all the others (the first: {example})."
        )
    return region, notes
