"""A table's column as numbers, times or labels. Whatever is ambiguous is refused."""

import re
import unicodedata
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from trajorg_analysis.arrays import Floats
from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.table import RawTable

_MISSING = r"|[-+]?(nan|inf|infinity)|n/?a|<na>|nat|null|none|missing|[-–—?.]|#n/a|#[a-z/0]+[!?]"
_NO_LABEL = {"", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "<NA>", "None", "null", "NULL"}
_WHOLE = re.compile(r"-?\d+[.,]0+|-?\d([.,]\d+)?[eE][-+]\d+")
_OTHER = {".": ",", ",": "."}
_SPACERS = " '\u00a0\u202f"  # between thousands
_AMBIGUOUS = "may have a decimal or a thousands mark; use one decimal mark and no other"
_CLOCK = r"\d+:\d\d(:\d\d)?([.,]\d+)?"


def numbers(table: RawTable, column: int) -> Floats:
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
    texts = texts.str.normalize("NFKC").str.replace("−", "-")
    spacer = f"[{_OTHER[mark]}{_SPACERS}]"
    whole = rf"(\d+|[1-9]\d?\d?({spacer}\d\d\d)+)"
    valid = texts.str.fullmatch(rf"[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?")
    _refuse_first(table, column, ~valid & texts.notna(), "is not a number")
    if not texts.str.contains(r"[.,]\d+[.,]").any():  # no 1.234,5 shows what 1.234 means
        _refuse_first(table, column, texts.str.contains(_OTHER[mark], regex=False), _AMBIGUOUS)
    return _cast(texts.str.replace(spacer, "", regex=True), mark)


def holds_clock_times(table: RawTable, column: int) -> bool:
    """Whether it has dates, times of day or durations, and not plain numbers."""
    cells = table.cells[column]
    if types.is_numeric_dtype(cells):
        return False
    pattern = r"\d:\d|\d[-/]\w+[-/]\d|\d\.\d\d?\.\d\d|\d days"
    return bool(cells.head(1000).astype("str").str.contains(pattern).any())


def lacks_seconds(table: RawTable, column: int) -> bool:
    """Whether its times are such as 10:30, which may be hours or minutes."""
    if not holds_clock_times(table, column):
        return False
    texts = table.cells[column].astype("str").dropna().str.strip()
    return bool(texts.str.fullmatch(r"([01]?\d|2[0-4]):\d\d|").all())


def times(table: RawTable, column: int, date_column: int | None = None) -> Floats:
    """Numbers as they are; dates, clock times and durations in seconds."""
    cells = table.cells[column]
    if types.is_timedelta64_dtype(cells):
        return cells.dt.total_seconds().to_numpy()
    if types.is_datetime64_any_dtype(cells):
        return _seconds(cells)
    if not holds_clock_times(table, column):
        # Rounded, so that 0.1 + 0.2 meets the other member's 0.3.
        t = numbers(table, column)
        return np.where(np.abs(t) < 1e6, t.clip(-1e6, 1e6).round(9), t)
    texts = cells.astype("str").str.strip()
    texts = texts.mask(texts.str.fullmatch(f"(?:{_MISSING})", case=False))
    if texts.head(1000).str.contains(r"\d days? ").any():  # as pandas writes durations
        durations = pd.to_timedelta(texts, errors="coerce")
        _refuse_first(table, column, durations.isna() & texts.notna(), "is not a duration")
        return durations.dt.total_seconds().to_numpy()
    if texts.dropna().str.fullmatch(_CLOCK).all():
        seconds = _clock_seconds(texts.str.replace(",", "."))
        if date_column is None:
            return _past_midnight(seconds)
        return seconds + _dates(table, date_column, table.cells[date_column].astype("str"))
    if date_column is not None and not texts.str.contains(r"\d[-/.]\d+[-/.]\d").any():
        texts = table.cells[date_column].astype("str") + " " + texts
    return _dates(table, column, texts)


def labels(table: RawTable, column: int) -> pd.Categorical:
    codes, values = pd.factorize(table.cells[column])
    texts = pd.Series([label(value) for value in values] + [None], dtype="str")
    merged = pd.Categorical(texts, categories=texts.dropna().unique())
    return merged.take(codes % len(texts))


def label(value: object) -> str | None:
    """An id as text, or None. `7.0` and `7.000e+00` are `7`, but `07` stays apart."""
    text = str(value).strip()
    text = unicodedata.normalize("NFKC" if text.isdecimal() else "NFC", text)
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


def _decimal_mark(table: RawTable, column: int, texts: pd.Series) -> str:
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


def _clock_seconds(texts: pd.Series) -> Floats:
    """Two fields are hours and minutes, unless a fraction or a 24 shows minutes and seconds."""
    fields = texts.str.split(":", expand=True).reindex(columns=range(3)).astype(float).to_numpy()
    short = np.isnan(fields[:, 2])
    seconds = np.nan_to_num(fields[:, 2]) + 60 * fields[:, 1] + 3600 * fields[:, 0]
    if texts[short].str.contains(".", regex=False).any() or (fields[short, 0] > 24).any():
        seconds[short] = fields[short, 1] + 60 * fields[short, 0]
    return seconds.round(9)


def _past_midnight(seconds: Floats) -> Floats:
    """Times of day with no date: where the rows run through midnight, the morning is a day on."""
    day = 86_400
    distinct = np.unique(seconds[~np.isnan(seconds)])
    gaps = np.diff(distinct, append=distinct[:1] + day)
    if (np.diff(seconds) < -day / 2).any() and gaps.max() > 10 * gaps[-1] > 0:
        return np.where(seconds <= distinct[gaps.argmax()], seconds + day, seconds)
    return seconds


def _dates(table: RawTable, column: int, texts: pd.Series) -> Floats:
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


def _refuse_first(table: RawTable, column: int, faulty: pd.Series | np.ndarray, fault: str) -> None:
    if faulty.any():
        row = int(np.argmax(faulty))
        name = table.header[column] if column < len(table.header) else column + 1
        text = str(table.cells[column].iloc[row])[:40]
        raise InputError(f"{table.place(row)}, column {name}: {text!r} {fault}.")
