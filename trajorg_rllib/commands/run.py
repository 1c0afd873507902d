"""`trajorg run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trajorg_rllib.commands.ending import print_findings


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

    print_findings(
        lambda: run_study(
            config,
            out,
            overrides or (),
            cpus=cpus,
            address=address,
            storage=storage,
            tracking_uri=tracking_uri,
            shard=shard,
        )
    )
