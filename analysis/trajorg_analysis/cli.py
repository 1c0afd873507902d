"""The `trajorg` command, as far as the analysis goes. `trajorg_rllib.cli` adds the rest."""

import sys
from collections.abc import Callable

import typer

from trajorg_analysis.commands.analyse import analyse
from trajorg_analysis.commands.animate import animate
from trajorg_analysis.commands.indices import indices
from trajorg_analysis.errors import InputError
from trajorg_analysis.garbage import collect_seldom

FAILED, BAD_INPUT = 1, 2
COMMANDS = (analyse, indices, animate)
WITHOUT_TRAINING = (
    "This install has only analyse, indices and animate. To train and run studies, "
    "install all of trajorg: `pip install .` in its folder."
)


def command_line(*commands: Callable[..., None], about: str) -> typer.Typer:
    app = typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # plain help is ready in a third of the time
    )
    for command in commands:
        app.command()(command)
    return app


def execute(app: typer.Typer) -> None:
    """Run the command that was typed. Bad input ends in one line, and not in a traceback."""
    collect_seldom()
    # Configs and tables are redirected into files, which are UTF-8 whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, OSError) as error:
        print(f"trajorg: {error}", file=sys.stderr)
        bad_path = FileNotFoundError | FileExistsError | NotADirectoryError | PermissionError
        sys.exit(BAD_INPUT if isinstance(error, InputError | bad_path) else FAILED)


def main() -> None:
    """The command of the light install, which has no `trajorg_rllib`."""
    typed = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if not typed.startswith("-") and typed not in [command.__name__ for command in COMMANDS]:
        print(f"trajorg: no command {typed}. {WITHOUT_TRAINING}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    about = f"Sort groups of trajectories into strategies.\n\n{WITHOUT_TRAINING}"
    execute(command_line(*COMMANDS, about=about))
