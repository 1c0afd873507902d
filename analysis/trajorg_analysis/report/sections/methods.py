"""The end of the page: a paragraph for a paper, its sources, and every setting."""

import pandas as pd

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.blocks import Block, Folded, Table, Text
from trajorg_analysis.report.gallery import Gallery
from trajorg_analysis.report.words.methods import methods_paragraph, references
from trajorg_analysis.settings.analysis import AnalysisSettings


def blocks(analysis: Analysis, gallery: Gallery) -> list[Block]:
    if analysis.table.empty:
        return []
    settings = Table(_settings_table(analysis.sources.settings))
    return [
        Folded("Every setting of the analysis, and whose value it is", [settings]),
        Text("This paragraph has the values of this analysis. You may paste it into a paper."),
        Text(methods_paragraph(analysis), "methods"),
        *(Text(reference, "aside") for reference in references(analysis)),
    ]


def _settings_table(settings: AnalysisSettings) -> pd.DataFrame:
    rows = []
    for name, value in settings.model_dump(mode="json").items():
        field = AnalysisSettings.model_fields[name]
        assert isinstance(field.json_schema_extra, dict)
        origin = "the paper" if field.json_schema_extra["source"] == "paper" else "trajorg"
        text = ", ".join(value) if isinstance(value, list) else str(value)
        is_unset = value in (None, {}, [])
        source = origin if value == field.default else "you"
        rows.append((name, None if is_unset else text, source, field.description))
    return pd.DataFrame(rows, columns=["setting", "value", "from", "meaning"])
