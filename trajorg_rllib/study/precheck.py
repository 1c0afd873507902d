"""Try a config's settings before anything is written or started."""

import json

from trajorg_analysis.errors import InputError
from trajorg_rllib.study.config import Config, Run

MOST_POINTS = 30  # each can take a second, for an arena of the user's own


def try_settings(config: Config, local: bool) -> list[str]:
    """Raises on the first fault. Gives what the system wants its user to know."""
    notes: dict[str, None] = {}
    for run in _samples([run for run in config.runs if run.index == 0]):
        settings = config.system.settings.model_validate(run.settings)
        try:
            config.system.check(settings, run.name, local)
        except InputError as error:
            if not run.swept:
                raise
            raise InputError(f"{error} (in the run {run.name})") from error
        notes |= dict.fromkeys(config.system.notes(settings))
    return list(notes)


def _samples(points: list[Run]) -> list[Run]:
    """Of a large sweep: the last point, whose values tend to be largest, and each value once."""
    if len(points) <= MOST_POINTS:
        return points
    chosen = []
    seen: set[tuple[str, str]] = set()
    for run in [points[-1], *points]:
        values = {(key, json.dumps(value)) for key, value in run.swept.items()}
        if not values <= seen:
            chosen.append(run)
            seen |= values
    return chosen[:MOST_POINTS]
