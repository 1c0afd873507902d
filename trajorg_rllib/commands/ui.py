"""`trajorg ui`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def ui(
    folder: Annotated[Path, Argument(metavar="DIR", help="A study folder.")],
    port: Annotated[int, Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000,
) -> None:
    """Browse a study's runs in the MLflow UI, on loopback."""
    from trajorg_rllib.study.viewer import serve

    serve(folder, port)
