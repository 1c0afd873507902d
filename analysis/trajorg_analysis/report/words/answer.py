"""The answer at the top of the report and of the terminal's summary."""

from trajorg_analysis.data.columns import is_kept
from trajorg_analysis.findings.results import Analysis, Finding
from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.report.words.conditions import leading_claims
from trajorg_analysis.report.words.dependence import dependence_claim
from trajorg_analysis.report.words.flock import flock_claims
from trajorg_analysis.report.words.groups import group_claims, is_cut, names_claim
from trajorg_analysis.report.words.numbers import agreeing, digits
from trajorg_analysis.wording import counted

MAX_TOLD = 3  # findings; of more, each gets one line


def is_all_flock(analysis: Analysis) -> bool:
    return {scene.system for scene in analysis.sources.scenes} == {"flock"}


def answer_claims(analysis: Analysis) -> list[Claim]:
    """What the user asked comes first, and then what such a study is most often made for."""
    claims = leading_claims(analysis, asked=True)
    flock = flock_claims(analysis.variants)
    if is_all_flock(analysis):
        claims += flock
    for finding in analysis.findings:
        # A few flocks are compared by their variants, and groups of runs would be beside the point.
        if is_cut(finding) or not is_all_flock(analysis):
            claims += _about_groups(analysis, finding)
    if not analysis.findings and not flock:
        claims.append(_nothing_to_sort(analysis))
    if not is_all_flock(analysis):
        claims += flock
    claims += leading_claims(analysis, asked=False)
    if len(analysis.findings) == 1 and not is_all_flock(analysis):
        claims.append(dependence_claim(analysis.findings[0]))
    return claims


def _about_groups(analysis: Analysis, finding: Finding) -> list[Claim]:
    (headline, *others), names = group_claims(analysis, finding), names_claim(analysis, finding)
    if len(analysis.findings) > MAX_TOLD:
        sentences = [claim.sentence for claim in (headline, *names)]
        return [Claim(" ".join(sentences), section=headline.section)]
    if len(analysis.table) == 1:
        return [*names, headline]
    return [headline, *others, *names]


def _nothing_to_sort(analysis: Analysis) -> Claim:
    table, noun = analysis.table, analysis.noun
    kept = table[is_kept(table)]
    if table.empty:
        return Claim(f"No {noun} has results, so there is nothing to analyse.", section="data")
    if kept.empty:
        return Claim(f"No {noun} is left to analyse: all were dropped.", section="data")
    lacking = "defined index" if "points" in kept else "tracks"
    sentence = (
        f"The {counted(len(kept), noun)} {agreeing(len(kept), 'has', 'have')} no {lacking}, so "
        "there are no strategies to look for."
    )
    if "reward" in kept and kept["reward"].notna().any():
        sentence += f" The mean reward in the tests is {digits(kept['reward'].mean(), 3)}."
    return Claim(sentence)
