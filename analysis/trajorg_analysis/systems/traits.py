"""What a system may tell the analysis. These defaults serve any arena of the user's own."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.indices.motion import Motion
from trajorg_analysis.settings.analysis import PAPER_INDICES
from trajorg_analysis.studies.record_format import REGION_TAG
from trajorg_analysis.studies.stored import StoredRun

BOOKKEEPING = {*PAPER_INDICES, "env_steps", "train_seconds"}  # metrics that every run stores


class Traits:
    conditions: ClassVar[tuple[str, ...]] = ()  # metrics that describe the set-up, not the outcome
    compared: ClassVar[tuple[str, ...] | None] = None  # see `main_results`; None is all its own
    strategies: ClassVar[Mapping[str, str]] = {}  # each name that a run can get, and its meaning

    def region(self, run: StoredRun) -> Region | None:
        """None if the run does not say."""
        stored = run.tags.get(REGION_TAG)
        return Region.from_record(json.loads(stored)) if stored else None

    def results(self, run: StoredRun, sample: Sample) -> dict[str, Any]:
        """What the run's row says besides its indices."""
        return dict(run.metrics)

    def main_results(self, run: StoredRun) -> list[str]:
        """The results that are compared and plotted beside the indices."""
        if self.compared is not None:
            return list(self.compared)
        own = [name for name in run.metrics if name not in BOOKKEEPING]
        # Of a result that is given for each agent, the mean over the agents is enough.
        return [name for name in own if not any(name.startswith(f"{mean}_") for mean in own)]

    def distances(self, run: StoredRun) -> dict[str, float]:
        """Its own values for the settings `link_distance` and `touch_distance`."""
        return {}

    def name_strategy(self, motion: Motion, results: Mapping[str, Any]) -> str | None:
        """One of `strategies`, from the run's own behaviour; None if none fits."""
        return None
