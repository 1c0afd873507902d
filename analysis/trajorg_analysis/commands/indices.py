"""`trajorg indices`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from trajorg_analysis.commands import options
from trajorg_analysis.errors import InputError


@options.reads
def indices(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...", help="Trajectory files, study folders, or a tracking URI"
        ),
    ] = None,
    *,
    overrides: options.Overrides = None,
    reading: options.Reading,
) -> None:
    """Print each pair's coverage, overlap and spreading as CSV."""
    opened = options.open_sources(sources, reading)

    from trajorg_analysis.files import write_csv
    from trajorg_analysis.index_table import index_table

    scenes = []
    for source in opened:
        if isinstance(source, Path):
            raise InputError(
                f"{source} is not a study folder. For trajectories, give the files in it; "
                "an earlier analysis has its indices in runs.csv."
            )
        stored = getattr(source, "config", {}).get("analysis") or {}
        scenes.append((source, options.analysis_settings(overrides, stored)))
    table, left_out = index_table(scenes)
    options.echo_left_out(left_out)
    if table.empty:
        raise InputError("No pair is left to measure.")
    if outside := table["outside"].sum():
        typer.echo(f"Points outside the region, which count for no cell: {outside:,}.", err=True)
    write_csv(table, sys.stdout)
