"""A header and cells: what every file, DataFrame and array is turned into first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.errors import InputError


class NoRows(InputError):
    """A file holds no data. Among several, it is passed over."""


@dataclass
class RawTable:
    header: list[str]  # empty if there is none
    cells: pd.DataFrame  # columns 0, 1, ...; a text file's are indexed by line number
    file_name: str = ""
    sheet: str = ""  # of a workbook that has several
    format: str | None = None  # if the kind of file settles it
    separator: str = ""  # of a text file
    preamble: list[str] = field(default_factory=list)  # the lines above the data
    units: list[str] = field(default_factory=list)  # a row between the header and the data
    notes: list[str] = field(default_factory=list)

    @cached_property
    def first_cells(self) -> pd.Series:
        return pd.Series(self.cells.head(300).to_numpy().ravel()).astype("str")

    def place(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.cells.index[row]}"


def pose_name(labels: Sequence[str]) -> str:
    """Individual, body part and coordinate as one name, such as `mouse1:snout.x`."""
    return ".".join(filter(None, [":".join(labels[:-1]), labels[-1]]))


def table_from_frame(frame: pd.DataFrame) -> RawTable:
    names = [str(name) for name in frame.columns]
    if isinstance(frame.columns, pd.MultiIndex):
        levels = [name for name in frame.columns.names if name != "scorer"]
        labels = frame.columns.to_frame(index=False)[levels].astype("str").to_numpy()
        names = [pose_name(list(label)) for label in labels]
        frame = frame.rename_axis("frame") if frame.index.nlevels == 1 else frame
    elif isinstance(frame.columns, pd.RangeIndex):
        names = []
    columns = [frame.iloc[:, number].array for number in range(frame.shape[1])]
    for level in frame.index.names if names else []:
        if level is not None and level not in names:
            names.append(str(level))
            columns.append(frame.index.get_level_values(level).array)
    cells = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return RawTable([name.strip() for name in names], cells)


def table_from_poses(
    positions: np.ndarray,
    individuals: Sequence[object],
    parts: Sequence[object] = ("centre",),
    confidence: np.ndarray | None = None,
    time: tuple[str, np.ndarray] | None = None,
) -> RawTable:
    """`positions` is (times, individuals, parts, 2 or 3), and `confidence` lacks the last axis.

    `time` is the name and the values of the time column; by default it counts frames.
    """
    columns = dict([time or ("frame", np.arange(len(positions)))])
    for i, individual in enumerate(individuals):
        for p, part in enumerate(parts):
            whose = [str(individual).replace(":", " "), str(part)]
            for axis, values in zip("xyz", positions[:, i, p].T, strict=False):
                columns[pose_name([*whose, axis])] = values
            if confidence is not None:
                columns[pose_name([*whose, "score"])] = confidence[:, i, p]
    cells = pd.DataFrame(dict(enumerate(columns.values())), copy=False)
    return RawTable(list(columns), cells, format="poses")


def table_from_array(array: np.ndarray) -> RawTable:
    """(times, individuals, 2 or 3) has a row for each time; (rows, columns) has no header."""
    if array.ndim == 2:
        return table_from_frame(pd.DataFrame(array))
    if array.ndim != 3 or array.shape[2] not in (2, 3):
        raise InputError(
            f"has the shape {array.shape}, not (times, individuals, 2 or 3). "
            "Give data from movement as its xarray, whose axes have names."
        )
    return table_from_poses(array[:, :, None], range(array.shape[1]))


def table_from_xarray(data: Any) -> RawTable:
    """movement's Dataset, or its `position` array, whatever the order of the axes."""
    variables = getattr(data, "data_vars", {"position": data})
    if "position" not in variables or not {"time", "space"} <= set(variables["position"].dims):
        raise InputError("has no `position` with the axes time and space, as movement's data has.")

    def in_order(array: Any, *last: str) -> Any:
        array = array.rename({d: d + "s" for d in ("individual", "keypoint") if d in array.dims})
        for dimension in {"individuals", "keypoints"} - set(array.dims):
            array = array.expand_dims(dimension)
        try:
            return array.transpose("time", "individuals", "keypoints", *last)
        except ValueError:
            raise InputError(f"has other axes than movement's: {array.dims}.") from None

    position = in_order(variables["position"], "space")
    if "space" in position.coords:
        position = position.sortby("space")
    confidence = in_order(variables["confidence"]).values if "confidence" in variables else None
    time_name = {"frames": "frame", "seconds": "seconds"}.get(data.attrs.get("time_unit"), "time")
    names = position["individuals"].values, position["keypoints"].values
    time = time_name, position["time"].values
    return table_from_poses(position.values, *names, confidence, time)
