"""`evaluate`: test stored policies again, from the studies to the report. Light to import."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.overrides import split_overrides
from trajorg_rllib.study.run import StudyResult
from trajorg_rllib.study.stopping import signals_as_ctrl_c

Folder = str | PathLike[str]


def evaluate(
    studies: Folder | Iterable[Folder], out: Folder, overrides: Iterable[str] = ()
) -> StudyResult:
    """What `trajorg evaluate` does: test every run's policy again, without training.

    It starts no Ray, and imports torch only for a `ppo.module`. The studies are only read. As
    running their configs would, it imports the code that their settings name.

    Parameters
    ----------
    studies
        A study's folder, or several, such as the shards of one.
    out
        The evaluation's folder: new, empty, or one to continue. It is a source like a study.
    overrides
        Each as "KEY=VALUE": changes to the arena or the test, sweeps of them, and settings of the
        analysis.

    Examples
    --------
    >>> result = evaluate("out/quickstart", "noisy", ["sweep.arena.noise=[0, 0.1, 1]"])
    >>> print(*result.lines, sep="\\n")
    """
    folders = [studies] if isinstance(studies, str | PathLike) else list(studies)
    typed = [overrides] if isinstance(overrides, str) else list(overrides)
    if not folders:
        raise InputError("there is nothing to evaluate: name a study's folder")
    list(split_overrides(typed))  # a slip is refused before the slow imports
    from trajorg_rllib.evaluation.plan import plan_evaluation
    from trajorg_rllib.evaluation.steps import make_evaluation

    with signals_as_ctrl_c():
        return StudyResult(*make_evaluation(plan_evaluation(folders, typed), Path(out).resolve()))
