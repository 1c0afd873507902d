"""What an analysis keeps of its sources, so that its folder can be a source later.

Scenes are stored whole, as they were prepared, since their files were read with options. Studies
are only named.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Repair, Sample, Scene, Track
from trajorg_analysis.data.tables import AXES
from trajorg_analysis.errors import InputError
from trajorg_analysis.files import check_format, read_json, read_parquet
from trajorg_analysis.studies.record_format import FORMAT_VERSION, STUDY_FILE
from trajorg_analysis.studies.store import read_study
from trajorg_analysis.studies.stored import Study

ANALYSIS_FILE = "analysis.json"  # format, settings, files, figures, studies, scenes
TRACKS_FILE = "tracks.parquet"  # episode, id, t, x, y, sample (numbered through the scenes)
MARK = {"written_by": "trajorg", "format": FORMAT_VERSION}
REPAIRED_POINTS = 200  # that are kept of each repair, to show it
ROWS_AT_ONCE = 500_000


def is_analysis(folder: Path) -> bool:
    with suppress(InputError):
        return read_json(folder / ANALYSIS_FILE).get("written_by") == MARK["written_by"]
    return False


def write_record(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(MARK | content, default=str), encoding="utf-8")


def describe_sources(studies: Sequence[Study], scenes: Sequence[Scene]) -> dict[str, Any]:
    """The entries `studies` and `scenes` of ANALYSIS_FILE. An experiment has no folder, so null."""
    parts = [part for study in studies for part in study.parts or [study]]
    return {
        "studies": [str(part.folder) if part.folder else None for part in parts],
        "scenes": [_describe_scene(scene) for scene in scenes],
    }


def _describe_scene(scene: Scene) -> dict[str, Any]:
    plain = ["name", "notes", "left_out", "length_unit", "time_unit", "system"]
    return {key: getattr(scene, key) for key in plain} | {
        "region": scene.region.to_record(),
        "samples": [_describe_sample(sample) for sample in scene.samples],
    }


def _describe_sample(sample: Sample) -> dict[str, Any]:
    repairs = [
        vars(repair) | {"positions": np.asarray(repair.positions)[:REPAIRED_POINTS].tolist()}
        for repair in sample.repairs
    ]
    return {
        "name": sample.name,
        "members": [track.name for track in sample.members],
        "columns": _plain(sample.columns),
        "results": _plain(sample.results),
        "region": sample.region and sample.region.to_record(),
        "windowed": sample.windowed,
        "repairs": [_plain(repair) for repair in repairs],
        "dropped": sample.dropped,
    }


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    plain = {
        str(name): value.item() if isinstance(value, np.generic) else value
        for name, value in values.items()
    }
    return {name: None if pd.isna(value) is True else value for name, value in plain.items()}


def write_tracks(path: Path, scenes: Sequence[Scene]) -> None:
    """Also z and weight, if any track has them; they are NaN for the others."""
    tracks = [track for scene in scenes for sample in scene.samples for track in sample.members]
    numbers = ["t", "x", "y"]
    if any(track.positions.shape[1] == 3 for track in tracks):
        numbers.append("z")
    if any(track.weights is not None for track in tracks):
        numbers.append("weight")
    types = {"episode": pa.int64(), "id": pa.int32()} | dict.fromkeys(numbers, pa.float64())
    schema = pa.schema(types | {"sample": pa.int32()})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for batch in _batches(scenes):
            columns = {
                name: np.concatenate([rows[name] for rows in batch]) for name in schema.names
            }
            writer.write_table(pa.table(columns, schema=schema))


def _batches(scenes: Sequence[Scene]) -> Iterator[list[dict[str, Any]]]:
    """Each track's columns, a few tracks at a time."""
    batch, size = [], 0
    for number, sample in enumerate(each for scene in scenes for each in scene.samples):
        for member, track in enumerate(sample.members):
            absent = np.broadcast_to(np.nan, track.t.shape)
            rows = {"episode": track.episode, "t": track.t, "z": absent}
            rows |= dict(zip(AXES, track.positions.T, strict=False))
            rows["weight"] = absent if track.weights is None else track.weights
            rows["id"] = np.full(len(track.t), member, np.int32)
            rows["sample"] = np.full(len(track.t), number, np.int32)
            batch.append(rows)
            size += len(track.t)
            if size >= ROWS_AT_ONCE:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def read_analysis(folder: Path) -> tuple[list[Study], list[Scene], dict[str, Any]]:
    """The studies, the scenes and the settings of an earlier analysis."""
    record = read_json(folder / ANALYSIS_FILE)
    check_format(record.get("format"), folder)
    try:
        for study in record["studies"]:
            if study is None or not Path(study, STUDY_FILE).is_file():
                raise InputError(
                    f"{folder} is an analysis of {study or 'an MLflow experiment'}, and holds no "
                    "copy of its runs. Give the study or the experiment itself as a source."
                )
        studies = [read_study(study) for study in record["studies"]]
        return studies, _read_scenes(folder, record["scenes"]), dict(record["settings"])
    except (KeyError, TypeError, IndexError) as error:
        raise InputError(f"{folder} holds an unfinished or damaged analysis.") from error


def _read_scenes(folder: Path, records: list[dict[str, Any]]) -> list[Scene]:
    if not records:
        return []
    table = read_parquet(folder / TRACKS_FILE)
    points = {name: table[name].to_numpy() for name in table}
    scenes, number = [], 0
    for record in map(_migrated, records):
        region, samples = Region.from_record(record["region"]), []
        for entry in record["samples"]:
            samples.append(_read_sample(entry, points, number, region))
            number += 1
        record.update(region=region, samples=samples)
        scenes.append(Scene(**record))
    return scenes


def _read_sample(
    entry: dict[str, Any], points: dict[str, Any], number: int, scene_region: Region
) -> Sample:
    region = Region.from_record(entry["region"]) if entry.get("region") else None
    axes = AXES[: (region or scene_region).dimensions]
    # Numbers of the column's own type, or NumPy would convert the whole column.
    start, stop = points["sample"].searchsorted(
        np.array([number, number + 1], points["sample"].dtype)
    )
    edges = start + points["id"][start:stop].searchsorted(np.arange(len(entry["members"]) + 1))
    tracks = []
    for member, name in enumerate(entry["members"]):
        rows = slice(edges[member], edges[member + 1])
        positions = np.column_stack([points[axis][rows] for axis in axes])
        weights = points["weight"][rows] if "weight" in points else None
        if weights is not None and np.isnan(weights).any():
            weights = None
        tracks.append(Track(points["episode"][rows], points["t"][rows], positions, weights, name))
    repairs = tuple(
        Repair(**repair | {"positions": np.reshape(repair["positions"], (-1, len(axes)))})
        for repair in entry.get("repairs", [])
    )
    entry.update(members=tuple(tracks), region=region, repairs=repairs)
    return Sample(**entry)


def _migrated(scene: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has an outline for a region, pairs alone, and `missing_share` among the columns."""
    if "inferred" not in scene:
        return scene
    region = Region.polygon(scene["region"], scene.pop("inferred"))
    for sample in scene["samples"]:
        columns = sample["columns"]
        share = (
            {"missing_share": columns.pop("missing_share")} if "missing_share" in columns else {}
        )
        sample |= {"members": ["", ""], "results": share}
    return scene | {"region": region.to_record()}
