"""Each condition: its sentence, its plots and its numbers. For two settings, their maps."""

import re
from functools import partial

import pandas as pd

from trajorg_analysis.data import columns
from trajorg_analysis.data.columns import is_kept, is_number, sample_names
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.inference.conditions import levels_of
from trajorg_analysis.inference.phases import MAX_LEVELS
from trajorg_analysis.plots.conditions import MAX_ROWS, plot_comparison, plot_sweep, sweep_means
from trajorg_analysis.report.blocks import (
    Block,
    Claim,
    Heading,
    Picture,
    Pictures,
    Table,
    Text,
    folded_if_long,
)
from trajorg_analysis.report.gallery import PANEL, Gallery
from trajorg_analysis.report.links import COMPARISONS_FILE
from trajorg_analysis.report.sections.phases import cluster_blocks, map_blocks, mapped_keys
from trajorg_analysis.report.words.cautions import footing_sentences
from trajorg_analysis.report.words.conditions import (
    comparison_table,
    condition_claim,
    ranked_conditions,
)
from trajorg_analysis.report.words.groups import cluster_noun
from trajorg_analysis.report.words.numbers import capital, spoken
from trajorg_analysis.report.words.subject import has_repeated_runs
from trajorg_analysis.wording import some_of

MAX_DRAWN = 20  # conditions
MAX_MEASURES = 15  # of one condition
BOOKKEEPING = {"seed", "env_steps", "train_seconds", "missing_share", "energy_error"}
REPEATS_ANOTHER = re.compile(rf"(_\d+|{columns.RAW_SUFFIX})$")  # for one agent, or in another unit


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    kept, ranked = analysis.table[is_kept(analysis.table)], ranked_conditions(analysis)
    counts = {name: levels_of(kept[name]).nunique() for name in analysis.conditions}
    untested = [name for name, count in counts.items() if count > 1 and name not in ranked]
    # A sweep with one seed cannot be tested, and is drawn all the same.
    swept = [name for name in untested if not columns.is_recording(kept).any()]
    conditions = [*ranked, *swept]
    if not conditions and not untested:
        return []

    found: list[Block] = [Text(sentence) for sentence in footing_sentences(analysis)]
    if len(ranked) > 1:
        text = "The strongest comes first. Each is tested alone, over all values of the others."
        if any(rows["asked"].iloc[0] for rows in ranked.values()):
            text = text.replace("The strongest", "What you asked for, and then the strongest,")
        found.append(Text(text))
    # Intervals over the tests of an evaluation would take one run for several.
    most_drawn = 0 if has_repeated_runs(analysis) else MAX_DRAWN
    keys = mapped_keys(analysis, conditions) if most_drawn else []
    for number, condition in enumerate(conditions, 1):
        rows = ranked.get(condition)
        found.append(Heading(condition))
        if rows is None:
            found.append(Claim(f"There are too few runs at each value of {condition} for a test."))
        else:
            found.append(condition_claim(analysis, condition, rows))
        if number <= most_drawn:
            measures = _measures(analysis, with_metrics=is_number(levels_of(kept[condition])))
            # Only the main condition is drawn against all, unless the maps show those.
            if rows is not None and not rows["asked"].iloc[0] and (number > 1 or keys):
                measures = [rows["index"].iloc[0]]
            found += _drawn(analysis, gallery, f"condition-{number}", condition, measures)
        if rows is not None:
            table = Table(comparison_table(analysis, rows), COMPARISONS_FILE)
            found.append(folded_if_long(f"All {len(rows):,} comparisons", table))
    if len(conditions) > most_drawn > 0:
        text = f"The first {MAX_DRAWN} conditions have plots. Name another in --compare to see its."
        found.append(Text(text, "aside"))
    if keys:
        found += map_blocks(analysis, gallery, keys, _measures(analysis))
    if names := [name for name in untested if name not in swept]:
        found.append(
            Text(f"Not compared, since few {analysis.noun}s share a value: {some_of(names, 30)}.")
        )
    return found


def _measures(analysis: Analysis, with_metrics: bool = False) -> list[str]:
    """The indices and the results that were compared, and perhaps the runs' other metrics."""
    table = analysis.table[is_kept(analysis.table)]
    names = [*analysis.sources.settings.index_names, *analysis.comparisons["index"]]
    if with_metrics and analysis.sources.studies:
        others = {*columns.COUNTS, *columns.CONTEXT, *columns.VERDICTS, *analysis.conditions}
        metrics = [name for name in table if name not in others | BOOKKEEPING]
        names += [name for name in metrics if not REPEATS_ANOTHER.search(name)]
    names = [name for name in dict.fromkeys(names) if is_number(table[name])]
    return [name for name in names if table[name].nunique() > 1][:MAX_MEASURES]


def _drawn(
    analysis: Analysis, gallery: Gallery, prefix: str, condition: str, measures: list[str]
) -> list[Block]:
    pictures = []
    for number, measure in enumerate(measures, 1):
        pictures += measure_picture(analysis, gallery, f"{prefix}-{number}", condition, measure)
    shares, counts = cluster_blocks(analysis, gallery, prefix, condition)
    return [Pictures(pictures + shares), *counts]


def rows_size(rows: int) -> tuple[float, float]:
    """Of a figure with a row of points for each level."""
    return 0.8 * PANEL[0], max(1.2, 0.22 * min(rows, MAX_ROWS))


def measure_picture(
    analysis: Analysis, gallery: Gallery, name: str, condition: str, measure: str
) -> list[Picture]:
    """As it was compared, and so on the common footing. None if no sample has both values."""
    table = analysis.equalised[is_kept(analysis.equalised)]
    if measure not in table or measure == condition:
        return []
    table = table.loc[levels_of(table[condition]).index]
    table = table.loc[levels_of(table[measure].astype(float)).index]
    if table.empty:
        return []
    noun = "cluster"
    if len(analysis.findings) == 1:  # the clusters of several analyses are not the same ones
        (finding,) = analysis.findings
        noun = cluster_noun(finding)
        table = table.assign(**finding.table[["cluster", "outlier"]])
    levels = levels_of(table[condition])
    subject = f"{capital(spoken(measure))} against {condition}"
    footing = ", on the common footing" if analysis.footings else ""
    if is_number(levels) and (levels.nunique() > 2 or analysis.sources.studies):
        bins = " in bins of equal count" if levels.nunique() > MAX_LEVELS else ""
        caption = f"{subject}{footing}. The line joins the means{bins}, with their 95% intervals."
        plot = partial(plot_sweep, table, condition, measure, noun=noun)
        return [
            gallery.draw(name, caption, plot, sweep_means(levels, table[measure].astype(float)))
        ]

    caption = f"{subject}{footing}, with the median and the quartiles."
    if levels.nunique() > MAX_ROWS:
        caption += f" These are the {MAX_ROWS} commonest of its {levels.nunique():,} values."
    plot = partial(plot_comparison, table, condition, measure, noun=noun)
    numbers = pd.concat([sample_names(table).rename("name"), levels, table[measure]], axis=1)
    return [gallery.draw(name, caption, plot, numbers, rows_size(levels.nunique()))]
