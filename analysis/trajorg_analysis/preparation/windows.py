"""Cut long recordings into episodes of one length."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import ROUNDING
from trajorg_analysis.data.samples import Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation.clocks import episodes, usual_intervals

WHOLE = 0.98  # a last window counts if the recording fills this share of it


def parse_window(window: float | str, time_unit: str) -> float:
    """A number is in the unit of the times. Where that is seconds, "10min" will do too."""
    try:
        length = float(window)
    except ValueError:
        try:
            length = pd.Timedelta(window).total_seconds()
        except ValueError:
            length = np.nan
        if length > 0 and time_unit != "s":
            raise InputError(
                f"`window` is {window}, but the times are not known to be seconds. Give it as a "
                "number in their unit, or give each file's fps in `recordings`."
            ) from None
    if not 0 < length < np.inf:
        raise InputError(
            f"`window` is a length of time above 0, such as 60 or 10min, not {window}."
        )
    return length


def cut_windows(members: Sequence[Track], length: float) -> tuple[list[Track], list[Floats]]:
    """The members with each whole window as an episode, and the positions that are left over.

    A shorter last window would lower coverage and overlap, so it is not used.
    """
    numbers = [np.full(len(track.t), -1) for track in members]
    windows_before = 0
    for rows in episodes(members):
        times = [track.t[own] for track, own in zip(members, rows, strict=True)]
        start = min(t[0] for t in times if len(t))
        ends = [t[-1] + usual_intervals(t)[-1] for t in times if len(t) > 1]
        if ends and length <= min(np.diff(t).min() for t in times if len(t) > 1):
            raise InputError(f"`window` is {length:g}, no longer than the time between two points.")
        whole = int((max(ends, default=start) - start) / length + 1 - WHOLE)
        for number, own, t in zip(numbers, rows, times, strict=True):
            window = ((t - start) / length + ROUNDING).astype(np.int64)
            number[own] = np.where(window < whole, windows_before + window, -1)
        windows_before += whole
    numbered = list(zip(members, numbers, strict=True))
    cut = [replace(track, episode=number).take(number >= 0) for track, number in numbered]
    return cut, [track.positions[number < 0] for track, number in numbered]
