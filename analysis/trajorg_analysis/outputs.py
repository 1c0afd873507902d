"""An analysis's output folder: when it may be written, and how it serves as a source later."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.data.tables import make_track, table_from_sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.files import check_format, read_json, read_parquet
from trajorg_analysis.studies.record_format import FORMAT_VERSION, STUDY_FILE
from trajorg_analysis.studies.store import Study, read_study
from trajorg_analysis.summary import FIGURE_FOLDER

ANALYSIS_FILE = "analysis.json"  # format, settings, figures, studies, scenes
TRACKS_FILE = "tracks.parquet"  # sample (numbered through the scenes), episode, id, t, x, y
_MARK = {"written_by": "trajorg", "format": FORMAT_VERSION}
_TRACKS = pa.schema(
    {"episode": pa.int64(), "id": pa.int8()}
    | dict.fromkeys("txy", pa.float64())
    | {"sample": pa.int64()}
)


def is_analysis(folder: Path) -> bool:
    with suppress(InputError):
        return read_json(folder / ANALYSIS_FILE).get("written_by") == _MARK["written_by"]
    return False


def check_output(out: Path, folders: Sequence[Path | None]) -> None:
    """Refuse an `out` where writing would lose something. `folders` has an item per source."""
    if not out.exists() or list(folders) == [out]:
        return
    if not out.is_dir():
        raise InputError(f"The output folder {out} is a file.")
    if out in folders:
        raise InputError(f"{out} is one of the sources. Give --out a new folder.")
    if (out / STUDY_FILE).exists():
        raise InputError(f"{out} holds another study. Give --out a new folder.")
    if is_analysis(out):
        check_format(read_json(out / ANALYSIS_FILE).get("format"), out)
    elif any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} holds something else. Give --out a new or empty folder.")


def clear_output(out: Path) -> None:
    """Mark `out` as ours, and remove the figures of its last report, but not the user's."""
    out.mkdir(parents=True, exist_ok=True)
    if not is_analysis(out):
        _write_record(out, {})
    for name in read_json(out / ANALYSIS_FILE).get("figures", []):
        (out / FIGURE_FOLDER / Path(str(name)).name).unlink(missing_ok=True)


def save_sources(
    out: Path, sources: Sequence[Study | Scene], settings: dict[str, Any], figures: list[str]
) -> None:
    """Scenes are stored whole, since their files were read with options. Studies are named."""
    scenes = [source for source in sources if isinstance(source, Scene)]
    studies = [source for source in sources if isinstance(source, Study)]
    if scenes:
        pending = out / f".{TRACKS_FILE}"
        with pq.ParquetWriter(pending, _TRACKS, use_dictionary=False) as writer:
            for number, sample in enumerate(s for scene in scenes for s in scene.samples):
                table = table_from_sample(sample)
                columns = [*(table[name].to_numpy() for name in table), np.full(len(table), number)]
                writer.write_table(pa.table(columns, schema=_TRACKS))
        pending.replace(out / TRACKS_FILE)
    elif read_json(out / ANALYSIS_FILE).get("scenes"):
        (out / TRACKS_FILE).unlink(missing_ok=True)
    record = {
        "settings": settings,
        "figures": figures,
        "studies": [str(study.folder) if study.folder else None for study in studies],
        "scenes": [
            {
                "name": scene.name,
                "region": scene.region.vertices,
                "inferred": scene.region.inferred,
                "notes": scene.notes,
                "left_out": scene.left_out,
                "samples": [{"name": s.name, "columns": _plain(s.columns)} for s in scene.samples],
            }
            for scene in scenes
        ],
    }
    _write_record(out, record)


def _plain(columns: dict[str, Any]) -> dict[str, Any]:
    values = {
        str(name): value.item() if isinstance(value, np.generic) else value
        for name, value in columns.items()
    }
    return {name: None if pd.isna(value) is True else value for name, value in values.items()}


def _write_record(out: Path, record: dict[str, Any]) -> None:
    pending = out / f".{ANALYSIS_FILE}"
    pending.write_text(json.dumps(_MARK | record, indent=1, default=str), encoding="utf-8")
    pending.replace(out / ANALYSIS_FILE)


def load_sources(folder: Path) -> list[Study | Scene]:
    """The sources of an earlier analysis."""
    record = read_json(folder / ANALYSIS_FILE)
    check_format(record.get("format"), folder)
    try:
        for study in record["studies"]:
            if study is None or not Path(study, STUDY_FILE).is_file():
                raise InputError(
                    f"{folder} is an analysis of {study or 'an MLflow experiment'}, and holds no "
                    "copy of its runs. Give the study or the experiment itself as a source."
                )
        return [*map(read_study, record["studies"]), *_load_scenes(folder, record["scenes"])]
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder} holds an unfinished or damaged analysis.") from error


def _load_scenes(folder: Path, records: list[dict[str, Any]]) -> list[Scene]:
    if not records:
        return []
    table = read_parquet(folder / TRACKS_FILE)
    episode, t, xy = (
        table["episode"].to_numpy(),
        table["t"].to_numpy(),
        table[["x", "y"]].to_numpy(),
    )
    members = 2 * sum(len(record["samples"]) for record in records)
    edges = (2 * table["sample"] + table["id"]).searchsorted(np.arange(members + 1))
    tracks = (make_track(episode[rows], t[rows], xy[rows]) for rows in map(slice, edges, edges[1:]))
    return [
        Scene(
            record["name"],
            Region.polygon(record["region"], record["inferred"]),
            [
                Sample(s["name"], (next(tracks), next(tracks)), s["columns"])
                for s in record["samples"]
            ],
            record["notes"],
            record["left_out"],
        )
        for record in records
    ]
