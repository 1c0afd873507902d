"""The test of dependence, for each analysis and for each level that the user asked for."""

import pandas as pd

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.inference.dependence import Dependence
from trajorg_analysis.report.blocks import Block, Heading, Table, Text
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.words.dependence import VERDICT_WORDS, dependence_claim

METHOD = (
    "Each sample is compared with rearrangements of itself, in which a member meets its partner's "
    "track from another episode or, in one long episode, from another time."
)


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    found: list[Block] = []
    for finding in analysis.findings:
        found += [Heading(finding.name)] if len(analysis.findings) > 1 else []
        found.append(dependence_claim(finding))
        for condition, tests in finding.dependence_by_level.items():
            if tests:
                text = f"For each level of {condition}, with Holm's correction:"
                found += [Text(text), Table(_by_level(tests))]
    return [*found, Text(METHOD, "aside")] if found else []


def _by_level(tests: dict[str, Dependence]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "level": level,
            "samples": test.samples,
            "distance (L)": test.real.get("spreading"),
            "rearranged": test.rearranged.get("spreading"),
            "cosine of steps": test.real.get("alignment"),
            "rearranged ": test.rearranged.get("alignment"),
            "corrected p": test.p_value,
            "verdict": VERDICT_WORDS[test.dependent],
        }
        for level, test in tests.items()
    )
