"""The top of the page: the answer, a picture of it, and the cautions."""

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.inference.conditions import MAX_PAIRED_LEVELS, levels_of
from trajorg_analysis.report.blocks import (
    Answer,
    Block,
    Card,
    Cards,
    Cautions,
    Heading,
    Pictures,
    Text,
)
from trajorg_analysis.report.gallery import Gallery, card_size
from trajorg_analysis.report.sections.cards import cluster_cards, level_cards
from trajorg_analysis.report.sections.changes import IN_ANSWER, change_pictures
from trajorg_analysis.report.sections.conditions import measure_picture
from trajorg_analysis.report.sections.cross_play import matrix_picture
from trajorg_analysis.report.sections.tracks import flock_picture, tracks_key
from trajorg_analysis.report.words.answer import answer_claims, is_all_flock
from trajorg_analysis.report.words.cautions import cautions
from trajorg_analysis.report.words.conditions import ranked_conditions
from trajorg_analysis.report.words.cross_play import MAX_TOLD, by_interest
from trajorg_analysis.report.words.flock import MAX_VARIANTS, final_states, formed_text
from trajorg_analysis.report.words.groups import is_cut
from trajorg_analysis.report.words.subject import has_repeated_runs


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    found: list[Block] = [Answer(answer_claims(analysis))]
    if analysis.changes:
        found.append(Pictures(change_pictures(analysis, gallery, slice(IN_ANSWER))))
    cards = _asked_cards(analysis, gallery)
    if is_all_flock(analysis) and analysis.variants:
        cards += _flock_cards(analysis, gallery)
    matrices = [
        Card("Cross-play", "", "", [matrix_picture(gallery, number, point)])
        for number, point in enumerate(by_interest(analysis)[:MAX_TOLD], 1)
    ]
    # Samples that form no groups need no cards if others show them already.
    findings = {n: each for n, each in gallery.findings.items() if is_cut(each) or not cards}
    if has_repeated_runs(analysis):
        findings = {}
    found += [Cards(cards)] if cards else []
    for number, finding in findings.items():
        beside = []
        if len(analysis.findings) > 1:
            found.append(Heading(finding.name))
        else:
            beside, matrices = matrices, []
        found.append(Cards(cluster_cards(analysis, gallery, number, finding, len(beside)) + beside))
    found += [Cards(matrices)] if matrices else []

    if analysis.findings and (cards or findings) and not is_all_flock(analysis):
        found.append(Text(tracks_key(analysis), "aside"))
    if len(gallery.findings) < len(analysis.findings):
        text = f"The first {len(gallery.findings)} of {len(analysis.findings)} sets have figures."
        found.append(Text(text, "aside"))
    if warnings := cautions(analysis):
        found.append(Cautions(warnings))
    return found


def _asked_cards(analysis: Analysis, gallery: Gallery) -> list[Card]:
    """The strongest comparison, if it was asked for or there are no tracks to show instead."""
    condition, rows = next(iter(ranked_conditions(analysis).items()), ("", None))
    if rows is None or has_repeated_runs(analysis):
        return []
    if analysis.findings and not rows["asked"].iloc[0]:
        return []
    measure = rows["index"].iloc[0]
    pictures = measure_picture(analysis, gallery, "comparison", condition, measure)
    cards = [Card("", "", "", pictures)] if pictures else []
    if levels_of(analysis.table[condition]).nunique() <= MAX_PAIRED_LEVELS:
        cards += level_cards(analysis, gallery, condition, measure)
    return cards


def _flock_cards(analysis: Analysis, gallery: Gallery) -> list[Card]:
    states = final_states(analysis.variants)
    cards: list[Card] = []
    size = card_size(sum(not variant.baseline for variant in analysis.variants))
    for place, variant in enumerate(analysis.variants):
        if not variant.baseline and len(cards) < MAX_VARIANTS:
            picture = flock_picture(gallery, f"flock-{place + 1}", variant.runs[0], size=size)
            text = f"A flock in {formed_text(states[states['place'] == place])}."
            cards.append(Card(variant.name, text, "", [picture]))
    return cards
