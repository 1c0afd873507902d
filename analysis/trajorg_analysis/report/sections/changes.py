"""An evaluation: each measure under each change, beside its value as trained."""

from functools import partial

import pandas as pd

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.plots.changes import plot_change
from trajorg_analysis.report.blocks import Block, Picture, Pictures, Table, Text, folded_if_long
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.links import CHANGES_FILE
from trajorg_analysis.report.words.conditions import TOO_FEW, difference_text
from trajorg_analysis.report.words.numbers import capital, spoken

IN_ANSWER = 3  # plots; the section has the rest


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    if analysis.changes is None:
        return []
    text = (
        "Each trained run is compared with itself as it was trained, by a paired t-test with "
        "Holm's correction."
    )
    table = Table(_readable(analysis.changes.table), CHANGES_FILE)
    return [
        Text(text),
        Pictures(change_pictures(analysis, gallery, slice(IN_ANSWER, None))),
        folded_if_long(f"All {len(table.frame):,} comparisons", table),
    ]


def change_pictures(analysis: Analysis, gallery: Gallery, part: slice) -> list[Picture]:
    """A part of the measures, ordered by how surely they change."""
    changes = analysis.changes
    assert changes is not None
    least_p = changes.table.groupby("measure", sort=False)["p_raw"].min()
    measures = least_p.sort_values(kind="stable").index
    pictures = []
    for number, measure in list(enumerate(measures, 1))[part]:
        caption = f"{capital(spoken(measure))}: each run, and the mean with its 95% interval."
        plot = partial(plot_change, changes, measure)
        pictures.append(gallery.draw(f"change-{number}", caption, plot, CHANGES_FILE))
    return pictures


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    verdicts = table["differs"].map({True: "differs", False: "no difference shown"})
    readable = pd.DataFrame(
        {
            "change": table["change"],
            "trained with": table["trained_with"],
            "measure": table["measure"].map(spoken),
            "verdict": verdicts.fillna(TOO_FEW),
            "runs": table["runs"],
            "as trained": table["trained"],
            "changed": table["tested"],
            "difference (95% interval)": [
                difference_text(row, "") for row in table.to_dict("records")
            ],
            "corrected p": table["p_value"],
        }
    )
    return (
        readable if (table["trained_with"] != "").any() else readable.drop(columns="trained with")
    )
