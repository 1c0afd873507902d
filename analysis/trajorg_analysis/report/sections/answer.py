"""The top of the page: the answer, a picture of it, and the cautions."""

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.inference.conditions import MAX_PAIRED_LEVELS, levels_of
from trajorg_analysis.report.blocks import Answer, Block, Card, Cards, Cautions, Heading, Text
from trajorg_analysis.report.gallery import Gallery, card_size
from trajorg_analysis.report.sections.cards import cluster_cards, level_cards
from trajorg_analysis.report.sections.conditions import measure_picture
from trajorg_analysis.report.sections.tracks import flock_picture, tracks_key
from trajorg_analysis.report.words.answer import answer_claims, is_all_flock
from trajorg_analysis.report.words.cautions import cautions
from trajorg_analysis.report.words.conditions import ranked_conditions
from trajorg_analysis.report.words.flock import MAX_VARIANTS, final_states, formed_text
from trajorg_analysis.report.words.groups import is_cut


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    found: list[Block] = [Answer(answer_claims(analysis))]
    if asked := _asked_cards(analysis, gallery):
        found.append(Cards(asked))
    if is_all_flock(analysis) and analysis.variants:
        found.append(Cards(_flock_cards(analysis, gallery)))
    for number, finding in gallery.findings.items():
        if is_cut(finding) or not (asked or is_all_flock(analysis)):
            found += [Heading(finding.name)] if len(analysis.findings) > 1 else []
            found.append(cluster_cards(analysis, gallery, number, finding))
    if analysis.findings and not is_all_flock(analysis):
        found.append(Text(tracks_key(analysis), "aside"))
    if len(gallery.findings) < len(analysis.findings):
        text = (
            f"Of the {len(analysis.findings)} sets, the first {len(gallery.findings)} have figures."
        )
        found.append(Text(text, "aside"))
    if warnings := cautions(analysis):
        found.append(Cautions(warnings))
    return found


def _asked_cards(analysis: Analysis, gallery: Gallery) -> list[Card]:
    """The strongest comparison that was asked for, and a sample of each of its levels."""
    condition, rows = next(iter(ranked_conditions(analysis).items()), ("", None))
    if rows is None or not rows["asked"].iloc[0]:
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
