"""Open a file of any kind that is known, by its first bytes. No code in a file is ever run."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.table import NoRows, RawTable, table_from_array, table_from_frame
from trajorg_analysis.readers.text import as_utf8, split, table_from_text

MAX_UNPACKED = 4 << 30  # bytes in a gzip file
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods, which are zip files; .xls
_BY_ARRAYS = "load it with its own library, and give the positions to sample_from_arrays in Python"


def read_bytes(path: Path) -> bytes:
    try:
        raw = path.read_bytes()
        if raw.startswith(b"\x1f\x8b"):
            raw = gzip.GzipFile(fileobj=io.BytesIO(raw)).read(MAX_UNPACKED + 1)
            if len(raw) > MAX_UNPACKED:
                raise InputError(f"unpacks to over {MAX_UNPACKED >> 30} GB. Unpack it first.")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    return raw


def read_tables(path: Path) -> list[RawTable]:
    """One table, or one for each sheet of a workbook."""
    raw = read_bytes(path)
    if raw.startswith(b"PAR1"):
        tables = [_parquet(raw)]
    elif raw.startswith(b"\x89HDF"):
        from trajorg_analysis.readers.hdf5 import table_from_hdf5

        tables = [table_from_hdf5(raw)]
    elif raw.startswith(b"\x93NUMPY"):
        tables = [_npy(raw)]
    elif raw.startswith(b"PK\3\4") and b".npy" in raw[:300]:
        tables = [_npz(raw)]
    elif raw.startswith(_WORKBOOKS):
        tables = _workbook(raw)
    elif raw.startswith(b"ITEM: "):
        raise InputError(f"is a LAMMPS dump, which is not read here: {_BY_ARRAYS}.")
    else:
        raw = as_utf8(raw)
        tables = [table_from_text(raw)]
    for table in tables:
        table.file_name = path.name.removesuffix(".gz")
    return tables


def read_lines(path: Path) -> list[tuple[str, str]]:
    """The lines of a small file that a person wrote, without comments, each with its separator."""
    raw = read_bytes(path)
    if raw.startswith(_WORKBOOKS):
        return [(line, "\t") for line in next(iter(_sheets(raw).values())).splitlines()]
    comment = r"^(\s*#\D|```|sep=).*"
    lines = [re.sub(comment, "", line) for line in as_utf8(raw).decode().splitlines()]
    return [
        (line, next((mark for mark in "\t;|," if len(split(line, mark, False)) > 1), " "))
        for line in lines
    ]


def _parquet(raw: bytes) -> RawTable:
    try:
        return table_from_frame(pd.read_parquet(io.BytesIO(raw)))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"is a damaged Parquet file: {error}") from None


def _npy(raw: bytes) -> RawTable:
    if b"'|O'" in raw[:128]:
        raise InputError(
            "holds pickled objects, and loading those would run code from the file. idtracker.ai "
            "also writes trajectories.h5 and CSV files, which are read. Or, if you trust the file, "
            "give np.load(path, allow_pickle=True).item()['trajectories'] to read_scene in Python."
        )
    try:
        return table_from_array(np.load(io.BytesIO(raw), allow_pickle=False))
    except InputError:
        raise
    except (ValueError, EOFError) as error:
        raise InputError(f"is not a plain NumPy array: {error}") from None


def _npz(raw: bytes) -> RawTable:
    """TRex writes an array for each of its columns."""
    try:
        with np.load(io.BytesIO(raw), allow_pickle=False) as archive:
            arrays = dict(archive)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"is not an archive of plain NumPy arrays: {error}") from None
    if "frame" not in arrays:
        raise InputError(f"has no array named frame, as TRex's files have: {_BY_ARRAYS}.")
    shape = (arrays["frame"].size,)
    return table_from_frame(pd.DataFrame({k: v for k, v in arrays.items() if np.shape(v) == shape}))


def _sheets(raw: bytes) -> dict[str, str]:
    """Each sheet as text with tabs, so that titles and headers are found as in any other file."""
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(
            io.BytesIO(raw), None, engine="calamine", header=None, dtype=object, na_filter=False
        )
    except (CalamineError, ValueError) as error:
        raise InputError(f"is a zip file or a damaged workbook ({error}). Export CSV.") from None
    return {
        name: cells.to_csv(sep="\t", header=False, index=False) for name, cells in sheets.items()
    }


def _workbook(raw: bytes) -> list[RawTable]:
    tables, empty = [], []
    for name, text in _sheets(raw).items():
        try:
            tables.append(table_from_text(text.encode(), "\t"))
            tables[-1].sheet = name
        except NoRows:
            empty.append(f"the sheet {name} has no rows of numbers")
    if not tables:
        raise NoRows("has no sheet with rows of numbers.")
    tables[0].notes += empty
    if len(tables) == 1:
        tables[0].sheet = ""
    return tables
