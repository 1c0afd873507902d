"""The HDF5 files of SLEAP, idtracker.ai and DeepLabCut."""

import io
import pickle
from typing import Any, NoReturn

import h5py
import numpy as np
import pandas as pd

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.table import RawTable, pose_name, table_from_poses


def table_from_hdf5(raw: bytes) -> RawTable:
    try:
        with h5py.File(io.BytesIO(raw)) as file:
            return _recognise(file)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, IndexError, TypeError, EOFError) as error:
        raise InputError(f"is a damaged HDF5 file, or one of another layout: {error}") from None


def _recognise(file: h5py.File) -> RawTable:
    if "tracks" in file and "node_names" in file:
        return _sleap(file)
    if isinstance(file.get("trajectories"), h5py.Dataset):
        return _idtrackerai(file)
    for group in file.values():
        if group is not None and "pandas_type" in group.attrs:
            return _deeplabcut(group)
    if "pred_points" in file:
        raise InputError("is a SLEAP project. Export it from SLEAP as Analysis HDF5 or as CSV.")
    raise InputError(
        "is an HDF5 file, but not DeepLabCut's, idtracker.ai's or SLEAP's analysis file. Load it "
        "with its own library, and give the array, DataFrame or xarray to read_scene in Python."
    )


def _array(group: h5py.Group, name: str) -> np.ndarray:
    dataset = group[name]
    if dataset.external or dataset.is_virtual:
        raise InputError("points to data in other files, which is not followed.")
    return dataset[()]


def _names(values: Any) -> list[str]:
    return [
        each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in values
    ]


def _sleap(file: h5py.File) -> RawTable:
    positions = _array(file, "tracks")  # (tracks, 2, nodes, frames)
    parts = _names(_array(file, "node_names"))
    ids = _names(_array(file, "track_names")) or [f"track_{n}" for n in range(len(positions))]
    scores = _array(file, "point_scores") if "point_scores" in file else None
    if positions.shape[:3] == (len(ids), 2, len(parts)):
        scores = None if scores is None else scores.transpose(2, 0, 1)
        return table_from_poses(positions.transpose(3, 0, 2, 1), ids, parts, scores)
    if positions.shape[1:] == (len(ids), len(parts), 2):  # with the frames first
        return table_from_poses(positions, ids, parts, scores)
    raise InputError(f"has tracks of the shape {positions.shape}, which is not one of SLEAP's.")


def _idtrackerai(file: h5py.File) -> RawTable:
    positions = _array(file, "trajectories")[:, :, None]  # (frames, individuals, 1, 2)
    ids = _names(file.attrs.get("identities_labels", range(1, positions.shape[1] + 1)))
    certainty = None
    if "id_probabilities" in file:
        certainty = _array(file, "id_probabilities").reshape(positions.shape[:3])
    fps = float(file.attrs.get("frames_per_second", 0))
    time = ("seconds", np.arange(len(positions)) / fps) if fps > 0 else None
    return table_from_poses(positions, ids, confidence=certainty, time=time)


def _deeplabcut(group: h5py.Group) -> RawTable:
    """pandas stores a DataFrame in either of two layouts, and its own reader would unpickle."""
    columns: dict[tuple[str, ...], np.ndarray] = {}
    if "table" in group:
        rows = _array(group, "table")
        frames = rows["index"]
        for block in rows.dtype.names[1:]:  # type: ignore[index]
            labels = _PlainData(io.BytesIO(group["table"].attrs[f"{block}_kind"])).load()
            columns.update(zip(labels, rows[block].T, strict=True))
    else:
        frames = _array(group, "axis1")
        for number in range(group.attrs["nblocks"]):
            items = f"block{number}_items"
            levels = [
                np.take(
                    _names(_array(group, f"{items}_level{n}")), _array(group, f"{items}_label{n}")
                )
                for n in range(group.attrs[f"{items}_nlevels"])
            ]
            values = _array(group, f"block{number}_values").T
            columns.update(zip(zip(*levels, strict=True), values, strict=True))
    if frames.dtype.kind not in "iuf":
        raise InputError("holds labelled images, not the frames of a video.")
    header = ["frame", *(pose_name(labels[1:]) for labels in columns)]  # the first is the scorer
    cells = pd.DataFrame(dict(enumerate([frames, *columns.values()])), copy=False)
    return RawTable(header, cells, format="deeplabcut")


class _PlainData(pickle.Unpickler):
    """Loads lists, tuples and text. Without classes and functions, a pickle can call nothing."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise InputError(
            f"has column names that hold the Python object {module}.{name}, which is not loaded. "
            "Export it as CSV."
        )

    def load(self) -> Any:
        try:
            return super().load()
        except pickle.UnpicklingError as error:
            raise InputError(f"has damaged column names: {error}") from None
