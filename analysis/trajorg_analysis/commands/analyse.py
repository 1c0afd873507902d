"""`trajorg analyse`"""

from pathlib import Path
from typing import Annotated

import typer

from trajorg_analysis.commands import options
from trajorg_analysis.errors import InputError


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
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A condition whose levels are compared"),
    ] = None,
    overrides: options.SetOption = None,
    reading: options.Reading,
) -> None:
    """Find the groups among the samples, compare their conditions, and write a report."""
    flags = {"clusters": clusters, "compare": compare}
    given = {name: value for name, value in flags.items() if value is not None}
    settings = options.analysis_settings(overrides, given)
    if twice := given.keys() & options.analysis_settings(overrides, {}).model_fields_set:
        raise InputError(f"`{twice.pop()}` is given with --set as well. Give it once.")
    opened = options.open_arguments(sources, reading)

    from trajorg_analysis import pipeline

    for line in pipeline.analyse(opened, out, settings).lines:
        typer.echo(line)
