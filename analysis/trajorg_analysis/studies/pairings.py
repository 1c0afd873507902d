"""How a study stores its cross-play: the first run of each point of the sweep holds the table."""

import json
from collections.abc import Iterable

from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.studies.stored import StoredRun

# The table: first, second (runs' names), the test metrics, the indices and scene_seed.
CROSS_PLAY = "cross_play"
# JSON, on the run that holds it: `runs`, a digest of their ids, and `measured`, as below.
CROSS_PLAY_TAG = "trajorg.cross_play"
INDEX_SETTINGS = {"indices", "cell_size", "overlap_radius", "link_distance", "touch_distance"}


def by_point(runs: Iterable[StoredRun]) -> list[list[StoredRun]]:
    """The finished runs at each point of one study's sweep, in the study's order."""
    points: dict[str, list[StoredRun]] = {}
    for run in runs:
        if run.finished:
            points.setdefault(json.dumps(run.swept, sort_keys=True), []).append(run)
    return list(points.values())


def index_settings(settings: AnalysisSettings) -> dict[str, object]:
    """Those on which the indices in the table depend."""
    return settings.model_dump(mode="json", include=INDEX_SETTINGS)
