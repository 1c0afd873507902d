"""What may be given to `read_scene`, and what each is called."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.files import read_tables
from trajorg_analysis.readers.table import (
    RawTable,
    table_from_array,
    table_from_frame,
    table_from_xarray,
)

type TrackSource = str | Path | pd.DataFrame | np.ndarray | Any  # the last is an xarray
type TrackSources = TrackSource | Sequence[TrackSource] | Mapping[str, TrackSource]


def is_path(source: object) -> TypeGuard[str | Path]:
    return isinstance(source, str | Path)


def tables_of(source: TrackSource) -> list[RawTable]:
    if is_path(source):
        return read_tables(Path(source))
    if isinstance(source, pd.DataFrame):
        return [table_from_frame(source)]
    if isinstance(source, np.ndarray):
        return [table_from_array(source)]
    if hasattr(source, "dims"):
        return [table_from_xarray(source)]
    raise InputError(f"is a {type(source).__name__}, not a path, DataFrame, array or xarray.")


def name_sources(sources: TrackSources) -> dict[str, TrackSource]:
    """A file's name is its stem, with as much more of its path as tells it from the others."""
    is_one = isinstance(sources, str | Path | pd.DataFrame | np.ndarray) or hasattr(sources, "dims")
    if isinstance(sources, Mapping) and not is_one:
        return {str(name): source for name, source in sources.items()}
    if sources is None:
        return {}
    listed: list[Any] = list(sources) if isinstance(sources, Iterable) and not is_one else [sources]
    paths = [
        Path(os.path.abspath(each if is_path(each) else f"data{number + 1}"))  # noqa: PTH100
        for number, each in enumerate(listed)
    ]
    if twice := [path for path, uses in Counter(paths).items() if uses > 1]:
        raise InputError(f"{twice[0]} is given twice.")
    names = [_bare(path).name for path in paths]
    if len(set(names)) < len(names):
        common = os.path.commonpath([path.parent for path in paths])
        names = [_bare(path).relative_to(common).as_posix() for path in paths]
        if len(set(names)) < len(names):
            names = [path.relative_to(common).as_posix() for path in paths]
    return dict(zip(names, listed, strict=True))


def scene_name(named: dict[str, TrackSource]) -> str:
    """The one source's name, or else the files' folder, which also names an `obsmat.txt`."""
    folders = [Path(source).absolute().parent for source in named.values() if is_path(source)]
    first = next(iter(named))
    if folders and (len(named) > 1 or first.lower() in ("obsmat", "trajectories", "gt", "spots")):
        return Path(os.path.commonpath(folders)).resolve().name or first
    return first if len(named) == 1 else "data"


def _bare(path: Path) -> Path:
    return (path.with_suffix("") if path.suffix == ".gz" else path).with_suffix("")
