"""A text file as a table. pandas parses it; what is here finds the data among titles and notes."""

import csv
import io
import re
from statistics import median_high

import clevercsv
import pandas as pd
from charset_normalizer import from_bytes

from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.table import NoRows, RawTable, pose_name

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
HEAD_LINES = 300  # the header is looked for in these
_NUMBER = re.compile(r"[-+−]?([\d.,:/'\s-]*\d\.?(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_AXIS = re.compile(r"(?<![a-z])[xy](?![a-z])", re.IGNORECASE)
_MEASURED = re.compile(r"(?<![a-z])([xyzp]|likelihood|score)(?![a-z])", re.IGNORECASE)
_POSE_LEVELS = ("individuals", "bodyparts", "coords")  # DeepLabCut's header rows
_FOOTERS = {"total", "totals", "sum", "mean", "average"}


def as_utf8(raw: bytes) -> bytes:
    text = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or b"\0\0\0\0" in raw[:1024]:
        raise InputError("is not text, nor a kind of file that is known here. Export it as CSV.")
    return text.output()


def split(line: str, separator: str, trim: bool = True) -> list[str]:
    """One line's cells; with `trim`, without the empty ones at its end."""
    line = line.strip("\r\n") if separator != " " else line.replace("\t", " ").strip()
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    cells = [cell.strip() for cell in row]
    while trim and cells and not cells[-1]:
        cells.pop()
    return cells


def table_from_text(text: bytes, separator: str | None = None) -> RawTable:
    """`text` is UTF-8."""
    head = text[: 1 << 21].splitlines(keepends=True)[:HEAD_LINES]
    lines = [line.decode(errors="ignore") for line in head]  # the cut may split a character
    if not any(line.strip() for line in lines):
        raise NoRows("is empty.")
    separator = separator or _find_separator(lines)
    rows = [split(line.lstrip("#% "), separator) for line in lines]
    counts = [
        0 if _is_comment(line, row) else _count_numbers(row)
        for line, row in zip(lines, rows, strict=True)
    ]
    if not any(counts):
        raise NoRows("has no rows of numbers.")
    width = median_high(len(row) for row, count in zip(rows, counts, strict=True) if count)
    header, header_row = _find_header(rows, counts, width)
    if header:  # its last columns may have no name
        header += [""] * (min(width, len(split(lines[header_row], separator, False))) - len(header))
    # With no header to go by, a title that holds a number must not pass for data.
    least = 1 if header else min(max(counts), 3)
    start = next((n for n in range(header_row + 1, len(rows)) if counts[n] >= least), None)
    if start is None:
        raise NoRows("has no rows of numbers below its header.")
    body = io.BytesIO(text)
    body.seek(sum(map(len, head[:start])))
    columns = max(len(header), *(len(split(line, separator, False)) for line in lines[start:]))
    cells = _read_cells(body, separator, header, columns, start)
    units = rows[start - 1] if header and start - 1 > header_row else []
    table = RawTable(header, cells, separator=separator, preamble=lines[:start], units=units)
    _drop_rows_without_data(table)
    return table


def _is_comment(line: str, row: list[str]) -> bool:
    return bool(re.match(r"\s*(#[\s#]|%|#[a-z]+:)", line)) or (line[:1] == "#" and len(row) < 4)


def _count_numbers(row: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)


def _find_separator(lines: list[str]) -> str:
    """From the last lines with digits, as titles and comments need not follow the data's rules."""
    data = [line for line in lines if re.search(r"\d", line) and not line.startswith(("#", "%"))]
    unpadded = "\n".join(re.sub("[ \0]+", " ", line.strip(" \r\n")) for line in data[-20:])
    dialect = clevercsv.Detector().detect(unpadded + "\n", delimiters=list(SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def _find_header(rows: list[list[str]], counts: list[int], width: int) -> tuple[list[str], int]:
    """The column names and the number of their last row, or ([], -1)."""
    levels = {row[0].lower(): n for n, row in enumerate(rows[:20]) if row}
    if "bodyparts" in levels and "coords" in levels:
        stack = [rows[levels[level]][1:] for level in _POSE_LEVELS if level in levels]
        names = [pose_name(labels) for labels in zip(*stack, strict=False)]
        return ["frame", *names], levels["coords"]
    full = (n for n, row in enumerate(rows) if counts[n] > 1 and len(row) >= width)
    above_data = rows[: next(full, None)]

    def has_axes(n: int) -> bool:
        return sum(bool(_AXIS.search(cell)) for cell in rows[n]) > 1

    def misfit(n: int) -> int:
        return abs(sum(map(bool, rows[n])) - width)

    wordy = [n for n, row in enumerate(above_data) if len(row) > 1 and not counts[n]]
    likely = [n for n in wordy if has_axes(n) or misfit(n) <= 1]
    best = min(likely, key=lambda n: (not has_axes(n), misfit(n)), default=-1)
    return (rows[best] if likely else []), best


def _read_cells(
    body: io.BytesIO, separator: str, header: list[str], width: int, start: int
) -> pd.DataFrame:
    """Indexed by line number. Cells stay text, since `07` is not `7` and `1.234` may be 1234.

    Only coordinates, which are the bulk of a file, are parsed as numbers at once if they can be.
    """
    measured = [n for n, name in enumerate(header) if n and _MEASURED.search(name)]
    measured = [] if separator == ";" else measured
    try:
        chunks = pd.read_csv(
            body,
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype={n: "str" for n in range(width) if n not in measured},
            na_values={n: ["", "NaN", "nan", "NA"] for n in measured},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=2_000_000 // width + 1,
        )
        cells = pd.concat(chunks)
    except pd.errors.ParserError as error:
        fault = str(error).partition("error: ")[2].strip()
        fault = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + start), fault)
        raise InputError(f"is not a regular table: {fault}.") from None
    cells.index += start + 1
    return cells


def _is_blank(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.isna()
    return cells.astype("str").fillna("").str.strip() == ""


def _texts(cells: pd.DataFrame) -> list[list[str]]:
    return cells.astype("str").fillna("").to_numpy().tolist()


def _drop_rows_without_data(table: RawTable) -> None:
    """Empty rows, comments, repeats of the header, and totals at the foot."""
    cells = table.cells
    empty = cells.index[_is_blank(cells[0])]
    for column in cells:
        empty = empty[_is_blank(cells.loc[empty, column])] if len(empty) else empty
    first = cells[0]
    marked = cells[
        first.str.startswith(("#", "`")) | (first.isin(table.header[:1]) & (first != ""))
    ]
    wordy = [
        line
        for line, row in zip(marked.index, _texts(marked.head(10_000)), strict=False)
        if _is_comment(table.separator.join(row), list(filter(None, row)))
        or not _count_numbers(row)
    ]
    if len(empty) or wordy:
        cells = cells.drop(index=empty.union(wordy))
    while len(cells) > 1 and _is_footer(*_texts(cells.tail(2))):
        table.notes.append(f"line {cells.index[-1]} is a footer, and was skipped")
        cells = cells.iloc[:-1]
    while cells.shape[1] > len(table.header) and _is_blank(cells.iloc[:, -1]).all():
        cells = cells.iloc[:, :-1]
    table.cells = cells


def _is_footer(above: list[str], row: list[str]) -> bool:
    words = {cell.strip(" :").lower() for cell in row[:2] if cell not in above}
    return bool(words & _FOOTERS) or (not any(row[1:]) and not _count_numbers(row))
