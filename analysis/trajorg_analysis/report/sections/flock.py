"""A flock's variants: how each test ended, the measures over time, and the learning curves."""

from functools import partial

import pandas as pd

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.plots import courses
from trajorg_analysis.plots.conditions import plot_comparison
from trajorg_analysis.plots.flock import plot_view
from trajorg_analysis.report.blocks import Block, Heading, Picture, Pictures, Table, Text
from trajorg_analysis.report.gallery import SMALL, Gallery
from trajorg_analysis.report.links import VARIANTS_FILE
from trajorg_analysis.report.sections.conditions import rows_size
from trajorg_analysis.report.words.flock import final_states, formed_text
from trajorg_analysis.report.words.numbers import UNDEFINED, capital, spoken
from trajorg_analysis.systems.flock import MEASURES, VIEW
from trajorg_analysis.systems.flock_variants import Variant, variants_table

MAX_ARENAS = 6  # that get figures
MAX_VIEWS = 8  # in each
TABLE_KEY = (
    "Means ± the half-width of a 95% interval. The reward is always the opacity reward, whatever "
    "the policy was trained on, averaged over all steps. The others are taken at the last step."
)


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    arenas: dict[str, list[Variant]] = {}
    for variant in analysis.variants:
        arenas.setdefault(variant.arena, []).append(variant)
    found: list[Block] = []
    for number, (arena, variants) in enumerate(arenas.items(), 1):
        states = final_states(variants)
        found += [Heading(f"Test arena {number}")] if len(arenas) > 1 else []
        found += [Text(f"{arena}."), Table(_readable(variants, states), VARIANTS_FILE)]
        found.append(Text(TABLE_KEY, "aside"))
        if number <= MAX_ARENAS:
            found += _figures(gallery, f"arena{number}", variants, states)
    if len(arenas) > MAX_ARENAS:
        found.append(Text(f"Only the first {MAX_ARENAS} test arenas have figures.", "aside"))
    return found


def _readable(variants: list[Variant], states: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for place, row in enumerate(variants_table(variants).to_dict("records")):
        cells = {"variant": row["variant"], "flocks": formed_text(states[states["place"] == place])}
        for measure in MEASURES:
            decimals = 1 if "cluster" in measure else 2
            values = [value for value in (row[measure], row[f"{measure}_ci95"]) if pd.notna(value)]
            cells[spoken(measure)] = " ± ".join(f"{x:.{decimals}f}" for x in values) or UNDEFINED
        rows.append(cells | {"across": row["across"]})
    return pd.DataFrame(rows)


def _figures(
    gallery: Gallery, prefix: str, variants: list[Variant], states: pd.DataFrame
) -> list[Block]:
    ends = states[["variant", "run", "simulation", "largest_cluster"]]
    caption = "How each test ended: a point for each, with the median and the quartiles."
    plot = partial(plot_comparison, ends, "variant", "largest_cluster")
    pictures = [gallery.draw(f"{prefix}-ends", caption, plot, ends, rows_size(len(variants)))]
    for measure, words in MEASURES.items():
        numbers = pd.concat(courses.course_bands(variants, measure).values())
        plot = partial(courses.plot_time_course, variants, measure)
        caption = f"{capital(words)} during the tests: the mean, and its 95% interval."
        pictures.append(gallery.draw(f"{prefix}-{measure}", caption, plot, numbers))
    for curve, words in courses.LEARNING.items():
        if bands := courses.learning_bands(variants, curve):
            plot = partial(courses.plot_learning, variants, curve)
            caption = f"{capital(words)}: each variant's own, while it explores."
            numbers = pd.concat(bands.values())
            pictures.append(gallery.draw(f"{prefix}-learning-{curve}", caption, plot, numbers))

    own = [variant for variant in variants if not variant.baseline]
    found: list[Block] = [Pictures(pictures)]
    if len(own) > courses.MAX_VARIANTS:
        found.append(Text(f"The curves are of the first {courses.MAX_VARIANTS} variants.", "aside"))
    seeing = [variant for variant in own if variant.runs[0].has(VIEW)][:MAX_VIEWS]
    if views := [_view(gallery, f"{prefix}-view{n}", each) for n, each in enumerate(seeing, 1)]:
        text = (
            "What one agent sees at the end of a test, with its heading up. Grey marks the angles "
            "that others hide, and green the sensors that are on."
        )
        found += [Text(text), Pictures(views, small=True)]
    return found


def _view(gallery: Gallery, name: str, variant: Variant) -> Picture:
    run = variant.runs[0]
    view = run.table(VIEW)
    caption = f"{variant.name}: {view['on'].sum()} of {len(view)} sensors are on."
    return gallery.draw(name, caption, partial(plot_view, run), view, SMALL)
