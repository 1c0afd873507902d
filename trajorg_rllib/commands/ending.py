"""How the commands that make a study end."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from trajorg_rllib.study.run import StudyResult


def print_findings(make_study: Callable[[], StudyResult]) -> None:
    """Make it, and say what was found. Failed runs give the exit status 1."""
    try:
        result = make_study()
    except KeyboardInterrupt:
        with suppress(OSError):  # the terminal may have closed
            print("Stopped. Run the same command again to continue.", file=sys.stderr)
        raise
    print(*result.lines, sep="\n")
    if result.failures:
        print(f"Failed runs: {len(result.failures)}. The report gives the causes.", file=sys.stderr)
        raise typer.Exit(1)
