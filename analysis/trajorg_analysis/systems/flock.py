"""The tables that a flock's run stores, beside those of `record_format`."""

from trajorg_analysis.arrays import Floats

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


def final_results(courses: Floats) -> Floats:
    """(repeats, MEASURES): the reward over all steps, and the other measures at the last."""
    results = courses[:, -1].copy()
    reward = list(MEASURES).index("reward")
    results[:, reward] = courses[:, 1:, reward].mean(axis=1)
    return results
