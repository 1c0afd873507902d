"""A file, DataFrame or array as a header and cells, whatever its separator or title rows."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from trajorg_analysis.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
HEAD_LINES = 300  # the header is looked for in these
_NUMBER = re.compile(r"[-+−]?([\d.,:/'\s-]*\d\.?(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_UNBROKEN = re.compile(
    r"[^ \t]*|[^\s,;]+ \d+:\S+|-?\d\d?\d?( \d\d\d)+([.,]\d+)?"
)  # not several numbers
_AXIS = re.compile(r"(?<![a-z])[xy](?![a-z])", re.IGNORECASE)
_POSE_LEVELS = ("individuals", "bodyparts", "coords")  # DeepLabCut's header rows
_FOOTERS = {"total", "totals", "sum", "mean", "average"}


@dataclass
class Table:
    header: list[str]  # empty if there is none
    cells: pd.DataFrame  # columns 0, 1, ...; a text file's are text, indexed by line number
    file_name: str = ""
    separator: str = ""  # of a text file
    preamble: list[str] = field(default_factory=list)  # the lines above the data
    notes: list[str] = field(default_factory=list)

    @cached_property
    def first_cells(self) -> pd.Series:
        return pd.Series(self.cells.head(HEAD_LINES).to_numpy().ravel()).astype("str")

    def place(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.cells.index[row]}"


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None


def as_utf8(raw: bytes) -> bytes:
    text = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or b"\0\0\0\0" in raw[:1024]:
        raise InputError("is neither text nor Parquet. Export it as CSV.")
    return text.output()


def table_from_file(path: Path) -> Table:
    raw = read_bytes(path)
    if raw.startswith(b"PAR1"):
        try:
            table = table_from_frame(pd.read_parquet(io.BytesIO(raw)))
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"is a damaged Parquet file: {error}") from None
    else:
        raw = as_utf8(raw)
        table = _table_from_text(raw)
    table.file_name = path.name
    return table


def table_from_frame(frame: pd.DataFrame) -> Table:
    names = [str(name) for name in frame.columns]
    if isinstance(frame.columns, pd.MultiIndex):
        levels = [name for name in frame.columns.names if name != "scorer"]
        labels = frame.columns.to_frame(index=False)[levels].astype("str").to_numpy()
        names = [_pose_name(list(label)) for label in labels]
        frame = frame.rename_axis("frame") if frame.index.nlevels == 1 else frame
    elif isinstance(frame.columns, pd.RangeIndex):
        names = []
    columns = [frame.iloc[:, number].array for number in range(frame.shape[1])]
    for level in frame.index.names if names else []:
        if level is not None and level not in names:
            names.append(str(level))
            columns.append(frame.index.get_level_values(level).array)
    return Table([name.strip() for name in names], pd.DataFrame(dict(enumerate(columns))))


def table_from_array(array: np.ndarray) -> Table:
    """(times, individuals, 2) is a wide table; (rows, columns) is a table with no header."""
    if array.ndim == 2:
        return table_from_frame(pd.DataFrame(array))
    if array.ndim != 3 or array.shape[2] != 2:
        raise InputError(f"has the shape {array.shape}, not (times, individuals, 2).")
    names = [f"{axis}{number}" for number in range(array.shape[1]) for axis in "xy"]
    return table_from_frame(pd.DataFrame(array.reshape(len(array), len(names)), columns=names))


def split(line: str, separator: str, trim: bool = True) -> list[str]:
    """A line's cells; with `trim`, without the empty ones at its end."""
    line = line.strip("\r\n") if separator != " " else line.replace("\t", " ").strip()
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    cells = [cell.strip() for cell in row]
    while trim and cells and not cells[-1]:
        cells.pop()
    return cells


def _table_from_text(text: bytes) -> Table:
    head = text[: 1 << 21].splitlines(keepends=True)[:HEAD_LINES]
    lines = [line.decode(errors="ignore") for line in head]  # the cut may split a character
    if not any(line.strip() for line in lines):
        raise InputError("is empty.")
    separator = _find_separator(lines)
    rows = [split(line.lstrip("#% "), separator) for line in lines]
    counts = [
        0 if _is_comment(line, row) else _count_numbers(row)
        for line, row in zip(lines, rows, strict=True)
    ]
    if not any(counts):
        raise InputError("has no rows of numbers.")
    width = int(np.median([len(row) for row, count in zip(rows, counts, strict=True) if count]))
    header, last_header_row = _find_header(rows, counts, width)
    # With no header to go by, a title that holds a number must not pass for data.
    least = 1 if header else min(max(counts), 3)
    start = next((n for n in range(last_header_row + 1, len(rows)) if counts[n] >= least), None)
    if start is None:
        raise InputError("has no rows of numbers below its header.")
    body = pa.py_buffer(text)[sum(map(len, head[:start])) :]
    cells = _read_cells(body, lines[start:], separator, len(header), start)
    table = Table(header, cells, separator=separator, preamble=lines[:start])
    _drop_rows_without_data(table)
    return table


def _is_comment(line: str, row: list[str]) -> bool:
    return bool(re.match(r"\s*(#[\s#]|%|#[a-z]+:)", line)) or (line[:1] == "#" and len(row) < 4)


def _count_numbers(row: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)


