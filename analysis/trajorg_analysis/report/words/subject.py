"""What was trained, simulated or recorded."""

from collections.abc import Iterator

import pandas as pd

from trajorg_analysis.data.columns import TRAINED_RUN, is_number, noun_of
from trajorg_analysis.data.samples import Scene
from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.inference.conditions import levels_of
from trajorg_analysis.report.words.numbers import digits, level_text
from trajorg_analysis.wording import counted, some_of

SYSTEMS = {
    "capture": "in which two agents learn to collect targets and reach an exit",
    "flock": "of a flock whose agents see only each other's silhouettes",
    "morse": "of two particles in a box, with the Morse potential",
    "yukawa": "of two particles in a box, with the Yukawa potential",
}
MAX_SCENES = 6  # that are described one by one


def title(analysis: Analysis) -> str:
    return some_of([scene.name for scene in analysis.sources.scenes], MAX_SCENES)


def has_repeated_runs(analysis: Analysis) -> bool:
    """Whether some rows are tests of one trained run, and so are not independent."""
    table = analysis.table
    return TRAINED_RUN in table and bool(table[TRAINED_RUN].dropna().duplicated().any())


def rows_by_scene(analysis: Analysis) -> Iterator[tuple[Scene, pd.DataFrame]]:
    table = analysis.table
    for scene in analysis.sources.scenes:
        yield scene, table[table["scene"] == scene.name] if "scene" in table else table


def subject(analysis: Analysis) -> str:
    """As in "18 runs in which two agents learn ... They differ in arena.mode (...)." """
    scenes = list(rows_by_scene(analysis))
    parts = [describe_scene(scene, rows) for scene, rows in scenes]
    if len(scenes) > 1:
        parts = [f"{scene.name}: {part}" for (scene, _), part in zip(scenes, parts, strict=True)]
    if len(parts) > MAX_SCENES:
        parts[MAX_SCENES:] = [counted(len(parts) - MAX_SCENES, "further source")]
    if varied := varied_conditions(analysis):
        parts.append(f"They differ in {some_of(varied, 4)}")
    return ". ".join(parts) + "."


def describe_scene(scene: Scene, rows: pd.DataFrame) -> str:
    if scene.system:
        runs = counted(len(rows), "run")
        if TRAINED_RUN in rows and (trained := rows[TRAINED_RUN].nunique()):
            runs = f"{counted(len(rows), 'new test')} of {counted(trained, 'trained run')}"
        return f"{runs} {SYSTEMS.get(scene.system, f'of {scene.system}')}"
    if rows.empty or noun_of(rows) == "pair":
        return f"{counted(len(rows), 'pair')} of tracks"
    fewest, most = rows["members"].min(), rows["members"].max()
    sizes = f"{fewest}" if fewest == most else f"{fewest} to {most}"
    return f"{counted(len(rows), 'sample')} of {sizes} members"


def varied_conditions(analysis: Analysis) -> list[str]:
    """Each with its values."""
    varied = []
    for name in analysis.conditions:
        levels = levels_of(analysis.table[name]).drop_duplicates().sort_values()
        if name == "scene" or len(levels) < 2:
            continue
        if len(levels) <= 4:
            varied.append(f"{name} ({', '.join(map(level_text, levels.tolist()))})")
        elif is_number(levels):
            varied.append(f"{name} ({digits(levels.min(), 3)} to {digits(levels.max(), 3)})")
        else:
            varied.append(f"{name} ({len(levels):,} values)")
    return varied
