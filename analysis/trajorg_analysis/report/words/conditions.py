"""What goes with each condition, and how strongly."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.data.columns import is_kept
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.indices.catalogue import INDICES
from trajorg_analysis.inference.conditions import OTHERS, levels_of
from trajorg_analysis.report.blocks import Claim
from trajorg_analysis.report.words.numbers import (
    UNDEFINED,
    agreeing,
    amount,
    capital,
    digits,
    level_text,
    p_text,
    spoken,
)
from trajorg_analysis.wording import listed, some_of

OF_ORDER_ONE = [name for name, index in INDICES.items() if index.is_of_order_one]
TOO_FEW = "too few samples to tell"  # the note that `compare` gives


def ranked_conditions(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Each one's comparisons, the strongest first. Conditions that were asked for lead."""
    rows = analysis.comparisons
    ranked = rows.assign(
        found=rows["differs"].astype("boolean").fillna(False).astype(bool),
        strength=rows["effect"].astype(float).abs().round(6),
        # Where levels do not overlap at all, the larger difference decides.
        distance=rows["difference"].astype(float).abs().where(rows["index"].isin(OF_ORDER_ONE), 0),
    ).sort_values(["asked", "found", "strength", "distance"], ascending=False)
    return {str(name): own for name, own in ranked.groupby("condition", sort=False)}


def is_trend(row: Any) -> bool:
    return "rank correlation" in row["effect_size"]


def condition_claim(analysis: Analysis, condition: str, rows: pd.DataFrame) -> Claim:
    """`rows` are from `ranked_conditions`."""
    found, best = rows[rows["found"]], rows.iloc[0]
    sentences = [_difference(analysis, best)] if len(found) else [_nothing(analysis, rows)]
    if others := [name for name in found["index"].unique() if name != best["index"]]:
        verb = agreeing(len(others), "varies", "vary")
        sentences.append(f"{capital(listed(map(spoken, others)))} also {verb} with it.")

    confounded = rows[(rows["confounded_by"] != "") & ~rows["index"].isin(found["index"])]
    if len(confounded):
        names = confounded["index"].unique()
        causes = sorted(
            {cause for text in confounded["confounded_by"] for cause in text.split(", ")}
        )
        verb = agreeing(len(names), "seems", "seem")
        sentences.append(
            f"As recorded, {listed(map(spoken, names))} {verb} to vary with {condition}, but "
            f"the recordings' {listed(causes)} may have made that."
        )
    return Claim(" ".join(sentences), _support(analysis, best), "conditions")


def _difference(analysis: Analysis, row: Any) -> str:
    measure, condition = row["index"], row["condition"]
    subject = capital(spoken(measure))
    if measure == "targets":
        subject = "The number of targets captured"
    if is_trend(row):
        return f"{subject} tends to {'rise' if row['effect'] > 0 else 'fall'} as {condition} rises."
    first, second = (amount(measure, row[f"median_{end}"]) for end in ("first", "second"))
    if own := in_own_unit(analysis, row):
        first += f" ({digits(own['median_first'], 3)} {own['unit']})"
        second += f" ({digits(own['median_second'], 3)} {own['unit']})"
    return (
        f"{subject} differs with {condition}: its median is {first} for "
        f"{level_text(row['first'])}, and {second} for {level_text(row['second'])}."
    )


def _nothing(analysis: Analysis, rows: pd.DataFrame) -> str:
    condition, undecided = rows["condition"].iloc[0], rows[rows["differs"].isna()]
    undecided = undecided[undecided["confounded_by"] == ""]
    notes = undecided["note"].unique().tolist()
    if len(undecided) == len(rows) and notes == [TOO_FEW]:
        return f"There are too few {analysis.noun}s to tell whether {condition} matters."
    if len(undecided) == len(rows):
        return f"The data cannot tell whether {condition} matters: {'; '.join(notes)}."
    if len(undecided):
        return (
            f"No difference with {condition} was shown, but {len(undecided)} of its {len(rows)} "
            f"comparisons could not be decided: {'; '.join(notes)}."
        )
    return f"No difference with {condition} was shown, which is no proof that there is none."


def _support(analysis: Analysis, row: Any) -> str:
    if pd.isna(row["effect"]):
        return ""
    parts = [f"{row['effect_size']} {row['effect']:+z.2f}"]
    if not is_trend(row):
        parts.append(f"difference of the medians {difference_text(row)}")
        sizes = f"{row['n_first']:,.0f} against {row['n_second']:,.0f}"
        is_paired = "within runs" in row["effect_size"]
        parts.append(f"{sizes} {'tests of the same runs' if is_paired else 'independent samples'}")
    if pd.notna(row["p_value"]):
        parts.append(f"{p_text(row['p_value'])} after Holm's correction")
    levels = "" if is_trend(row) else f", {contrast_text(row)}"
    footing = " Measured on a common footing." if analysis.footings else ""
    return f"The largest effect is in {spoken(row['index'])}{levels}: {'; '.join(parts)}.{footing}"