def _find_separator(lines: list[str]) -> str:
    """The first separator that cuts the lines into numbers about as often as any other."""
    scores = {}
    for separator in SEPARATORS:
        scores[separator] = 0
        for line in lines[-40:]:
            row = split(line, separator, trim=False)
            found = _count_numbers([cell for cell in row if _UNBROKEN.fullmatch(cell)])
            # A number beside empty cells counts too: a recording may start with nobody in view.
            scores[separator] += found > 1 or (found == 1 and "" in row)
    return next(mark for mark, score in scores.items() if 2 * score >= max(scores.values()))


def _find_header(rows: list[list[str]], counts: list[int], width: int) -> tuple[list[str], int]:
    """The column names and the number of their last row, or ([], -1)."""
    levels = {row[0].lower(): n for n, row in enumerate(rows[:20]) if row}
    if "bodyparts" in levels and "coords" in levels:
        stack = [rows[levels[level]][1:] for level in _POSE_LEVELS if level in levels]
        names = [_pose_name(list(labels)) for labels in zip(*stack, strict=False)]
        return ["frame", *names], levels["coords"]
    first_full = next(
        (n for n, row in enumerate(rows) if counts[n] > 1 and len(row) >= width), None
    )

    def likeness(n: int) -> tuple[bool, int, int]:
        has_axes = sum(bool(_AXIS.search(cell)) for cell in rows[n]) > 1
        return has_axes, -abs(sum(map(bool, rows[n])) - width), -n

    candidates = [n for n, row in enumerate(rows[:first_full]) if len(row) > 1 and not counts[n]]
    candidates = [n for n in candidates if likeness(n)[0] or likeness(n)[1] >= -1]
    best = max(candidates, key=likeness, default=-1)
    return (rows[best] if candidates else []), best


def _pose_name(labels: list[str]) -> str:
    """Individual, body part and coordinate as one name, such as `mouse1:snout.x`."""
    return ".".join(filter(None, [":".join(labels[:-1]), labels[-1]]))


def _read_cells(
    body: pa.Buffer, lines: list[str], separator: str, named: int, start: int
) -> pd.DataFrame:
    """Every cell as text, indexed by line number."""
    cells = None
    if separator == " " and not any('"' in line for line in lines):
        with suppress(pa.ArrowInvalid):
            cells = pd.concat(_split_on_spaces(body), ignore_index=True).fillna("")
    elif separator != " " and not any(f'{separator} "' in line for line in lines):
        # Arrow is several times faster than pandas, but needs rows of equal length.
        names = [str(n) for n in range(len(split(lines[0], separator, trim=False)))]
        with suppress(pa.ArrowInvalid):
            cells = pyarrow.csv.read_csv(
                body,
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            ).to_pandas()
    width = max(named, *(len(split(line, separator, trim=False)) for line in lines))
    if cells is None:
        try:
            chunks = pd.read_csv(
                pa.BufferReader(body),
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                dtype="str",
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=100_000,
            )
            cells = pd.concat(chunks).fillna("")
        except pd.errors.ParserError as error:
            fault = str(error).partition("error: ")[2].strip()
            fault = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + start), fault)
            raise InputError(f"is not a regular table: {fault}.") from None
    cells.columns, cells.index = pd.RangeIndex(cells.shape[1]), cells.index + start + 1
    return cells.reindex(columns=range(max(named, cells.shape[1])), fill_value="")


def _split_on_spaces(body: pa.Buffer) -> Iterator[pd.DataFrame]:
    whole_lines = pyarrow.csv.ParseOptions(
        delimiter="\x1f", quote_char=False, ignore_empty_lines=False
    )
    for batch in pyarrow.csv.open_csv(
        body,
        pyarrow.csv.ReadOptions(column_names=["line"], block_size=1 << 22),
        whole_lines,
        pyarrow.csv.ConvertOptions(column_types={"line": pa.large_string()}),
    ):
        words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(batch["line"]))
        width = pc.max(pc.list_value_length(words)).as_py()
        words = pc.list_slice(words, 0, width, return_fixed_size_list=True)
        yield pd.DataFrame({n: pc.list_element(words, n).to_pandas() for n in range(width)})


def _drop_rows_without_data(table: Table) -> None:
    """Empty rows, comments, repeats of the header, and totals at the foot."""
    cells = table.cells
    empty = cells.index
    for column in cells:
        texts = cells[column] if len(empty) == len(cells) else cells.loc[empty, column]
        empty = texts.index[texts.str.strip() == ""]
    marked = cells[0].str.startswith(("#", "`")) | cells[0].isin(table.header[:1])
    wordy = [
        line
        for line, row in cells[marked & (cells[0] != "")].head(10_000).iterrows()
        if _is_comment(table.separator.join(row), list(filter(None, row)))
        or not _count_numbers(list(row))
    ]
    if len(empty) or wordy:
        cells = cells.drop(index=empty.union(wordy))
    while len(cells) > 1 and _is_footer(*map(list, cells.tail(2).to_numpy()[::-1])):
        table.notes.append(f"line {cells.index[-1]} is a footer, and was skipped")
        cells = cells.iloc[:-1]
    while cells.shape[1] > len(table.header) and (cells.iloc[:, -1].str.strip() == "").all():
        cells = cells.iloc[:, :-1]
    table.cells = cells


def _is_footer(row: list[str], above: list[str]) -> bool:
    words = {cell.strip(" :").lower() for cell in row[:2] if cell not in above}
    return bool(words & _FOOTERS) or (not any(row[1:]) and not _count_numbers(row))
