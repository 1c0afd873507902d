"""Fill a template that extends `base.html`. Every value is escaped."""

import math
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.report.terminal import summary_lines

REPORT_FILE = "report.html"
FIGURE_FOLDER = "figures"
TEMPLATES = Path(__file__).parent / "templates"


def write_report(analysis: Analysis, out: Path) -> None:
    """Write `out`/report.html."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = shown
    title = ", ".join(scene.name for scene in analysis.sources.scenes)
    context = {"title": title, "analysis": analysis, "lines": summary_lines(analysis)}
    report = out / REPORT_FILE
    report.write_text(environment.get_template("report.html").render(context), encoding="utf-8")


def shown(value: Any) -> str:
    """A table's cell: three significant digits or decimals, and a dash for what is undefined."""
    if value is None or value is pd.NA:
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    number = float(value)
    if not math.isfinite(number):
        return "–"
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"
