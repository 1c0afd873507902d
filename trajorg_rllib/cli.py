"""The `trajorg` command."""

import sys

import typer

from trajorg_analysis.commands.analyse import analyse
from trajorg_analysis.commands.animate import animate
from trajorg_analysis.commands.indices import indices
from trajorg_analysis.errors import InputError
from trajorg_rllib.commands.configs import configs
from trajorg_rllib.commands.run import run
from trajorg_rllib.commands.ui import ui

FAILED, BAD_INPUT = 1, 2

app = typer.Typer(
    help="Train agents, and sort pairs of trajectories into strategies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help is ready in a third of the time
)
for command in (run, analyse, indices, animate, ui, configs):
    app.command()(command)


def main() -> None:
    # Configs and tables are redirected into files, which are UTF-8 whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, OSError) as error:
        print(f"trajorg: {error}", file=sys.stderr)
        bad_path = FileNotFoundError | FileExistsError | NotADirectoryError | PermissionError
        sys.exit(BAD_INPUT if isinstance(error, InputError | bad_path) else FAILED)
