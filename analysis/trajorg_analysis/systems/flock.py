"""The visual flock's own tables and results, and the region in which it is measured."""

from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.indices.flocking import LINK, TOUCHING_DISTANCE
from trajorg_analysis.indices.motion import mean_defined
from trajorg_analysis.studies.stored import StoredRun
from trajorg_analysis.systems.traits import Traits

TIME_COURSE = "time_course"  # policy, simulation, t (0 is the start), and a column per measure
VIEW = "view"  # one agent at the end of the first test simulation: id, sensor, on

TESTED = "tested"  # the `policy` of the run itself
BASELINES = {"straight": "flying straight", "random": "acting at random"}

# A run's reward is the mean over all steps; its other results are those at the last step.
MEASURES = {
    "reward": "opacity reward",
    "opacity": "opacity",
    "mean_cluster": "mean cluster size",
    "largest_cluster": "size of the largest cluster",
    "order": "order of the largest cluster",
    "touching": "share touching another",
}
SIDE_PER_AGENT = 5.0  # L is the side of the largest box that a flock of that size starts in


class FlockTraits(Traits):
    compared = ("reward", "largest_cluster", "order", "touching")

    def region(self, run: StoredRun) -> Region:
        agents = run.settings.get("test.agents") or run.settings["arena.agents"]
        half = SIDE_PER_AGENT * agents / 2
        return Region.rectangle(-half, -half, half, half, comoving=True)

    def results(self, run: StoredRun, sample: Sample) -> dict[str, Any]:
        table = run.table(TIME_COURSE)
        final = final_results(as_courses(table[table["policy"] == TESTED]))
        return run.metrics | {"order": mean_defined(final[:, list(MEASURES).index("order")])}

    def distances(self, run: StoredRun) -> dict[str, float]:
        link = run.settings.get("test.link", LINK)
        return {"link_distance": link, "touch_distance": TOUCHING_DISTANCE}


def as_courses(rows: pd.DataFrame) -> Floats:
    """One policy's rows of TIME_COURSE as (simulations, steps + 1, MEASURES)."""
    rows = rows.sort_values(["simulation", "t"])
    # Studies of format 1 give a lone agent the order 1.
    rows = rows.assign(order=np.where(rows["largest_cluster"] > 1, rows["order"], np.nan))
    values = rows[list(MEASURES)].to_numpy(float)
    return values.reshape(rows["simulation"].nunique(), -1, len(MEASURES))


def final_results(courses: Floats) -> Floats:
    """(repeats, MEASURES): the reward over all steps, and the other measures at the last."""
    results = courses[:, -1].copy()
    reward = list(MEASURES).index("reward")
    results[:, reward] = courses[:, 1:, reward].mean(axis=1)
    return results
