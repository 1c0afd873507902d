"""`trajorg animate`"""

from pathlib import Path
from typing import Annotated

import typer

from trajorg_analysis.commands import options


@options.reads
def animate(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="Trajectory files, the folder of a study or an analysis, or FOLDER/NAME",
        ),
    ] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .gif or .mp4 to write")],
    run: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Which run or sample, if there are several"),
    ] = None,
    episode: Annotated[int, typer.Option(help="Which episode or window, counted from 0")] = 0,
    every: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Draw every Nth step; by default a recording is fitted into a minute"
        ),
    ] = None,
    reading: options.Reading,
) -> None:
    """Make a GIF or MP4 of one episode of a run or a recording."""
    from trajorg_analysis import animation

    # FOLDER/NAME is no path on the disk, and one run is found without reading the whole study.
    is_one = sources and len(sources) == 1 and reading == options.Reading()
    if sources and is_one and "://" not in sources[0] and not Path(sources[0]).is_file():
        frames = animation.animate(Path(sources[0]), out, run, episode, every)
    else:
        frames = animation.animate(
            options.open_arguments(sources, reading), out, run, episode, every
        )
    typer.echo(f"Wrote {out} ({frames} frames).")
