"""Find the episode that the user means, and film it."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from PIL import Image

from trajorg_analysis.animation.arena import TargetsAndExit, arena_frames
from trajorg_analysis.animation.episode import Episode
from trajorg_analysis.animation.video import choose_writer, write_video
from trajorg_analysis.data.region import inferred_box
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.sources.analysis_folder import is_analysis
from trajorg_analysis.sources.opening import Source, open_sources
from trajorg_analysis.studies.lookup import find_run
from trajorg_analysis.studies.record_format import STUDY_FILE, TARGETS, TRAJECTORIES
from trajorg_analysis.studies.stored import StoredRun
from trajorg_analysis.systems.known import traits_of
from trajorg_analysis.wording import some_runs

MOST_FRAMES = 1200  # of a recording, by default: a minute of film


def animate(
    source: Source | Iterable[Source],
    out: str | Path,
    run: str | None = None,
    episode: int = 0,
    every: int | None = None,
) -> int:
    """Film one episode of a run or a recording, and give the number of frames.

    Parameters
    ----------
    source
        A `Scene`, a study, the folder of a study or of an analysis, or FOLDER/NAME for one run.
    out
        The .gif or .mp4 to write.
    run
        Which run or sample, if there are several: its name, or a run's MLflow id.
    episode
        Which episode or window, counted from 0.
    every
        Draw every so many steps, and the last. By default all steps of a run, and as many of a
        recording as fit in a minute.

    Examples
    --------
    >>> animate(read_scene("visitors.csv"), "pair.gif", run="p07")
    240
    """
    if every is not None and every < 1:
        raise InputError(f"`every` must be 1 or more, not {every}.")
    choose_writer(Path(out))  # a wrong ending is refused before anything is read
    found = _find(source, run)
    if isinstance(found, Sample):
        played = Episode.from_sample(episode, found)
        moments = _moments(played, every or -(-len(played.t) // (MOST_FRAMES - 1)))
        assert found.region is not None
        frames = arena_frames(played, moments, found.name, found.region)
    else:
        played = Episode.from_table(episode, found.table(TRAJECTORIES), f"The run {found.name}")
        moments = _moments(played, every or 1)
        frames = _run_frames(found, played, moments)
    write_video(frames, Path(out))
    return len(moments)


def _moments(episode: Episode, every: int) -> list[int]:
    last = len(episode.t) - 1
    return [*range(0, last, every), last]


def _find(source: Source | Iterable[Source], name: str | None) -> StoredRun | Sample:
    if isinstance(source, str | PathLike):
        path = Path(source)
        if path.is_file():
            raise InputError(f"{path} is a file. Give the scene that read_scene makes of it.")
        folders = [f for f in (path, *path.parents) if (f / STUDY_FILE).is_file() or is_analysis(f)]
        if not folders or (folders[0] / STUDY_FILE).is_file():
            return find_run(path, name)
        if folders[0] != path:
            if name is not None:
                raise InputError(f"{path} names a sample already, so it takes no `run`.")
            source, name = folders[0], path.relative_to(folders[0]).as_posix()

    # The stored indices are not measured here, so a folder that names its own can be opened.
    sources = open_sources(source, {"indices": ["coverage", "overlap", "spreading"]})
    runs = [sources.run(row) for row in range(len(sources.places))]
    names = [(run or sources.sample(row)).name for row, run in enumerate(runs)]
    in_scene = [
        f"{scene.name}/{own}" for (scene, _), own in zip(sources.places, names, strict=True)
    ]
    rows = [
        row
        for row, run in enumerate(runs)
        if name in (None, names[row], in_scene[row]) or (run and name == run.id)
    ]
    if len(rows) == 1:
        return runs[rows[0]] or sources.sample(rows[0])
    choices = names if len(set(names)) == len(names) else in_scene
    shown = some_runs(choices)
    cause = f"There are {len(rows)} samples" if rows else f"There is no sample named {name}"
    raise InputError(f"{cause}. Choose one with `run=NAME`:\n{shown}")


def _run_frames(run: StoredRun, episode: Episode, moments: list[int]) -> Iterator[Image.Image]:
    system = run.params.get("system", run.kind)
    title = f"{system}   {run.name}"
    if "strength" in run.metrics:
        title += f"   strength {run.metrics['strength']:.3g}"
    if system == "flock":
        from trajorg_analysis.animation.flock import flock_frames  # loads Numba

        return flock_frames(episode, moments, title, run.settings["test.link"])
    region = traits_of(system).region(run)
    if region is None:
        points = run.table(TRAJECTORIES)[["x", "y"]]
        region = inferred_box(points.min().to_numpy(), points.max().to_numpy())
    targets = None
    if run.has(TARGETS) and "arena.exit" in run.settings:
        table = run.table(TARGETS)
        exit, radius = run.settings["arena.exit"], run.settings["arena.exit_radius"]
        targets = TargetsAndExit(table[table["episode"] == episode.number], exit, radius)
    return arena_frames(episode, moments, title, region, targets)
