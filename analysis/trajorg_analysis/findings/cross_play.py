"""What the stored cross-play of each point of a sweep says about conventions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trajorg_analysis.data.columns import is_kept
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.conditions import check_columns
from trajorg_analysis.inference.intervals import LEVEL, holm
from trajorg_analysis.inference.partners import (
    block_order,
    least_partner_p,
    loss_interval,
    partner_p,
    partners_and_strangers,
)
from trajorg_analysis.sources.opening import Sources
from trajorg_analysis.studies.evaluations import settings_text
from trajorg_analysis.studies.pairings import CROSS_PLAY, CROSS_PLAY_TAG, by_point, index_settings
from trajorg_analysis.studies.stored import StoredRun, Study

ALL = "all"  # the name of the only point
TESTED_MEASURE = "reward"  # every arena has it, and it is what the agents were trained for
NOT_MEASURES = ["first", "second", "scene_seed"]
FEWER_EXITS = 0.1  # strangers that exit so much less often than any partners are mentioned


@dataclass(frozen=True, repr=False)
class CrossPlay:
    """At one point of a sweep, each run's first agent with each run's second.

    Attributes
    ----------
    name
        The point's swept values, or "all".
    table
        Its rows of cross_play.csv.
    runs
        Those that played and were not dropped, ordered so that conventions show as blocks.
    seeds
        How many finished runs the point has. Of many, only some played.
    p_value
        Of the partners' lead in reward, after Holm's correction over the points.
    conventions
        Whether partners earn more than strangers. None if the runs are too few to tell.
    """

    name: str
    table: pd.DataFrame
    runs: list[str]
    seeds: int
    p_value: float = np.nan
    conventions: bool | None = None

    def matrix(self, measure: str = TESTED_MEASURE) -> pd.DataFrame:
        """(runs, runs): the first agent's run is the row, and the second's the column."""
        check_columns(self.table, [measure], "measure")
        square = self.table.pivot(index="first", columns="second", values=measure)
        return square.loc[self.runs, self.runs].astype(float)

    @property
    def losses(self) -> pd.DataFrame:
        """For each measure: the partners' and the strangers' mean, and the loss (95%)."""
        rows = []
        for measure in self.table.columns.drop(NOT_MEASURES):
            matrix = self.matrix(measure).to_numpy()
            if np.isfinite(matrix).all():
                rows.append((measure, *partners_and_strangers(matrix), *loss_interval(matrix)))
        columns = ["measure", "partners", "strangers", "loss", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def shown(self) -> str:
        """The measure that tells most at a glance."""
        return "exit_rate" if self._failed_exits() else TESTED_MEASURE

    @property
    def sentence(self) -> str:
        runs = f"{len(self.runs)} runs"
        if len(self.runs) < self.seeds:
            runs = f"{len(self.runs)} of the {self.seeds} runs"
        place = "" if self.name == ALL else f" with {self.name}"
        rewards = self.matrix().to_numpy()
        partners, strangers = partners_and_strangers(rewards)
        loss, low, high = loss_interval(rewards)
        text = f"Cross-play of {runs}{place} {self._verdict()}: agents earn {partners:.3g}"
        text += f" with their own partners and {strangers:.3g} with strangers"
        if np.isfinite(low) and f"{partners:.3g}" != f"{strangers:.3g}":
            text += f" (a loss of {loss:.2g}, 95% interval {low:.2g} to {high:.2g})"
        if exits := self._failed_exits():
            text += f", and the worst pair of strangers exits in {exits[0]:.0%} of episodes,"
            text += f" against {exits[1]:.0%} for the worst partners"
        return text + "."

    def _verdict(self) -> str:
        if self.conventions is None:
            return "is too small to test for conventions"
        if self.conventions:
            return "shows conventions"
        if self._failed_exits() or partner_p(self.matrix().to_numpy()) <= LEVEL:
            return f"leaves open whether there are conventions (p = {self.p_value:.2g})"
        return "shows no sign of conventions"

    def _failed_exits(self) -> tuple[float, float] | None:
        """The lowest exit rate of strangers and of partners, if the first is much lower."""
        if "exit_rate" not in self.table:
            return None
        rates = self.matrix("exit_rate").to_numpy()
        lowest, lowest_own = float(rates.min()), float(rates.diagonal().min())
        return (lowest, lowest_own) if lowest < lowest_own - FEWER_EXITS else None

    def __repr__(self) -> str:
        return f"<CrossPlay {self.name!r}: runs={len(self.runs)}, conventions={self.conventions}>"


def examine_cross_play(sources: Sources, table: pd.DataFrame) -> tuple[list[CrossPlay], list[str]]:
    """Each point that has its cross-play, and notes. `table` says which runs were dropped."""
    kept = {id(sources.run(row)) for row in table.index[is_kept(table)]}
    points, notes = [], []
    for study in sources.studies:
        for name, runs in _named_points(study, len(sources.studies) > 1):
            holder = next((run for run in runs if CROSS_PLAY_TAG in run.tags), None)
            if holder is None:
                continue
            try:
                pairings = holder.table(CROSS_PLAY)
            except InputError as error:
                notes.append(f"The cross-play of {name} is left out. {error}")
                continue
            present = [run.name for run in runs]
            pairings = pairings[pairings["first"].isin(present) & pairings["second"].isin(present)]
            played = set(pairings["first"])
            usable = [run.name for run in runs if run.name in played and id(run) in kept]
            if len(usable) > 1:
                points.append(CrossPlay(name, pairings, usable, len(runs)))
            if holder.json_tag(CROSS_PLAY_TAG).get("measured") != index_settings(sources.settings):
                notes.append(
                    f"In the cross-play of {study.name}, the indices are those of the study's own"
                    " settings. `trajorg evaluate` plays it again with others."
                )
    return judged(points), list(dict.fromkeys(notes))


def judged(points: list[CrossPlay]) -> list[CrossPlay]:
    """With their order and verdicts. The chance of any false claim among them is at most 5%."""
    rewards = [point.matrix().to_numpy() for point in points]
    p_values = holm([partner_p(matrix) for matrix in rewards])
    results = []
    for point, matrix, p_value in zip(points, rewards, p_values.tolist(), strict=True):
        conventions: bool | None = p_value <= LEVEL
        if not conventions and least_partner_p(len(matrix)) * len(points) > LEVEL:
            conventions = None
        runs = [point.runs[number] for number in block_order(matrix)]
        results.append(replace(point, runs=runs, p_value=p_value, conventions=conventions))
    return results


def _named_points(study: Study, is_one_of_several: bool) -> Iterator[tuple[str, list[StoredRun]]]:
    """A point is named by the swept values in which the points differ."""
    points = by_point(study.runs)
    for runs in points:
        own = {"study": study.name} if is_one_of_several else {}
        for key, value in runs[0].swept.items():
            if any(other[0].swept.get(key) != value for other in points):
                own[key] = value
        yield settings_text(own) or ALL, runs


def cross_play_table(points: list[CrossPlay]) -> pd.DataFrame:
    """As in cross_play.csv."""
    tables = [point.table.assign(point=point.name) for point in points]
    return pd.concat(tables, ignore_index=True)
