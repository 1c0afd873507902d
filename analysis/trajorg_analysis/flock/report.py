"""The report of a flock study: its variants in one table, and their measures over time."""

import math
from pathlib import Path

import pandas as pd

from trajorg_analysis.figures.gallery import Gallery
from trajorg_analysis.files import write_csv
from trajorg_analysis.flock.figures import draw_courses, draw_learning, draw_view
from trajorg_analysis.flock.variants import Variant, gather_variants
from trajorg_analysis.intervals import mean_interval
from trajorg_analysis.report.page import counted, flatten, write_page
from trajorg_analysis.studies.store import Run, Study
from trajorg_analysis.summary import CLUSTERS_FILE, RUNS_FILE, Summary
from trajorg_analysis.systems.flock import MEASURES, final_results

VARIANTS_FILE = "variants.csv"
MAX_DRAWN = 6  # test arenas with figures, and views of each
MAX_LINES = 20  # variants in the terminal


def analyse_flock(study: Study, out: Path) -> Summary:
    """Write report.html, runs.csv, variants.csv, clusters.json and the figures into `out`."""
    out = Path(out)
    gallery = Gallery(out)
    finished = [run for run in study.runs if run.finished]
    left_out = {run.name: run.problem for run in study.runs if not run.finished}
    arenas = gather_variants(finished)
    runs = _runs_table(study.runs)
    variants = pd.DataFrame(
        [_variant_row(arena, variant) for arena, group in arenas.items() for variant in group]
    )
    sections = []
    for number, (arena, group) in enumerate(arenas.items()):
        if number < MAX_DRAWN:
            _draw(gallery, f"arena{number + 1}-", group)
        table = _readable(variants[variants["test_arena"] == arena])
        sections.append((arena, table, gallery.starting(f"arena{number + 1}-")))

    lines = [f"{len(finished)} of {counted(len(study.runs), 'flock run')} finished."]
    findings = [
        f"{row['variant']}: "
        + ", ".join(
            f"{measure.replace('_', ' ')} {_with_interval(row, measure)}"
            for measure in ("reward", "largest_cluster", "order", "touching")
        )
        for row in variants.to_dict("records")
        if not row["baseline"]
    ]
    problems = [f"{name} {problem}" for name, problem in left_out.items()]
    write_csv(runs, out / RUNS_FILE)
    write_csv(variants, out / VARIANTS_FILE)
    (out / CLUSTERS_FILE).write_text("[]\n")
    report = write_page(
        Path(__file__).with_name("flock.html"),
        out,
        title=study.name,
        lines=lines + (findings if len(findings) == 1 else []),
        left_out=left_out,
        sections=sections,
        runs=runs,
        config=flatten(study.config),
    )
    return Summary(lines + findings[:MAX_LINES] + problems[:MAX_LINES], report, runs)


def _draw(gallery: Gallery, prefix: str, variants: list[Variant]) -> None:
    draw_courses(gallery, f"{prefix}measures", variants)
    draw_learning(gallery, f"{prefix}learning", variants)
    own = [variant for variant in variants if not variant.baseline]
    for number, variant in enumerate(own[: 2 * MAX_DRAWN]):
        draw_view(gallery, f"{prefix}view{number + 1}", variant.name, variant.runs[0])


def _runs_table(runs: list[Run]) -> pd.DataFrame:
    """In a union of grids, a key that other runs sweep shows the value that this run had."""
    swept = list(dict.fromkeys(key for run in runs for key in run.swept))
    first = ["run", "seed", *swept, "status", *MEASURES]
    table = pd.DataFrame(
        {"run": run.name, "seed": run.params.get("seed"), "status": run.problem or "finished"}
        | {key: run.params.get(key, run.swept.get(key)) for key in swept}
        | (run.metrics if run.finished else {})
        for run in runs
    )
    table = table.reindex(columns=first + sorted(set(table.columns) - set(first)))
    table["seed"] = pd.to_numeric(table["seed"]).astype("Int64")
    if "env_steps" in table:
        table["env_steps"] = table["env_steps"].astype("Int64")
    return table


def _variant_row(arena: str, variant: Variant) -> dict[str, object]:
    results = final_results(variant.courses)
    unit = "seed" if len(variant.runs) > 1 else "test simulation"
    row = {
        "variant": variant.name,
        "baseline": variant.baseline,
        "across": counted(len(results), unit),
    }
    for measure, mean, half in zip(MEASURES, *mean_interval(results), strict=True):
        row |= {measure: mean, f"{measure}_ci95": half}
    return row | {"test_arena": arena}


def _readable(variants: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"variant": row["variant"]}
        | {measure.replace("_", " "): _with_interval(row, measure) for measure in MEASURES}
        | {"across": row["across"]}
        for row in variants.to_dict("records")
    )


def _with_interval(row: dict, measure: str) -> str:
    digits, half = 1 if "cluster" in measure else 2, row[f"{measure}_ci95"]
    mean = f"{row[measure]:.{digits}f}"
    return (
        mean
        if math.isnan(half)
        else f"{mean}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{half:.{digits}f}"
    )
