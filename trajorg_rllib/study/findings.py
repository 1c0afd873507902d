"""Analyse a study that has been run."""

import trajorg_analysis
from trajorg_analysis.studies.stored import Study
from trajorg_rllib.study.record import Record


def analyse_and_record(study: Study, record: Record) -> list[str]:
    """Gives the findings in plain words."""
    return list(trajorg_analysis.analyse(study, record.folder.path).lines)
