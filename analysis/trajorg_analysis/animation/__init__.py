"""A GIF or MP4 of one test episode of a recorded run. Nothing is simulated again."""

import json
from pathlib import Path
from typing import Any

from trajorg_analysis.animation.episode import read_episode
from trajorg_analysis.animation.pairs import CaptureScene, pair_frames
from trajorg_analysis.animation.video import choose_writer, write_video
from trajorg_analysis.errors import InputError
from trajorg_analysis.files import read_json
from trajorg_analysis.studies import record_format
from trajorg_analysis.studies.lookup import find_run
from trajorg_analysis.studies.store import Run


def animate(
    source: str | Path, out: str | Path, run: str | None = None, episode: int = 0, every: int = 1
) -> int:
    """Write `out`, and give the number of frames drawn.

    `source` is a study folder or FOLDER/RUN, and a run goes by its name or its MLflow id.
    One frame is drawn for each `every` recorded steps, and one for the last.
    """
    if every < 1:
        raise InputError(f"--every must be 1 or more, not {every}.")
    choose_writer(Path(out))  # a wrong ending is refused before the study is read
    found = find_run(Path(source), run)
    played = read_episode(found, episode)
    last = len(played.t) - 1
    moments = [*range(0, last, every), last]
    title = f"{found.params.get('system', found.kind)}   {found.name}"
    if "strength" in found.metrics:
        title += f"   strength {found.metrics['strength']:.3g}"
    if found.kind == "flock":
        from trajorg_analysis.animation.flock import flock_frames  # loads Numba

        frames = flock_frames(played, moments, title, _settings(found)["test"]["link"])
    else:
        box = json.loads(found.tags[record_format.REGION_TAG])
        frames = pair_frames(played, moments, title, _capture_scene(found, episode), box)
    write_video(frames, Path(out))
    return len(moments)


def _settings(run: Run) -> dict[str, Any]:
    return read_json(run.artifact(record_format.SETTINGS_FILE))


def _capture_scene(run: Run, episode: int) -> CaptureScene | None:
    if run.params.get("system") != "capture":
        return None
    arena = _settings(run)["arena"]
    targets = run.table(record_format.TARGETS)
    return CaptureScene(targets[targets["episode"] == episode], arena["exit"], arena["exit_radius"])
