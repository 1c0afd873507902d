"""Fill a template that extends `base.html`. Every value is escaped."""

import math
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trajorg_analysis.summary import REPORT_FILE

TEMPLATES = Path(__file__).parent / "templates"


def write_page(template: Path, out: Path, **context: Any) -> Path:
    """Write `out`/report.html. `context` needs a `title`."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = shown
    report = out / REPORT_FILE
    report.write_text(environment.get_template(template.name).render(context), encoding="utf-8")
    return report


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


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """ "1 run", "2 runs"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A config by dotted key, for the `facts` macro."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, dict) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
