"""A table's column as numbers, times or labels. Whatever is ambiguous is refused."""

import re
import unicodedata
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.table import Table

Floats = NDArray[np.float64]

_MISSING = r"|[-+]?(nan|inf|infinity)|n/?a|<na>|nat|null|none|missing|[-–—?.]|#n/a|#[a-z/0]+[!?]"
_NO_LABEL = {"", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "<NA>", "None", "null", "NULL"}
_WHOLE = re.compile(r"-?\d+[.,]0+|-?\d([.,]\d+)?[eE][-+]\d+")
_OTHER = {".": ",", ",": "."}
_SPACERS = " '\u00a0\u202f"  # between thousands
_AMBIGUOUS = "may have a decimal or a thousands mark; use one decimal mark and no other"
_CLOCK = r"\d+:\d\d(:\d\d)?([.,]\d+)?"


def numbers(table: Table, column: int) -> Floats:
    """NaN or infinite where a value is missing."""
    cells = table.cells[column]
    if types.is_numeric_dtype(cells):
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    texts = cells.astype("str").fillna("")
    with suppress(pa.ArrowInvalid):  # most columns are clean
        if table.separator != ";":
            return _cast(texts)
    texts = texts.str.strip()
    missing = texts.str.fullmatch(f"(?:{_MISSING})", case=False)
    texts = texts.mask(missing) if missing.any() else texts
    mark = _decimal_mark(table, column, texts)
    with suppress(pa.ArrowInvalid):
        if not texts.str.contains(_OTHER[mark], regex=False).any():
            return _cast(texts, mark)
    texts = texts.str.replace("−", "-")
    spacer = f"[{_OTHER[mark]}{_SPACERS}]"
    whole = rf"(\d+|[1-9]\d?\d?({spacer}\d\d\d)+)"
    valid = texts.str.fullmatch(rf"[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?")
    _refuse_first(table, column, ~valid & texts.notna(), "is not a number")
    if not texts.str.contains(r"[.,]\d+[.,]").any():  # no 1.234,5 shows what 1.234 means
        _refuse_first(table, column, texts.str.contains(_OTHER[mark], regex=False), _AMBIGUOUS)
    return _cast(texts.str.replace(spacer, "", regex=True), mark)


def times(table: Table, column: int, date_column: int | None = None) -> Floats:
    """Numbers as they are; dates and clock times in seconds."""
    cells = table.cells[column]
    if types.is_timedelta64_dtype(cells):
        return cells.dt.total_seconds().to_numpy()
    if types.is_datetime64_any_dtype(cells):
        return _seconds(cells)
    if types.is_numeric_dtype(cells) or not _looks_like_dates(cells.head(1000)):
        # Rounded, so that 0.1 + 0.2 meets the other member's 0.3.
        t = numbers(table, column)
        return np.where(np.abs(t) < 1e6, t.clip(-1e6, 1e6).round(9), t)
    texts = cells.astype("str").str.strip()
    texts = texts.mask(texts.str.fullmatch(f"(?:{_MISSING})", case=False))
    if texts.dropna().str.fullmatch(_CLOCK).all():
        fields = texts.str.replace(",", ".").str.split(":", expand=True).astype(float)
        seconds = fields.fillna({2: 0}).to_numpy() @ [3600, 60, 1][: fields.shape[1]]
        if date_column is not None:
            seconds += _dates(table, date_column, table.cells[date_column].astype("str"))
        return seconds
    if date_column is not None and not texts.str.contains(r"\d[-/.]\d+[-/.]\d").any():
        texts = table.cells[date_column].astype("str") + " " + texts
    return _dates(table, column, texts)


def labels(table: Table, column: int) -> pd.Categorical:
    codes, values = pd.factorize(table.cells[column])
    texts = pd.Series([label(value) for value in values] + [None], dtype="str")
    merged = pd.Categorical(texts, categories=texts.dropna().unique())
    return merged.take(codes % len(texts))


