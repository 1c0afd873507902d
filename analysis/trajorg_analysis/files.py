"""Read stored JSON, YAML and Parquet as plain data. Write files whole, and CSV as text."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.overrides import parse_yaml
from trajorg_analysis.studies.record_format import FORMAT_VERSION

DRAFT_SUFFIX = ".partial"  # ends the name of a file that is still being written


def read_json(path: Path) -> dict[str, Any]:
    return _read_mapping(path, json.loads)


def read_yaml(path: Path) -> dict[str, Any]:
    return _read_mapping(path, lambda text: parse_yaml(text, path.name))


def _read_mapping(path: Path, parse: Callable[[bytes], Any]) -> dict[str, Any]:
    try:
        content = parse(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise InputError(f"Cannot read {path}: it holds no keys and values.")
    return content


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(use_threads=False).to_pandas(ignore_metadata=True, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def check_format(version: Any, owner: object) -> None:
    if not str(version).isdecimal():
        raise InputError(f"{owner} does not say which format version it has.")
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"{owner} has format version {version}, and this trajorg reads up to "
            f"{FORMAT_VERSION}. Upgrade trajorg to open it."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write in the block, which then takes the place of `path`.

    A crash or a full disk leaves the old file or the new one, never a part.
    """
    draft = path.with_name(path.name + DRAFT_SUFFIX)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_csv(table: pd.DataFrame, target: Path | IO[str]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(_as_text))
    safe.to_csv(target, index=False)


def _as_text(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
