"""`trajorg analyse`"""

from pathlib import Path
from typing import Annotated

import typer

from trajorg_analysis.commands import options


@options.reads
def analyse(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="Trajectory files (together one scene), study folders, "
            "folders of earlier analyses, or a tracking URI",
        ),
    ] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report and tables go")],
    clusters: Annotated[
        int | None, typer.Option(metavar="K", help="The number of clusters; by default it is found")
    ] = None,
    overrides: options.Overrides = None,
    reading: options.Reading,
) -> None:
    """Cluster pairs by their indices, and write a report."""
    settings = options.analysis_settings(
        overrides, {} if clusters is None else {"clusters": clusters}
    )
    opened = options.open_sources(sources, reading)

    from trajorg_analysis import pipeline

    for line in pipeline.analyse(opened, out, settings).lines:
        typer.echo(line)