def label(value: object) -> str | None:
    """An id as text, or None. `7.0` and `7.000e+00` are `7`, but `07` stays apart."""
    text = unicodedata.normalize("NFC", str(value)).strip()
    if _WHOLE.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number)) if "e" in text.lower() else re.split("[.,]", text)[0]
    return None if text in _NO_LABEL else text


def value(text: str) -> str | int | float:
    """A label that is plainly a number as that number, so that it sorts and plots as one."""
    if re.fullmatch(r"-?(0|[1-9]\d{0,14})", text):
        return int(text)
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+|,\d\d?|,\d{4,})|0,\d+", text):
        return float(text.replace(",", "."))
    return text


def _cast(texts: pd.Series, mark: str = ".") -> Floats:
    texts = texts if mark == "." else texts.str.replace(mark, ".")
    return pa.array(texts).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _decimal_mark(table: Table, column: int, texts: pd.Series) -> str:
    """Whether `1,234` is about one or about a thousand: other cells tell, or else nothing does."""
    if mark := _evident_mark(texts.head(1000)):
        return mark
    marked = texts.str.contains("[.,]")
    if not marked.any():
        return "."
    if mark := _evident_mark(texts) or _evident_mark(table.first_cells):
        return mark
    mark = "," if "," in texts[marked].iloc[0] else "."
    is_usual = (mark == ",") == (table.separator == ";")
    has_hundreds = texts[~marked].str.fullmatch(r"-?\d{3}").any()
    if not is_usual and (has_hundreds or table.separator == ","):
        _refuse_first(table, column, marked, _AMBIGUOUS)
    return mark


def _evident_mark(texts: pd.Series) -> str | None:
    votes = {}
    for mark, other in _OTHER.items():
        decimal = texts.str.fullmatch(rf"[-+]?[\d{other}{_SPACERS}]*[{mark}]\d+([eE].*)?")
        grouped = texts.str.fullmatch(rf"[-+]?[1-9]\d?\d?[{mark}]\d\d\d")
        votes[mark] = int((decimal & ~grouped).sum())
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _looks_like_dates(cells: pd.Series) -> bool:
    return bool(cells.astype("str").str.contains(r"\d:\d|\d[-/]\w+[-/]\d|\d\.\d\d?\.\d\d").any())


def _dates(table: Table, column: int, texts: pd.Series) -> Floats:
    with suppress(ValueError):
        return _seconds(pd.to_datetime(texts, format="ISO8601", utc=True))
    first, readings = texts.dropna().iloc[0], []
    with warnings.catch_warnings(action="ignore"):  # of the very order that is being tried
        layouts = {guess_datetime_format(first, dayfirst=order) for order in (True, False)}
    if re.fullmatch(r"\d+:\d+:\d+ [AP]M", first, re.IGNORECASE):
        layouts = {"%I:%M:%S %p"}
    for layout in sorted(x for x in layouts if x and not re.match("%Y.%d", x)) or ["ISO8601"]:
        readings.append(_seconds(pd.to_datetime(texts, format=layout, utc=True, errors="coerce")))
    faults = [np.isnan(reading) & texts.notna() for reading in readings]
    if all(fault.any() for fault in faults):
        _refuse_first(table, column, min(faults, key=np.sum), "is not a time like the others")
    readings = [each for each, fault in zip(readings, faults, strict=True) if not fault.any()]
    shift = readings[0] - readings[-1]
    fault = "may have the day or the month first; write dates as 2024-01-31"
    _refuse_first(table, column, np.abs(shift - np.nanmin(shift)) > 1, fault)
    return readings[0]


def _seconds(moments: pd.Series) -> Floats:
    return (moments - pd.Timestamp(0, tz=moments.dt.tz)).dt.total_seconds().to_numpy()


def _refuse_first(table: Table, column: int, faulty: pd.Series | np.ndarray, fault: str) -> None:
    if faulty.any():
        row = int(np.argmax(faulty))
        name = table.header[column] if column < len(table.header) else column + 1
        text = str(table.cells[column].iloc[row])[:40]
        raise InputError(f"{table.place(row)}, column {name}: {text!r} {fault}.")
