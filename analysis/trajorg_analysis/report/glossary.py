"""Each term is defined once, below the place where it first appears."""

import re
from dataclasses import replace

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report import blocks
from trajorg_analysis.report.blocks import Block, Section, Terms
from trajorg_analysis.systems.known import traits_of

GENERAL = {
    "L": "the longest side of the region, which serves as the unit of length",
    "index": "a number that sums up a sample's tracks",
    "episode": "one go in the arena, or one stretch of a recording",
    "valley": "a nearly empty gap between samples, when they are placed by their indices",
    "outlier": "a sample that lies apart from all groups, with too few others to form one",
    "paper's cut": "the clustering of Li et al. It divides any data, whether it has groups or not",
    "cross-play": "the first agent of one run plays with the second agent of another, a stranger",
    "convention": "a habit that works with one's own partner, and less well with a stranger",
    "saturated": "at its limit for nearly all samples, so that it cannot tell them apart",
    "common footing": "all recordings cut to one length and thinned to one sampling interval",
    "p": "the chance of so marked a result if there were no effect",
    "95% interval": "the range of true values that the data fit",
    "Cliff's delta": (
        "the chance that a sample of the second level has the higher value, less the chance that "
        "it has the lower: 0 is no effect, and ±1 means that the levels do not overlap"
    ),
    "rank correlation": "from −1 if one always falls as the other rises, to +1 if it always rises",
    "Holm's correction": "it raises each p, to allow for the number of tests",
    "silhouette": "how much nearer samples are to their own cluster than to the next, at most 1",
    "elbow": "the number of clusters beyond which more hardly lower the squared error",
    "Davies-Bouldin": "the clusters' widths over their distances",
    "ARI": "adjusted Rand index: 1 if two groupings are the same, and 0 if they agree by chance",
    "NMI": "normalised mutual information: another measure of agreement, from 0 to 1",
    "hull": "the smallest convex shape that holds a cluster",
    "IoU": "the volume that two hulls share, over the volume that they fill together",
    "plateau": "the reward has ceased to change, so training is taken to be complete",
    "test round": "a few episodes that are played during training, to measure the indices",
}
OF_SYSTEMS = {
    "capture": {
        "capture asymmetry": "0 if both capture alike in an episode, and 1 if one captures all",
        "total asymmetry": "the capture asymmetry of each agent's total over all test episodes",
        "exit rate": "the share of the test episodes in which the exit was reached",
        "detour": "the longer of the two agents' ways, over the straight line to the exit",
    },
    "flock": {
        "largest cluster": "the most agents that are joined by chains of near neighbours",
        "order": "how alike the headings in the largest cluster are: 1 if all are the same",
        "opacity": "the share of an agent's view that others hide",
        "touching": "the share of the agents whose centre is within two radii of another's",
        "variant": "one policy in one test arena, over all its seeds",
    },
}
RUN = "one training or simulation, from a random start of its own"
SPELLINGS = {"index": r"(?i:index|indices)\b", "p": r"p [=<≤]", "L": r"L\b", "run": r"runs?\b"}


def with_definitions(sections: list[Section], analysis: Analysis) -> list[Section]:
    """Pictures stay next to the text that leads to them, so definitions may wait for those."""
    undefined = _terms_of(analysis)
    defined = []
    for section in sections:
        own: list[Block] = []
        due: dict[str, str] = {}
        for block, following in zip(section.blocks, [*section.blocks[1:], None], strict=False):
            own.append(block)
            due |= _take_terms(_words_of(block), undefined)
            if due and not _belongs_to_last(following):
                own.append(Terms(due))
                due = {}
        defined.append(replace(section, blocks=own))
    return defined


def _terms_of(analysis: Analysis) -> dict[str, str]:
    terms = {"run": RUN} if analysis.sources.studies else {}
    for scene in analysis.sources.scenes:
        terms |= traits_of(scene.system).strategies
        terms |= OF_SYSTEMS.get(scene.system or "", {})
    for index in analysis.indices:
        unit = f", in {index.unit}" if index.unit else ""
        terms[index.name.replace("_", " ")] = index.meaning + unit
    return terms | GENERAL


def _belongs_to_last(block: Block | None) -> bool:
    is_aside = isinstance(block, blocks.Text) and block.style == "aside"
    return is_aside or isinstance(block, blocks.Pictures | blocks.Cards | blocks.Cautions)


def _take_terms(text: str, undefined: dict[str, str]) -> dict[str, str]:
    """Remove from `undefined` the terms that the text uses."""
    found = {}
    for term in list(undefined):
        if re.search(r"\b" + SPELLINGS.get(term, rf"(?i:{re.escape(term)})s?\b"), text):
            found[term] = undefined.pop(term)
    if "L" in undefined and any(", in L" in meaning for meaning in found.values()):
        found["L"] = undefined.pop("L")
    return found


def _words_of(block: Block) -> str:
    match block:
        case blocks.Claim():
            return f"{block.sentence} {block.support}"
        case blocks.Answer() | blocks.Cautions():
            return " ".join(claim.sentence for claim in block.claims)
        case blocks.Text():
            return block.text
        case blocks.Pictures() | blocks.Explorer():
            return " ".join(picture.caption for picture in block.pictures)
        case blocks.Cards():
            return " ".join(
                f"{card.text} {card.aside} {_words_of(blocks.Pictures(card.pictures))}"
                for card in block.cards
            )
        case blocks.Table():
            return " ".join(map(str, block.frame.columns))
        case blocks.Facts():
            return " ".join(block.facts)
        case blocks.Folded():
            return " ".join(map(_words_of, block.blocks))
    return ""
