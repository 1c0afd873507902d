"""`trajorg evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trajorg_rllib.commands.ending import print_findings


def evaluate(
    words: Annotated[
        list[str],
        Argument(
            metavar="STUDY... [KEY=VALUE]...",
            help="Study folders, and changes such as arena.layout=dual or"
            " 'sweep.arena.noise=[0, 0.1, 1]'.",
        ),
    ],
    out: Annotated[Path, Option(help="The evaluation's folder: new, empty, or one to continue.")],
) -> None:
    """Test a study's policies again under changes, without training, and play strangers."""
    from trajorg_rllib.evaluation.run import evaluate as evaluate_studies

    # A folder's name may hold an equals sign too.
    studies = [word for word in words if "=" not in word or Path(word).is_dir()]
    overrides = [word for word in words if word not in studies]
    print_findings(lambda: evaluate_studies(studies, out, overrides))
