"""Numbers and names as they stand in a sentence or a table."""

import math
from numbers import Integral, Real
from typing import Any

import pandas as pd

from trajorg_analysis.indices.catalogue import INDICES

UNDEFINED = "–"
SHARES = {"exit_rate", "capture_asymmetry", "order", "touching"}  # results from 0 to 1
SPOKEN = {"targets": "targets captured"}


def shown(value: Any) -> str:
    """A table's cell: three significant digits, and a dash for what is undefined."""
    if value is None or value is pd.NA:
        return UNDEFINED
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    return digits(float(value), 3)


def digits(number: float, significant: int) -> str:
    """A large number keeps all its whole digits."""
    if not math.isfinite(number):
        return UNDEFINED
    if abs(number) >= 10 ** (significant - 1):
        return f"{number:.0f}"
    return f"{number:z.{significant}g}"


def amount(measure: str, value: float) -> str:
    """With its unit if that is L."""
    index = INDICES.get(measure)
    is_small = 0 < abs(value) < 0.01
    if index and index.is_of_order_one and not is_small:
        return f"{value:z.2f} {index.unit}".strip()
    if measure in SHARES:
        return f"{value:z.2f}"
    unit = (index.unit or "") if index else ""
    return f"{digits(value, 2 if abs(value) < 1 else 3)} {unit}".strip()


def spoken(measure: str) -> str:
    return SPOKEN.get(measure, measure.replace("_", " "))


def level_text(level: Any) -> str:
    return f"{level:.6g}" if isinstance(level, float) else str(level)


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def percent(share: float) -> str:
    """What is neither none nor all does not round to them."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def agreeing(count: int, one: str, many: str) -> str:
    """The form of a verb or a noun for that many."""
    return one if count == 1 else many
