"""Whether the members depend on each other."""

from trajorg_analysis.findings.results import Finding
from trajorg_analysis.inference.dependence import Dependence
from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.report.words.numbers import amount, p_text
from trajorg_analysis.wording import counted, listed

VERDICT_WORDS = {True: "dependent", False: "no dependence shown", None: "too little to tell"}


def dependence_claim(finding: Finding) -> Claim:
    test = finding.dependence
    if test.dependent is None:
        sentence = "There is too little data to tell whether the members depend on each other."
    elif test.dependent:
        sentence = (
            "The members' tracks depend on each other. That is no proof that one responds to the "
            "other: shared starts, targets or surroundings can do the same."
        )
    else:
        sentence = "No dependence between the members was shown."
    levels = [
        f"{condition} = {level}"
        for condition, tests in finding.dependence_by_level.items()
        for level, own in tests.items()
        if own.dependent
    ]
    if levels and not test.dependent:
        sentence = (
            f"Dependence between the members was shown for {listed(levels)}, but not over all "
            f"{finding.noun}s. It is no proof that one responds to the other."
        )
    return Claim(sentence, _support(test, finding.noun), "dependence")


def _support(test: Dependence, noun: str) -> str:
    if test.p_value is None:
        return ""
    distance, shuffled = (
        amount("spreading", own["spreading"]) for own in (test.real, test.rearranged)
    )
    return (
        f"In {counted(test.samples, noun)}, members are {distance} apart on average, against "
        f"{shuffled} when rearranged. The mean cosine between their steps is "
        f"{test.real['alignment']:z.2f}, against {test.rearranged['alignment']:z.2f}; "
        f"{p_text(test.p_value)}."
    )