def contrast_text(row: Any) -> str:
    return f"from {level_text(row['first'])} to {level_text(row['second'])}"


def difference_text(values: Any, name: str = "95% interval ") -> str:
    if pd.isna(values["difference"]):
        return UNDEFINED
    difference, low, high = (digits(values[key], 2) for key in ("difference", "low", "high"))
    # A bootstrap of so few samples would make a difference look certain.
    has_interval = pd.notna(values["low"]) and values.get("note") != TOO_FEW
    return difference if not has_interval else f"{difference} ({name}{low} to {high})"


def in_own_unit(analysis: Analysis, row: Any) -> dict[str, Any] | None:
    """A length's or a speed's medians and difference in the recordings' unit, if they have one."""
    index = INDICES.get(row["index"])
    if is_trend(row) or not index or index.unit not in ("L", "L per unit of time"):
        return None
    table = analysis.equalised[is_kept(analysis.equalised)]
    levels = levels_of(table[row["condition"]])
    is_second = levels == row["second"]
    is_first = ~is_second if row["first"] == OTHERS else levels == row["first"]
    table = table.loc[levels.index[is_first | is_second]]
    units = table.reindex(columns=["length_unit", "time_unit"]).drop_duplicates()
    if len(units) != 1 or pd.isna(unit := units["length_unit"].iloc[0]):
        return None
    if index.unit != "L":
        clock = units["time_unit"].iloc[0]
        unit += f" per {'unit of time' if pd.isna(clock) else clock.replace('frames', 'frame')}"

    keys = ["median_first", "median_second", "difference", "low", "high"]
    lengths = table["L"].astype(float)
    if np.isclose(lengths.min(), lengths.max(), rtol=1e-6):
        return {key: row[key] * lengths.iloc[0] for key in keys} | {
            "unit": unit,
            "note": row["note"],
        }
    # Where the regions differ in size, the test's interval has no one value in that unit.
    values = table[index.name] * lengths
    first, second = values[is_first].median(), values[is_second].median()
    return dict(zip(keys, [first, second, second - first, np.nan, np.nan], strict=True)) | {
        "unit": unit
    }


def leading_claims(analysis: Analysis, asked: bool) -> list[Claim]:
    """Each condition that was asked for or, of the others, the strongest and a word on the rest."""
    ranked = ranked_conditions(analysis).items()
    own = {name: rows for name, rows in ranked if rows["asked"].iloc[0] == asked}
    if asked or len(own) < 2:
        claims = [condition_claim(analysis, name, rows) for name, rows in own.items()]
        # Whoever asks for a comparison wants its effect size in the terminal too.
        return [replace(c, items=(c.support,)) if asked and c.support else c for c in claims]
    found = [name for name, rows in own.items() if rows["found"].any()]
    if not found:
        if all(rows["differs"].isna().all() for rows in own.values()):
            sentence = f"The data cannot tell whether {some_of(list(own))} matter."
        elif any(rows["differs"].isna().any() for rows in own.values()):
            sentence = f"No difference was shown with {some_of(list(own))}; some are undecided."
        else:
            sentence = f"No difference was shown with {some_of(list(own))}."
        return [Claim(sentence, section="conditions")]
    claim = condition_claim(analysis, found[0], own[found[0]])
    more = f" There are also differences with {some_of(found[1:])}." if found[1:] else ""
    return [Claim(claim.sentence + more, claim.support, claim.section)]


def comparison_table(analysis: Analysis, rows: pd.DataFrame) -> pd.DataFrame:
    """One condition's comparisons, as a reader wants them."""
    readable = []
    for row in rows.to_dict("records"):
        index = INDICES.get(row["index"])
        cells = {"measure": index.label if index else spoken(row["index"])}
        cells["verdict"] = row["note"] or ("differs" if row["found"] else "no difference shown")
        if row["confounded_by"]:
            cells["verdict"] = f"may come from {row['confounded_by']}"
        if not is_trend(row):
            cells["levels"] = contrast_text(row)
            cells["medians"] = _medians(row)
            cells["difference (95% interval)"] = difference_text(row, "")
            if own := in_own_unit(analysis, row):
                cells["in your unit"] = (
                    f"{_medians(own)} {own['unit']}; difference {difference_text(own, '')}"
                )
        cells[row["effect_size"]] = (
            UNDEFINED if pd.isna(row["effect"]) else f"{row['effect']:+z.2f}"
        )
        cells["corrected p"] = digits(row["p_value"], 2)
        readable.append(cells)
    widest = max(readable, key=len)
    return pd.DataFrame(readable, columns=list(widest))


def _medians(values: Any) -> str:
    return f"{digits(values['median_first'], 3)} and {digits(values['median_second'], 3)}"
