"""`trajorg indices`"""

import sys
from typing import Annotated

import typer

from trajorg_analysis.commands import options
from trajorg_analysis.errors import InputError

MEASURING_SETTINGS = {
    *("indices", "cell_size", "overlap_radius", "link_distance", "touch_distance"),
    *("plateau_window", "plateau_share", "plateau_tolerance", "plateau_min_episodes"),
    "min_exit_rate",
}


@options.reads
def indices(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="Trajectory files, folders of studies or analyses, or a tracking URI",
        ),
    ] = None,
    *,
    overrides: options.SetOption = None,
    reading: options.Reading,
) -> None:
    """Print each sample's indices as CSV."""
    settings = options.analysis_settings(overrides, {})
    if idle := sorted(settings.model_fields_set - MEASURING_SETTINGS):
        raise InputError(f"{idle[0]} has no bearing on the indices. Give it to `trajorg analyse`.")
    opened = options.open_arguments(sources, reading)

    from trajorg_analysis.data.columns import sample_names
    from trajorg_analysis.files import write_csv
    from trajorg_analysis.measuring.table import measure

    table = measure(opened, **{key: getattr(settings, key) for key in settings.model_fields_set})
    # The reader has named what it left out of the files.
    said = {name for source in opened for name in getattr(source, "left_out", {})}
    left_out = {name: why for name, why in table.attrs["left_out"].items() if name not in said}
    table = (
        table.assign(pair=sample_names(table))
        .set_index("pair")
        .drop(columns="run", errors="ignore")
    )
    counts = table.reindex(columns=["points", "outside"]).astype(float)
    is_elsewhere = counts["outside"] == counts["points"]
    left_out |= dict.fromkeys(table.index[is_elsewhere], "all its points are outside the region")
    options.echo_left_out(left_out)
    if is_elsewhere.all():
        raise InputError("No pair is left to measure.")
    if outside := counts["outside"][~is_elsewhere].sum():
        typer.echo(f"Points outside the region, which count for no cell: {outside:,.0f}.", err=True)
    write_csv(table[~is_elsewhere].reset_index(), sys.stdout)
