"""The answer at the top of the report and of the terminal's summary."""

from trajorg_analysis.data.columns import CHANGE, is_kept
from trajorg_analysis.findings.changes import Changes
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.report.words.conditions import leading_claims
from trajorg_analysis.report.words.cross_play import cross_play_claims
from trajorg_analysis.report.words.dependence import dependence_claim
from trajorg_analysis.report.words.flock import flock_claims
from trajorg_analysis.report.words.groups import group_claims, is_cut, names_claim
from trajorg_analysis.report.words.numbers import agreeing, digits
from trajorg_analysis.report.words.subject import has_repeated_runs
from trajorg_analysis.wording import counted

MAX_TOLD = 3  # findings; of more, each gets one line
MAX_LISTED = 8


def is_all_flock(analysis: Analysis) -> bool:
    return {scene.system for scene in analysis.sources.scenes} == {"flock"}


def answer_claims(analysis: Analysis) -> list[Claim]:
    """What the user asked comes first, and then what such a study is most often made for."""
    claims = leading_claims(analysis, asked=True)
    if analysis.changes:
        claims += _about_changes(analysis.changes)
    flock, groups = flock_claims(analysis.variants), _about_groups(analysis)
    claims += flock + groups if is_all_flock(analysis) else groups + flock
    claims += cross_play_claims(analysis)
    if not analysis.changes:
        claims += leading_claims(analysis, asked=False)
    if len(analysis.findings) == 1 and not is_all_flock(analysis):
        claims.append(dependence_claim(analysis.findings[0]))
    return claims


def _about_changes(changes: Changes) -> list[Claim]:
    verdicts = changes.table.groupby(CHANGE)["differs"]
    count, lines = verdicts.ngroups, changes.lines
    if count > 1 and changes.table["differs"].notna().any():
        shown = f"{verdicts.any().sum() or 'none'} of the {count} changes"
        lines = [f"The behaviour was shown to differ from the trained one under {shown}.", *lines]
    return [Claim(line, section="changes" if line == lines[0] else "") for line in lines]


def _about_groups(analysis: Analysis) -> list[Claim]:
    findings = analysis.findings
    if not findings:
        return [] if analysis.variants else [_nothing_to_sort(analysis)]
    if is_all_flock(analysis):  # flocks are compared by their variants, unless their runs part
        findings = list(filter(is_cut, findings))
    is_brief = len(findings) > MAX_TOLD or has_repeated_runs(analysis)
    claims = []
    for finding in findings[:MAX_LISTED]:
        (headline, *others), names = group_claims(analysis, finding), names_claim(analysis, finding)
        if is_brief:
            sentences = [claim.sentence for claim in (headline, *names)]
            claims.append(Claim(" ".join(sentences), section=headline.section))
        elif len(analysis.table) == 1:
            claims += [*names, headline]
        else:
            claims += [headline, *others[:1], *names, *others[1:]]
    if len(findings) > MAX_LISTED:
        claims.append(Claim(f"The report has {len(findings) - MAX_LISTED} more.", section="groups"))
    return claims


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
