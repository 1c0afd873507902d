"""A recording's points, sorted into a clean track for each individual."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.data.samples import Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.readers.cells import value
from trajorg_analysis.readers.points import CARRIED, Points
from trajorg_analysis.readers.wording import count, some

MAX_CONFLICT_SHARE = 0.01  # of an id's points; with more, the id stands for several individuals


@dataclass
class Individual:
    id: str
    pair: str | None  # its value in the pair column, within which its id holds
    track: Track
    moments: NDArray[np.int64]  # (points,), rising; equal where episode and time are equal
    columns: dict[str, Any]
    missing: int  # points that were left out
    fault: str | None  # why it cannot be used

    def keep(self, points: NDArray[np.bool_]) -> None:
        track = self.track
        self.track = Track(track.episode[points], track.t[points], track.positions[points])
        self.moments = self.moments[points]
        self.missing += int((~points).sum())


@dataclass
class Recording:
    name: str
    individuals: list[Individual]
    unit: str
    notes: list[str]
    hint: str


def make_recording(name: str, points: Points) -> Recording:
    rows, notes, hint = points.rows, list(points.notes), points.hint
    for column in [column for column in ("id", "pair", "episode") if column in rows]:
        if (absent := rows[column].isna()).all():
            raise InputError("has no identities: its id column is empty. Track the points first.")
        if absent.any():
            notes.append(f"left out {count(absent.sum(), 'point')} with no {column}")
            hint = f" It also has {count(absent.sum(), 'point')} with no {column}."
            rows = rows[~absent]

    def codes(column: str) -> NDArray[np.int64]:
        found = rows[column].cat.codes if column in rows else np.zeros(len(rows), np.int8)
        return np.asarray(found, dtype=np.int64)

    id_names = list(rows["id"].cat.categories)
    pair_names = list(rows["pair"].cat.categories) if "pair" in rows else [None]
    who, identities = pd.factorize(codes("pair") * len(id_names) + codes("id"))
    carried = _carried(rows, who, len(identities), notes)
    t, x, y = (rows[column].to_numpy() for column in "txy")
    kept = np.flatnonzero(np.isfinite(t) & np.isfinite(x) & np.isfinite(y))
    if not len(kept):
        raise InputError("has no point with a time and a position.")
    if lost := len(rows) - len(kept):
        notes.append(f"left out {count(lost, 'point')} with no time or position")
    listed = np.bincount(who)

    episode = codes("episode")
    rank, distinct_times = pd.factorize(t[kept], sort=True)
    moment = episode[kept] * len(distinct_times) + rank
    order = np.lexsort((moment, who[kept]))
    kept, moment = kept[order], moment[order]
    del rank, order
    repeats, conflicts = _duplicates(who[kept], moment, x[kept], y[kept])
    clashes = np.bincount(who[kept[conflicts]], minlength=len(listed))
    is_ambiguous = clashes > MAX_CONFLICT_SHARE * listed
    if repeats.any():
        notes.append(f"{count(repeats.sum(), 'repeated point')} counted once")
        listed -= np.bincount(who[kept[repeats]], minlength=len(listed))
    if conflicts.any():
        names = [id_names[code % len(id_names)] for code in identities[clashes > 0]]
        notes.append(
            f"left out {count(conflicts.sum(), 'conflicting point')}, "
            f"where one id has several positions at one time ({some(names, 6)})"
        )
    clean = ~(repeats | conflicts)
    kept, moment = kept[clean], moment[clean]

    episode, t, xy = episode[kept], t[kept], np.column_stack([x[kept], y[kept]])
    starts = who[kept].searchsorted(np.arange(len(listed) + 1)).tolist()
    individuals = []
    for number, code in enumerate(identities.tolist()):
        own, fault = slice(starts[number], starts[number + 1]), None
        if is_ambiguous[number]:
            fault = (
                f"has {clashes[number]} conflicting duplicates, with several positions at one time "
                "(a track that splits, or a pair or episode column not named in --columns)"
            )
        individuals.append(
            Individual(
                id_names[code % len(id_names)],
                pair_names[code // len(id_names)],
                Track(episode[own], t[own], xy[own]),
                moment[own],
                {column: values[number] for column, values in carried.items()},
                int(listed[number]) - (own.stop - own.start),
                fault,
            )
        )
    if len(t):
        spans = {"x": xy[:, 0], "y": xy[:, 1], "t": t}
        extent = ", ".join(f"{a} from {v.min():.6g} to {v.max():.6g}" for a, v in spans.items())
        notes.insert(1, f"{count(len(individuals), 'individual')}; {extent}")
    return Recording(name, individuals, points.unit, notes, hint)


def _duplicates(
    who: NDArray[np.int64], moment: NDArray[np.int64], x: NDArray[Any], y: NDArray[Any]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Among sorted points: the needless copies, and all that disagree about one moment."""
    again = np.r_[False, (who[1:] == who[:-1]) & (moment[1:] == moment[:-1])]
    if not again.any():
        return again, again
    differs = again & np.r_[False, (x[1:] != x[:-1]) | (y[1:] != y[:-1])]
    run = np.cumsum(~again)
    conflicts = np.isin(run, run[differs])
    return again & ~conflicts, conflicts


def _carried(
    rows: pd.DataFrame, who: NDArray[np.intp], individuals: int, notes: list[str]
) -> dict[str, list[Any]]:
    """Each individual's value in the columns that stay the same for every individual."""
    carried, varying = {}, []
    for column in rows.columns[rows.columns.str.startswith(CARRIED)]:
        texts, codes = rows[column].cat.categories, rows[column].cat.codes.to_numpy()
        # `Dark` and `dark` are one condition, spelled as it first appears.
        spelling, folded = pd.factorize(texts.str.casefold())
        filled = codes >= 0
        codes = np.unique(spelling, return_index=True)[1][spelling][codes[filled]]
        own = np.full(individuals, -1)
        own[who[filled]] = codes
        if (own[who[filled]] != codes).any():
            varying.append(column.removeprefix(CARRIED))
        elif len(folded):
            values = [value(text) for text in texts]
            if any(isinstance(each, str) for each in values):
                values = list(texts)
            carried[column.removeprefix(CARRIED)] = [None if n < 0 else values[n] for n in own]
    if varying:
        notes.append(f"not carried, as they change within an individual: {some(varying)}")
    return carried
