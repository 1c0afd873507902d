"""`trajorg analyse`"""

from pathlib import Path
from typing import Annotated

import typer

from trajorg_analysis.commands import options


def analyse(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="Trajectory files (together one scene), study folders, "
            "folders of earlier analyses, or a tracking URI",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report and tables go")],
    clusters: Annotated[
        int | None, typer.Option(metavar="K", help="The number of clusters; by default it is found")
    ] = None,
    groups: options.Groups = None,
    together: options.Together = None,
    individuals: options.Individuals = None,
    one_recording: options.OneRecording = False,
    region: options.Region = None,
    format: options.Format = None,
    columns: options.Columns = None,
    body_parts: options.BodyParts = None,
    min_confidence: options.MinConfidence = None,
    missing: options.Missing = None,
    experiment: options.Experiment = None,
    filter: options.Filter = None,
    overrides: options.Overrides = None,
) -> None:
    """Cluster pairs by their indices, and write a report."""
    settings = options.analysis_settings(
        overrides, {} if clusters is None else {"clusters": clusters}
    )
    opened = options.open_sources(sources, locals())

    from trajorg_analysis import pipeline

    for line in pipeline.analyse(opened, out, settings).lines:
        typer.echo(line)
