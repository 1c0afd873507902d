"""A recording's points, sorted into a clean track for each individual."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.samples import Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation.faults import Mending
from trajorg_analysis.readers.formats import ARENA, TRIAL, key
from trajorg_analysis.readers.points import CARRIED, Points, repeated
from trajorg_analysis.readers.questions import frames_or_clock
from trajorg_analysis.wording import counted, some

MAX_CONFLICT_SHARE = 0.01  # of an id's points; with more, the id stands for several individuals


@dataclass
class Individual:
    id: str
    pair: str  # its pair, trial or both, within which its id holds; empty if there is no column
    arena: str
    mending: Mending
    columns: dict[str, Any]
    missing: int  # of its rows, those with no usable point
    fault: str | None  # why it cannot be used

    @property
    def track(self) -> Track:
        return self.mending.track


def join_files(name: str, files: list[Points]) -> Points:
    """The files of one recording as one. Their units have been checked."""
    if len(files) == 1:
        return replace(files[0], name=name)
    tables = [points.rows for points in files]
    ids = [tuple(rows["id"].cat.categories) for rows in tables]
    overlap = max(rows["t"].min() for rows in tables) < min(rows["t"].max() for rows in tables)
    if overlap and len(set(ids)) < len(ids) and all(len(own) == 1 for own in ids):
        # A tracker that follows one animal at a time calls each by the same name.
        tables = [p.rows.assign(id=repeated([p.name], len(p.rows))) for p in files]
    columns = {}
    for title in dict.fromkeys(title for rows in tables for title in rows):
        if title.startswith(CARRIED):
            blank = pd.Categorical([None], pd.Index([], dtype="str"))
            own = [rows[title] if title in rows else blank.repeat(len(rows)) for rows in tables]
            columns[title] = union_categoricals(own)
        elif all(title in rows for rows in tables):
            is_label = title in ("id", "pair", "episode")
            stack = union_categoricals if is_label else np.concatenate
            columns[title] = stack([rows[title] for rows in tables])
        elif title != "clock":
            raise InputError(f"is one recording, but only some of its files have a {title}.")
    rows = pd.DataFrame(columns, copy=False)
    notes = ["; ".join(f"[{p.name}] {note}" for p in files for note in p.notes)]
    return replace(files[0], name=name, rows=rows, notes=notes, hint="")


def settle_clock(points: Points) -> Points:
    """Where a time stands beside the frame number, take it if the two disagree."""
    if points.clock is None or "clock" not in points.rows:
        return points
    clock_name, unit, frame_name = points.clock
    if frames_or_clock(points.rows, frame_name, clock_name):
        return replace(points, rows=points.rows.drop(columns="clock"))
    note = f"t = {clock_name} after all, since the individuals' {frame_name} numbers disagree"
    rows = points.rows.drop(columns="t").rename(columns={"clock": "t"})
    return replace(points, rows=rows, time_unit=unit, notes=[*points.notes, note])


def find_individuals(points: Points, scope: str) -> list[Individual]:
    """Adds to the notes of `points`. Their names are unique within `scope`."""
    rows, notes = points.rows, points.notes
    for column in [column for column in ("id", "pair", "episode") if column in rows]:
        if (absent := rows[column].isna()).all():
            raise InputError("has no identities: its id column is empty. Track the points first.")
        if absent.any():
            notes.append(f"left out {counted(absent.sum(), 'point')} with no {column}")
            points.hint = f" It also has {counted(absent.sum(), 'point')} with no {column}."
            rows = rows[~absent]

    trials = [] if points.pairs_are_given else _trial_columns(rows)
    scope_columns = [column for column in ("pair", *trials) if column in rows]
    who = _number_rows(rows, [*scope_columns, "id"])
    firsts = rows.iloc[np.unique(who, return_index=True)[1]]  # a row of each individual
    ids = firsts["id"].tolist()
    carried = _carried(rows, who, notes)
    tracks, missing, clashes = _sort_into_tracks(rows, who, ids, notes)

    scopes = firsts[scope_columns].astype("str").fillna("").to_numpy().tolist()
    pairs = [":".join(labels) for labels in scopes]
    arena_column = next((title for title in carried if ARENA.fullmatch(key(title))), "")
    arenas = pairs if points.in_arenas else carried.get(arena_column, [""] * len(ids))
    # Ids such as a and b are roles in each pair. Where there are more, they are individuals' own.
    are_roles = len(set(ids)) <= pd.Series(pairs).value_counts().max() or points.in_arenas
    owners = firsts["pair"].tolist() if "pair" in rows else pairs
    individuals = []
    for n, track in enumerate(tracks):
        fault = None
        if clashes[n] > MAX_CONFLICT_SHARE * (missing[n] + len(track.t)):
            fault = (
                f"has {clashes[n]} conflicting duplicates, with several positions at one time "
                "(a track that splits, or a pair or episode column that `columns` should name)"
            )
        name = ":".join(filter(None, [scope, owners[n] if are_roles else "", ids[n]]))
        mending = Mending(Track(track.episode, track.t, track.positions, name=name))
        columns = {title: values[n] for title, values in carried.items()}
        individuals.append(
            Individual(ids[n], pairs[n], arenas[n] or "", mending, columns, missing[n], fault)
        )
    return individuals


def _number_rows(rows: pd.DataFrame, columns: list[str]) -> Ints:
    """(rows,): a number for each combination of those labels, in the order that they appear."""
    numbers = np.zeros(len(rows), dtype=np.int64)
    for column in columns:
        labels = rows[column].cat
        numbers = pd.factorize(numbers * (len(labels.categories) + 1) + labels.codes.to_numpy())[0]
    return numbers


def _trial_columns(rows: pd.DataFrame) -> list[str]:
    """Columns such as `trial` or `well` that tell samples apart, where no other column does."""
    known = ["pair"] if "pair" in rows else []

    def levels(*columns: str) -> int:
        return int(_number_rows(rows, [*known, *columns]).max()) + 1

    for column in rows.columns[rows.columns.str.startswith(CARRIED)]:
        title = key(column.removeprefix(CARRIED))
        if not (TRIAL.fullmatch(title) or ARENA.fullmatch(title)) or rows[column].isna().any():
            continue
        # A file or a home tank for each individual would leave everyone alone.
        divides = levels() < levels(column) <= levels(column, "id") / 1.5
        if divides and ARENA.fullmatch(title) and levels("id") < levels(column, "id"):
            # An id in several chambers is several animals only if it is in them at once.
            moments = [name for name in (*known, "episode", "id", "t") if name in rows]
            divides = rows.duplicated(moments).mean() > MAX_CONFLICT_SHARE
        if divides:
            known.append(column)
    return [column for column in known if column != "pair"]


def _sort_into_tracks(
    rows: pd.DataFrame, who: Ints, ids: list[str], notes: list[str]
) -> tuple[list[Track], list[int], list[int]]:
    """For each individual: its track, its rows that were left out, and those that conflict."""
    t = rows["t"].to_numpy()
    coordinates = [rows[axis].to_numpy() for axis in "xyz" if axis in rows]
    kept = np.flatnonzero(np.logical_and.reduce([np.isfinite(each) for each in (t, *coordinates)]))
    if not len(kept):
        raise InputError("has no point with a time and a position.")
    if lost := len(rows) - len(kept):
        notes.append(f"left out {counted(lost, 'point')} with no time or position")
    listed = np.bincount(who)

    episode = _number_rows(rows, ["episode"] if "episode" in rows else [])
    kept = kept[np.lexsort((t[kept], episode[kept], who[kept]))]
    positions = np.column_stack([each[kept] for each in coordinates])
    who, episode, t = who[kept], episode[kept], t[kept]
    repeats, conflicts = _duplicates(who, episode, t, positions)
    clashes = np.bincount(who[conflicts], minlength=len(listed))
    if repeats.any():
        notes.append(f"{counted(int(repeats.sum()), 'repeated point')} counted once")
        listed -= np.bincount(who[repeats], minlength=len(listed))
    if conflicts.any():
        names = [ids[number] for number in np.flatnonzero(clashes)]
        notes.append(
            f"left out {counted(int(conflicts.sum()), 'conflicting point')}, "
            f"where one id has several positions at one time ({some(names, 6)})"
        )
    if (unclean := repeats | conflicts).any():
        who, episode, t, positions = (each[~unclean] for each in (who, episode, t, positions))
    if len(t):
        spans = dict(zip("xyz", positions.T, strict=False)) | {"t": t}
        extent = ", ".join(f"{a} from {v.min():.6g} to {v.max():.6g}" for a, v in spans.items())
        notes.insert(1, f"{counted(len(listed), 'individual')}; {extent}")

    starts = who.searchsorted(np.arange(len(listed) + 1))
    own_rows = map(slice, starts[:-1].tolist(), starts[1:].tolist(), strict=True)
    tracks = [Track(episode[own], t[own], positions[own]) for own in own_rows]
    return tracks, (listed - np.diff(starts)).tolist(), clashes.tolist()


def _duplicates(who: Ints, episode: Ints, t: Floats, positions: Floats) -> tuple[Bools, Bools]:
    """Among sorted points: the needless copies, and all that disagree about one moment."""
    again = np.r_[False, (who[1:] == who[:-1]) & (episode[1:] == episode[:-1]) & (t[1:] == t[:-1])]
    if not again.any():
        return again, again
    differs = again & np.r_[False, (positions[1:] != positions[:-1]).any(axis=1)]
    run = np.cumsum(~again)
    conflicts = np.isin(run, run[differs])
    return again & ~conflicts, conflicts


def _carried(rows: pd.DataFrame, who: Ints, notes: list[str]) -> dict[str, list[str | None]]:
    """Each individual's value in the columns that stay the same for every individual."""
    carried, varying = {}, []
    for column in rows.columns[rows.columns.str.startswith(CARRIED)]:
        texts, codes = rows[column].cat.categories, rows[column].cat.codes.to_numpy()
        # `Dark` and `dark` are one condition, spelled as it first appears.
        spelling, folded = pd.factorize(texts.str.casefold())
        filled = codes >= 0
        codes = np.unique(spelling, return_index=True)[1][spelling][codes[filled]]
        own = np.full(who.max() + 1, -1)
        own[who[filled]] = codes
        if (own[who[filled]] != codes).any():
            varying.append(column.removeprefix(CARRIED))
        elif len(folded):
            values = [*texts, None]
            carried[column.removeprefix(CARRIED)] = [values[n] for n in own.tolist()]
    if varying:
        notes.append(f"not carried, as they change within an individual: {some(varying)}")
    return carried
