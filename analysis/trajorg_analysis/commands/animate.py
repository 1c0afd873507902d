"""`trajorg animate`"""

from pathlib import Path
from typing import Annotated

import typer


def animate(
    source: Annotated[
        Path, typer.Argument(metavar="RUN", help="A study folder, or FOLDER/NAME for one run of it")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .gif or .mp4 to write")],
    run: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The run's name or MLflow id, if the study has several"),
    ] = None,
    episode: Annotated[int, typer.Option(help="Which test episode, counted from 0")] = 0,
    every: Annotated[int, typer.Option(metavar="N", help="Draw every Nth step only")] = 1,
) -> None:
    """Make a GIF or MP4 of one test episode of a finished run."""
    from trajorg_analysis import animation

    frames = animation.animate(source, out, run, episode, every)
    typer.echo(f"Wrote {out} ({frames} frames).")
