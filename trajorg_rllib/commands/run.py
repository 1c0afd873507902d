"""`trajorg run`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def run(
    config: Annotated[str, Argument(help="A YAML file, or a preset from `trajorg configs`.")],
    out: Annotated[Path, Option(help="The study's folder: new, empty, or one to continue.")],
    overrides: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Such as arena.mode=mixed.")
    ] = None,
    cpus: Annotated[int | None, Option(min=1, help="Cores to use here. [default: all]")] = None,
    address: Annotated[
        str | None, Option(help="A Ray cluster to run on: HOST:PORT or auto.")
    ] = None,
    storage: Annotated[
        str | None,
        Option(
            envvar="TRAJORG_STORAGE",
            help="A folder or s3:// URI that all nodes share, for checkpoints. [default: in OUT]",
        ),
    ] = None,
    tracking_uri: Annotated[
        str | None, Option(help="An MLflow server to record to. [default: a database in OUT]")
    ] = None,
    shard: Annotated[
        str | None,
        Option(metavar="I/N", help="Make only the Ith of N shares of the runs, for a job array."),
    ] = None,
) -> None:
    """Train or simulate, test, analyse and report. Run it again to resume."""
    from trajorg_rllib.study.run import run_study

    try:
        result = run_study(
            config,
            out,
            overrides or (),
            cpus=cpus,
            address=address,
            storage=storage,
            tracking_uri=tracking_uri,
            shard=shard,
        )
    except KeyboardInterrupt:
        with suppress(OSError):  # the terminal may have closed
            print("Stopped. Run the same command again to continue.", file=sys.stderr)
        raise
    print(*result.lines, sep="\n")
    if result.failures:
        print(f"Failed runs: {len(result.failures)}. The report gives the causes.", file=sys.stderr)
        raise typer.Exit(1)
