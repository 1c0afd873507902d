"""The top of the report, as lines for the terminal."""

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.words.answer import answer_claims
from trajorg_analysis.report.words.cautions import cautions, reasons_table

MAX_NAMED = 5  # samples that were dropped or left out; the report names them all


def summary_lines(analysis: Analysis) -> list[str]:
    """The answer, and then the cautions."""
    lines = []
    for claim in answer_claims(analysis):
        lines += [claim.sentence, *(f"  {item}" for item in claim.items)]
    lines += [claim.sentence for claim in cautions(analysis)]
    reasons = reasons_table(analysis)
    if len(reasons):
        lines.append("These take no part:")
        lines += [f"  {row.name}: {row.reason}" for row in reasons.head(MAX_NAMED).itertuples()]
    if len(reasons) > MAX_NAMED:
        lines.append(f"  and {len(reasons) - MAX_NAMED:,} more, which the report names")
    # A name from a file must not move the cursor or change the terminal's colours.
    return ["".join(letter if letter.isprintable() else " " for letter in line) for line in lines]
