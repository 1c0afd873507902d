"""What strangers do together."""

from trajorg_analysis.findings.cross_play import CrossPlay
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.wording import listed

MAX_TOLD = 2  # points of the sweep, in the answer


def by_interest(analysis: Analysis) -> list[CrossPlay]:
    """First those with conventions, and then those in which strangers fail to exit."""
    return sorted(
        analysis.cross_play, key=lambda each: (not each.conventions, each.shown != "exit_rate")
    )


def cross_play_claims(analysis: Analysis) -> list[Claim]:
    points = by_interest(analysis)
    claims = [Claim(each.sentence, section="cross-play") for each in points[:MAX_TOLD]]
    if others := points[MAX_TOLD:]:
        verdicts = [each.conventions for each in others]
        counts = {
            "shown": verdicts.count(True),
            "not shown": verdicts.count(False),
            "untested, for want of runs,": verdicts.count(None),
        }
        parts = listed(f"{what} at {count}" for what, count in counts.items() if count)
        claims.append(Claim(f"Of the sweep's other points, conventions were {parts}."))
    return claims
