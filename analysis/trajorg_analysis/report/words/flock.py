"""Whether a flock formed. Tests are counted, since a mean would hide those that broke up."""

from collections.abc import Sequence

import pandas as pd

from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.systems.flock import BASELINES, MEASURES, TESTED, TIME_COURSE
from trajorg_analysis.systems.flock_variants import Variant
from trajorg_analysis.wording import counted, listed

MAX_VARIANTS = 8  # that get a sentence of their own
FORMED = "A flock counts as formed if a test ends with more than half of the agents in one cluster."


def final_states(variants: Sequence[Variant]) -> pd.DataFrame:
    """A row per test simulation: its variant and that one's place, and how it ended."""
    policies = {name: policy for policy, name in BASELINES.items()}
    ends: dict[str, pd.DataFrame] = {}
    parts = []
    for place, variant in enumerate(variants):
        for run in variant.runs:
            if run.id not in ends:
                course = run.table(TIME_COURSE)
                ends[run.id] = course[course["t"] == course["t"].max()]
            policy = policies[variant.name] if variant.baseline else TESTED
            own = ends[run.id].loc[ends[run.id]["policy"] == policy, ["simulation", *MEASURES]]
            agents = run.settings.get("test.agents") or run.settings["arena.agents"]
            parts.append(own.assign(place=place, variant=variant.name, run=run.name, agents=agents))
    states = pd.concat(parts, ignore_index=True)
    return states.assign(formed=states["largest_cluster"] > states["agents"] / 2)


def formed_text(states: pd.DataFrame) -> str:
    return f"{states['formed'].sum():,} of {counted(len(states), 'test')}"


def describe_variant(states: pd.DataFrame) -> str:
    """`states` are one variant's."""
    formed, broken = states[states["formed"]], states[~states["formed"]]
    agents = states["agents"].iloc[0]
    sentences = [f"A flock formed in {formed_text(states)}."]
    if len(formed):
        sentences[0] = (
            f"A flock formed in {formed_text(states)}, typically with "
            f"{formed['largest_cluster'].median():.0f} of the {agents} agents and an order of "
            f"{formed['order'].median():.2f}."
        )
    if len(broken):
        fewest, most = broken["largest_cluster"].min(), broken["largest_cluster"].max()
        sizes = f"{fewest:.0f}" if fewest == most else f"{fewest:.0f} to {most:.0f}"
        subject = "In the rest, the" if len(formed) else "The"
        sentences.append(f"{subject} largest cluster held {sizes} of {agents}.")
    return " ".join(sentences)


def flock_claims(variants: Sequence[Variant]) -> list[Claim]:
    if not variants:
        return []
    states = final_states(variants)
    is_baseline = states["place"].map(lambda place: variants[place].baseline)
    tested = states[~is_baseline]
    own = list(tested.groupby("place"))
    if len(own) == 1:
        claims = [Claim(describe_variant(tested), section="flock")]
    else:
        headline = f"A flock formed in {formed_text(tested)}, over {len(own)} variants."
        claims = [Claim(headline, section="flock")]
        for _, rows in own[:MAX_VARIANTS]:
            claims.append(Claim(f"{rows['variant'].iloc[0]}: {describe_variant(rows)}"))
        if len(own) > MAX_VARIANTS:
            claims.append(Claim(f"The report's table has the other {len(own) - MAX_VARIANTS}."))
    baselines = [
        f"{name} gave one in {formed_text(rows)}"
        for name, rows in states[is_baseline].groupby("variant", sort=False)
    ]
    comparison = f" From the same starts, {listed(baselines)}." if baselines else ""
    return [*claims, Claim(FORMED + comparison)]
